"""A sequence of still pictures, or of a TIFF's pages, as frames."""

import logging
import math
import threading
import time
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path

import numpy as np

from ..errors import FrameError, SourceError
from . import tiff
from .address import Address, Kind
from .decode import Connection
from .frame import Frame, Health, Mode
from .options import SourceOptions
from .urls import without_secrets

_NAMED = 10
"""Damaged images that get a warning of their own."""


class ImageSequence:
    """Reads like a `Connection`. A damaged picture is counted, and leaves a gap in time and index."""

    live = playlist = False
    opening = None

    def __init__(
        self, address: Address, fps: float, start: float, health: Health, stop: threading.Event
    ) -> None:
        self._health, self._stop, self.rate = health, stop, fps
        self._first = math.ceil(start * fps - 1e-6)
        self._pictures = [(path, page) for path in address.files for page in tiff.stack_pages(path)]
        self._named = 0 if address.reread else _NAMED
        self._stack: tiff.Stack | None = None
        health.expected_frames = max(len(self._pictures) - self._first, 0)

    def close(self) -> None:
        if self._stack:
            self._stack.close()
            self._stack = None

    def frames(self) -> Iterator[Frame]:
        health, lost = self._health, 0
        for place, (path, page) in enumerate(self._pictures[self._first :]):
            if self._stop.is_set():
                return
            if picture := self._read(path) if page is None else self._read_page(path, page):
                image, aspect, codec = picture
                health.mode = health.mode or Mode(image.shape[1], image.shape[0], self.rate, codec)
                timestamp = (self._first + place) / self.rate
                yield Frame(image, timestamp, time.monotonic(), aspect, place - lost, lost=lost)
            elif not self._stop.is_set():
                lost, health.damaged = lost + 1, health.damaged + 1
                if lost <= self._named:
                    name = without_secrets(str(path)) + ("" if page is None else f", page {page + 1},")
                    logging.getLogger("streamseg").warning(
                        "%s cannot be read, so frame %d is missing", name, place
                    )

    def _read(self, path: Path) -> tuple[np.ndarray, float, str] | None:
        address, health = Address(Kind.FILE, path.name, f"file:{path}", (path,)), Health()
        with (
            suppress(SourceError),
            closing(Connection(address, SourceOptions(), self.rate, health, self._stop)) as picture,
        ):
            if (frame := next(picture.frames(), None)) and health.mode:
                return frame.image, frame.pixel_aspect, health.mode.codec
        # FFmpeg lacks some kinds of TIFF, such as those of floating-point numbers.
        return self._read_page(path, 0) if tiff.is_tiff(path) else None

    def _read_page(self, path: Path, page: int) -> tuple[np.ndarray, float, str] | None:
        try:
            if not self._stack or self._stack.path != path:
                self.close()
                self._stack = tiff.Stack(path)
            return self._stack.read(page), 1.0, "tiff"
        except FrameError:
            raise
        except tiff.DAMAGE:
            return None
