"""Runs streams in a terminal: progress, signals and the closing summary."""

import time
from collections.abc import Sequence
from contextlib import ExitStack, closing

from ..job import Summary
from ..sinks import Sink
from ..stream import Stream


def run_stream(stream: Stream, sinks: Sequence[Sink]) -> Summary:
    """Write every result to the sinks until the end, Ctrl-C or SIGTERM, then close stream and sinks."""
    summary, start = Summary(stream.name), time.perf_counter()
    with ExitStack() as stack:
        for part in (stream, *sinks):
            stack.enter_context(closing(part))
        for result in stream:
            summary.frames += 1
            for sink in sinks:
                sink.write(result)
    summary.seconds = time.perf_counter() - start
    return summary
