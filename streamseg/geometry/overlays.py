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
        self._previous: np.ndarray = np.zeros((0, 0), np.uint8)
        self._streak: np.ndarray = self._previous

    def update(self, grey: np.ndarray, to_previous: np.ndarray, moving: np.ndarray) -> np.ndarray | None:
        """bool (h, w), true on overlays, or None without any.

        `to_previous` is the camera's 3x3 motion, and uint8 (h, w) `moving` is above 127 on the last mask.
        """
        now = _every_second(grey)
        previous, self._previous = self._previous, now
        covered = _bars(now)
        if previous.shape != now.shape:
            self._streak = np.zeros(now.shape, np.uint8)
        else:
            slid = pull(previous, to_previous * _TO_HALF)
            h, w = now.shape
            y, x = round(_BAND[0] * h), round(_BAND[1] * w)
            pinned = np.zeros(now.shape, np.uint8)
            _follow_edges(now, previous, slid, y, x, self._streak, pinned)
            dense = cv2.blur(pinned, (5, 5)) > _DENSITY * 255
            if np.count_nonzero(dense):
                # An object that the camera follows stays put too, but it reaches into the middle.
                count, blobs = cv2.connectedComponents(
                    cv2.dilate((_every_second(moving) > 127).view(np.uint8), np.ones((5, 5), np.uint8))
                )
                blobs = blobs.astype(np.intp)
                followed = np.bincount(blobs[y : h - y, x : w - x].ravel(), minlength=count) > 0
                followed[0] = False
                dense &= ~followed.take(blobs)
                covered |= cv2.dilate(dense.view(np.uint8), np.ones((5, 5), np.uint8))
        if not np.count_nonzero(covered):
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
        above, row, below = now[max(y - 1, 0)], now[y], now[min(y + 1, h - 1)]
        first, last = np.int32(side if top <= y < h - top else w), np.int32(w - side)
        for x in range(1, w - 1):
            low = high = row[x]
            for beside in range(3):
                at = np.uint64(x - 1 + beside)
                low, high = min(low, above[at], row[at], below[at]), max(high, above[at], row[at], below[at])
            level = np.int32(row[x])
            still, sliding = abs(np.int32(level - previous[y, x])), abs(np.int32(level - slid[y, x]))
            border = (np.int32(x) < first) | (np.int32(x) >= last)
            stays = border & (sliding > _SAME) & (still < sliding >> 2) & (np.uint8(high - low) > _EDGE)
            frames = min(np.uint8(streak[y, x] + stays), np.uint8(_FRAMES)) * (still <= _SAME)
            streak[y, x], pinned[y, x] = frames, 255 * (frames == _FRAMES)


def _every_second(image: np.ndarray) -> np.ndarray:
    return cv2.resize(image, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_NEAREST)


def _bars(grey: np.ndarray) -> np.ndarray:
    """uint8: 1 on black bars of about equal width on opposite sides, where the picture begins at once."""
    covered = np.zeros(grey.shape, np.uint8)
    for image, into in ((grey, covered), (grey.T, covered.T)):
        if image[0, 0] > _BLACK or image[0].max() > _BLACK:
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
