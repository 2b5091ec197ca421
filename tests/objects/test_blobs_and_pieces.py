"""The mask cut into blobs and pieces, against SciPy's components and worked cases."""

from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import ndimage

from patchwork import cut_up, photograph
from streamseg.objects.blobs import find_blobs
from streamseg.objects.grouping import two_motions
from streamseg.objects.pieces import Pieces
from streamseg.objects.regions import describe, within


def random_mask(rng, height, width):
    return cv2.resize(rng.integers(256, size=(7, 9), dtype=np.uint8), (width, height))


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.integers(1, 70), st.integers(1, 70), st.integers(0, 999))
def test_each_blob_is_connected_and_together_they_are_the_mask(height, width, seed):
    soft_mask = random_mask(np.random.default_rng(seed), height, width)
    pixels, labels, areas = find_blobs(soft_mask)
    image = np.zeros_like(soft_mask, int)
    image.flat[pixels] = labels
    assert np.array_equal(image > 0, soft_mask > 127)
    for label in np.unique(labels):
        assert (ndimage.label(image == label)[1], areas[label]) == (1, np.sum(image == label))


@pytest.mark.parametrize(
    ("width", "level", "count"),
    [(3, 140, 2), (1, 200, 2), (3, 220, 1), (36, 140, 1)],
    ids=["low and narrow", "a thread", "sure", "wide"],
)
def test_two_sure_parts_are_cut_only_at_a_low_narrow_neck(width, level, count):
    soft_mask = np.full((190, 340), 60, np.uint8)
    soft_mask[50:90, 50:90] = soft_mask[50:90, 96:136] = 220
    soft_mask[52 : 52 + width, 90:96] = level
    assert len(np.unique(find_blobs(soft_mask).labels)) == count


def cut(soft_mask, tracks, steps=None, smallest=0):
    """The pieces of a 41x51 mask in which every pixel was where it is."""
    superpixels = cut_up(photograph(41, 51), 40)
    ones, targets = np.ones(len(superpixels), np.float32), np.arange(41 * 51, dtype=np.int32).reshape(41, 51)
    step = np.float32(steps(superpixels.centre) if steps else 0 * superpixels.centre)
    origin = SimpleNamespace(targets=targets[::2, ::2].ravel(), weights=np.ones(21 * 26, np.float32))
    residuals = SimpleNamespace(origin=origin, step=step, residual=step, gate=ones, corners=ones, trust=ones)
    return superpixels, Pieces.cut(soft_mask, superpixels, residuals, np.int32(tracks), smallest)


@pytest.mark.parametrize("seed", range(3))
def test_regions_of_pieces_equal_plain_measures_of_the_blobs(seed):
    soft_mask = random_mask(np.random.default_rng(seed), 41, 51)
    blobs, components = find_blobs(soft_mask), ndimage.label(soft_mask > 127)[0]
    superpixels, pieces = cut(soft_mask, components, smallest=20)
    kept = blobs.areas[blobs.labels] >= 20
    assert np.array_equal(pieces.labels >= 0, kept)
    assert np.array_equal(pieces.index[pieces.labels[kept]], superpixels.labels.flat[blobs.pixels[kept]])
    for label in np.unique(blobs.labels[kept]):
        y, x = np.unravel_index(blobs.pixels[blobs.labels == label], soft_mask.shape)
        region = describe(pieces, np.flatnonzero(pieces.blob == label), 0.1)
        assert (region.area, region.centre) == (len(x), pytest.approx(complex(x.mean(), y.mean())))
        assert region.box == (x.min() - 0.5, y.min() - 0.5, x.max() + 0.5, y.max() + 0.5)
        assert region.odds == pytest.approx((soft_mask[y, x].mean() - 127.5) / 16, abs=1e-4)
        assert set(pieces.previous[region.members]) - {0} == {components[y[0], x[0]]}


def test_a_blob_inside_anothers_box_is_as_far_as_their_pixels_are():
    soft_mask = np.zeros((41, 51), np.uint8)
    soft_mask[:, :6] = soft_mask[35:] = soft_mask[2:10, 40:48] = 255
    _, pieces = cut(soft_mask, 0 * soft_mask)
    first, second = (describe(pieces, np.flatnonzero(pieces.blob == b), 0.1) for b in np.unique(pieces.blob))
    assert (within(pieces, first, second, 25), within(pieces, first, second, 26)) == (False, True)


def test_two_bodies_are_told_from_one_that_turns():
    full = np.full((41, 51), 255, np.uint8)
    superpixels, pieces = cut(full, full, lambda centre: np.where(centre[:, :1] < 18, (1, 2), (-1, -1)))
    members = np.arange(len(pieces.area))
    assert np.array_equal(two_motions(pieces, members, 0.04), superpixels.centre[pieces.index, 0] < 18)
    _, pieces = cut(full, full, lambda centre: (centre - (25, 20))[:, ::-1] * (0.2, -0.2))
    assert two_motions(pieces, members, 0.04) is None
