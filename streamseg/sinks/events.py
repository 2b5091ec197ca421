"""Events as JSON, one line each."""

from collections.abc import Sequence
from contextlib import ExitStack
from datetime import datetime

from ..events.ledger import Ledger
from ..events.result import Event
from ..result import Result
from .base import FileSink, Target
from .clips import ClipSink
from .jsonl import event_record, json_line


class EventSink(FileSink):
    """Closing it writes a `leave` or `end` for whatever is open.

    With `clips`, it also feeds and closes that sink, and names each episode's files in its `end`.
    """

    def __init__(self, target: Target, *, clips: ClipSink | None = None, overwrite: bool = False) -> None:
        super().__init__(target, overwrite=overwrite)
        self._clips, self._ledger = clips, Ledger()
        self._last: tuple[float, datetime | None] = (0.0, None)
        self._reader_left = False
        self.has_unread = lambda: False  # Events are few, and none is ever skipped to catch up.

    def write(self, result: Result) -> None:
        self._last = result.timestamp, result.time
        self._file.open()  # A run without events leaves an empty file.
        try:
            if self._clips:
                self._clips.write(result)
        finally:
            self._ledger.add(result.events)
            self._write(result.events)

    def close(self) -> None:
        closing, self._ledger = self._ledger.closing(*self._last), Ledger()
        with ExitStack() as stack:  # In reverse order, and each even if the one before fails.
            stack.callback(super().close)
            stack.callback(self._write, closing)
            if self._clips:
                stack.callback(self._clips.close)

    def _write(self, events: Sequence[Event]) -> None:
        for event in events:
            record = event_record(event)
            if event.type == "end" and self._clips and self._clips.ended:
                record |= self._clips.ended.popleft()
            try:
                if not self._reader_left:
                    self._file.write(json_line(record))
            except BrokenPipeError:
                self._reader_left = True
                if not self._clips:
                    raise
