"""The bounded queue between two threads."""

import math
import threading
import time
from collections import deque
from collections.abc import Callable
from functools import partial

_SLICE = 0.25


def wait_interruptibly(wait: Callable[[float], object], timeout: float | None = None) -> bool:
    """Call `wait(seconds)` until it returns true or time is up. On Windows, one long wait ignores Ctrl-C."""
    end = math.inf if timeout is None else time.monotonic() + timeout
    while not wait(min(max(end - time.monotonic(), 0), _SLICE)):
        if time.monotonic() >= end:
            return False
    return True


class Handoff[T]:
    """When full, the producer waits or, with `drop`, the oldest item is lost. Either side may end it."""

    def __init__(self, size: int, *, drop: bool = False) -> None:
        self.size, self.drop = size, drop
        self.dropped = 0
        self._items: deque[T] = deque()
        self._changed = threading.Condition()
        self._ended = False

    @property
    def finished(self) -> bool:
        """Whether it has ended and nothing is left to take."""
        return self._ended and not self._items

    @property
    def full(self) -> bool:
        return len(self._items) >= self.size

    def put(self, item: T) -> None:
        """Add an item, unless the queue has ended."""
        with self._changed:
            wait_interruptibly(
                partial(self._changed.wait_for, lambda: self.drop or self._ended or not self.full)
            )
            if self._ended:
                return
            if self.full:
                self._items.popleft()
                self.dropped += 1
            self._items.append(item)
            self._changed.notify_all()

    def get(self, timeout: float | None = None) -> T | None:
        """Take the oldest item; None after the time-out or the end."""
        with self._changed:
            wait_interruptibly(partial(self._changed.wait_for, lambda: self._items or self._ended), timeout)
            self._changed.notify_all()
            return self._items.popleft() if self._items else None

    def peek(self) -> T | None:
        """Wait for the oldest item, and leave it there; None after the end."""
        with self._changed:
            wait_interruptibly(partial(self._changed.wait_for, lambda: self._items or self._ended))
            return self._items[0] if self._items else None

    def widen(self) -> None:
        """Make room for one more item."""
        with self._changed:
            self.size += 1
            self._changed.notify_all()

    def end(self, *, discard: bool = False) -> None:
        """Accept no more. What is queued can still be taken, unless it is discarded."""
        with self._changed:
            self._ended = True
            if discard:
                self.dropped += len(self._items)
                self._items.clear()
            self._changed.notify_all()
