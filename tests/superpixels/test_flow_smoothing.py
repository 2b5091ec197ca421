"""Eq. 1 to 3 of the boundary-aware flow paper."""

import numpy as np
import pytest

from patchwork import cut_up, measure, photograph
from streamseg.superpixels.smoothing import Smoother, edge_weights, lab_edge_weights


def dense_similarity(superpixels, weights, reach):
    """Eq. 2, as printed."""
    matrix = np.zeros((len(superpixels),) * 2)
    matrix[tuple(superpixels.edges.T)] = weights
    matrix += matrix.T
    return np.linalg.inv(np.diag(matrix.sum(1)) - reach * matrix)


def test_eq_1_worked_case():
    superpixels = measure([[0, 1, 2]], [[(10, 10, 10), (13, 14, 10), (13, 14, 10)]])
    assert edge_weights(superpixels, 60) == pytest.approx([np.exp(-60 * 5 / 255), 1])


def test_lab_weights_are_eq_1_times_the_shared_boundary():
    superpixels = cut_up(photograph(48, 64), 100)
    ends = superpixels.lab[superpixels.edges.T]
    gain = (superpixels.lab[:, 0].mean() + 10) / (ends[..., 0].mean(axis=0) + 10)
    distance = np.linalg.norm(np.subtract(*ends) * gain[:, None] ** [1, 0.5, 0.5], axis=1)
    expected = superpixels.contact * np.exp(-20 * distance / 100)
    assert lab_edge_weights(superpixels, 20) == pytest.approx(expected, rel=0.05, abs=1e-8)


def test_the_same_step_parts_dark_neighbours_more_than_bright_ones():
    dark, _, bright = lab_edge_weights(measure([range(4)], [[(v,) * 3 for v in (30, 36, 200, 207)]]), 60)
    assert 0 < dark < 0.5 * bright


def test_lightness_counts_for_more_in_a_grey_picture():
    def first_weight(third):
        return lab_edge_weights(measure([[0, 1, 2]], [[(90,) * 3, (99,) * 3, third]]), 60)[0]

    assert 0 < first_weight((200, 200, 200)) < 0.5 * first_weight((0, 0, 200))


@pytest.mark.parametrize("shape", [(48, 80), (80, 48), (32, 32)])
@pytest.mark.parametrize(("contrast", "reach"), [(60, 0.99), (10, 0.5), (120, 0.997), (1000, 0.999)])
def test_eq_2_and_3_equal_a_dense_inverse(shape, contrast, reach):
    superpixels = cut_up(photograph(*shape), 150)
    weights = edge_weights(superpixels, contrast)
    rng = np.random.default_rng(0)
    flow, trust = rng.normal(size=(len(superpixels), 2)), rng.uniform(0.1, 1, len(superpixels))
    similarity = dense_similarity(superpixels, weights, reach)
    smooth = Smoother(superpixels, weights, reach)
    expected = similarity @ flow / similarity.sum(1, keepdims=True)
    np.testing.assert_allclose(smooth(flow.T).T, expected, atol=5e-5)
    np.testing.assert_allclose(smooth([flow[:, 0]] * 15)[14], expected[:, 0], atol=5e-5)
    trusted = similarity * trust
    np.testing.assert_allclose(
        smooth(flow.T, trust).T, trusted @ flow / trusted.sum(1, keepdims=True), atol=5e-5
    )


def test_smoothing_removes_noise_and_keeps_the_step_at_a_colour_edge():
    bgr = np.zeros((48, 64, 3), np.uint8)
    bgr[:, 32:] = 200
    superpixels = cut_up(bgr, 190)
    truth = np.where(superpixels.centre[:, 0] > 31.5, 5.0, 0.0)
    noisy = truth + np.random.default_rng(0).normal(size=len(truth))
    assert abs(Smoother(superpixels, edge_weights(superpixels, 60), 0.99)([noisy]) - truth).max() < 0.35


def test_a_lone_superpixel_keeps_its_flow():
    superpixels = measure([[0, 0]], [[(0, 0, 0), (9, 9, 9)]])
    assert Smoother(superpixels, edge_weights(superpixels, 60), 0.99)([[3.0]]) == pytest.approx(3)
