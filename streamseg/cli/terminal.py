"""Runs jobs in a terminal: signals, progress and failures."""

import logging
import os
import signal
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from ..errors import StreamsegError
from ..running.batch import Batch
from ..running.job import Job, Summary
from ..sinks import Sink
from ..stream import Stream
from .status import status_display

_TICK = 0.1
_GRACE = 1.5
"""Seconds from a signal to leaving, even if a compiler or a stuck pipe has not let go."""


def run_stream(stream: Stream, sinks: Sequence[Sink]) -> Summary:
    """Write every result to the sinks until the end, Ctrl-C or SIGTERM, then close stream and sinks."""
    batch = Batch([Job(stream.name, lambda: stream, lambda _: sinks)], [False])
    run_batch(batch, report_failures=False)
    (summary,) = batch.summaries()
    if summary.error:
        raise StreamsegError(summary.error)
    return summary


def run_batch(batch: Batch, *, report_failures: bool = True, progress: bool = True) -> int:
    """Run to the end or to a signal, and return the exit status."""
    reported: set[int] = set()
    stopped_at, done = None, False
    with _caught_signals() as signals, status_display(progress) as show:
        batch.start()
        while not done and (stopped_at is None or time.monotonic() - stopped_at < _GRACE):
            done = batch.wait(_TICK)
            if signals and stopped_at is None:
                stopped_at = time.monotonic()
                batch.stop()
            summaries = batch.summaries()
            show(summaries)
            for place, summary in enumerate(summaries):
                if report_failures and summary.error and place not in reported:
                    reported.add(place)
                    logging.getLogger("streamseg").error("%s", summary.error)
    if not done:
        sys.stderr.flush()
        os._exit(128 + signals[0])
    return 1 if reported else 128 + signals[0] if signals else 0


@contextmanager
def _caught_signals() -> Iterator[list[int]]:
    """Note Ctrl-C and SIGTERM instead of raising, so that no output is cut off inside a frame."""
    caught: list[int] = []
    kinds = (signal.SIGINT, signal.SIGTERM)
    before = [signal.signal(kind, lambda number, _: caught.append(number)) for kind in kinds]
    try:
        yield caught
    finally:
        for kind, handler in zip(kinds, before, strict=True):
            signal.signal(kind, handler)
