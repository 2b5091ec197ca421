"""Means around each superpixel."""

import numpy as np
import pytest
from scipy import ndimage

from patchwork import cut_up, photograph
from streamseg.foreground.cues.neighbourhood import blur


@pytest.mark.parametrize("shape", [(48, 64), (150, 110)])
def test_the_blur_is_close_to_one_at_full_size(shape):
    superpixels = cut_up(photograph(*shape), 400)
    values = np.float32(superpixels.centre.sum(axis=1) > 0.4 * sum(shape))
    blurred = ndimage.gaussian_filter(superpixels.paint(values), 0.1 * np.prod(shape) ** 0.5)
    expected = ndimage.map_coordinates(blurred, superpixels.centre.T[::-1], order=1)
    found = blur(superpixels, np.array([values, 1 - values]), 0.1)
    assert abs(found - [expected, 1 - expected]).max() < 0.13
