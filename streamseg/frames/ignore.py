"""The parts of the picture that the user has asked to ignore."""

from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageOps

from ..config import Config
from ..errors import ConfigError
from .picture import check_size

_FAINT = 1 / 8
"""Up to this share of an image's brightest level is black, as JPEG's ringing and video's black are."""
_LAST_LABEL = 63
"""An image that is nowhere brighter than this holds numbered regions, all of which count."""


class Zones:
    """Ignore polygons and an ignore image, drawn at whatever size is asked for."""

    def __init__(self, config: Config) -> None:
        self._polygons = [np.array(polygon) for polygon in config.ignore]
        self._image = None if config.ignore_mask is None else _read(config.ignore_mask)
        self._watched = np.ones((0, 0), bool)

    def watched(self, shape: tuple[int, int]) -> np.ndarray:
        """bool (h, w): false inside any zone."""
        if self._watched.shape != shape:
            ignored: np.ndarray = np.zeros(shape, np.uint8)
            if self._image is not None:
                ignored = cv2.resize(self._image, shape[::-1], interpolation=cv2.INTER_AREA)
            for polygon in self._polygons:  # one by one, since one call would leave overlaps empty
                cv2.fillPoly(
                    ignored, [np.rint((polygon * shape[::-1] - 0.5) * 16).astype(np.int32)], 255, shift=4
                )
            self._watched = ignored == 0
        return self._watched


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
    return (level > (peak * _FAINT if peak > _LAST_LABEL else 0)).astype(np.uint8) * 255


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
