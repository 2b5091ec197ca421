"""The time of each frame, and whether a frame only repeats the one before it."""

import logging
import math
import reprlib
from numbers import Real
from typing import Any

import cv2
import numpy as np

from ..errors import FrameError

_LONGEST_REPEAT = 0.15
"""Seconds for which copies of a frame are taken for padding. After that the scene has really stopped."""
_COPY = 0.15
"""A copy differs from its original by less than this share of what the original changed by."""
_SHORTEST_STEP, _LONGEST_STEP = 1e-4, 3600.0
"""Steps are held within these seconds, so that rates stay finite."""
_UNITS = {"milliseconds": 1e3, "microseconds": 1e6, "nanoseconds": 1e9}
_VIDEO_STEPS = 1 / 130, 1 / 2
"""Seconds between the frames of ordinary video."""


class Timeline:
    """Turns timestamps into steps between the frames that are really processed."""

    def __init__(self, fps: float) -> None:
        self.index = -1
        self.timestamp = 0.0
        self.elapsed = 0.0
        """Seconds since the last frame that was not a repeat."""
        self._fps, self._usual = fps, _bounded(1 / fps)
        self._stamped = self._warned = False
        self._given_step = 0.0
        self._grey: np.ndarray | None = None
        self._change = (0.0, 0.0)

    def advance(self, timestamp: float | None) -> None:
        """Move on to the next frame. A timestamp that is missing or does not advance is one usual step."""
        if timestamp is not None and not _is_time(timestamp):
            raise FrameError(f"a timestamp must be a finite number of seconds, not {reprlib.repr(timestamp)}")
        self.index += 1
        self._stamped |= timestamp is not None
        if timestamp is None:
            timestamp = self.timestamp + self._usual if self._stamped else self.index / self._fps
        step = float(timestamp) - self.timestamp
        if self.index and step > 0:
            self._given_step = step
            step = _bounded(step)
            self._usual = (
                step if self.index == 1 else self._usual + 0.2 * (min(step, 2 * self._usual) - self._usual)
            )
        else:
            step = self._usual
        self.timestamp = float(timestamp)
        self.elapsed += step

    def repeats(self, grey: np.ndarray, *, allowed: bool) -> bool:
        """Whether the last result also stands for this picture.

        It does if the picture is padding: a copy, exact or re-encoded, of one that showed a change.
        """
        mean, peak = 0.0, 0.0
        if self._grey is not None and self._grey.shape == grey.shape:
            mean, peak = cv2.norm(grey, self._grey, cv2.NORM_L1), cv2.norm(grey, self._grey, cv2.NORM_INF)
            padding = mean < _COPY * self._change[0] and peak < _COPY * self._change[1]
            if allowed and padding and self.elapsed <= _LONGEST_REPEAT:
                return True
        self._grey, self._change = grey, (mean, peak)
        return False

    def check_unit(self) -> None:
        """Call this when things move smoothly. It warns once if the steps are too long for that."""
        for unit, factor in _UNITS.items():
            if not self._warned and _VIDEO_STEPS[0] < self._given_step / factor < _VIDEO_STEPS[1]:
                self._warned = True
                logging.getLogger("streamseg").warning(
                    "Frames are %g seconds apart, yet things move smoothly. If the timestamps are in %s, "
                    "divide them by %.0f: velocities, ages and hold_time count in seconds.",
                    self._given_step,
                    unit,
                    factor,
                )

    def take_step(self) -> float:
        """The seconds that this frame's motion spans."""
        step, self.elapsed = self.elapsed, 0.0
        return step


def _is_time(value: Any) -> bool:
    if isinstance(value, bool | np.timedelta64) or not isinstance(value, Real):
        return False
    try:
        return math.isfinite(value)
    except OverflowError:
        return False


def _bounded(step: float) -> float:
    return min(max(step, _SHORTEST_STEP), _LONGEST_STEP)
