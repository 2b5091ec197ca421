"""What is fixed to the picture and not to the scene: black bars, captions, clocks, logos, a bonnet."""

import cv2
import numpy as np

from .._support.jit import kernel
from ..motion.warping import pull

_BLACK = 28
"""Grey level that no pixel of a bar exceeds."""
_BAND = (0.27, 0.15)
"""Overlays lie within these shares of the height from the top or bottom, or of the width from a side."""
_EDGE, _SAME = 24, 6
"""Grey levels: the least contrast of an overlay's edge, and the most that it changes between frames."""
_FRAMES = 2
"""Frames for which an edge must stay put while the scene slides past."""
_DENSITY = 0.14
"""Share of a small window that such edges must fill. A followed object's edges stay put only by chance."""
_TO_HALF = np.outer([0.5, 0.5, 1], [2, 2, 1])
"""Multiplies a 3x3 motion's entries into those of the same motion at half the size."""


class Overlays:
    """Finds overlays at half the working size."""

    def __init__(self) -> None:
        self._previous = self._streak = np.zeros((0, 0), np.uint8)

    def update(self, grey: np.ndarray, to_previous: np.ndarray, moving: np.ndarray) -> np.ndarray | None:
        """bool (h, w), true on overlays, or None without any.

        `to_previous` is the camera's 3x3 motion, and uint8 (h, w) `moving` is above 127 on the last mask.
        """
        now = grey[::2, ::2].copy()
        previous, self._previous = self._previous, now
        covered = _bars(now)
        if previous.shape != now.shape:
            self._streak = np.zeros_like(now)
        else:
            slid = pull(previous, to_previous * _TO_HALF)
            h, w = now.shape
            y, x = round(_BAND[0] * h), round(_BAND[1] * w)
            pinned = np.zeros_like(now)
            _follow_edges(now, previous, slid, y, x, self._streak, pinned)
            dense = cv2.blur(pinned, (5, 5)) > _DENSITY * 255
            if dense.any():
                # An object that the camera follows stays put too, but it reaches into the middle.
                count, blobs = cv2.connectedComponents(
                    cv2.dilate((moving[::2, ::2] > 127).view(np.uint8), np.ones((5, 5), np.uint8))
                )
                followed = np.bincount(blobs[y : h - y, x : w - x].ravel(), minlength=count) > 0
                followed[0] = False
                dense &= ~followed.take(blobs.astype(np.intp))
                covered |= cv2.dilate(dense.view(np.uint8), np.ones((5, 5), np.uint8))
        if not covered.any():
            return None
        return cv2.resize(covered, grey.shape[::-1], interpolation=cv2.INTER_NEAREST).view(bool)


@kernel
def _follow_edges(
    now: np.ndarray,
    previous: np.ndarray,
    slid: np.ndarray,
    top: int,
    side: int,
    streak: np.ndarray,
    pinned: np.ndarray,
) -> None:
    """Along the border, count the frames in which an edge stays put. `pinned` is 255 where they suffice."""
    h, w = now.shape
    for y in range(h):
        for x in range(w):
            if top <= y < h - top and side <= x < w - side:
                continue
            still, sliding = abs(np.int64(now[y, x]) - previous[y, x]), abs(np.int64(now[y, x]) - slid[y, x])
            if (sliding > _SAME) & (still < sliding // 4) & (streak[y, x] < _FRAMES):
                low = high = now[y, x]
                for row in range(max(y - 1, 0), min(y + 2, h)):
                    for column in range(max(x - 1, 0), min(x + 2, w)):
                        low, high = min(low, now[row, column]), max(high, now[row, column])
                streak[y, x] += high - low > _EDGE
            streak[y, x] *= still <= _SAME
            pinned[y, x] = 255 * (streak[y, x] == _FRAMES)


def _bars(grey: np.ndarray) -> np.ndarray:
    """uint8: 1 on black bars of about equal width on opposite sides, where the picture begins at once."""
    covered = np.zeros_like(grey)
    for image, into in ((grey, covered), (grey.T, covered.T)):
        if image[0].max() > _BLACK:
            continue
        lit = (image > _BLACK).mean(axis=1)
        first, last = (lit > 0).argmax(), (lit > 0)[::-1].argmax()
        if (
            first > 1
            and abs(first - last) <= 2
            and first + last < len(lit) - 4
            and min(lit[first + 1], lit[-last - 2]) > 0.4
        ):
            into[: first + 1] = into[len(lit) - last - 1 :] = 1
    return covered
