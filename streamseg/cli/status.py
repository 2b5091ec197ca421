"""The progress bar, the live status line and the closing summary."""

import sys
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

from ..events.result import Counts
from ..running.job import Summary
from ..sources import State

if TYPE_CHECKING:
    from rich.progress import Progress, TaskID

_RATE_TICKS = 20
"""The rate shown is the mean over this many updates."""


def describe(summary: Summary) -> str:
    """The closing line of one source."""
    health = summary.health
    parts = [
        f"{_counted(summary.frames, 'frame')} in {summary.seconds:.1f} s ({summary.fps:.1f} frames/s)",
        str(health.mode),
    ]
    counts = {"dropped": summary.dropped, "damaged": health.damaged, "reconnections": health.reconnections}
    parts += [f"{word}: {count}" for word, count in counts.items() if count]
    parts += ["truncated"] * health.truncated
    return f"{summary.name}: {', '.join(parts)}; {_events(summary.counts)}"


def _events(counts: Counts) -> str:
    """Such as `2 episodes, 3 visits (door: 3), 5 crossings (gate: 1 left, 4 right)`."""
    parts = [_counted(counts.episodes, "episode")]
    if counts.visits:
        each = "; ".join(f"{name}: {visits}" for name, visits in counts.visits.items())
        parts.append(f"{_counted(sum(counts.visits.values()), 'visit')} ({each})")
    if counts.crossings:
        total = sum(sum(ways.values()) for ways in counts.crossings.values())
        each = "; ".join(
            f"{name}: " + ", ".join(f"{count} {way}" for way, count in ways.items())
            for name, ways in counts.crossings.items()
        )
        parts.append(f"{_counted(total, 'crossing')} ({each})")
    return ", ".join(parts)


def _counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"


@contextmanager
def status_display(wanted: bool) -> Iterator[Callable[[Sequence[Summary]], None]]:
    """Gives a function that redraws one line for each source at work. Off a terminal it draws nothing."""
    if not wanted or not sys.stderr.isatty():
        yield lambda _: None
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn, TimeRemainingColumn
    from rich.table import Column

    columns = (
        TextColumn("{task.description}", markup=False, table_column=Column(max_width=28, no_wrap=True)),
        BarColumn(12),
        TextColumn("{task.fields[figures]}", markup=False),
        TimeRemainingColumn(compact=True),
    )
    with Progress(
        *columns, console=Console(stderr=True), transient=True, auto_refresh=False, redirect_stdout=False
    ) as progress:
        yield _Lines(progress)


class _Lines:
    def __init__(self, progress: Progress) -> None:
        self._progress = progress
        self._lines: dict[int, tuple[TaskID, deque[tuple[float, int]]]] = {}

    def __call__(self, summaries: Sequence[Summary]) -> None:
        for place, summary in enumerate(summaries):
            if not summary.started or summary.state in (State.ENDED, State.FAILED):
                if place in self._lines:
                    self._progress.remove_task(self._lines.pop(place)[0])
                continue
            if place not in self._lines:
                task = self._progress.add_task(summary.name, total=None, figures="")
                self._lines[place] = task, deque(maxlen=_RATE_TICKS)
            task, history = self._lines[place]
            history.append((time.monotonic(), summary.frames))
            rate = (summary.frames - history[0][1]) / max(history[-1][0] - history[0][0], 1e-3)
            self._progress.update(
                task,
                total=None if summary.live else summary.health.expected_frames,
                completed=summary.frames,
                figures=_figures(summary, rate),
            )
        self._progress.refresh()


def _figures(summary: Summary, rate: float) -> str:
    if summary.state is not State.STREAMING:
        return f"{summary.state}: {summary.health.fault}" if summary.health.fault else summary.state
    common = f"{rate:.0f} frames/s  {summary.objects} objects"
    if summary.age is not None:
        return f"{common}  age {summary.age * 1000:.0f} ms  {summary.dropped} dropped"
    total = summary.health.expected_frames
    return f"{summary.frames}{f'/{total}' if total else ''}  {common}"
