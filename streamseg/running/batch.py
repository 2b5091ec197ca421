"""Several sources at once, each with its own Segmenter and outputs."""

import dataclasses
import os
import re
import threading
from collections import Counter, deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol

from ..config import Config
from ..errors import SourceError
from ..sinks import Sink
from ..sinks.outputs import Outputs, check_apart
from ..sources import Source, SourceOptions
from ..sources.address import STDIN, Address, Kind, is_image, locate
from ..stream import Stream, split_settings
from .job import Job, Summary


def run(
    sources: Source | Sequence[Source],
    preset: str | None = None,
    *,
    config: Config | str | os.PathLike[str] | None = None,
    ray: bool = False,
    **settings: Any,
) -> list[Summary]:
    """Segment each source to its own outputs, and return their summaries in order.

    `settings` are those of `segment()` and the fields of `Outputs`. A source that fails has `error` set in
    its summary, and the others go on. With `ray`, the work goes to the cluster that `ray.init` has joined.
    """
    names = {field.name for field in dataclasses.fields(Outputs)}
    if isinstance(settings.get("masks"), bool):  # The Segmenter's switch, not the folder.
        names.remove("masks")
    outputs = Outputs(**{key: value for key, value in settings.items() if key in names})
    rest = {key: value for key, value in settings.items() if key not in names}
    listed = sources if isinstance(sources, list | tuple) else [sources]
    if listed and all(map(is_image, listed)):  # As for `segment`, these are one sequence.
        listed = [sources]
    plans = make_plans(listed, *split_settings(preset, config, rest), outputs)
    batch = Batch.of(plans, ray=ray)
    try:
        batch.start()
        batch.wait()
    finally:
        batch.stop()
        batch.wait()
    return batch.summaries()


@dataclass(frozen=True)
class Plan:
    """One source's work, in a form that can be sent to another machine."""

    name: str
    source: Address | Source | SourceError = field(repr=False)
    config: Config
    options: SourceOptions
    outputs: Outputs

    @property
    def can_wait(self) -> bool:
        """Whether nothing is lost if it starts later."""
        on_disk = isinstance(self.source, Address) and self.source.kind in (Kind.FILE, Kind.IMAGES)
        return on_disk and not self.options.drop

    def job(self, watch: Callable[[Stream], Sink] | None = None) -> Job:
        """`watch` makes one more sink as soon as there is a stream, as a preview does."""
        extra: list[Sink] = []

        def start() -> Stream:
            if isinstance(self.source, SourceError):
                raise self.source
            self.outputs.sinks()  # An output that cannot be written fails before any work.
            stream = Stream(self.source, self.config, self.options)
            if watch:
                extra.append(watch(stream))
            return stream

        return Job(
            self.name, start, lambda stream: [*self.outputs.sinks(stream.fps, endless=stream.piped), *extra]
        )


def make_plans(
    sources: Sequence[Source], config: Config, options: SourceOptions, outputs: Outputs
) -> list[Plan]:
    """Give each source its outputs, having checked that none replaces an input or another output."""
    found: list[Any] = []
    for source in sources:
        try:
            found.append(locate(source, options) or source)
        except SourceError as error:
            found.append(SourceError(str(error)))
    addresses = [source for source in found if isinstance(source, Address)]
    if addresses.count(STDIN) > 1:
        raise SourceError("only one source can be stdin")
    names = [s.name if isinstance(s, Address) else f"source {place}" for place, s in enumerate(found, 1)]
    labels = [
        _label(s) if isinstance(s, Address) else name.replace(" ", "-")
        for s, name in zip(found, names, strict=True)
    ]
    uses = Counter(label.casefold() for label in labels)
    plans = []
    for place, (source, name, label) in enumerate(zip(found, names, labels, strict=True), 1):
        own = outputs.named(label if uses[label.casefold()] == 1 else f"{label}-{place}")
        plans.append(Plan(name, source, config, options, own))
    check_apart([plan.outputs for plan in plans], (path for address in addresses for path in address.files))
    return plans


def _label(address: Address) -> str:
    """What `{name}` stands for."""
    if address.kind is Kind.IMAGES:
        return address.files[0].parent.resolve().name
    if address.files:
        return Path(address.name).stem
    return re.sub(r"[^\w.]+", "-", address.name.rpartition("://")[2]).strip("-.")[:80]


class Task(Protocol):
    """A `Job`, here or elsewhere."""

    def run(self) -> Summary: ...

    def stop(self) -> None: ...

    def summary(self) -> Summary: ...


class Batch:
    """Runs jobs on threads: the live ones all at once, and those that can wait a few at a time."""

    def __init__(self, jobs: Sequence[Task], can_wait: Sequence[bool], workers: int = 1) -> None:
        self.stopped = False
        self._jobs = jobs
        waiting = deque(job for job, patient in zip(jobs, can_wait, strict=True) if patient)
        queues = [deque([job]) for job, patient in zip(jobs, can_wait, strict=True) if not patient]
        queues += [waiting] * min(workers, len(waiting))
        self._done = [threading.Event() for _ in queues]
        self._threads = [
            threading.Thread(target=_work, args=pair, name="streamseg-job", daemon=True)
            for pair in zip(queues, self._done, strict=True)
        ]

    @classmethod
    def of(
        cls, plans: Sequence[Plan], *, ray: bool = False, watch: Callable[[Stream], Sink] | None = None
    ) -> "Batch":
        can_wait = [plan.can_wait for plan in plans]
        if not ray:
            return cls([plan.job(watch) for plan in plans], can_wait, os.cpu_count() or 1)
        from .remote import RemoteJob, cluster_cores

        cores = cluster_cores()
        return cls([RemoteJob(plan) for plan in plans], can_wait, cores)

    def start(self) -> None:
        for thread in self._threads:
            thread.start()

    def wait(self, timeout: float | None = None) -> bool:
        """Whether every job has ended, after waiting for the first that has not."""
        return all(done.wait(timeout) for done in self._done)

    def stop(self) -> None:
        self.stopped = True
        for job in self._jobs:
            job.stop()

    def summaries(self) -> list[Summary]:
        return [job.summary() for job in self._jobs]


def _work(jobs: deque[Task], done: threading.Event) -> None:
    try:
        while True:
            try:
                job = jobs.popleft()
            except IndexError:
                return
            job.run()
    finally:
        done.set()
