"""Shi and Tomasi's corner measure."""

import cv2
import numpy as np

from .._support.jit import kernel

_SCALE = np.float32(1 / (4 * 3 * 255))
"""Of Sobel's gradient, as in OpenCV."""


def min_eigenvalue(grey: np.ndarray) -> np.ndarray:
    """float32 (h, w): the smaller eigenvalue of the structure tensor of a uint8 picture's 3x3 windows.

    But for its border this is `cv2.cornerMinEigenVal(grey, 3)`, which is slower.
    """
    result = np.empty(grey.shape, np.float32)
    padded = cv2.copyMakeBorder(grey, 2, 2, 2, 2, cv2.BORDER_REPLICATE)
    _min_eigenvalue(padded, np.empty((4, 3, grey.shape[1] + 2), np.float32), result)
    return result


@kernel
def _min_eigenvalue(padded: np.ndarray, products: np.ndarray, result: np.ndarray) -> None:
    """`products` holds gx gx, gx gy and gy gy for the last three rows, and then their sums."""
    length, sums, half = products.shape[2], products[3], np.float32(0.5)
    for y in range(len(padded) - 2):
        a, b, c, into = padded[y], padded[y + 1], padded[y + 2], products[y % 3]
        for x in range(length):
            falling, rising = np.int32(c[x + 2]) - a[x], np.int32(a[x + 2]) - c[x]
            gx = _SCALE * np.float32(np.int32(falling + rising + 2 * (np.int32(b[x + 2]) - b[x])))
            gy = _SCALE * np.float32(np.int32(falling - rising + 2 * (np.int32(c[x + 1]) - a[x + 1])))
            into[0, x], into[1, x], into[2, x] = gx * gx, gx * gy, gy * gy
        if y < 2:
            continue
        for k in range(3):
            for x in range(length):
                sums[k, x] = products[0, k, x] + products[1, k, x] + products[2, k, x]
        for x in range(length - 2):
            xx = half * (sums[0, x] + sums[0, x + 1] + sums[0, x + 2])
            xy = sums[1, x] + sums[1, x + 1] + sums[1, x + 2]
            yy = half * (sums[2, x] + sums[2, x + 1] + sums[2, x + 2])
            result[y - 2, x] = xx + yy - np.sqrt((xx - yy) ** 2 + xy * xy)
