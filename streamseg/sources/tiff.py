"""TIFF files of many pages, of which FFmpeg reads only the first."""

import itertools
from contextlib import suppress
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageOps

from ..frames.picture import check_size

DAMAGE = (OSError, ValueError, SyntaxError, TypeError, KeyError, EOFError, Image.DecompressionBombError)
"""What Pillow raises for a damaged file."""
_SUBFILE_TYPE, _BITS_PER_SAMPLE = 254, 258
_THUMBNAIL_OR_MASK = 0b101


def is_tiff(path: Path) -> bool:
    return path.suffix.lower() in (".tif", ".tiff")


def stack_pages(path: Path) -> list[int | None]:
    """The numbers of a stack's pictures, without thumbnails. [None] for any other image."""
    pages: list[int | None] = []
    if is_tiff(path):
        with suppress(*DAMAGE), Image.open(path, formats=["TIFF"]) as image:
            for page in itertools.count():
                try:
                    image.seek(page)
                except EOFError:
                    break
                except DAMAGE:  # Later pages are lost with it, but reading this one will report that.
                    pages.append(page)
                    break
                if not image.tag_v2.get(_SUBFILE_TYPE, 0) & _THUMBNAIL_OR_MASK:  # type: ignore[attr-defined]
                    pages.append(page)
    return [None] if pages in ([], [0]) else pages


class Stack:
    """An open TIFF file."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._image = Image.open(path, formats=["TIFF"])

    def read(self, page: int) -> np.ndarray:
        """An upright page at its own depth: (H, W, 3) BGR, or (H, W) if it is grey of more than 8 bits."""
        image = self._image
        image.seek(page)
        check_size(*image.size)
        if image.mode.startswith(("I", "F")):
            return np.array(ImageOps.exif_transpose(image))
        if max(image.tag_v2.get(_BITS_PER_SAMPLE, (1,))) > 8:  # type: ignore[attr-defined]
            # Pillow keeps only the high byte of colours.
            _, pages = cv2.imreadmulti(str(self.path), page, 1, flags=cv2.IMREAD_ANYDEPTH | cv2.IMREAD_COLOR)
            if not pages:
                raise OSError("damaged page")
            return pages[0]
        return cv2.cvtColor(np.asarray(ImageOps.exif_transpose(image).convert("RGB")), cv2.COLOR_RGB2BGR)

    def close(self) -> None:
        self._image.close()
