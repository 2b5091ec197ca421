"""The vehicle's own bonnet or dashboard: an edge across the picture that the road streams under.

Its paint is blank or mirrors the scene, so its flow says nothing. Only its outline is sure to stay put.
"""

import cv2
import numpy as np

_HIGHEST = 0.62
"""The outline is looked for below this share of the picture's height."""
_COLUMNS = 40
_MEMORY = 9
"""Pictures over which edges are averaged. After the first look, only every second one is taken in."""
_LOOKS = 8, 4
"""The outline is first looked for after this many frames, and then at this interval."""
_CONTRAST, _STEADY = 8.0, 0.7
"""An edge stays put if its gradient, cut off at this many levels, averages this share of them."""
_SPAN = 0.75
"""The share of the columns that the outline must cross. A vehicle ahead is narrower."""
_ACROSS = np.linspace(-1, 1, _COLUMNS)
_SHAPES = np.array(
    [bend * _ACROSS**2 + tilt * _ACROSS for bend in np.arange(-3, 13) / 100 for tilt in (0, -0.015, 0.015)]
)
"""The outlines that are tried: how far each column lies below the middle one, in picture heights."""


class Bonnet:
    """Finds the bonnet while the camera drives, and keeps it while it waits."""

    def __init__(self) -> None:
        self._mean = np.zeros(1, np.float32)
        self._frames = 0
        self.mask: np.ndarray | None = None
        """bool (h, w), or None if there is none. It is replaced, never changed."""

    def update(self, bgr: np.ndarray) -> None:
        """Take in a picture in which the ground has moved on by some pixels."""
        self._frames += 1
        if self._frames > _LOOKS[0] and self._frames % 2:
            return
        h, w, _ = bgr.shape
        top = int(_HIGHEST * h)
        narrow = cv2.resize(bgr[top:], (4 * _COLUMNS, h - top))
        strip = cv2.resize(narrow, (_COLUMNS, h - top), interpolation=cv2.INTER_AREA).astype(np.float32)
        signs = np.clip((strip[2:] - strip[:-2]) / _CONTRAST, -1, 1)
        mean = self._mean = self._mean + (signs - self._mean) / min(self._frames, _MEMORY)
        if self._frames < _LOOKS[0] or self._frames % _LOOKS[1]:
            return
        steady = (np.abs(mean) > _STEADY).any(axis=2)
        self.mask = None
        if steady.any(axis=0).mean() < _SPAN:
            return
        rows = np.arange(len(steady))[:, None, None] + np.rint(_SHAPES * h).astype(np.intp)
        padded = np.pad(steady, ((0, h), (0, 0)))
        spans = padded[rows, np.arange(_COLUMNS)].mean(axis=2)
        if (found := np.flatnonzero(spans.max(axis=1) >= _SPAN)).size:
            outline = top + rows[found[0], spans[found[0]].argmax()]
            self.mask = np.arange(h)[:, None] >= np.interp(np.linspace(-1, 1, w), _ACROSS, outline) - 1
