"""Whether a surface keeps its pattern along the flow for many frames. Water, spray and smoke do not."""

import cv2
import numpy as np

from ..._support.jit import kernel
from ...superpixels.graph import Superpixels

_RATE = np.float32(0.2)
"""Each frame's share in the remembered pattern."""
_FAINT = 3.0
"""Squared grey levels of detail that are too faint to judge by."""


class Persistence:
    """Keeps a running mean of the picture's detail, at half size, and moves it along the flow."""

    def __init__(self, shape: tuple[int, int]) -> None:
        h, w = self._half = shape[0] // 2, shape[1] // 2
        self._grid = np.dstack(np.meshgrid(np.arange(w), np.arange(h))).astype(np.float32)
        self._pattern: np.ndarray | None = None

    def update(self, superpixels: Superpixels, grey: np.ndarray, flow: np.ndarray) -> np.ndarray:
        """float32 (K,) in 0..2: sum (D - P)^2 / sum (D^2 + P^2), for the detail D and its past mean P."""
        size = self._half[::-1]
        half = cv2.resize(grey, size).astype(np.float32)
        detail = half - cv2.blur(half, (5, 5))
        places = cv2.scaleAdd(cv2.resize(flow, size, interpolation=cv2.INTER_NEAREST), 0.5, self._grid)
        past = detail if self._pattern is None else self._pattern
        self._pattern = cv2.remap(past, places, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        sums = np.zeros((2, len(superpixels)), np.float32)
        _compare(superpixels.labels, detail, self._pattern, sums)
        return sums[0] / (sums[1] + np.float32(1e-3))


@kernel
def _compare(labels: np.ndarray, detail: np.ndarray, pattern: np.ndarray, sums: np.ndarray) -> None:
    """Fill `sums` with the fraction's two parts, and take `detail` into `pattern`."""
    for y in range(detail.shape[0]):
        for x in range(detail.shape[1]):
            k, now, past = np.uint32(labels[2 * y, 2 * x]), detail[y, x], pattern[y, x]
            sums[0, k] += (now - past) ** 2
            sums[1, k] += now * now + past * past + np.float32(_FAINT)
            pattern[y, x] = past + _RATE * (now - past) + np.float32(1e-6)
