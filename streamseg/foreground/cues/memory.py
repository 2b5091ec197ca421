"""Running means that follow each part of the picture along the flow."""

import math

import cv2
import numpy as np

from ..._support.lanes import LANES
from ...motion.warping import Warp

_LONGEST_STEP = 0.1
"""Seconds. Noise cancels by the frame, so a slow stream is remembered as if it had ten frames a second."""
_SLOWEST = 1.2
"""But frames that are much further apart have little in common, so a third of the step counts, up to this."""


class Memory:
    """Named (K,) values for each superpixel, handed on to the superpixels that the flow leads them to."""

    def __init__(self, shape: tuple[int, int]) -> None:
        self._labels = np.zeros(shape, np.int32)
        self._rows = np.zeros((2 * LANES, 1), np.float32)
        self._index: dict[str, int] = {}
        self._frames: dict[str, float] = {}
        self.dt = 0.0

    def advance(self, labels: np.ndarray, origin: Warp, dt: float) -> None:
        """Move on to a frame with these superpixels. What has just come into view starts at 0."""
        self._rows = origin.carry(self._labels, cv2.transpose(self._rows))
        self._labels, self.dt = labels, max(min(dt, _LONGEST_STEP), min(dt, _SLOWEST) / 3)

    def __getitem__(self, name: str) -> np.ndarray:
        """The value itself, to read or to overwrite."""
        return self._rows[self._index.setdefault(name, len(self._index))]

    def mean(self, name: str, values: np.ndarray, seconds: float) -> np.ndarray:
        """Take this frame's values into a mean that fades by e in `seconds`, and return that."""
        frames = self._frames[name] = self._frames.get(name, 0.0) * math.exp(-self.dt / seconds) + 1
        row = self[name]
        return cv2.addWeighted(row, 1 - 1 / frames, values, 1 / frames, 0, row, cv2.CV_32F)
