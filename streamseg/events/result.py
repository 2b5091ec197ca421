"""Events, and their running totals."""

from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from typing import Literal

Direction = Literal["left", "right", "up", "down"]

_LONGEST_DELAY = 1e9
"""Seconds. Timestamps in a wrong unit must not overflow a date."""


@dataclass(frozen=True)
class Event:
    """Something that happened. A field that does not apply to its type is None."""

    type: Literal["start", "end", "enter", "leave", "cross"]
    timestamp: float
    """When it happened. An `end` or `leave` is reported a little later, once it is certain."""
    name: str | None = None
    """The zone or line."""
    object_id: int | None = None
    direction: Direction | None = None
    """Of a `cross`: which way the object went in the picture."""
    duration: float | None = None
    """Of an `end` or `leave`: seconds since its `start` or `enter`."""
    time: datetime | None = None
    """`timestamp` in UTC; None unless the source is live."""

    def dated(self, timestamp: float, time: datetime) -> Event:
        """This event with its `time`, given that of the result that reports it."""
        delay = min(max(timestamp - self.timestamp, 0), _LONGEST_DELAY)
        return replace(self, time=time - timedelta(seconds=delay))


@dataclass(frozen=True)
class Counts:
    """Totals since the stream began, for each zone and line that is set now."""

    episodes: int = 0
    visits: dict[str, int] = field(default_factory=dict)
    """How often each zone was entered."""
    inside: dict[str, int] = field(default_factory=dict)
    """How many objects are in each zone now."""
    crossings: dict[str, dict[Direction, int]] = field(default_factory=dict)
    """How often each line was crossed, in each of its two directions."""
