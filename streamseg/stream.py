"""`segment(source)`: a source joined to a Segmenter."""

import asyncio
import dataclasses
import functools
import math
import os
import threading
import time
import weakref
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from typing import Any, Self

from ._support.handoff import wait_interruptibly
from ._support.install import warn_of_double_opencv
from .config import Config, load_config
from .events.ledger import Ledger
from .events.result import Event
from .result import Result
from .segmenter import Segmenter
from .sources import Frame, Health, PacketTap, Source, SourceOptions, State, open_reader
from .sources.address import Address
from .warmup import warm_up, warm_up_at_rest

_ASYNC_POLL = 0.5
"""Seconds for which an asynchronous read holds its thread, which Python waits for at exit."""
_SILENCE_MARGIN = 0.5
"""Seconds past its duration that a live source gets for its last frames to arrive."""
_warming = threading.Lock()


def segment(
    source: Source,
    preset: str | None = None,
    *,
    config: Config | str | os.PathLike[str] | None = None,
    **settings: Any,
) -> Stream:
    """Open a source and return its results as an iterator and context manager, plain or asynchronous.

    `source` is a camera's number, path or name; a URL; `-` for stdin; a video file; a folder, glob or list
    of images; `env:NAME` for any of these held in an environment variable; or an iterable of frames or of
    (frame, timestamp) pairs. `settings` are those of `Segmenter` and the fields of `SourceOptions`.

    A bad source raises `SourceError` here, except that a pipe, or a source opened with `wait=True`, is not
    waited for and raises when read.
    """
    stream = Stream(source, *split_settings(preset, config, settings))
    if not stream.options.wait and not stream.piped:
        stream.prepare()
    return stream


def split_settings(
    preset: str | None, config: Config | str | os.PathLike[str] | None, settings: dict[str, Any]
) -> tuple[Config, SourceOptions]:
    """Check the keywords of `segment()`, and part them into the Segmenter's and the source's."""
    own = {key: value for key, value in settings.items() if key in SourceOptions.model_fields}
    rest = {key: value for key, value in settings.items() if key not in own}
    given = config if isinstance(config, Config) else load_config(config)
    fps = own.get("fps")
    if fps is None and "fps" in given.model_fields_set:
        fps = given.fps
    loaded = load_config(config, preset=preset, **rest, **({} if fps is None else {"fps": fps}))
    return loaded, SourceOptions.checked(**own | {"fps": fps})


