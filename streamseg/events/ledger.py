"""What is open, as told by the events alone."""

from collections.abc import Iterable
from datetime import datetime

from .result import Event


class Ledger:
    """Follows a stream's events, and so can close what is open when the stream ends."""

    def __init__(self) -> None:
        self._open: dict[tuple[str | None, int | None], float] = {}
        """When each began, by zone and object. The episode has neither, and is the first."""

    def __bool__(self) -> bool:
        return bool(self._open)

    def add(self, events: Iterable[Event]) -> None:
        for event in events:
            if event.type in ("start", "enter"):
                self._open[event.name, event.object_id] = event.timestamp
            elif event.type in ("end", "leave"):
                self._open.pop((event.name, event.object_id), None)

    def zones_of(self, object_id: int) -> list[str]:
        """The zones that an object has entered and not left."""
        return [name for name, visitor in self._open if name and visitor == object_id]

    def closing(self, timestamp: float, time: datetime | None = None) -> list[Event]:
        """A `leave` for each open visit, then the episode's `end`, all at this moment."""
        return [
            Event(
                "leave" if name else "end",
                timestamp,
                name,
                object_id,
                duration=round(max(timestamp - began, 0.0), 6),
                time=time,
            )
            for (name, object_id), began in reversed(self._open.items())
        ]
