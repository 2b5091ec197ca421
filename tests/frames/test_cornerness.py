"""The corner measure against OpenCV's."""

import cv2
import numpy as np
import pytest

from streamseg.frames.cornerness import min_eigenvalue


@pytest.mark.parametrize("shape", [(3, 3), (16, 17), (41, 70)], ids=str)
def test_it_equals_opencvs_inside_the_border(shape):
    grey = np.random.default_rng(0).integers(256, size=shape, dtype=np.uint8)
    expected = cv2.cornerMinEigenVal(grey, 3, borderType=cv2.BORDER_REPLICATE)
    np.testing.assert_allclose(min_eigenvalue(grey)[1:-1, 1:-1], expected[1:-1, 1:-1], atol=1e-6)
