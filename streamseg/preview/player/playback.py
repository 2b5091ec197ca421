"""One page's playhead in a recording."""

import contextlib
import sqlite3
import time
from typing import Any

from ...errors import StreamsegError
from ...result import Result
from ...sources import State
from ..messages import Picture, Wish
from .analysis import STORED_VIEWS, TOLERANCE
from .cursor import LEAD_IN, Cursor
from .recording import Recording

_SLICE = 0.1
"""Seconds of work on one look, after which other pages and newer wishes get their turn."""
_COUNTING = 0.02
"""Seconds of each look that may go to counting events."""
_LAG = 0.75
"""Seconds by which the picture may trail a moving playhead. The page waits before it gets that far."""
_IDLE = 0.05


class Playback:
    """Shows the stored result of the frame at the playhead or, if there is none, a draft."""

    def __init__(self, recording: Recording) -> None:
        self.poll = _IDLE
        self._recording = recording
        self._cursor = Cursor(recording.address, recording.options, recording.config.fps)
        self._result: Result | None = None
        self._style = Wish().style
        self._key: tuple[Any, ...] = ()
        """What `_result` was made from."""
        self._time: float | None = None
        """The playhead's time that `_result` stands for; None while it is being sought."""
        self._next: float | None = None
        self._behind = True
        """Whether the playhead must wait for the picture."""
        self._is_draft = False
        self._error: str | None = None

    def look(self, wish: Wish) -> Picture | None:
        recording, analysis = self._recording, self._recording.analysis
        self.poll, self._time, self._behind = _IDLE, None, True
        if analysis.first is None and (recording.failure() or analysis.error):
            self._result, self._key = None, ()
            return None
        try:
            self._follow(wish)
        except StreamsegError as error:
            self._error, self._result, self._key = str(error), None, ()
        with contextlib.suppress(sqlite3.Error):  # With a full store the counts stop, but pictures go on.
            if not recording.tally.catch_up(time.monotonic() + _COUNTING):
                self.poll = 0
        return Picture(self._result, self._style) if self._result else None

    def report(self) -> dict[str, Any]:
        recording, result = self._recording, self._result
        analysis, tally = recording.analysis, recording.tally
        # What came before a failure can still be watched.
        failure = recording.failure() or analysis.error if result is None or self._next is None else None
        error = self._error or failure
        start = recording.options.start if analysis.first is None else analysis.first
        shown = result.timestamp if result else start
        return {
            "status": {"state": State.FAILED if error else State.STREAMING, "error": error},
            "recording": None
            if error and result is None
            else {
                "start": start,
                "end": self._end or max(self._expected_end(start), analysis.reached, shown),
                "time": self._time,
                "behind": self._behind,
                "next": self._next,
                "draft": self._is_draft,
                "analysed": analysis.reached,
                "complete": analysis.complete,
                "counted": tally.closed,
                "changed": recording.config != recording.original.config,
            },
            "activity": analysis.activity.report(),
            "events": tally.events_around(shown),
            "counts": tally.counts_at(shown),
            "totals": tally.totals,
        }

    def close(self) -> None:
        self._cursor.close()

    @property
    def _end(self) -> float | None:
        """The last frame's timestamp, once an analysis has got there."""
        analyses = self._recording.analysis, self._recording.original
        return next((each.reached for each in analyses if each.complete and each.first is not None), None)

    def _expected_end(self, start: float) -> float:
        length = self._recording.original.expected_length
        return start + length if length else self._cursor.expected_end

    def _follow(self, wish: Wish) -> None:
        """Work for a while towards the frame at the playhead, and show it if it is reached."""
        recording, analysis = self._recording, self._recording.analysis
        goal = max(min(wish.time, self._end or wish.time), analysis.first or recording.options.start)
        storable = wish.style.view in STORED_VIEWS
        stored = storable and goal <= analysis.reached + TOLERANCE
        soon = storable and analysis.advancing and goal - analysis.reached < LEAD_IN
        if not stored and soon and (wish.playing or self._cursor.draft is None):
            # Waiting for the analysis is quicker than a draft, which would also take its core.
            if not wish.playing or (self._result and self._result.timestamp > analysis.reached):
                return
            goal, stored = analysis.reached, True
        config = None if stored else analysis.config
        arrived = self._cursor.move(goal, config, time.monotonic() + _SLICE)
        self.poll, self._error = _IDLE if arrived else 0, None
        frame = self._cursor.frame
        if frame and frame.timestamp is not None:
            trailing = wish.playing and self._result is not None and 0 <= goal - frame.timestamp < _LAG
            if arrived or trailing:
                self._show(arrived)
                self._time, self._style = goal if arrived else frame.timestamp, wish.style
                self._behind = self._time < wish.time

    def _show(self, arrived: bool) -> None:
        cursor, analysis = self._cursor, self._recording.analysis
        assert cursor.frame
        if (key := (cursor.frame, cursor.draft, analysis)) != self._key:
            result = cursor.draft or analysis.result_for(cursor.frame)
            self._result = result and result.replaced(pixel_aspect=cursor.frame.pixel_aspect)
            self._key, self._is_draft = key, cursor.draft is not None
        following = cursor.following.timestamp if cursor.following else None
        if not arrived:
            self._next = following or cursor.frame.timestamp
        elif following and self._end is not None and following > self._end + TOLERANCE:
            self._next = None
        else:
            self._next = following
