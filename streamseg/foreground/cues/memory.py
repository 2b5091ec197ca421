"""Running means that follow each part of the picture along the flow."""

import math

import cv2
import numpy as np

from ..._support.jit import kernel
from ..._support.lanes import LANES
from ...motion.warping import Warp

_LONGEST_STEP = 0.1
"""Seconds. Noise cancels by the frame, so a slow stream is remembered as if it had ten frames a second."""
_SLOWEST = 1.2
"""But frames that are much further apart have little in common, so a third of the step counts, up to this."""


class Memory:
    """Named rows of values for each superpixel, handed on to the superpixels that the flow leads them to."""

    def __init__(self, shape: tuple[int, int]) -> None:
        self._labels = np.zeros(shape, np.int32)
        self._rows = np.zeros((LANES, 1), np.float32)
        self._blocks: dict[str, slice] = {}
        self._frames: dict[str, np.ndarray] = {}
        self._used = 0
        self.dt = 0.0

    def advance(self, labels: np.ndarray, origin: Warp, dt: float) -> None:
        """Move on to a frame with these superpixels. What has just come into view starts at 0."""
        self._rows = origin.carry(self._labels, cv2.transpose(self._rows))
        self._labels, self.dt = labels, max(min(dt, _LONGEST_STEP), min(dt, _SLOWEST) / 3)

    def rows(self, name: str, count: int) -> np.ndarray:
        """float32 (count, K) values, to read or to overwrite until a new name is asked for."""
        if name not in self._blocks:
            self._blocks[name], self._used = slice(self._used, self._used + count), self._used + count
            self._rows = np.pad(self._rows, ((0, -(-self._used // LANES) * LANES - len(self._rows)), (0, 0)))
        return self._rows[self._blocks[name]]

    def means(self, name: str, values: np.ndarray, seconds: np.ndarray) -> np.ndarray:
        """Take float32 (C, K) `values` into means that fade by e in (C,) `seconds`, and return those."""
        if name not in self._frames:
            self._frames[name] = np.zeros(len(values))
        rows = self.rows(name, len(values))
        _blend(values, seconds, self.dt, self._frames[name], rows)
        return rows


@kernel
def _blend(values: np.ndarray, seconds: np.ndarray, dt: float, frames: np.ndarray, means: np.ndarray) -> None:
    for c in range(len(frames)):
        frames[c] = frames[c] * math.exp(-dt / seconds[c]) + 1
        rate = np.float32(1 / frames[c])
        for k in range(values.shape[1]):
            means[c, k] += rate * (values[c, k] - means[c, k])
