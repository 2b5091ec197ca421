"""One pass of the Segmenter over a recording, kept in the store."""

import logging
import pickle
import sqlite3
import time
import weakref
import zlib
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import cv2
import numpy as np

from ...config import Config
from ...objects.result import Foreground, MovingObject
from ...result import Result
from ...sources import Frame
from ..channel import reason
from .activity import Activity
from .store import Store

if TYPE_CHECKING:
    from ...stream import Stream

STORED_VIEWS = ("overlay", "mask", "cutout", "blur", "frame")
"""What can be drawn from a stored result. Its layers and clusters are too large to keep."""
TOLERANCE = 5e-4
"""Seconds within which two timestamps are those of one frame."""
_STALL = 1.0
"""Seconds without a result after which the pass is not worth waiting for."""
_EDGE = np.ones((7, 7), np.uint8)
"""The neighbourhood of the outline, in working pixels, whose soft values shape the enlarged mask."""

Sightings = tuple[tuple[MovingObject, ...], tuple[int, int], bool]
"""A frame's objects, its shape, and whether its status is known."""


class Analysis:
    """A sink. One thread writes while another reads."""

    def __init__(self, store: Store, config: Config) -> None:
        self.config = config
        self.activity = Activity()
        self.first: float | None = None
        self.reached = -1.0
        """The timestamp of the last stored result."""
        self.expected_length = 0.0
        """Seconds, going by what the file declares."""
        self.error: str | None = None
        self.abandoned = False
        """Whether no more results are stored."""
        self._store, self._owner = store, store.new_owner()
        self._stream: weakref.ref[Stream] | None = None
        self._closed = False
        self._written_at = -_STALL

    @property
    def complete(self) -> bool:
        """Whether `reached` is the recording's end."""
        # A program may never close the sink. Its stream ends a little before the last result is written.
        if self._stream and not self.advancing and ((stream := self._stream()) is None or stream.finished):
            self.close()
        return self._closed and not self.abandoned

    @property
    def advancing(self) -> bool:
        return not self._closed and time.monotonic() - self._written_at < _STALL

    def attach(self, stream: Stream) -> None:
        self._stream = weakref.ref(stream)

    def write(self, result: Result) -> None:
        if self.abandoned:
            return
        shape = result.shape
        sightings: Sightings = result.objects, (shape[0], shape[1]), result.status.known
        fields = {"index": result.index, "status": result.status, "foreground": _compact(result.foreground)}
        row = self._owner, result.timestamp, pickle.dumps(sightings), zlib.compress(pickle.dumps(fields), 1)
        try:
            self._store.run("INSERT INTO frames VALUES (?, ?, ?, ?)", *row)
        except sqlite3.Error as error:  # The outputs must go on.
            if not self.abandoned:
                logging.getLogger("streamseg").warning("the preview keeps no more results: %s", error)
            self.abandoned = True
            return
        if self.first is None:
            self.first = result.timestamp
            self._expect()
        moving = sum(found.area for found in result.objects if found.moving)
        self.activity.add(max(result.timestamp - self.first, 0), moving / (shape[0] * shape[1]))
        self.reached, self._written_at = result.timestamp, time.monotonic()

    def close(self) -> None:
        if stream := self._stream and self._stream():
            self.error = reason(stream.error)
        self._closed, self._stream = True, None

    def discard(self) -> None:
        self.abandoned = True
        self._store.forget(self._owner)

    def result_for(self, frame: Frame) -> Result | None:
        """The stored result of a frame that has been decoded again. It suits only `STORED_VIEWS`."""
        assert frame.timestamp is not None
        rows = self._store.run(
            "SELECT fields FROM frames WHERE owner = ? AND time <= ? ORDER BY time DESC LIMIT 1",
            self._owner,
            frame.timestamp + TOLERANCE,
        )
        if not rows:
            return None
        fields: dict[str, Any] = dict.fromkeys(("camera", "clusters", "layers")) | {"frame": frame.pixels}
        fields |= pickle.loads(zlib.decompress(rows[0][0]))
        return Result(timestamp=frame.timestamp, **fields)

    def sightings_after(self, timestamp: float, count: int) -> list[tuple[float, Sightings]]:
        rows = self._store.run(
            "SELECT time, objects FROM frames WHERE owner = ? AND time > ? ORDER BY time LIMIT ?",
            self._owner,
            timestamp,
            count,
        )
        return [(when, pickle.loads(objects)) for when, objects in rows]

    def _expect(self) -> None:
        if (stream := self._stream and self._stream()) and stream.fps:
            frames = stream.health.expected_frames or 0
            length = (min(frames, stream.options.max_frames or frames) - 1) / stream.fps
            self.expected_length = min(length, stream.options.duration or length)


def _compact(foreground: Foreground) -> Foreground:
    """A copy without full-size arrays, and flat away from the outline, so that it compresses well."""
    soft = foreground.soft_mask
    hard = cv2.threshold(soft, 127, 255, cv2.THRESH_BINARY)[1]
    return replace(
        foreground, soft_mask=cv2.copyTo(soft, cv2.morphologyEx(hard, cv2.MORPH_GRADIENT, _EDGE), hard)
    )
