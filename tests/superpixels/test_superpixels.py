"""SLIC, and the statistics and adjacency of its superpixels."""

from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from skimage import color, segmentation

from patchwork import cut_up, measure, photograph
from streamseg.superpixels.lab import weighted_lab
from streamseg.superpixels.slic import slic


def plain_slic(lab, rows, columns, compactness, iterations):
    """k-means on colour and position, with each pixel limited to the seeds of the nearest cells."""
    _, h, w = lab.shape
    y, x = np.indices((h, w)).reshape(2, -1)
    weight = compactness / (h * w / (rows * columns)) ** 0.5
    points = np.column_stack([*lab.reshape(3, -1), x * weight, y * weight])
    row, column = y * rows // h, x * columns // w
    seeds = np.arange(rows * columns)
    near = (abs(row[:, None] - seeds // columns) <= 1) & (abs(column[:, None] - seeds % columns) <= 1)
    if iterations <= 2:  # The 2x2 cells whose middles lie around the pixel.
        down, across = (
            (seeds // columns - y[:, None] * rows / h),
            (seeds % columns - x[:, None] * columns / w),
        )
        near = (down > -1.5) & (down <= 0.5) & (across > -1.5) & (across <= 0.5)
    labels = row * columns + column
    for _ in range(iterations):
        centres = np.array([points[labels == k].mean(0) if k in labels else [1e6] * 5 for k in seeds])
        labels = np.where(near, ((points[:, None] - centres) ** 2).sum(-1), np.inf).argmin(1)
    return np.unique(labels, return_inverse=True)[1].reshape(h, w)


def colour_error(labels, lab):
    """The root mean square distance of a pixel from its superpixel's mean colour."""
    flat = np.unique(labels, return_inverse=True)[1].ravel()
    planes = lab.reshape(3, -1)
    return np.sqrt(sum(((p - (np.bincount(flat, p) / np.bincount(flat))[flat]) ** 2).mean() for p in planes))


@pytest.mark.parametrize("weight", [0.5, 1.0])
def test_weighted_lab_is_cie_lab_with_scaled_lightness(weight):
    bgr = photograph(40, 60)
    expected = color.rgb2lab(bgr[..., ::-1]) * [weight, 1, 1]
    error = abs(weighted_lab(bgr, weight).transpose(1, 2, 0) - expected)
    assert error.mean() < 0.1
    assert error.max() < 0.5


@pytest.mark.parametrize("iterations", [1, 2, 4])
def test_slic_equals_a_plain_version(iterations):
    lab = weighted_lab(photograph(40, 60, "coffee"), 1.0)
    labels, _ = slic(lab, 150, 10.0, iterations)
    assert (labels == plain_slic(lab, 10, 15, 10.0, iterations)).mean() > 0.995


def test_skipping_rows_in_early_rounds_costs_little():
    lab = weighted_lab(photograph(64, 96, "coffee"), 1.0)
    labels, _ = slic(lab, 96, 10.0, 5)
    assert colour_error(labels, lab) < 1.05 * colour_error(plain_slic(lab, 8, 12, 10.0, 5), lab)


@pytest.mark.parametrize("name", ["astronaut", "coffee", "chelsea"])
@pytest.mark.parametrize("count", [50, 500])
def test_slic_fits_colour_nearly_as_well_as_scikit_image(name, count):
    bgr = photograph(120, 180, name)
    lab = weighted_lab(bgr, 1.0)
    labels, found = slic(lab, count, 10.0, 5)
    theirs = segmentation.slic(
        bgr[..., ::-1], count, compactness=10, max_num_iter=5, enforce_connectivity=False
    )
    assert found == pytest.approx(count, rel=0.1)
    assert colour_error(labels, lab) < 1.15 * colour_error(theirs, lab)  # its search window is wider


def test_no_superpixel_straddles_a_strong_edge():
    y, x = np.indices((60, 80))
    disc = np.hypot(x - 41, y - 27) < 19
    superpixels = cut_up(np.where(disc[..., None], (30, 40, 220), (200, 120, 20)).astype(np.uint8), 80)
    assert set(superpixels.mean(disc)) == {0, 1}


@pytest.mark.parametrize("channels", [(), (2,)])
def test_sample_is_the_mean_of_every_second_pixel_or_else_the_centre(channels):
    labels = np.zeros((6, 7), int)
    labels[:, 4:], labels[3, 3] = 1, 2
    image = np.random.default_rng(0).random((6, 7, *channels), np.float32)
    expected = [image[::2, :4:2].mean((0, 1)), image[::2, 4::2].mean((0, 1)), image[3, 3]]
    np.testing.assert_allclose(measure(labels, np.zeros((6, 7, 3))).sample(image), expected, atol=2e-3)


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.integers(1, 48), st.integers(1, 48), st.integers(1, 600), st.sampled_from([1, 8, 256]))
def test_statistics_and_adjacency_equal_numpy(h, w, count, levels):
    rng = np.random.default_rng(count)
    bgr = rng.integers(levels, size=(h, w, 3), dtype=np.uint8)
    superpixels = cut_up(bgr, count)
    labels = superpixels.labels
    assert np.array_equal(np.unique(labels), np.arange(len(superpixels)))

    def means(image):
        return np.array([image[labels == k].mean(0) for k in range(len(superpixels))])

    field = rng.normal(size=(h, w, 2))
    assert np.array_equal(superpixels.size, np.bincount(labels.ravel()))
    for found, image in [
        (superpixels.centre, np.dstack(np.indices((h, w))[::-1])),
        (superpixels.bgr, bgr),
        (superpixels.lab, weighted_lab(bgr, 1.0).transpose(1, 2, 0)),
        (superpixels.mean(field), field),
        (superpixels.mean(field[..., 0]), field[..., 0]),
    ]:
        np.testing.assert_allclose(found, means(image), atol=2e-3)
    assert np.array_equal(superpixels.paint(superpixels.bgr), superpixels.bgr[labels])

    pairs = [*zip(labels[:, :-1].flat, labels[:, 1:].flat, strict=True)]
    pairs += zip(labels[:-1].flat, labels[1:].flat, strict=True)
    contacts = Counter((min(pair), max(pair)) for pair in pairs if pair[0] != pair[1])
    assert len(superpixels.edges) == len(contacts)
    assert dict(zip(map(tuple, superpixels.edges), superpixels.contact, strict=True)) == contacts
