"""Frames of more than 8 bits, mapped to 8 over the range of values that they use."""

from typing import Any

import cv2
import numpy as np

from .picture import check_shape

_TAIL = 0.5
"""Percent of the pixels at either end that do not set the range: dead pixels, glints, small hot things."""
_SAMPLES = 10_000
_FILLED = 1 / 3
"""Data that spans this share of an n-bit range is ordinary n-bit video, whose black is zero."""
_HEADROOM = 0.25
"""Share of the used range that is added at either end, for what is warmer or colder than the scene."""
_CLIPPED, _BLINDED = 0.05, 0.4
"""Shares of the pixels outside the window at which it starts to glide, and at which it jumps."""
_LOOSE, _BLANK = 3, 16
"""The same, as how many times too wide the window is."""
_GLIDE = 0.5
"""Grey levels by which a gliding window changes the picture in one frame: less than a sensor's noise."""


class DepthWindow:
    """Maps one stream's values linearly from a window (low, high) to 0..255.

    A window that followed each frame would make the whole picture flicker when a warm thing enters. This one
    stands still while it fits, glides when the scene has drifted, and jumps only if the picture is lost.
    """

    def __init__(self) -> None:
        self._window: np.ndarray | None = None
        self._gliding = False

    def narrow(self, frame: Any) -> Any:
        """A caller's uint16 frame as uint8. Anything else is returned as it is."""
        if not (isinstance(frame, np.ndarray) and frame.dtype.type is np.uint16):
            return frame
        check_shape(frame)
        return self.update(frame)

    def update(self, frame: np.ndarray) -> np.ndarray:
        """The next (H, W) or (H, W, C) frame as uint8. A uint8 frame passes unchanged."""
        if frame.dtype == np.uint8:
            return frame
        values = np.nan_to_num(frame.astype(np.float32), copy=False) if frame.dtype != np.uint16 else frame
        stride = round((frame.shape[0] * frame.shape[1] / _SAMPLES) ** 0.5) | 1
        low, high = self._follow(values[::stride, ::stride], counts=frame.dtype.kind != "f")
        gain = 255 / (high - low)
        return cv2.addWeighted(values, gain, values, 0, -low * gain, dtype=cv2.CV_8U)

    def _follow(self, sample: np.ndarray, *, counts: bool) -> list[float]:
        window, target = self._window, _fitting_window(sample, counts=counts)
        if window is None:
            window = target
        span = window[1] - window[0]
        clipped = np.mean((sample < window[0]) | (sample > window[1]))
        excess = span / (target[1] - target[0])
        if clipped > _BLINDED or excess > _BLANK:
            window, self._gliding = target, False
        elif self._gliding or clipped > _CLIPPED or excess > _LOOSE:
            step = _GLIDE * span / 255
            self._gliding = bool(np.abs(target - window).max() > step)
            window = window + np.clip(target - window, -step, step)
        self._window = window
        return window.tolist()


def _fitting_window(sample: np.ndarray, *, counts: bool) -> np.ndarray:
    """float64 (2,). For a sensor's integer `counts`, one count is never more than one grey level."""
    low, high = np.percentile(sample, [_TAIL, 100 - _TAIL]).tolist()
    full = max(2 ** int(high).bit_length() - 1, 255)
    if counts and low >= 0 and high - low >= _FILLED * full:
        return np.array([0.0, full])
    span = max((high - low) * (1 + 2 * _HEADROOM), 255 if counts else 1e-6 * max(abs(high), 1))
    bottom = (low + high - span) / 2
    bottom = max(bottom, 0) if low >= 0 else bottom
    return np.array([bottom, bottom + span])
