"""The parts of the picture that the user has asked to ignore or to watch."""

from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageOps

from ..config import Config
from ..config.shared import Polygon
from ..errors import ConfigError
from .picture import check_size

_FAINT = 1 / 8
"""Up to this share of an image's brightest level is black, as JPEG's ringing and video's black are."""
_LAST_LABEL = 63
"""An image that is nowhere brighter than this holds numbered regions, all of which count."""
_FRINGE = 0.05
"""Share of an image's side within which paint may fade out, as a soft brush's does."""
_UNPAINTED = 0.005
"""Share of an image that may be neither black nor paint. A photograph has more."""
_MAX_COLOURS = 16


class Zones:
    """The settings `watch`, `ignore` and `ignore_mask`, drawn at whatever size is asked for."""

    def __init__(self, config: Config) -> None:
        self._watch, self._ignore = config.watch, config.ignore
        self._image = None if config.ignore_mask is None else _read(config.ignore_mask)
        self._watched = np.ones((0, 0), bool)

    def watched(self, shape: tuple[int, int]) -> np.ndarray:
        """bool (h, w): true inside `watch`, if there is one, and outside all that is ignored."""
        if self._watched.shape != shape:
            watched = ~_covered(self._ignore, shape)
            if self._watch:
                watched &= _covered(self._watch, shape)
            if self._image is not None:
                watched &= cv2.resize(self._image, shape[::-1], interpolation=cv2.INTER_AREA) == 0
            self._watched = watched
        return self._watched


def _covered(polygons: Sequence[Polygon], shape: tuple[int, int]) -> np.ndarray:
    """bool (h, w): the union of polygons in 0..1."""
    canvas = np.zeros(shape, np.uint8)
    for polygon in polygons:  # One by one, since one call would leave overlaps empty.
        corners = np.rint((np.array(polygon) * shape[::-1] - 0.5) * 16).astype(np.int32)
        cv2.fillPoly(canvas, [corners], 1, shift=4)
    return canvas.view(bool)


def _read(path: Path) -> np.ndarray:
    """uint8 (H, W): 255 where the image, upright and laid on black, is not black."""
    try:
        with Image.open(path) as image:
            check_size(*image.size)
            level = _brightness(ImageOps.exif_transpose(image))
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        reason = getattr(error, "strerror", None) or error
        raise ConfigError(f"setting ignore_mask: cannot use {path}: {reason}") from None
    peak = level.max()
    if (peak > _LAST_LABEL or level.dtype.kind == "f") and peak > 0 and _is_photograph(level):
        raise ConfigError(
            f"setting ignore_mask: {path} looks like a photograph, and all of it that is not black would be "
            "ignored; paint the zones on a black picture, or on a transparent layer and save only that"
        )
    return (level > (peak * _FAINT if peak > _LAST_LABEL else 0)).astype(np.uint8) * 255


def _is_photograph(level: np.ndarray) -> bool:
    """Whether much of what is not black lies far from any paint.

    Paint is flat, and has the brightest level or one that is far commoner than the levels beside it. White
    paint on a snapshot cannot simply be picked out: an overexposed sky or window is the same white.
    """
    stride = 1 + max(level.shape) // 1000
    small = (np.maximum(level[::stride, ::stride], 0) * (255 / level.max())).round().astype(np.uint8)
    counts = np.bincount(small.ravel(), minlength=256)
    beside = np.median(np.lib.stride_tricks.sliding_window_view(np.pad(counts, 4, "reflect"), 9), axis=1)
    spikes = np.where((counts > 5 * beside) & (np.arange(256) > 255 * _FAINT), counts, 0)
    colours = [colour for colour in np.argsort(spikes)[-_MAX_COLOURS:] if spikes[colour]]
    paint = np.isin(small, colours) | (small > 255 * (1 - _FAINT))
    reach = 2 * max(round(_FRINGE * max(small.shape)), 4) + 1
    near = cv2.dilate(paint.view(np.uint8), np.ones((reach, reach), np.uint8)) > 0
    return bool(np.mean((small > 255 * _FAINT) & ~near) > _UNPAINTED)


def _brightness(image: Image.Image) -> np.ndarray:
    """(H, W): each pixel's strongest channel times its opacity."""
    if image.mode.startswith(("I", "F")):  # Pillow would clip 16 and 32 bits to 8, not scale them.
        return np.nan_to_num(np.asarray(image))
    pixels = np.asarray(image.convert("RGBA"))
    alpha = pixels[..., 3]
    level = cv2.multiply(pixels[..., :3].max(axis=2), alpha, scale=1 / 255)
    if not level.any() and alpha.min() < alpha.max():
        raise ValueError("it is only black and transparent, so either could be meant; paint the zones white")
    return level
