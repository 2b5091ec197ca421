"""Hands a source's frames to the caller: read ahead on a thread, dropped if stale, reconnected if lost."""

import logging
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from numbers import Real
from typing import Any

import cv2
import numpy as np

from .._support.handoff import Handoff
from ..errors import FrameError, SourceError
from ..frames.depth import DepthWindow
from .address import Address, Kind, Source, locate
from .decode import Connection
from .failures import RefusedError
from .frame import Frame, Health, State
from .images import ImageSequence
from .options import SourceOptions
from .packets import PacketTap
from .stalls import StallWatch
from .tiff import is_tiff

_log = logging.getLogger("streamseg")

_FIRST_PAUSE, _LONGEST_PAUSE = 0.25, 2.0
"""Seconds between attempts to reconnect; the pause doubles from one to the other."""
_RELEASE = 1.7
"""Seconds that closing waits for the thread, which alone may close the container."""
_GLANCE = 0.2
"""The same, when waiting is unlikely to help or the program is ending."""


class _ReplayError(Exception):
    """The server plays again the recording that has just ended."""


class Reader:
    """A source of frames. Subclasses supply them through `_produce`, which runs on a thread."""

    def __init__(self, name: str, options: SourceOptions) -> None:
        self.name, self.options = name, options
        self.address: Address | None = None
        self.health = Health()
        self.live = bool(options.drop)
        """Whether frames come in real time, whatever the caller does."""
        self.piped = False
        """Whether reads can block without limit, as nothing interrupts one from a silent pipe."""
        self.stored = False
        """Whether every frame exists already and none is dropped, so that `peek` does not wait long."""
        self.rate: float | None = None
        self.opened = threading.Event()
        """Set once the source is known to be good or bad."""
        self.error: Exception | None = None
        self.prepare: Callable[[Any], Any] | None = None
        """Work that the decoding thread does on a frame that is sure to be read, while it is ahead."""
        self._state = State.CONNECTING
        self._frames: Handoff[Frame] = Handoff(1, drop=self.live)
        self._stop = threading.Event()
        self._wanted = threading.Event()
        self._thread: threading.Thread | None = None

    @property
    def drops(self) -> bool:
        return self._frames.drop

    @property
    def state(self) -> State:
        if self._frames.finished:
            return State.FAILED if self.error else State.ENDED
        return self._state

    def get(self, timeout: float | None = None) -> Frame | None:
        """The next frame; None after the time-out or at the end. A failure is raised after the last frame."""
        self._wanted.set()
        frame = self._frames.get(timeout)
        if frame is None and self.error and self._frames.finished:
            raise self.error
        return frame

    def peek(self) -> Frame | None:
        """The frame that `get` will give next; None at the end."""
        return self._frames.peek()

    def stop(self) -> None:
        """End the source without waiting for it. Safe from any thread."""
        self._stop.set()
        if not self._frames.finished:
            self.error = None  # It lies beyond the frames that were wanted.
        self._frames.end(discard=True)
        self._wanted.set()
        self.opened.set()

    def close(self) -> None:
        """Stop, and wait briefly for the device to be released."""
        patient = not (self.piped or self._stop.is_set())
        self.stop()
        if self._thread and self._thread is not threading.current_thread():
            self._thread.join(_RELEASE if patient else _GLANCE)

    def _start(self) -> None:
        self._thread = threading.Thread(target=self._run, name="streamseg-source", daemon=True)
        self._thread.start()

    def _run(self) -> None:
        try:
            self._produce()
        except Exception as error:
            self.error = None if self._stop.is_set() else error
        finally:
            self._frames.end()
            self.opened.set()

    def _produce(self) -> None:
        raise NotImplementedError


class _Decoded(Reader):
    """Whatever FFmpeg reads."""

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
        # A playlist arrives in bursts, which dropping would cut down to a frame a segment.
        usual = connection.live and not connection.playlist
        drop = usual if self.options.drop is None else self.options.drop
        self._frames.drop = drop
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


class _Iterated(Reader):
    """The caller's own frames, each an array or an (array, timestamp) pair.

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


def open_reader(
    source: Source | Address, options: SourceOptions, fps: float, taps: Sequence[PacketTap] = ()
) -> Reader:
    """Begin to open a source. `fps` is the rate of frames that carry no timestamps."""
    if address := locate(source, options):
        return _Decoded(address, options, fps, taps)
    if isinstance(source, np.ndarray) and (
        source.ndim < 3 or (source.ndim == 3 and source.shape[2] in (1, 3, 4))
    ):
        raise SourceError("the source is a single frame: pass a list of frames, or use Segmenter.update")
    if not isinstance(source, Iterable) or isinstance(source, bytes):
        raise SourceError(
            f"a source is a camera, URL, path or iterable of frames, not {type(source).__name__}"
        )
    return _Iterated(source, options, fps)
