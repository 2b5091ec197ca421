"""Object labels as one palette PNG a frame, as DAVIS stores them."""

import io
import re
import zlib
from pathlib import Path

import numpy as np
from PIL import Image

from ..errors import OutputError
from ..result import Result
from .base import Target, check_writable, is_stdout, writing

_INDICES = 254
"""Index 0 is the background and DAVIS keeps 255 for "void"."""
_PALETTE = bytes(
    sum((index >> (3 * place + channel) & 1) << (7 - place) for place in range(3))
    for index in range(256)
    for channel in range(3)
)
"""PASCAL VOC's colours: the index's bits are dealt out to red, green and blue, from the top bit down."""


class MaskSink:
    """Writes 00000.png, 00001.png, ... With `overwrite`, an earlier run's masks are removed first."""

    def __init__(self, folder: Target, *, overwrite: bool = False) -> None:
        if is_stdout(folder):
            raise OutputError("masks go to a folder; for a pipe, use --video - --view mask")
        self._folder, self.name = Path(folder), str(folder)
        self._started = False
        with writing(self.name):
            place = self._folder.absolute()
            check_writable(next(path for path in (place, *place.parents) if path.exists()))
            self._earlier = [path for path in place.glob("*.png") if re.fullmatch(r"\d{5,}", path.stem)]
        if self._earlier and not overwrite:
            raise OutputError(f"{self.name} already holds masks; --overwrite replaces them")

    def write(self, result: Result) -> None:
        indices = np.zeros(result.frame.shape[:2], np.uint8)
        for found in result.objects:
            x0, y0, x1, y1 = found.box
            inside = result.foreground.silhouette(found)
            np.copyto(indices[y0:y1, x0:x1], 1 + (found.id - 1) % _INDICES, where=inside)
        image, png = Image.fromarray(indices), io.BytesIO()
        image.putpalette(_PALETTE)
        image.save(png, "png", compress_level=1, compress_type=zlib.Z_RLE)
        with writing(self.name):
            if not self._started:
                self._folder.mkdir(parents=True, exist_ok=True)
                for path in self._earlier:
                    path.unlink(missing_ok=True)
                self._started = True
            (self._folder / f"{result.index:05d}.png").write_bytes(png.getbuffer())

    def close(self) -> None:
        pass
