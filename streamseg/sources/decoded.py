"""The reader of whatever FFmpeg opens. It reconnects a live source that is lost."""

import logging
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import closing

import cv2
import numpy as np

from ..errors import FrameError, SourceError
from ..frames.depth import DepthWindow
from .address import Address, Kind
from .decode import Connection
from .failures import RefusedError
from .frame import Frame, State
from .images import ImageSequence
from .options import SourceOptions
from .packets import PacketTap
from .reader import Reader
from .stalls import StallWatch
from .tiff import is_tiff

_log = logging.getLogger("streamseg")

_FIRST_PAUSE, _LONGEST_PAUSE = 0.25, 2.0
"""Seconds between attempts to reconnect; the pause doubles from one to the other."""


class _ReplayError(Exception):
    """The server plays again the recording that has just ended."""


class DecodedReader(Reader):
    def __init__(
        self, address: Address, options: SourceOptions, fps: float, taps: Sequence[PacketTap]
    ) -> None:
        super().__init__(address.name, options)
        self.address = self._address = address
        self._fps, self._taps = fps, taps
        self._images = address.kind is Kind.IMAGES or (
            address.kind is Kind.FILE and is_tiff(address.files[0])
        )
        self._depth = DepthWindow()
        self._finished_opening: tuple[int | None, int] | None = None
        """How the last connection began, if it came to a proper end."""
        self._report_once = threading.Lock()
        self._last: Frame | None = None
        self._watch = StallWatch()
        self.piped = address.kind is Kind.PIPE
        self.stored = address.kind in (Kind.FILE, Kind.IMAGES) and not options.drop
        self._start()

    @property
    def state(self) -> State:
        state = super().state
        return State.STALLED if state is State.STREAMING and self._watch.stalled else state

    def stop(self) -> None:
        super().stop()
        self._report_damage()

    def _produce(self) -> None:
        remote = self._address.kind in (Kind.CAMERA, Kind.NETWORK)
        failures = 0
        reported: set[str] = set()
        while not self._stop.is_set():
            before, cause, refused = self._last, "the stream ended", False
            try:
                if self._connect_and_read():
                    return self._report_end()
            except _ReplayError:
                return self._report_end()
            except (SourceError, FrameError) as error:
                cause, refused = str(error), isinstance(error, RefusedError | FrameError)
            failures = failures + 1 if self._last is before else 1
            again = self.live and remote if self._last else remote and self.options.wait and not refused
            if not again or (self.options.retries is not None and failures > self.options.retries):
                raise SourceError(
                    f"{'lost' if self._last and remote else 'cannot read'} {self.name}: {cause}"
                )
            if self._last is not before:
                reported.clear()
            if cause not in reported and not self._stop.is_set():
                reported.add(cause)
                _log.warning("%s: %s; trying again", self.name, cause)
            self.health.fault = cause
            self._state = State.RECONNECTING if self._last else State.CONNECTING
            self._stop.wait(min(_FIRST_PAUSE * 2 ** min(failures - 1, 10), _LONGEST_PAUSE))

    def _connect_and_read(self) -> bool:
        """Pass on one connection's frames. Returns whether its end is the end of the source."""
        address, options = self._address, self.options
        connection = (
            ImageSequence(address, self._fps, options.start, self.health, self._stop)
            if self._images
            else Connection(address, options, self._fps, self.health, self._stop, self._taps)
        )
        with closing(connection):
            if self._last is None:
                self._choose_policy(connection)
            elif not connection.live:  # A broadcast that has ended and become a recording.
                return True
            if connection.live:
                self.opened.set()
            self._pass_on(connection)
            self._finished_opening = connection.opening
            return not connection.live or options.input_format == "lavfi"

    def _choose_policy(self, connection: Connection | ImageSequence) -> None:
        drop = self._frames.drop = self.options.drops(live=connection.live, playlist=connection.playlist)
        self.live, self.rate = connection.live or drop, connection.rate

    def _pass_on(self, connection: Connection | ImageSequence) -> None:
        before, finished, self._finished_opening = self._last, self._finished_opening, None

        def resume(arrival: float) -> float:
            if finished and connection.opening == finished:
                raise _ReplayError
            return (before.timestamp or 0) + max(arrival - before.arrival, 1e-3) if before else 0.0

        frames = (
            connection.frames(resume)
            if before and isinstance(connection, Connection)
            else connection.frames()
        )
        if connection.live and not connection.playlist:
            frames = self._watch.over(frames, skip_stale=self.drops)
        # A recording or a generator stands in for a camera only if it is played at its own speed.
        if self.drops and (self.options.input_format == "lavfi" or not (connection.live or self.piped)):
            frames = self._paced(frames)
        for count, frame in enumerate(frames):
            if before:
                if count == 0:
                    self.health.reconnections += 1
                    _log.info("%s: reconnected", self.name)
                frame.serial += before.serial + 1
                frame.gaps += before.gaps + 1
            elif count == 0:
                self.opened.set()
                if connection.live:
                    _log.info("%s: %s", self.name, self.health.mode)
            if isinstance(frame.pixels, np.ndarray):
                image = self._depth.update(frame.pixels)
                frame.pixels = cv2.cvtColor(image, cv2.COLOR_GRAY2BGR) if image.ndim == 2 else image
            if self.prepare and not self.drops and self._frames.full:
                frame.prepared = self.prepare(frame.pixels)
            self._state, self._last = State.STREAMING, frame
            self.health.fault = None
            self._frames.put(frame)

    def _paced(self, frames: Iterator[Frame]) -> Iterator[Frame]:
        start = None
        for frame in frames:
            assert frame.timestamp is not None
            if start is None:
                self.opened.set()
                self._wanted.wait()
                start = time.monotonic() - frame.timestamp
            frame.arrival = start + frame.timestamp
            self._stop.wait(frame.arrival - time.monotonic())
            yield frame

    def _report_end(self) -> None:
        if self._stop.is_set():
            return
        if self._last is None and self.options.start:
            raise SourceError(f"it ends before the start at {self.options.start:g} s")
        if self._last is None:
            limit = "it is damaged, or its frames are too large (the limit is the area of 8192x4608)"
            raise SourceError(
                f"no frame could be decoded: {limit}" if self.health.damaged else "it holds no frames"
            )
        self._report_damage()

    def _report_damage(self) -> None:
        """Once, whether the source ended or was stopped."""
        if self._last is None or self._address.reread or not self._report_once.acquire(blocking=False):
            return
        if self.health.truncated:
            _log.warning("%s is truncated: it ends early, at %.2f s", self.name, self._last.timestamp)
        if self.health.damaged:
            what = "images" if self._images else "packets"
            _log.warning("%s: damaged %s skipped or patched: %d", self.name, what, self.health.damaged)
