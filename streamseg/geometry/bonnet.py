"""The vehicle's own bonnet or dashboard: an edge across the picture that the road streams under.

Its paint is blank or mirrors the scene, so its flow says nothing. Only its outline is sure to stay put.
"""

import cv2
import numpy as np

_HIGHEST = 0.62
"""The outline is looked for below this share of the picture's height."""
_COLUMNS = 40
_STREAMS = 5.0, 40.0
"""Working pixels that the nearest ground moves between two pictures that are taken in: first, and later."""
_LEAST_STEP = 1.0
"""Where the ground moves by fewer than these, a kerb or a stop line stays put too."""
_MEMORY = 10
"""Pictures over which edges are averaged."""
_INTERVAL = 8
"""Pictures between searches for the outline."""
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
        self._edges = np.zeros(1, np.float32)
        self._travel = self._usual_travel = 0.0
        """How far the camera has come since the last picture that was taken in, and the mean of that."""
        self._pictures = 0
        self.mask: np.ndarray | None = None
        """bool (h, w), or None if there is none. It is replaced, never changed."""

    def update(self, bgr: np.ndarray, horizon: float, slope: float) -> None:
        """Take in a picture, if the ground has moved on since the last one.

        In this frame, the ground has moved by `slope` times the square of its rows below the `horizon`.
        """
        h, w, _ = bgr.shape
        self._travel += slope
        # Once the first search is done, there is no hurry.
        if self._travel * max(h - horizon, 0) ** 2 < _STREAMS[self._pictures >= _INTERVAL]:
            return
        top = int(_HIGHEST * h)
        narrow = cv2.resize(bgr[top:], (4 * _COLUMNS, h - top))
        strip = cv2.resize(narrow, (_COLUMNS, h - top), interpolation=cv2.INTER_AREA).astype(np.float32)
        signs = np.clip((strip[2:] - strip[:-2]) / _CONTRAST, -1, 1)
        self._pictures += 1
        share = 1 / min(self._pictures, _MEMORY)
        self._edges = self._edges + (signs - self._edges) * share
        self._usual_travel += (self._travel - self._usual_travel) * share
        self._travel = 0.0
        if self._pictures % _INTERVAL:
            return
        steady = (np.abs(self._edges) > _STEADY).any(axis=2)
        steady[: max(int(horizon + (_LEAST_STEP / self._usual_travel) ** 0.5) - top, 0)] = False
        self.mask = None
        if steady.any(axis=0).mean() < _SPAN:
            return
        rows = np.arange(len(steady))[:, None, None] + np.rint(_SHAPES * h).astype(np.intp)
        padded = np.pad(steady, ((0, h), (0, 0)))
        spans = padded.take(rows * _COLUMNS + np.arange(_COLUMNS)).mean(axis=2)
        if (found := np.flatnonzero(spans.max(axis=1) >= _SPAN)).size:
            outline = top + rows[found[0], spans[found[0]].argmax()]
            self.mask = np.arange(h)[:, None] >= np.interp(np.linspace(-1, 1, w), _ACROSS, outline) - 1
