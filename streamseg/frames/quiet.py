"""Whether a picture of a scene in which nothing moves differs by noise alone, and so needs no work."""

import cv2
import numpy as np

_SETTLED, _SETTLED_FRAMES = 2.5, 25
"""Seconds and frames for which nothing must have moved, so that the background is known and no id waits."""
_LONGEST = 2.0
"""Seconds after which a picture is segmented all the same, so that the background follows the light."""
_MARGIN, _MOST = 1.4, 12.0
"""Noise may be that many times as large as usual, plus a grey level, and never more than that many levels."""
_CREST = 7.0
"""A sensor's noise peaks at less than this many times its mean size, plus a grey level."""


class Quiet:
    """Compares the 3x3 means of each picture with those of the last one that was segmented."""

    def __init__(self) -> None:
        self._reference: np.ndarray | None = None
        self._still = self._skipped = self._usual = 0.0
        self._frames = 0

    def holds(self, grey: np.ndarray, dt: float, *, still: bool, stirred: bool = True) -> bool:
        """Whether the picture can be passed over.

        `still` is whether nothing moved in the last result, and `stirred` whether anything ever has. If not,
        a sensor's noise needs no wait, and pictures are segmented at doubling intervals.
        """
        if not still:
            self._reference, self._still, self._frames = None, 0.0, 0
            return False
        self._still, self._skipped, self._frames = self._still + dt, self._skipped + dt, self._frames + 1
        means = cv2.blur(grey, (3, 3))
        if self._reference is not None:
            peak = cv2.norm(means, self._reference, cv2.NORM_INF)
            noise = peak <= min(_MARGIN * self._usual + 1, _MOST)
            self._usual += max(1 / self._frames, 0.02) * (min(peak, _MOST) - self._usual)
            settled = self._still > _SETTLED and self._frames > _SETTLED_FRAMES
            if noise and not settled and not stirred:
                settled = peak <= _CREST * cv2.norm(means, self._reference, cv2.NORM_L1) / means.size + 1
            if noise and settled and self._skipped < min(self._still - self._skipped, _LONGEST):
                return True
        self._reference, self._skipped = means, 0.0
        return False
