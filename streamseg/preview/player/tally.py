"""A recording's events and counts, from stored objects, so that a new zone needs no new segmentation."""

import pickle
import time

from ...config import Config
from ...events.detector import EventDetector
from ...events.result import Counts, Event
from .analysis import TOLERANCE, Analysis
from .store import Store

_BATCH = 200
"""Frames read from the store at a time."""
_FOREVER = 1e6
"""Seconds without objects after which every episode and visit has ended."""
_PAGE = 100
"""Events are listed in pages of this many: the one at the playhead, and one on either side."""


class Tally:
    """Follows an analysis, a little at a time."""

    def __init__(self, store: Store, analysis: Analysis, config: Config) -> None:
        self.reached = -1.0
        self.totals: Counts | None = None
        self.closed = False
        """Whether the episode and visits that were open at the end have been closed."""
        self._store, self._owner = store, store.new_owner()
        self._analysis, self._config = analysis, config
        self._detector = EventDetector()
        self._first_counts: Counts | None = None
        self._listed: tuple[tuple[int, int], list[Event]] = (0, 0), []
        self._length = 0

    def catch_up(self, deadline: float) -> bool:
        """Go on until `time.monotonic()` reaches the deadline. Returns whether there was time to spare."""
        complete = self._analysis.complete
        while self.reached < self._analysis.reached and time.monotonic() < deadline:
            for when, (objects, shape, known) in self._analysis.sightings_after(self.reached, _BATCH):
                events, self.totals = self._detector.update(objects, when, shape, self._config, known=known)
                self._first_counts = self._first_counts or self.totals
                self._keep(events)
                self.reached = when
        if complete and self.reached >= self._analysis.reached and not self.closed:
            self._keep(self._detector.update((), self.reached + _FOREVER, (1, 1), self._config)[0])
            self.closed = True
        return time.monotonic() < deadline

    def counts_at(self, timestamp: float) -> Counts | None:
        """The counts up to a frame; None if it has not been reached."""
        if timestamp > self.reached + TOLERANCE:
            return None
        rows = self._store.run(
            "SELECT counts FROM events WHERE owner = ? AND time <= ? ORDER BY time DESC, rowid DESC LIMIT 1",
            self._owner,
            timestamp + TOLERANCE,
        )
        return pickle.loads(rows[0][0]) if rows else self._first_counts

    def events_around(self, timestamp: float) -> list[Event]:
        ((before,),) = self._store.run(
            "SELECT count(*) FROM events WHERE owner = ? AND time <= ?", self._owner, timestamp
        )
        last = min((before // _PAGE + 2) * _PAGE, self._length)
        first = max(last - 3 * _PAGE, 0)
        if (first, last) != self._listed[0]:
            rows = self._store.run(
                "SELECT event FROM events WHERE owner = ? ORDER BY time, rowid LIMIT ? OFFSET ?",
                self._owner,
                last - first,
                first,
            )
            self._listed = (first, last), [pickle.loads(event) for (event,) in rows]
        return self._listed[1]

    def discard(self) -> None:
        self._store.forget(self._owner)

    def _keep(self, events: tuple[Event, ...]) -> None:
        for event in events:
            row = self._owner, event.timestamp, pickle.dumps(event), pickle.dumps(self.totals)
            self._store.run("INSERT INTO events VALUES (?, ?, ?, ?)", *row)
            self._length += 1
