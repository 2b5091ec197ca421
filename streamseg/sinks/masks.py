"""Object labels as one palette PNG a frame, as DAVIS stores them."""

import io
import re
import zlib
from pathlib import Path

import numpy as np
from PIL import Image

from ..errors import OutputError
from ..result import Result
from .base import Target
from .folder import OutputFolder

_INDICES = 254
"""Index 0 is the background and DAVIS keeps 255 for "void"."""
_PALETTE = bytes(
    sum((index >> (3 * place + channel) & 1) << (7 - place) for place in range(3))
    for index in range(256)
    for channel in range(3)
)
"""PASCAL VOC's colours: the index's bits are dealt out to red, green and blue, from the top bit down."""
_NAME = re.compile(r"(0\d{4}|[1-9]\d{4,})\.png")
_WITHIN_REACH = 1_000_000
"""A file with a lower number is in the way of a run of ordinary length. A higher one is likely a date."""
_OUR_HEAD = re.compile(
    rb"\x89PNG.{8}IHDR.{8}\x08\x03.{11}PLTE" + re.escape(_PALETTE) + rb".{8}IDAT\x78\x01", re.DOTALL
)
"""Eight bits, our palette and zlib's fastest level. The level tells our masks from a data set's truth."""


def is_mask(path: Path) -> bool:
    """Whether a MaskSink wrote this file, or was killed as it began to."""
    if not _NAME.fullmatch(path.name) or path.is_symlink() or not path.is_file():
        return False
    with path.open("rb") as file:
        head = file.read(1024)
    return bool(_OUR_HEAD.match(head)) or (not head and int(path.stem) < _WITHIN_REACH)


class MaskSink:
    """Writes 00000.png, 00001.png, ... With `overwrite`, an earlier run's masks are removed first."""

    def __init__(self, folder: Target, *, overwrite: bool = False) -> None:
        self.folder = OutputFolder(folder, "masks", is_mask, overwrite=overwrite)
        self.name = self.folder.name
        ours = {path.name for path in self.folder.earlier}
        for path in self.folder.path.glob("*.png"):
            if _NAME.fullmatch(path.name) and path.name not in ours and int(path.stem) < _WITHIN_REACH:
                raise OutputError(f"{path} is in the way, and is not a mask of ours: choose another folder")

    def write(self, result: Result) -> None:
        indices = np.zeros(result.shape, np.uint8)
        for found in result.objects:
            x0, y0, x1, y1 = found.box
            inside = result.foreground.silhouette(found)
            np.copyto(indices[y0:y1, x0:x1], 1 + (found.id - 1) % _INDICES, where=inside)
        image, png = Image.fromarray(indices), io.BytesIO()
        image.putpalette(_PALETTE)
        image.save(png, "png", compress_level=1, compress_type=zlib.Z_RLE)
        self.folder.start()
        self.folder.write(f"{result.index:05d}.png", png.getbuffer())

    def close(self) -> None:
        pass
