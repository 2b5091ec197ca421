"""Turns a track's timestamps, which may be missing, stuck or jump back, into rising ones."""

SPLICE = 0.1
"""Seconds. A longer step back is a new start of the source's clock, not a stray value."""


class Clock:
    """Good timestamps pass unchanged. A bad one counts as one usual step."""

    def __init__(self, step: float, origin: float | None = None, first: float = 0.0) -> None:
        """`origin` is the source's time that becomes zero. Without it, the first frame is at `first`."""
        self._step, self._first = step, first
        self._offset = None if origin is None else -origin
        self._given: float | None = None
        self._last: float | None = None

    def __call__(self, given: float | None) -> float:
        expected = self._first if self._last is None else self._last + self._step
        time = expected
        if given is not None:
            if self._offset is None or (self._given is not None and given < self._given - SPLICE):
                self._offset = expected - given
            self._given = given
            if self._last is None or given + self._offset > self._last + 1e-6:
                time = given + self._offset
        self._last = time
        return round(time, 9)
