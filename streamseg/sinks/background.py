"""Runs a sink on a thread of its own, so that writing overlaps segmenting."""

import math
import threading
import time
from collections import deque
from contextlib import closing
from typing import NamedTuple

from .._support.handoff import Handoff
from ..events.result import Event
from ..result import Result
from .base import Sink

_QUEUE = 1
_LIVE_QUEUE = 8
"""Results that wait for a live source's output: enough to ride out a hiccup of the disk."""
_LIVE_BYTES = 20_000_000
"""Of their frames. Fewer results wait if they are large, but at least two."""
_STALE = 0.15
"""Seconds in the queue after which a pipe's reader gets the newest result instead."""
_CARRIED_EVENTS = 100_000


class _Queued(NamedTuple):
    result: Result
    frames: int
    """Frames of the source up to this one, dropped ones included."""
    gaps: int
    since: float


class Background:
    """With `drop`, a sink that cannot keep up misses results rather than hold the source back.

    The next result that it gets carries their events, and counts them in `dropped`. A sink that is `piped`
    to another program is, behind a `live` source, not given a result while it `has_unread` ones.
    """

    def __init__(self, sink: Sink, *, live: bool, drop: bool) -> None:
        self.name: str = getattr(sink, "name", type(sink).__name__)
        self.piped: bool = getattr(sink, "piped", False)
        self.error: Exception | None = None
        self._queue: Handoff[_Queued] = Handoff(_QUEUE, drop=drop)
        self._events: deque[tuple[int, Event]] = deque(maxlen=_CARRIED_EVENTS)
        self._frames = self._gaps = self._given = self._written = 0
        self._pacing = live and self.piped
        self.thread = threading.Thread(target=self._run, args=(sink,), name="streamseg-output", daemon=True)
        self.thread.start()

    @property
    def missed(self) -> int:
        """Results that the sink has not written."""
        return self._given - self._written

    def put(self, result: Result) -> None:
        if self._queue.drop and not self._given:
            self._queue.size = min(max(_LIVE_BYTES // (3 * math.prod(result.shape)), 2), _LIVE_QUEUE)
        self._frames += 1 + result.dropped
        self._gaps += result.after_gap
        self._given += 1
        self._events.extend((self._frames, event) for event in result.events)
        self._queue.put(_Queued(result, self._frames, self._gaps, time.monotonic()))

    def unblock(self) -> None:
        """Free a `put` that is waiting for a stuck output."""
        self._queue.widen()

    def end(self, *, discard: bool = False) -> None:
        """Close the sink after the results that are queued or, with `discard`, at once."""
        self._pacing = False
        self._queue.end(discard=discard)

    def _run(self, sink: Sink) -> None:
        frames = gaps = 0
        try:
            with closing(sink):
                while (queued := self._next(sink)) is not None:
                    result = queued.result
                    if (dropped := queued.frames - frames - 1) != result.dropped:
                        result = result.replaced(dropped=dropped, after_gap=queued.gaps > gaps)
                    if (events := self._events_until(queued.frames)) != result.events:
                        result = result.replaced(events=events)
                    frames, gaps = queued.frames, queued.gaps
                    sink.write(result)
                    self._written += 1
                    del result, queued  # Frees the frame while waiting.
        except Exception as error:
            self.error = error
            self._queue.end(discard=True)

    def _next(self, sink: Sink) -> _Queued | None:
        while self._pacing and sink.has_unread():  # type: ignore[attr-defined]
            pass
        queued = self._queue.get()
        if queued and self.piped and self._queue.drop and time.monotonic() - queued.since > _STALE:
            while newer := self._queue.get(0):
                queued = newer
        return queued

    def _events_until(self, frames: int) -> tuple[Event, ...]:
        events = []
        while self._events and self._events[0][0] <= frames:
            events.append(self._events.popleft()[1])
        return tuple(events)
