"""A source joined to its outputs: the loop behind `streamseg run`."""

import logging
import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from ..errors import StreamsegError
from ..events.result import Counts
from ..sinks import Sink
from ..sinks.background import Background
from ..sources import Health, State
from ..stream import Stream

_log = logging.getLogger("streamseg")

_POLL = 0.05
"""Seconds between looks at the outputs and the stop flag while the source is silent."""
_DRAIN = 0.7
"""Seconds that a stopped job's outputs get for the results still queued."""
_LET_GO = 0.4
"""Seconds after that in which a pipe must close. Its reader may be stuck, or may never have come."""


@dataclass
class Summary:
    """What a job has done so far."""

    name: str
    started: bool = False
    state: State = State.CONNECTING
    live: bool = False
    frames: int = 0
    seconds: float = 0.0
    dropped: int = 0
    """Frames of a live source that were never segmented."""
    unwritten: int = 0
    """Results that a slow output missed."""
    objects: int = 0
    """Objects in the latest result."""
    age: float | None = None
    """The latest result's age."""
    health: Health = field(default_factory=Health)
    error: str | None = None
    """Why the job failed."""
    counts: Counts = field(default_factory=Counts)
    """The episodes, visits and crossings so far."""

    @property
    def fps(self) -> float:
        return self.frames / self.seconds if self.seconds else 0.0


class Job:
    """Reads, segments and writes on separate threads. `summary` and `stop` may be used from any other."""

    def __init__(
        self, name: str, start: Callable[[], Stream], sinks: Callable[[Stream], Sequence[Sink]]
    ) -> None:
        """`start` opens the stream, and `sinks` makes its outputs once it is open. The job closes both."""
        self._start, self._sinks = start, sinks
        self._summary = Summary(name)
        self._stop = threading.Event()
        self._writers: list[Background] = []
        self._stream: Stream | None = None

    def summary(self) -> Summary:
        if self._stream:
            self._summary.state, self._summary.live = self._stream.state, self._stream.live
        return self._summary

    def stop(self) -> None:
        """Make `run` finish the outputs and return soon."""
        self._stop.set()
        if stream := self._stream:
            stream.stop()
        for writer in self._writers:
            writer.unblock()

    def run(self) -> Summary:
        """Run to the end. A failure is reported in the summary, not raised."""
        summary = self._summary
        try:
            if not self._stop.is_set():
                summary.started = True
                with self._start() as stream:
                    self._stream, summary.health = stream, stream.health
                    self._record(stream)
        except StreamsegError as error:
            summary.error = str(error)
        except Exception as error:
            _log.exception("%s failed", summary.name)
            summary.error = f"{summary.name} failed with {type(error).__name__}"
        finally:
            self._stream, self._writers = None, []
        summary.state = State.FAILED if summary.error else State.ENDED
        return summary

    def _record(self, stream: Stream) -> None:
        while not stream.prepare(_POLL):
            if self._stop.is_set():
                return
        summary, began = self._summary, None
        self._writers = writers = [
            Background(sink, live=stream.live, drop=stream.drops) for sink in self._sinks(stream)
        ]
        try:
            while not (self._stop.is_set() or _is_over(writers)):
                asked = time.perf_counter()
                if (result := stream.read(_POLL)) is None:
                    if stream.finished:
                        stream.read(0)  # Raises if it finished by failing.
                        break
                    continue
                began = began or asked
                summary.frames += 1
                summary.dropped += result.dropped
                summary.objects, summary.age = len(result.objects), result.age
                summary.counts = result.counts
                summary.seconds = time.perf_counter() - began
                for writer in writers:
                    writer.put(result)
                del result  # Frees its frame before the next is made.
        finally:
            self._finish(writers)
            summary.seconds = time.perf_counter() - began if began else 0.0
        if failure := _failure(writers):
            raise failure

    def _finish(self, writers: list[Background]) -> None:
        for writer in writers:
            writer.end()
        while any(writer.thread.is_alive() for writer in writers) and not self._stop.is_set():
            max(writers, key=lambda writer: writer.thread.is_alive()).thread.join(_POLL)
        deadline = time.monotonic() + _DRAIN
        for writer in writers:
            writer.thread.join(max(deadline - time.monotonic(), 0))
            writer.end(discard=True)
        for writer in writers:
            writer.thread.join(max(deadline + _LET_GO - time.monotonic(), 0) if writer.piped else None)
            if writer.missed and not writer.error:
                self._summary.unwritten += writer.missed
                _log.warning("%s was too slow and missed %d results", writer.name, writer.missed)


def _failure(writers: Sequence[Background]) -> Exception | None:
    """The first output's error. A pipe whose reader has left has not failed."""
    errors = (writer.error for writer in writers)
    return next((error for error in errors if error and not isinstance(error, BrokenPipeError)), None)


def _is_over(writers: Sequence[Background]) -> bool:
    """Whether an output has failed, or every output's reader has left."""
    return bool(_failure(writers) or (writers and all(writer.error for writer in writers)))
