"""Several sources at once, each with its own Segmenter and outputs."""

import dataclasses
import os
import threading
from collections import deque
from collections.abc import Callable, Sequence
from typing import Any, Protocol

import cv2

from .._support.handoff import wait_interruptibly
from ..config import Config
from ..sinks import Sink
from ..sinks.outputs import Outputs
from ..sources import Source
from ..sources.address import is_image
from ..stream import Stream, split_settings
from .job import Summary
from .plan import Plan, make_plans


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
    plans = make_plans(listed, *split_settings(preset, config, rest), outputs, config)
    batch = Batch.of(plans, ray=ray)
    try:
        batch.start()
        batch.wait()
    finally:
        batch.stop()
        batch.wait()
    return batch.summaries()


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
    ) -> Batch:
        can_wait = [plan.can_wait for plan in plans]
        if not ray:  # Unlike os.cpu_count, OpenCV heeds affinity and a container's quota.
            return cls([plan.job(watch) for plan in plans], can_wait, cv2.getNumberOfCPUs())
        from .remote import cluster_cores, job_on_cluster

        cores = cluster_cores()
        return cls([job_on_cluster(plan) for plan in plans], can_wait, cores)

    def start(self) -> None:
        for thread in self._threads:
            thread.start()

    def wait(self, timeout: float | None = None) -> bool:
        """Whether every job has ended, after waiting for the first that has not."""
        return all(wait_interruptibly(done.wait, timeout) for done in self._done)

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
