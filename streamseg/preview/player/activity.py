"""How much moved when, in a fixed amount of memory however long the recording is."""

import numpy as np

_BINS = 512
_FIRST_STEP = 0.005
"""Seconds in a bin, until the recording outgrows them."""


class Activity:
    """The largest share of the picture that moved in each step of time. The step doubles as needed."""

    def __init__(self) -> None:
        self._state = _FIRST_STEP, np.zeros(_BINS, np.float32)
        """One value, so that a reader on another thread gets a step and its own bins."""
        self._latest = 0.0

    def add(self, seconds: float, share: float) -> None:
        """Note the motion between the last frame and this one, which is `seconds` after the first."""
        step, shares = self._state
        while seconds >= step * _BINS:
            step, shares = 2 * step, np.pad(shares.reshape(-1, 2).max(axis=1), (0, _BINS // 2))
        span = shares[int(self._latest / step) : int(seconds / step) + 1]
        np.maximum(span, share, out=span)
        self._state, self._latest = (step, shares), seconds

    def report(self) -> dict[str, float | np.ndarray]:
        step, shares = self._state
        return {"step": step, "shares": shares}
