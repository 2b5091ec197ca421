"""The view of what the camera would hit: the ground, obstacles and their times to contact."""

import functools

import cv2
import numpy as np

from .canvas import INK, WHITE, Canvas, Colour
from .drawable import Drawable

_GROUND: Colour = (110, 190, 40)
_RATES = (0, 1 / 8, 1 / 4, 1 / 2, 1)
_COLOURS = ((255, 255, 255), (120, 240, 255), (0, 210, 255), (0, 110, 255), (30, 0, 235))
"""At these inverse times to contact: white for never, yellow at 4 s, orange at 2 s and red from 1 s."""
_OPACITY = (0, 0.2, 0.45, 0.55, 0.6)
_LONGEST = 8.0
"""Seconds above which an obstacle gets no label."""
_LABELS = 6
"""Only this many of the soonest still obstacles get a label, as more would hide the picture."""


def contact(result: Drawable, canvas: Canvas) -> np.ndarray:
    """Green ground, the rest from yellow to red as contact nears, labels in seconds, and the heading."""
    geometry = result.geometry
    levels = (np.nan_to_num(geometry.rates).clip(0, 1) * 254).astype(np.uint8)
    if geometry.ground is not None:
        levels = np.where(geometry.ground, np.uint8(255), levels)
    paint, through = (canvas.fit(table.take(levels, axis=0)) for table in _palette())
    image = cv2.add(cv2.multiply(canvas.grey(result.frame), through, through, 1 / 255), paint, paint)

    if result.heading is not None:
        arms = np.array([[(-9, 0), (9, 0)], [(0, -9), (0, 9)]]) * canvas.pen + canvas.points(result.heading)
        canvas.lines(image, arms, INK, 3)
        canvas.lines(image, arms, WHITE, 1.3)
    still = [found for found in result.clusters.summaries if not (found.ground or found.object_id)]
    soon = sorted(
        (found for found in still if found.time_to_contact < _LONGEST),
        key=lambda found: found.time_to_contact,
    )
    for obstacle in reversed(soon[:_LABELS]):
        x, y = canvas.points(obstacle.centroid)
        canvas.tag(image, f"{obstacle.time_to_contact:.1f} s", x, y, INK, WHITE)
    for found in result.objects:
        left, top, right, bottom = canvas.box(found.box)
        cv2.rectangle(image, (left, top), (right - 1, bottom - 1), WHITE, canvas.thickness(1))
        if found.time_to_contact < _LONGEST:
            canvas.tag(image, f"{found.time_to_contact:.1f} s", (left + right) / 2, top, WHITE)
    return image


@functools.cache
def _palette() -> tuple[np.ndarray, np.ndarray]:
    """uint8 (256, 3): colour times opacity, and transparency, at 254 times a rate. The last is the ground."""
    rates = np.arange(256) / 254
    colours = np.array([np.interp(rates, _RATES, channel) for channel in np.transpose(_COLOURS)], np.uint8).T
    opacities = np.interp(rates, _RATES, _OPACITY).astype(np.float32)
    colours[-1], opacities[-1] = _GROUND, 0.4
    painted, through = colours * opacities[:, None], 255 * (1 - opacities[:, None].repeat(3, axis=1))
    return painted.round().astype(np.uint8), through.round().astype(np.uint8)
