"""Runs a sink on a thread of its own, so that writing overlaps segmenting."""

import threading
from contextlib import closing

from .._support.handoff import Handoff
from ..result import Result
from .base import Sink

_QUEUE = 1
_LIVE_QUEUE = 8
"""Results that wait for a live source's output: enough to ride out a hiccup of the disk."""


class Background:
    """Behind a live source, a sink that cannot keep up misses results rather than hold the source back."""

    def __init__(self, sink: Sink, *, live: bool) -> None:
        self.name: str = getattr(sink, "name", type(sink).__name__)
        self.error: Exception | None = None
        self.queue: Handoff[Result] = Handoff(_LIVE_QUEUE if live else _QUEUE, drop=live)
        self.thread = threading.Thread(target=self._run, args=(sink,), name="streamseg-output", daemon=True)
        self.thread.start()

    def _run(self, sink: Sink) -> None:
        try:
            with closing(sink):
                while (result := self.queue.get()) is not None:
                    sink.write(result)
                    del result  # Frees its frame while waiting.
        except Exception as error:
            self.error = error
            self.queue.end(discard=True)
