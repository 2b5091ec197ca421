"""Turns each frame's objects into events."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import cv2
import numpy as np

from ..config.zones import ZoneSettings
from ..objects.result import MovingObject
from .lines import LineCrossing, directions
from .result import Counts, Event

_BLIND_GAP = 5.0
"""Seconds of absence that end nothing while the status is unknown, as "cannot tell" is not "gone"."""
_MARGIN_RANGE = (0.02, 0.06)
"""The hysteresis at a border is half the object's side, within these shares of the picture's side."""
_STALLED_STEP = 1 / 30
"""Seconds taken to pass when a timestamp does not advance."""


class _Moment(NamedTuple):
    clock: float
    """Seconds on a clock that, unlike timestamps, never runs backwards."""
    timestamp: float


@dataclass
class _Span:
    """An open episode or visit."""

    first: _Moment
    last: _Moment


@dataclass
class _Followed:
    """An object's open visits and its sides of the lines, by name."""

    seen: _Moment
    visits: dict[str, _Span] = field(default_factory=dict)
    lines: dict[str, LineCrossing] = field(default_factory=dict)


class EventDetector:
    """Follows the objects' centroids through the zones and over the lines."""

    def __init__(self) -> None:
        self._settings, self._size = ZoneSettings(), (0, 0)
        self._polygons: dict[str, np.ndarray] = {}
        self._now = self._reported = _Moment(0.0, math.inf)
        self._episode: _Span | None = None
        self._followed: dict[int, _Followed] = {}
        self._totals: Counter[tuple[Any, ...]] = Counter()
        self._counts = Counts()

    def update(
        self,
        objects: Sequence[MovingObject],
        timestamp: float,
        shape: tuple[int, int],
        settings: ZoneSettings,
        *,
        known: bool = True,
    ) -> tuple[tuple[Event, ...], Counts]:
        """The events of a frame of shape (H, W), in the order of their timestamps, and the totals so far.

        `known` is false when no objects means "cannot tell".
        """
        step = timestamp - self._now.timestamp
        self._now = now = _Moment(self._now.clock + (step if step > 0 else _STALLED_STEP), timestamp)
        changed = settings is not self._settings or shape[::-1] != self._size
        if not (objects or self._episode or changed):
            return (), self._counts
        if changed:
            self._adopt(settings, shape[::-1])

        for found in objects:
            self._followed.setdefault(found.id, _Followed(now)).seen = now
        gap = settings.episode_gap if known else max(settings.episode_gap, _BLIND_GAP)
        events = self._close(seen_before=now.clock - gap)
        if objects:
            if self._episode is None:
                self._episode = _Span(now, now)
                events.append(self._report(Event("start", timestamp)))
            self._episode.last = now
        for found in objects if settings.zones else ():  # Leaving is dated back, so it comes first.
            events += self._leave(found)
        for found in objects if settings.zones else ():
            events += self._enter(found)
        for found in objects if settings.lines else ():
            events += self._cross(found)
        if events or changed:
            self._counts = self._count()
        return tuple(events), self._counts

    def _adopt(self, settings: ZoneSettings, size: tuple[int, int]) -> None:
        """Take new zones and lines. A line that has moved past an object was not crossed."""
        for followed in self._followed.values():
            followed.lines = {
                name: crossing
                for name, crossing in followed.lines.items()
                if size == self._size and settings.lines.get(name) == self._settings.lines[name]
            }
        self._settings, self._size = settings, size
        self._polygons = {
            name: (np.array(corners) * size - 0.5).astype(np.float32)
            for name, corners in settings.zones.items()
        }

    def _close(self, seen_before: float) -> list[Event]:
        """End the visits of objects that are gone and to zones that are gone, then an empty episode."""
        events = []
        for identity, followed in list(self._followed.items()):
            gone = followed.seen.clock < seen_before
            for name in [name for name in followed.visits if gone or name not in self._polygons]:
                events.append(self._report(Event("leave", 0, name, identity), followed.visits.pop(name)))
            if gone:
                del self._followed[identity]
        if self._episode and not self._followed:
            events.append(self._report(Event("end", 0), self._episode))
            self._episode = None
        return events

    def _margin(self, found: MovingObject) -> float:
        side = math.sqrt(math.prod(self._size))
        return min(max(math.sqrt(found.area) / 2, _MARGIN_RANGE[0] * side), _MARGIN_RANGE[1] * side)

    def _leave(self, found: MovingObject) -> list[Event]:
        visits, events = self._followed[found.id].visits, []
        for name, visit in list(visits.items()):
            depth = cv2.pointPolygonTest(self._polygons[name], found.centroid, True)
            if depth >= 0:
                visit.last = self._now
            elif depth < -self._margin(found):
                events.append(self._report(Event("leave", 0, name, found.id), visits.pop(name)))
        return events

    def _enter(self, found: MovingObject) -> list[Event]:
        followed, now, events = self._followed[found.id], self._now, []
        for name, polygon in self._polygons.items():
            if name not in followed.visits and cv2.pointPolygonTest(polygon, found.centroid, False) >= 0:
                followed.visits[name] = _Span(now, now)
                events.append(self._report(Event("enter", now.timestamp, name, found.id)))
        return events

    def _cross(self, found: MovingObject) -> list[Event]:
        followed, now, margin, events = self._followed[found.id], self._now, self._margin(found), []
        for name, line in self._settings.lines.items():
            if name not in followed.lines:
                followed.lines[name] = LineCrossing(line, self._size)
            if direction := followed.lines[name].update(found.centroid, margin):
                events.append(self._report(Event("cross", now.timestamp, name, found.id, direction)))
        return events

    def _report(self, event: Event, span: _Span | None = None) -> Event:
        """Count an event. One that closes a span is dated to its last moment, but after earlier events."""
        self._totals[event.type, event.name, event.direction] += 1
        if span is None:
            self._reported = self._now
            return event
        self._reported = end = max(span.last, self._reported)
        return replace(event, timestamp=end.timestamp, duration=round(end.clock - span.first.clock, 6))

    def _count(self) -> Counts:
        totals, zones = self._totals, self._settings.zones
        return Counts(
            totals["start", None, None],
            {name: totals["enter", name, None] for name in zones},
            {name: totals["enter", name, None] - totals["leave", name, None] for name in zones},
            {
                name: {direction: totals["cross", name, direction] for direction in directions(line)}
                for name, line in self._settings.lines.items()
            },
        )
