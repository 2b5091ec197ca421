"""A sequence of still pictures as frames."""

import dataclasses
import itertools
import math
import threading
import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from ..errors import SourceError
from .address import Address, Kind
from .decode import Connection
from .frame import Frame, Health
from .options import SourceOptions


class ImageSequence:
    """Reads like a `Connection`. A damaged picture is counted, and leaves a gap in time."""

    live = playlist = False

    def __init__(
        self, paths: tuple[Path, ...], fps: float, start: float, health: Health, stop: threading.Event
    ) -> None:
        self._paths, self._health, self._stop = paths, health, stop
        self.rate = fps
        self._first = math.ceil(start * fps - 1e-6)
        health.expected_frames = max(len(paths) - self._first, 0)

    def close(self) -> None:
        pass

    def frames(self) -> Iterator[Frame]:
        serials = itertools.count()
        for place, path in enumerate(self._paths[self._first :], self._first):
            if self._stop.is_set():
                return
            if frame := self._read(path):
                yield Frame(
                    frame.image, place / self.rate, time.monotonic(), frame.pixel_aspect, next(serials)
                )
            else:
                self._health.damaged += 1

    def _read(self, path: Path) -> Frame | None:
        address, health = Address(Kind.FILE, path.name, f"file:{path}", (path,)), Health()
        try:
            with closing(Connection(address, SourceOptions(), self.rate, health, self._stop)) as picture:
                frame = next(picture.frames(), None)
        except SourceError:
            return None
        if health.mode and not self._health.mode:
            self._health.mode = dataclasses.replace(health.mode, fps=self.rate)
        return frame
