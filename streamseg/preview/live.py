"""A source that cannot be read twice, of which the page shows the newest result."""

import time
from collections import deque
from typing import TYPE_CHECKING, Any, Self

from ..config import Config
from ..errors import ConfigError
from ..events.result import Event
from ..result import Result
from ..sources import State
from .channel import Channel, reason
from .messages import Picture, Wish

if TYPE_CHECKING:
    from ..stream import Stream

_RATE_FRAMES = 30
"""The frame rate is the mean over this many frames."""
_EVENTS = 200
"""Only this many of the latest events are kept."""


class Live(Channel):
    """Writing only keeps the result; all work is done when a page asks."""

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.result: Result | None = None
        self._stream: Stream | None = None
        self._times: deque[float] = deque(maxlen=_RATE_FRAMES)
        self._events: deque[Event] = deque(maxlen=_EVENTS)
        self._dropped = 0
        self._closed = False

    @property
    def config(self) -> Config | None:
        return self._stream.segmenter.config if self._stream else None

    def configure(self, **settings: Any) -> None:
        if self._stream is None:
            raise ConfigError("the source is not open")
        self._stream.configure(**settings)

    def attach(self, stream: Stream) -> Self:
        self._stream = stream
        return self

    def write(self, result: Result) -> None:
        self._times.append(time.monotonic())
        self._dropped += result.dropped
        self._events.extend(result.events)
        self.result = result

    def close(self) -> None:
        self._closed = True

    def report(self) -> dict[str, Any]:
        now, times, stream = time.monotonic(), self._times.copy(), self._stream
        state = State.ENDED if self._closed else stream.state if stream else State.CONNECTING
        error = self.failure() or (reason(stream.error) if stream else None)
        counts = self.result.counts if self.result else None
        status = {
            "state": State.FAILED if error else state,
            "error": error,
            # Measured up to now, so that the rate falls when frames stop.
            "fps": (len(times) - 1) / max(now - times[0], 1e-3) if times else 0,
            "silence": now - times[-1] if times else None,
            "dropped": self._dropped,
        }
        return {"status": status, "events": list(self._events.copy()), "counts": counts, "totals": counts}


class Newest:
    """The feed of a live source."""

    poll = 0.01

    def __init__(self, source: Live) -> None:
        self._source = source

    def look(self, wish: Wish) -> Picture | None:
        return Picture(result, wish.style) if (result := self._source.result) else None

    def report(self) -> dict[str, Any]:
        return self._source.report()

    def close(self) -> None:
        pass
