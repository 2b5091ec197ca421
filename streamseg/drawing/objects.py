"""Views of what moves: the overlay, the mask, the cut-out and the blur."""

import cv2
import numpy as np

from ..objects.result import MovingObject
from .canvas import INK, WHITE, Canvas, colour_of
from .drawable import Drawable

_TINT = 0.42
"""Opacity of an object's colour."""
_ARROW_TIME = 0.3
"""An arrow reaches to where the object will be in this many seconds."""
_ARROW_PENS = (6, 90)
"""Shorter arrows are left out and longer ones are cut."""
_BLUR = 0.02
"""The blur's standard deviation, as a share of the picture's shorter side."""
_BLUR_SIDE = 90
"""Pixels: the least shorter side at which the blur is computed."""
_CROWD = 40
"""Only this many of the largest objects get an id and an arrow, as more would hide the picture."""


def overlay(result: Drawable, canvas: Canvas) -> np.ndarray:
    """The frame with each object's colour, outline, id and velocity."""
    image = canvas.fit(result.frame)
    for found in result.objects:
        _paint(image, canvas, result.foreground.silhouette(found), found)
    largest = sorted(result.objects, key=lambda found: found.area)[-_CROWD:]
    for found in largest:
        _arrow(image, canvas, found)
    for found in largest:
        left, top, right, _ = canvas.box(found.box)
        canvas.tag(image, str(found.id), (left + right) // 2, top - canvas.thickness(3), colour_of(found.id))
    return image


def mask(result: Drawable, canvas: Canvas) -> np.ndarray:
    """White on black."""
    return cv2.cvtColor(canvas.fit(result.mask.view(np.uint8), smooth=False) * 255, cv2.COLOR_GRAY2BGR)


def cutout(result: Drawable, canvas: Canvas) -> np.ndarray:
    """The objects on black."""
    frame = canvas.fit(result.frame)
    return _over(np.zeros_like(frame), frame, result, canvas)


def blur(result: Drawable, canvas: Canvas) -> np.ndarray:
    """The objects, sharp, on the blurred frame."""
    frame = canvas.fit(result.frame)
    # A wide blur is cheap on a small copy.
    small = frame
    while min(small.shape[:2]) >= 2 * _BLUR_SIDE:
        small = cv2.resize(small, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_LINEAR)
    small = cv2.GaussianBlur(small, (0, 0), _BLUR * min(small.shape[:2]))
    return _over(cv2.resize(small, (canvas.width, canvas.height)), frame, result, canvas)


def _over(ground: np.ndarray, frame: np.ndarray, result: Drawable, canvas: Canvas) -> np.ndarray:
    """Lay `frame` on `ground`, in place, with the soft mask as its opacity."""
    alpha = canvas.fit(result.alpha)
    x, y, width, height = cv2.boundingRect((alpha > 0).view(np.uint8))
    if width:
        box = np.s_[y : y + height, x : x + width]
        ground[box] = cv2.blendLinear(frame[box], ground[box], alpha[box], 1 - alpha[box])
    return ground


def _paint(image: np.ndarray, canvas: Canvas, silhouette: np.ndarray, found: MovingObject) -> None:
    """Tint and outline one object, touching only its box."""
    left, top, right, bottom = box = canvas.box(found.box)
    inside = canvas.fit(silhouette.view(np.uint8), box)
    colour = colour_of(found.id)
    patch = image[top:bottom, left:right]
    blend = np.column_stack([np.eye(3) * (1 - _TINT), np.multiply(colour, _TINT)])
    cv2.copyTo(cv2.transform(patch, blend), inside, patch)
    outlines, _ = cv2.findContours(inside, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE, offset=(left, top))
    reach = canvas.thickness(1.5)
    canvas.lines(image, [_smoothed(outline, reach) for outline in outlines], colour, 1.2)


def _smoothed(outline: np.ndarray, reach: int) -> np.ndarray:
    """A closed path without pixel steps, and with few corners, as thick lines cost by the corner."""
    around = outline[np.arange(-reach, len(outline) + reach) % len(outline)].astype(np.float32)
    corners = cv2.approxPolyDP(cv2.blur(around, (1, 2 * reach + 1))[reach:-reach], 0.2 * reach, True)
    return np.concatenate([corners, corners[:1]])


def _arrow(image: np.ndarray, canvas: Canvas, found: MovingObject) -> None:
    tail, tip = canvas.points([found.centroid, found.centroid + _ARROW_TIME * np.array(found.velocity)])
    pens = np.hypot(*(tip - tail)) / canvas.pen
    if pens < _ARROW_PENS[0]:
        return
    along = (tip - tail) / pens
    across = along[::-1] * (-1, 1)
    tip = tail + along * min(pens, _ARROW_PENS[1])
    strokes = np.array(
        [[tail, tip], [tip - 6 * along + 4 * across, tip], [tip - 6 * along - 4 * across, tip]]
    )
    canvas.lines(image, strokes, INK, 2.8)
    canvas.lines(image, strokes, WHITE, 1.3)
