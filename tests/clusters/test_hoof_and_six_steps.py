"""The clustering paper's equations and its merging, against plain versions and worked cases."""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from skimage.color import rgb2lab

from patchwork import measure, photograph
from streamseg import load_config
from streamseg.clusters.hoof import bhattacharyya, histories, similarity
from streamseg.clusters.six_steps import coarse_superpixels, merge_in_order
from streamseg.frames.picture import Picture

STRICT = load_config(preset="paper")


@settings(derandomize=True, max_examples=25, deadline=None)
@given(st.integers(0, 999), st.integers(0, 40), st.integers(1, 4), st.integers(2, 36))
def test_eq_3_and_4_bin_by_angle_and_weigh_by_length(seed, points, frames, bins):
    rng = np.random.default_rng(seed)
    steps, groups = rng.normal(0, 3, (points, frames, 2)), rng.integers(0, 5, points)
    expected = np.zeros((5, frames, bins))
    for (point, frame), _ in np.ndenumerate(steps[..., 0]):
        x, y = steps[point, frame]
        expected[groups[point], frame, int(math.atan2(y, x) % math.tau / (math.tau / bins))] += math.hypot(
            x, y
        )
    np.testing.assert_allclose(histories(steps, groups, 5, bins), expected, rtol=1e-5)


def test_eq_5_compares_shapes_whatever_their_weight():
    assert bhattacharyya(np.array([1.0, 3, 0]), np.array([0.0, 5, 15])) == pytest.approx(math.sqrt(3 / 16))
    assert bhattacharyya(np.array([1.0, 3]), np.array([2.0, 6])) == pytest.approx(1)
    assert bhattacharyya(np.zeros(2), np.ones(2)) == 0


def test_eq_6_and_7_match_their_plain_form():
    first, second = np.random.default_rng(0).random((2, 3, 30)) ** 4
    overlaps = [
        sum(math.sqrt(p / sum(a) * q / sum(b)) for p, q in zip(a, b, strict=True))
        for a, b in zip(first, second, strict=True)
    ]
    expected = math.hypot(*(math.exp(math.log(k)) for k in overlaps))
    others = np.stack((second, first, 0 * first))
    assert similarity(first, others) == pytest.approx([expected, math.sqrt(3), 0])


def test_eq_1_weighs_lightness_in_the_coarse_superpixels():
    bgr = photograph(90, 120)
    coarse = coarse_superpixels(Picture.from_frame(bgr, 320), STRICT)
    assert 40 <= len(coarse) <= 55
    expected = coarse.mean(rgb2lab(bgr[..., ::-1]) * (0.5 * 255 / 100, 1, 1))
    np.testing.assert_allclose(coarse.lab, expected, atol=0.7)


def merged(lightness, directions, labels=None):
    """Groups of one-pixel superpixels with these L' and these single HOOF bins; None has no points."""
    labels = np.array([range(len(lightness))] if labels is None else labels)
    superpixels = measure(labels, np.zeros((*labels.shape, 3)))
    superpixels.lab[:, 0] = lightness
    hoof = np.zeros((len(lightness), 3, 30), np.float32)
    for history, direction in zip(hoof, directions, strict=True):
        history[:, direction or 0] = direction is not None
    return merge_in_order(superpixels, hoof, STRICT).tolist()


def test_either_colour_or_motion_merges_neighbours():
    assert merged([0, 14, 60, 120, 0], [1, 2, 3, 3, 1]) == [0, 0, 1, 1, 2]
    assert merged([0, 16], [None, None]) == [0, 1]


def test_eq_2_is_euclidean():
    superpixels = measure([[0, 1]], np.zeros((1, 2, 3)))
    for lab, groups in (((8, 8, 9), [0, 0]), ((9, 9, 9), [0, 1])):
        superpixels.lab[1] = lab
        assert merge_in_order(superpixels, np.zeros((2, 3, 30)), STRICT).tolist() == groups


def test_merging_pools_colours_and_histories():
    assert merged([0, 14, 28], [None] * 3) == [0, 0, 1], "28 is 21 from the mean of 0 and 14"
    assert merged([0, 1, 100], [5, None, 5]) == [0, 0, 0], "the middle one has taken on the first's motion"


def test_two_numbered_clusters_are_not_joined():
    """The two columns form first. Their means end 13 apart, which is under T_c."""
    assert merged([0, 21, 10, 15], [None] * 4, [[0, 1], [2, 3]]) == [0, 1, 0, 1]
