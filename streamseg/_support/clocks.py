"""The clock that times a stage."""

import sys
import time

thread_time = time.perf_counter if sys.platform == "win32" else time.thread_time
"""This thread's processor time. Windows counts that in steps of 15.6 ms, so there it is the wall clock."""


class Laps:
    """Adds the calling thread's processor time to named stages."""

    def __init__(self) -> None:
        self.seconds: dict[str, float] = {}
        self._start = 0.0

    def start(self) -> None:
        """Begin again, with no stages."""
        self.seconds, self._start = {}, thread_time()

    def __call__(self, stage: str) -> None:
        """Give the stage the time since the last call."""
        now = thread_time()
        self.seconds[stage] = self.seconds.get(stage, 0.0) + now - self._start
        self._start = now
