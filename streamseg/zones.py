"""The parts of the picture that the user has asked to ignore."""

import cv2
import numpy as np
from PIL import Image

from .config import Config
from .errors import ConfigError


class Zones:
    """Ignore polygons and an ignore image, drawn at whatever size is asked for."""

    def __init__(self, config: Config) -> None:
        self._polygons = [np.array(polygon) for polygon in config.ignore]
        self._image = None if config.ignore_mask is None else _read(config)
        self._watched = np.ones((0, 0), bool)

    def watched(self, shape: tuple[int, int]) -> np.ndarray:
        """bool (h, w): false inside any zone."""
        if self._watched.shape != shape:
            ignored = np.zeros(shape, np.uint8)
            if self._image is not None:
                ignored = cv2.resize(self._image, shape[::-1], interpolation=cv2.INTER_AREA)
            for polygon in self._polygons:  # one by one, since one call would leave overlaps empty
                cv2.fillPoly(
                    ignored, [np.rint((polygon * shape[::-1] - 0.5) * 16).astype(np.int32)], 255, shift=4
                )
            self._watched = ignored == 0
        return self._watched


def _read(config: Config) -> np.ndarray:
    """uint8 (H, W): 255 where the image, laid on black, is not black. JPEG's faint ringing is black."""
    try:
        with Image.open(str(config.ignore_mask)) as image:
            pixels = np.asarray(image.convert("RGBA"), np.float32)
    except (OSError, ValueError, Image.DecompressionBombError) as error:
        raise ConfigError(f"setting ignore_mask: cannot read {config.ignore_mask}: {error}") from None
    level = pixels[..., :3].max(axis=2) * pixels[..., 3]
    return (level > level.max() / 8).astype(np.uint8) * 255