class Stream:
    """The results of one source. Closing it, or dropping the last reference to it, releases the source."""

    def __init__(
        self, source: Source | Address, config: Config, options: SourceOptions, taps: Sequence[PacketTap] = ()
    ) -> None:
        """Each of `taps` receives the source's compressed packets."""
        warn_of_double_opencv()
        self.segmenter = Segmenter(config=config)
        self.options = options
        self._reader = open_reader(source, options, config.fps, taps)
        self._release = weakref.finalize(self, self._reader.close)
        self._turn, self._busy = threading.Lock(), threading.Lock()
        self._ready = False
        self._count = 0
        self._previous: tuple[int, int] | None = None
        """The last frame's serial number and count of gaps."""
        self._first_timestamp = 0.0
        self._deadline = math.inf
        self._ledger = Ledger()
        self._moment: tuple[float, datetime | None] = (0.0, None)
        """The last result's timestamp and time."""
        self._worker: ThreadPoolExecutor | None = None

    @property
    def name(self) -> str:
        """The source's name, without passwords or tokens."""
        return self._reader.name

    @property
    def address(self) -> Address | None:
        """Where the source was found; None for an iterable of frames."""
        return self._reader.address

    @property
    def error(self) -> Exception | None:
        """Why the source failed, once its state is `failed`."""
        return self._reader.error if self.finished else None

    @property
    def state(self) -> State:
        return self._reader.state

    @property
    def finished(self) -> bool:
        """Whether no more results will come."""
        return self.state in (State.ENDED, State.FAILED)

    @property
    def live(self) -> bool:
        """Whether frames come in real time, whatever the caller does."""
        return self._reader.live

    @property
    def piped(self) -> bool:
        return self._reader.piped

    @property
    def drops(self) -> bool:
        """Whether only the newest frame is handed over."""
        return self._reader.drops

    @property
    def fps(self) -> float | None:
        """The rate that the source declares."""
        return self._reader.rate

    @property
    def health(self) -> Health:
        return self._reader.health

    @property
    def closing_events(self) -> tuple[Event, ...]:
        """A `leave` or `end` for whatever the results so far have left open, dated to the last of them."""
        return tuple(self._ledger.closing(*self._moment))

    def prepare(self, timeout: float | None = None) -> bool:
        """Wait until the source is known to be good, then compile. False if it is not open in time."""
        if not self._ready:
            if not wait_interruptibly(self._reader.opened.wait, timeout):
                return False
            if self.finished and self._reader.error:
                raise self._reader.error
            if not self.finished:
                with _warming:
                    _warm_up_once(self.segmenter.config, self._reader.stored)
            self._ready, self._reader.prepare = True, self.segmenter.prepare
        return True

    def read(self, timeout: float | None = None) -> Result | None:
        """The next result, or None if no frame came within `timeout` seconds or the stream has finished."""
        end = math.inf if timeout is None else time.monotonic() + timeout
        if not self.prepare(None if end == math.inf else timeout):
            return None
        wait = min(end, self._deadline) - time.monotonic()
        frame = self._reader.get(None if wait == math.inf else max(wait, 0))
        if frame is None:
            if time.monotonic() >= self._deadline:
                self.close()
            return None
        if self._is_past_duration(frame):
            self.close()
            return None
        result = self._segment(frame)
        self._count += 1
        self._ledger.add(result.events)
        self._moment = result.timestamp, result.time
        if self._ledger and self._is_last():
            result = self._closed(result)
        if self._count == self.options.max_frames:
            self.close()
        return result

    def configure(self, **settings: Any) -> None:
        """Change the Segmenter's settings before the next frame. Safe from any thread."""
        with self._turn, self._busy:
            self.segmenter.configure(**settings)

    def stop(self) -> None:
        """End the results without waiting for the source. Safe from any thread."""
        self._reader.stop()

    def close(self) -> None:
        """End the results and release the source."""
        if self._release.detach():
            self._reader.close()

    def _is_last(self) -> bool:
        """Whether no result will follow, as far as that can be told without holding this one back."""
        if self._count == self.options.max_frames:
            return True
        return self._reader.stored and (
            (frame := self._reader.peek()) is None or self._is_past_duration(frame)
        )

    def _closed(self, result: Result) -> Result:
        """The last result, with whatever is open closed."""
        events = self.closing_events
        self._ledger.add(events)
        counts = dataclasses.replace(result.counts, inside=dict.fromkeys(result.counts.inside, 0))
        return result.replaced(events=result.events + events, counts=counts)

    def _is_past_duration(self, frame: Frame) -> bool:
        if self.options.duration is None:
            return False
        timestamp = frame.serial / self.segmenter.config.fps if frame.timestamp is None else frame.timestamp
        if self._previous is None:
            self._first_timestamp = timestamp
            if self.live:  # A camera that falls silent must not outlast the duration.
                self._deadline = time.monotonic() + self.options.duration + _SILENCE_MARGIN
        return timestamp - self._first_timestamp >= self.options.duration - 1e-6

    def _segment(self, frame: Frame) -> Result:
        serial, gaps = self._previous or (frame.serial, frame.gaps)
        self._previous, after_gap = (frame.serial, frame.gaps), frame.gaps != gaps
        with self._turn:  # Locks are not fair: this lets a waiting `configure` go first.
            pass
        with self._busy:
            if after_gap:
                self.segmenter.restart()
            result = self.segmenter.update(frame.prepared or frame.pixels, frame.timestamp, copy=False)
        if self.live:
            age = time.monotonic() - frame.arrival
            arrived = datetime.now(UTC) - timedelta(seconds=age)
            events = tuple(event.dated(result.timestamp, arrived) for event in result.events)
            result = result.replaced(age=age, arrival=frame.arrival, time=arrived, events=events)
        return result.replaced(
            index=result.index + frame.lost,
            dropped=max(frame.serial - serial - 1, 0),
            after_gap=after_gap,
            pixel_aspect=frame.pixel_aspect,
        )

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Result:
        if (result := self.read()) is None:
            self.close()
            raise StopIteration
        return result

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __aiter__(self) -> Self:
        """Read on a thread. Cancelling the task that iterates ends the stream and releases the source."""
        if self._release.detach():  # Dropping the stream must not make the event loop wait.
            self._release = weakref.finalize(self, self._reader.stop)
        if task := asyncio.current_task():
            task.add_done_callback(functools.partial(_stop_if_cancelled, weakref.ref(self)))
        return self

    async def __anext__(self) -> Result:
        # Its own thread, as silent cameras would use up those of the loop's executor.
        self._worker = self._worker or ThreadPoolExecutor(1, "streamseg-async")
        try:
            result = await asyncio.wrap_future(self._worker.submit(self._next_or_none))
        except asyncio.CancelledError:
            self.stop()
            raise
        if result is None:
            raise StopAsyncIteration
        return result

    def _next_or_none(self) -> Result | None:
        while not self.finished:
            if result := self.read(_ASYNC_POLL):
                return result
        return next(self, None)  # Raises if it finished by failing.

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await asyncio.to_thread(self.close)

    def __repr__(self) -> str:
        return f"<Stream {self.name}: {self.state}, {self._count} results>"


def _stop_if_cancelled(reference: weakref.ref[Stream], task: asyncio.Task[Any]) -> None:
    if task.cancelled() and (stream := reference()):
        stream.stop()


@functools.lru_cache(maxsize=8)
def _warm_up_once(config: Config, can_wait: bool) -> None:
    (warm_up_at_rest if can_wait else warm_up)(config)
