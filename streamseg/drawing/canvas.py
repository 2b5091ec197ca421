"""Where a frame's pixels land in a picture of another size, and the marks that views share."""

import colorsys
import math
from collections.abc import Iterable, Sequence

import cv2
import numpy as np
from numpy.typing import ArrayLike

Colour = tuple[int, int, int]
"""Blue, green, red."""
Box = tuple[int, int, int, int]

INK: Colour = (24, 18, 14)
WHITE: Colour = (255, 255, 255)

_PEN_SIDE = 480
"""A picture with the area of a square of this side, in pixels, is drawn with a one-pixel pen."""
_SHIFT = 4
"""Fractional bits of the coordinates given to OpenCV."""
_FONT = cv2.FONT_HERSHEY_SIMPLEX
_GOLDEN = (5**0.5 - 1) / 2


def colour_of(identity: int) -> Colour:
    """The lasting colour of an object or cluster id. Neighbouring ids lie far apart in hue."""
    hue = (0.85 + identity * _GOLDEN) % 1
    # Blues are paler, as dark text must be readable on them.
    red, green, blue = colorsys.hsv_to_rgb(hue, min(0.75, 0.45 + 2 * abs(hue - 0.68)), 1)
    return round(255 * blue), round(255 * green), round(255 * red)


def _fixed(points: np.ndarray) -> np.ndarray:
    return (points * 2**_SHIFT + 0.5).astype(np.int32, order="C")


class Canvas:
    """Maps input pixels to a scaled, perhaps mirrored picture, and draws with a pen that suits its size."""

    def __init__(self, shape: Sequence[int], scale: float, mirror: bool) -> None:
        self.shape, self.scale, self.mirror = shape, scale, mirror
        self.height, self.width = (max(1, round(side * scale)) for side in shape)
        self.pen = max(0.55, math.sqrt(self.width * self.height) / _PEN_SIDE)
        self._zoom = np.array([self.width / shape[1], self.height / shape[0]])

    def thickness(self, pens: float) -> int:
        """Whole pixels of a line that is `pens` wide."""
        return max(1, round(pens * self.pen))

    def fit(self, array: np.ndarray, box: Box | None = None, *, smooth: bool = True) -> np.ndarray:
        """A copy of `array` stretched over the picture, or over one of its boxes. Ids are not `smooth`."""
        x0, y0, x1, y1 = box or (0, 0, self.width, self.height)
        method = cv2.INTER_LINEAR if smooth else cv2.INTER_NEAREST_EXACT
        fitted = cv2.resize(array, (x1 - x0, y1 - y0), interpolation=method)
        return cv2.flip(fitted, 1) if self.mirror else fitted

    def grey(self, frame: np.ndarray) -> np.ndarray:
        """The fitted frame without its colours, in three channels."""
        return cv2.cvtColor(self.fit(cv2.cvtColor(frame, cv2.COLOR_BGR2GRAY)), cv2.COLOR_GRAY2BGR)

    def points(self, points: ArrayLike) -> np.ndarray:
        """Input points (..., 2) in the picture's pixels."""
        placed = (np.asarray(points) + 0.5) * self._zoom - 0.5
        if self.mirror:
            placed[..., 0] = self.width - 1 - placed[..., 0]
        return placed

    def box(self, box: Box) -> Box:
        """A half-open input box in the picture's pixels, never empty."""
        x0, y0 = np.floor(self._zoom * box[:2]).astype(int).tolist()
        x1, y1 = np.minimum(np.ceil(self._zoom * box[2:]), (self.width, self.height)).astype(int).tolist()
        return (self.width - x1, y0, self.width - x0, y1) if self.mirror else (x0, y0, x1, y1)

    def lines(self, image: np.ndarray, paths: Iterable[np.ndarray], colour: Colour, pens: float) -> None:
        """Draw paths of shape (length, 2), given in the picture's pixels."""
        fixed = list(_fixed(paths) if isinstance(paths, np.ndarray) else map(_fixed, paths))
        cv2.polylines(image, fixed, False, colour, self.thickness(pens), cv2.LINE_AA, _SHIFT)

    def tag(self, image: np.ndarray, text: str, x: float, y: float, fill: Colour, ink: Colour = INK) -> None:
        """Write `text` on a plate that stands on (x, y), moved as needed to lie inside `image`."""
        size, weight = max(0.3, 0.42 * self.pen), self.thickness(0.9)
        (width, height), _ = cv2.getTextSize(text, _FONT, size, weight)
        pad = max(2, self.thickness(3))
        left = int(max(0, min(x - width / 2 - pad, image.shape[1] - width - 2 * pad)))
        top = int(max(0, min(y, image.shape[0]) - height - 2 * pad))
        image[top : top + height + 2 * pad, left : left + width + 2 * pad] = fill
        cv2.putText(image, text, (left + pad, top + pad + height - 1), _FONT, size, ink, weight, cv2.LINE_AA)
