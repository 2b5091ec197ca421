"""Notices when a live source pauses without losing its connection."""

import statistics
import time
from collections import deque
from collections.abc import Iterator

from .frame import Frame

_STALL = 1.0
"""Seconds of silence that make a gap, unless the source is usually that slow."""
_USUAL_WAITS = 3
"""A slow source has stalled after this many of its usual waits."""


class StallWatch:
    """Times the waits for frames."""

    def __init__(self) -> None:
        self._waits: deque[float] = deque(maxlen=5)
        self._limit = _STALL
        self._since: float | None = None

    @property
    def stalled(self) -> bool:
        since = self._since
        return since is not None and time.monotonic() - since > self._limit

    def over(self, frames: Iterator[Frame], *, skip_stale: bool) -> Iterator[Frame]:
        """Pass on one connection's frames, with `gaps` counted."""
        gaps, previous, overdue = 0, 0.0, False
        self._since = None
        for frame in frames:
            assert frame.timestamp is not None
            wait = 0.0 if self._since is None else time.monotonic() - self._since
            # FFmpeg holds a frame until the next begins, so the first after a silence may predate it.
            stale = self.stalled and not overdue and frame.timestamp - previous < wait / 2
            gaps += overdue or (self.stalled and not stale)
            overdue = stale
            if stale and skip_stale:
                continue
            self._waits.append(wait)
            self._limit = max(_STALL, _USUAL_WAITS * statistics.median_low(self._waits))
            frame.gaps, previous, self._since = gaps, frame.timestamp, None
            yield frame
            self._since = time.monotonic()
