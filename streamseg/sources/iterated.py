"""The reader of the caller's own frames."""

import threading
import time
from collections.abc import Iterable, Iterator
from numbers import Real
from typing import Any

import numpy as np

from .frame import Frame, State
from .options import SourceOptions
from .reader import Reader


class IteratedReader(Reader):
    """Each item is an array or an (array, timestamp) pair.

    Nothing is read ahead unless frames may be dropped, so the iterable may reuse its buffer.
    """

    def __init__(self, frames: Iterable[Any], options: SourceOptions, fps: float) -> None:
        super().__init__("frames", options)
        self.health.expected_frames = len(frames) if isinstance(frames, list | tuple | np.ndarray) else None
        self.stored = self.health.expected_frames is not None and not self.live
        self._items: Iterator[tuple[int, Any]] = enumerate(frames)
        self._fps, self._asked = fps, False
        self._state = State.STREAMING
        self.opened.set()
        if self.live:
            self._start()

    def get(self, timeout: float | None = None) -> Frame | None:
        if not (self.live or self._asked or self._frames.finished):
            if timeout is None:
                self._fetch()
            else:  # Only another thread can be left waiting for a silent iterable.
                self._asked = True
                self._thread = threading.Thread(target=self._fetch, name="streamseg-source", daemon=True)
                self._thread.start()
        frame = super().get(timeout)
        self._asked = self._asked and frame is None
        return frame

    def peek(self) -> Frame | None:
        self._asked = self._asked or self._fetch()
        return super().peek()

    def _produce(self) -> None:
        self._wanted.wait()
        while not self._stop.is_set() and self._fetch():
            pass

    def _fetch(self) -> bool:
        try:
            for serial, item in self._items:
                image, timestamp = item if isinstance(item, tuple) and len(item) == 2 else (item, None)
                if timestamp is None and (self.live or self.options.start):
                    timestamp = serial / self._fps
                if (
                    self.options.start
                    and isinstance(timestamp, Real)
                    and timestamp < self.options.start - 1e-6
                ):
                    continue
                owned = image.copy() if isinstance(image, np.ndarray) else image
                self._frames.put(Frame(owned, timestamp, time.monotonic(), serial=serial))
                return True
        except Exception as error:
            self.error = error
        self._frames.end()
        return False
