"""The aperture problem: along a line, and on a blank surface, motion cannot be measured."""

import cv2
import numpy as np

from .._support.jit import kernel
from ..superpixels.graph import Superpixels

_LINE = 0.08
"""A direction that holds this share of a superpixel's squared gradient is half measurable."""
_BLANK = 6.0
"""So is one whose mean squared gradient is this, with gradients in grey levels per pixel."""


def unmeasurable(superpixels: Superpixels, grey: np.ndarray, steps: np.ndarray) -> np.ndarray:
    """float32 (K, 2): the part of float32 (K, 2) `steps` that each superpixel's texture cannot show."""
    result = np.empty_like(steps)
    across, down = cv2.spatialGradient(grey)
    _project(superpixels.labels, across, down, steps, np.zeros((len(steps), 4), np.float32), result)
    return result


@kernel
def _project(
    labels: np.ndarray,
    across: np.ndarray,
    down: np.ndarray,
    steps: np.ndarray,
    sums: np.ndarray,
    result: np.ndarray,
) -> None:
    """Multiply each step by e (T + e I)^-1, for the structure tensor T and the floor e."""
    for y in range(0, labels.shape[0], 2):
        for x in range(0, labels.shape[1], 2):
            k, gx, gy = labels[y, x], across[y, x] / 8, down[y, x] / 8  # Sobel's weights sum to 8
            sums[k, 0] += gx * gx
            sums[k, 1] += gx * gy
            sums[k, 2] += gy * gy
            sums[k, 3] += 1
    for i in range(len(steps)):
        floor = _LINE * (sums[i, 0] + sums[i, 2]) + _BLANK * max(sums[i, 3], 1)
        xx, xy, yy = sums[i, 0] + floor, sums[i, 1], sums[i, 2] + floor
        scale = floor / (xx * yy - xy * xy)
        result[i, 0] = scale * (yy * steps[i, 0] - xy * steps[i, 1])
        result[i, 1] = scale * (xx * steps[i, 1] - xy * steps[i, 0])
