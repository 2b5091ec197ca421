"""The alpha matte."""

import cv2
import numpy as np
import pytest

from streamseg.objects.matting import matte


@pytest.mark.parametrize("error", [-3, 0, 3])
def test_the_edge_follows_the_picture_and_not_the_coarse_mask(error):
    truth, coarse = (
        cv2.circle(np.zeros((240, 320), np.uint8), (160, 120), 70 + more, 255, -1) for more in (0, error)
    )
    frame = np.where(truth[..., None], np.uint8([40, 60, 200]), np.uint8([180, 170, 60]))
    alpha = matte(cv2.resize(coarse, (80, 60), interpolation=cv2.INTER_AREA), frame)
    assert (alpha.shape, alpha.dtype, alpha.min(), alpha.max()) == ((240, 320), np.float32, 0, 1)
    assert np.count_nonzero((alpha > 0.5) != (truth > 0)) < 2 * np.pi * 70 * 0.5


def test_without_an_edge_in_the_picture_it_is_the_mask_made_soft():
    coarse = np.zeros((60, 80), np.uint8)
    coarse[:, 40:] = 255
    row = matte(coarse, np.full((240, 320, 3), 90, np.uint8))[100]
    assert (np.diff(row) >= -1e-6).all()
    assert row[145] == 0 < row[157] < 0.5 < row[162] < row[175] == pytest.approx(1)


def test_an_empty_mask_gives_nothing():
    assert not matte(np.zeros((32, 32), np.uint8), np.zeros((5, 7, 3), np.uint8)).any()
