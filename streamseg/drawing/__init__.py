"""Pictures of a result, for video outputs, the preview and notebooks."""

from collections.abc import Callable

import cv2
import numpy as np

from ..errors import ConfigError
from . import contact, layers, objects
from .canvas import Canvas
from .drawable import Drawable

_PAINTERS: dict[str, Callable[[Drawable, Canvas], np.ndarray]] = {
    "overlay": objects.overlay,
    "mask": objects.mask,
    "cutout": objects.cutout,
    "blur": objects.blur,
    "clusters": layers.clusters,
    "contact": contact.contact,
    "flow": layers.flow,
    "superpixels": layers.superpixels,
    "evidence": layers.evidence,
    "frame": lambda result, canvas: canvas.fit(result.frame),
}
VIEWS = tuple(_PAINTERS)
VIEWS_OF_CLUSTERS = ("clusters", "contact")
"""The views that read `result.clusters`."""
_JPEG_PIXELS = 1280 * 720
_JPEG_QUALITY = 85


def draw(result: Drawable, view: str = "overlay", *, scale: float = 1.0, mirror: bool = False) -> np.ndarray:
    """Paint one of `VIEWS` as a new uint8 BGR array, `scale` times the frame's size.

    `mirror` swaps left and right, and keeps text readable.
    """
    if view not in _PAINTERS:
        raise ConfigError(f"unknown view {view!r}: choose {', '.join(VIEWS)}")
    return _PAINTERS[view](result, Canvas(result.shape, scale, mirror))


def jpeg(result: Drawable, view: str = "overlay", *, width: int | None = None, mirror: bool = False) -> bytes:
    """A view for a screen: `width` pixels wide (by default the frame's), but at most the area of 1280x720."""
    rows, columns = result.shape
    scale = min((width or columns) / columns, (_JPEG_PIXELS / (rows * columns)) ** 0.5)
    image = draw(result, view, scale=scale, mirror=mirror)
    return cv2.imencode(".jpg", image, (cv2.IMWRITE_JPEG_QUALITY, _JPEG_QUALITY))[1].tobytes()
