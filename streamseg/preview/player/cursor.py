"""Finds the frame at a given time of a recording, by decoding on or by opening it again."""

import contextlib
import time

from ...config import Config
from ...errors import SourceError
from ...result import Result
from ...segmenter import Segmenter
from ...sources import Frame, Reader, SourceOptions, State, open_reader
from ...sources.address import Address
from .analysis import TOLERANCE

LEAD_IN = 2.0
"""Seconds that a draft's Segmenter sees before the frame that is wanted."""
_LEAD_IN_FRAMES = 8
"""And at least this many frames, as a time-lapse has few in that time."""
_MARGIN = 0.1
"""Seconds before the wanted time at which decoding begins, as the frame in view began earlier."""
_JUMP = 3.0
"""Seconds ahead beyond which opening again is quicker than decoding on."""


class Cursor:
    """Holds one frame and the next. With a config it also segments each frame that it passes, as a draft."""

    def __init__(self, address: Address, options: SourceOptions, fps: float) -> None:
        self.frame: Frame | None = None
        self.following: Frame | None = None
        self.draft: Result | None = None
        """The result of `frame`, from a Segmenter that began shortly before."""
        self.expected_end = 0.0
        """The last timestamp, going by what the file declares."""
        self._address, self._options, self._fps = address, options, fps
        self._reader: Reader | None = None
        self._config: Config | None = None
        self._segmenter: Segmenter | None = None
        self._start = self._goal = 0.0
        self._passed = 0
        self._ended = False

    def move(self, goal: float, config: Config | None, deadline: float) -> bool:
        """Work towards the last frame that begins by `goal`, until `time.monotonic()` reaches the deadline.

        Returns whether `frame` is that one. A later call carries on.
        """
        if config is None:
            self._config = self._segmenter = self.draft = None
        if config is not self._config or not self._leads_to(goal):
            self._config = config
            self._open(goal, LEAD_IN if config else _MARGIN)
        while True:
            if self.following is None and not self._ended:
                self._read(deadline)
            if self.following and _time(self.following) <= goal + TOLERANCE:
                self._step()
            elif self.following or self._ended:
                if self._passed < (_LEAD_IN_FRAMES if config else 1) and not self._from_the_start:
                    self._open(goal, 4 * max(goal - self._start, _MARGIN))
                elif self.frame is None and self.following:  # The goal lies before the first frame.
                    self._step()
                else:
                    return self.frame is not None
            if time.monotonic() >= deadline:
                return False

    def close(self) -> None:
        if self._reader:
            self._reader.stop()
        self._reader = self._segmenter = self.frame = self.following = self.draft = None

    @property
    def _from_the_start(self) -> bool:
        return self._start <= self._options.start

    def _leads_to(self, goal: float) -> bool:
        """Whether decoding on is the way to `goal`."""
        if self._reader is None:
            return False
        here = _time(self.frame) if self.frame else self._start
        behind = goal + TOLERANCE < here and not (self._from_the_start and self._passed <= 1)
        ahead = _time(self.following) if self.following else here
        return not behind and (self._ended or goal <= max(ahead, self._goal) + _JUMP)

    def _open(self, goal: float, margin: float) -> None:
        self.close()
        self._goal, self._start, self._passed = goal, max(goal - margin, self._options.start), 0
        self._ended = False
        options = self._options.model_copy(update={"start": self._start})
        self._reader = open_reader(self._address, options, self._fps)
        self._segmenter = Segmenter(config=self._config) if self._config else None

    def _read(self, deadline: float) -> None:
        reader = self._reader
        assert reader
        with contextlib.suppress(SourceError):
            self.following = reader.get(max(deadline - time.monotonic(), 0))
        self._ended = self.following is None and reader.state in (State.ENDED, State.FAILED)
        # A later start may only have been past the end. An earlier one will tell.
        if self._ended and reader.error and self._from_the_start and self.frame is None:
            self.close()
            raise reader.error
        if self.following and not self._passed and reader.rate and reader.health.expected_frames:
            self.expected_end = _time(self.following) + (reader.health.expected_frames - 1) / reader.rate

    def _step(self) -> None:
        assert self.following
        self.frame, self.following = self.following, None
        self._passed += 1
        if self._segmenter:
            self.draft = self._segmenter.update(self.frame.pixels, self.frame.timestamp, copy=False)


def _time(frame: Frame) -> float:
    assert frame.timestamp is not None
    return frame.timestamp
