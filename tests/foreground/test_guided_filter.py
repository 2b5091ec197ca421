"""The guided filter against its definition: a ridge regression in every window."""

import numpy as np
import pytest
from scipy import ndimage

from patchwork import photograph
from streamseg.foreground.energy.guided import guided_filter


def plain_guided_filter(guide, image, radius, epsilon):
    colours = guide.reshape(-1, *image.shape).transpose(1, 2, 0).astype(float)

    def box(values):
        return ndimage.uniform_filter(values, 2 * radius + 1, mode="mirror", axes=(0, 1))

    mean, target = box(colours), image[..., None].astype(float)
    covariance = box(colours[..., None] * colours[..., None, :]) - mean[..., None] * mean[..., None, :]
    cross = box(colours * target) - mean * box(target)
    slope = np.linalg.solve(covariance + epsilon * np.eye(mean.shape[-1]), cross[..., None])[..., 0]
    return (box(slope) * colours).sum(-1) + box(box(target)[..., 0] - (slope * mean).sum(-1))


@pytest.mark.parametrize("channels", [slice(None), 1])
@pytest.mark.parametrize("shape", [(60, 80), (61, 79)])
@pytest.mark.parametrize(("radius", "mean_error", "max_error"), [(1, 1e-5, 1e-3), (4, 0.01, 0.15)])
def test_equals_a_plain_version(channels, shape, radius, mean_error, max_error):
    guide = (photograph(*shape).transpose(2, 0, 1) / np.float32(255))[channels]
    y, x = np.indices(shape)
    image = (np.hypot(x - 40, y - 30) < 20).astype(np.float32)
    found = guided_filter(guide, image, radius, 1e-3)
    error = abs(found - plain_guided_filter(guide, image, radius, 1e-3))
    assert found.dtype == np.float32
    assert error.mean() < mean_error
    assert error.max() < max_error


def test_moves_a_ragged_edge_onto_the_guides():
    guide = np.zeros((3, 40, 40), np.float32)
    guide[0, :, 21:] = 1
    ragged = np.arange(40) >= 21 + np.tile([-2, 1, 2, -1], 10)[:, None]
    assert np.array_equal(guided_filter(guide, ragged.astype(np.float32), 4, 1e-3) > 0.5, guide[0] > 0)


@pytest.mark.parametrize("shape", [(1, 1), (1, 9), (2, 3), (32, 32)])
@pytest.mark.parametrize("level", [0, 1])
def test_a_constant_survives_a_flat_guide(shape, level):
    found = guided_filter(np.full((3, *shape), level, np.float32), np.full(shape, 0.7, np.float32), 4, 1e-3)
    np.testing.assert_allclose(found, np.full(shape, 0.7), atol=1e-3)
