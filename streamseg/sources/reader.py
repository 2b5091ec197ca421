"""Hands a source's frames to the caller: read ahead on a thread, and dropped if stale."""

import threading
from collections.abc import Callable
from typing import Any

from .._support.handoff import Handoff
from .address import Address
from .frame import Frame, Health, State
from .options import SourceOptions

_RELEASE = 1.7
"""Seconds that closing waits for the thread, which alone may close the container."""
_GLANCE = 0.2
"""The same, when waiting is unlikely to help or the program is ending."""


class Reader:
    """A source of frames. Subclasses supply them through `_produce`, which runs on a thread."""

    def __init__(self, name: str, options: SourceOptions) -> None:
        self.name, self.options = name, options
        self.address: Address | None = None
        self.health = Health()
        self.live = bool(options.drop)
        """Whether frames come in real time, whatever the caller does."""
        self.piped = False
        """Whether reads can block without limit, as nothing interrupts one from a silent pipe."""
        self.stored = False
        """Whether every frame exists already and none is dropped, so that `peek` does not wait long."""
        self.rate: float | None = None
        self.opened = threading.Event()
        """Set once the source is known to be good or bad."""
        self.error: Exception | None = None
        self.prepare: Callable[[Any], Any] | None = None
        """Work that the decoding thread does on a frame that is sure to be read, while it is ahead."""
        self._state = State.CONNECTING
        self._frames: Handoff[Frame] = Handoff(1, drop=self.live)
        self._stop = threading.Event()
        self._wanted = threading.Event()
        self._thread: threading.Thread | None = None

    @property
    def drops(self) -> bool:
        return self._frames.drop

    @property
    def state(self) -> State:
        if self._frames.finished:
            return State.FAILED if self.error else State.ENDED
        return self._state

    def get(self, timeout: float | None = None) -> Frame | None:
        """The next frame; None after the time-out or at the end. A failure is raised after the last frame."""
        self._wanted.set()
        frame = self._frames.get(timeout)
        if frame is None and self.error and self._frames.finished:
            raise self.error
        return frame

    def peek(self) -> Frame | None:
        """The frame that `get` will give next; None at the end."""
        return self._frames.peek()

    def stop(self) -> None:
        """End the source without waiting for it. Safe from any thread."""
        self._stop.set()
        if not self._frames.finished:
            self.error = None  # It lies beyond the frames that were wanted.
        self._frames.end(discard=True)
        self._wanted.set()
        self.opened.set()

    def close(self) -> None:
        """Stop, and wait briefly for the device to be released."""
        patient = not (self.piped or self._stop.is_set())
        self.stop()
        if self._thread and self._thread is not threading.current_thread():
            self._thread.join(_RELEASE if patient else _GLANCE)

    def _start(self) -> None:
        self._thread = threading.Thread(target=self._run, name="streamseg-source", daemon=True)
        self._thread.start()

    def _run(self) -> None:
        try:
            self._produce()
        except Exception as error:
            self.error = None if self._stop.is_set() else error
        finally:
            self._frames.end()
            self.opened.set()

    def _produce(self) -> None:
        raise NotImplementedError
