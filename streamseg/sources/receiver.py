"""Reads a live source's packets as they come, on a thread that never waits for decoding."""

import threading
import time
from collections import deque
from collections.abc import Callable, Iterator

import av

from ..errors import SourceError

BACKLOG = 64 << 20
"""Bytes of packets that wait at most: two minutes at 4 Mbit/s."""
_LOOK = 0.3
"""Seconds over which a source's pace is measured."""
_LONGEST_BURST = 30.0
"""Seconds of video that a live server may have kept for a new viewer."""
_SLICE = 0.1
"""Seconds between looks at the stop flag."""


class Receiver:
    """Left in a socket, packets would grow old unseen. Here each has its true time of arrival.

    The thread calls `release` when it is done, since closing a container during a read crashes. So a read
    that nothing interrupts, such as AVFoundation's, holds up only that thread.
    """

    def __init__(
        self, packets: Iterator[av.Packet], video: int, backlog: int, release: Callable[[], None]
    ) -> None:
        self.arrival = 0.0
        """When the packet last handed over arrived, by `time.monotonic()`."""
        self.keyframes = 0
        """The video keyframes that wait."""
        self._video, self._backlog = video, backlog
        self._queue: deque[tuple[av.Packet, float]] = deque()
        self._bytes = 0
        self._received = 0.0
        """Seconds of video so far."""
        self._changed = threading.Condition()
        self._closed = self._ended = False
        self._error: Exception | None = None
        self._thread = threading.Thread(
            target=self._run, args=(packets, release), name="streamseg-source", daemon=True
        )
        self._thread.start()

    def is_recording(self) -> bool:
        """Wait until the source either slows to real time, or shows that it never will."""
        with self._changed:
            while self._received < _LONGEST_BURST and self._bytes <= self._backlog:
                before = self._received
                if self._changed.wait_for(lambda: self._ended, _LOOK):
                    return self._error is None
                if self._received - before < 2 * _LOOK and self._bytes <= self._backlog:
                    return False
            return True

    def packets(self, stop: threading.Event, timeout: float | None) -> Iterator[av.Packet]:
        """Raises what the thread met, or after `timeout` seconds without a packet."""
        heard = time.monotonic()
        while not stop.is_set():
            with self._changed:
                if not self._changed.wait_for(lambda: self._queue or self._ended, _SLICE):
                    if timeout and time.monotonic() - heard >= timeout:
                        raise SourceError(f"timed out: silent for {timeout:g} s")
                    continue
                if not self._queue:
                    if self._error:
                        raise self._error
                    return
                packet, self.arrival = self._queue.popleft()
                self._bytes -= packet.size
                self.keyframes -= packet.is_keyframe and packet.stream_index == self._video
                self._changed.notify_all()
            yield packet
            heard = time.monotonic()

    def close(self, timeout: float | None) -> None:
        """Wait at most this long for the source to be released."""
        with self._changed:
            self._closed = True
            self._queue.clear()
            self._changed.notify_all()
        self._thread.join(timeout)

    def _run(self, packets: Iterator[av.Packet], release: Callable[[], None]) -> None:
        first = arrival = time.monotonic()
        frames, behind, earliest = 0, False, None
        try:
            for packet in packets:
                with self._changed:
                    behind = self._bytes > self._backlog or (behind and bool(self._queue))
                    self._changed.wait_for(lambda: self._bytes <= self._backlog or self._closed)
                    if self._closed:
                        return
                    if packet.stream_index == self._video:
                        # What had to wait in the socket is taken to have come at the pace of the rest.
                        paced = arrival + (arrival - first) / max(frames, 1)
                        arrival = (
                            min(paced, time.monotonic()) if behind and self._backlog else time.monotonic()
                        )
                        frames += 1
                        self.keyframes += packet.is_keyframe
                        if packet.pts is not None and packet.time_base:
                            seconds = float(packet.pts * packet.time_base)
                            earliest = seconds if earliest is None else min(earliest, seconds)
                            self._received = max(self._received, seconds - earliest)
                    self._queue.append((packet, arrival))
                    self._bytes += packet.size
                    self._changed.notify_all()
        except Exception as error:
            self._error = error
        finally:
            with self._changed:
                self._ended = True
                self._changed.notify_all()
                self._changed.wait_for(lambda: self._closed)
            release()
