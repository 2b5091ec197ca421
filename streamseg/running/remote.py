"""The same jobs on a Ray cluster: one actor for each source."""

import dataclasses
import logging
import os
import threading
from pathlib import Path
from typing import Any

from ..errors import ConfigError, OutputError
from ..sinks.base import is_stdout
from ..sources import State
from ..sources.address import Address, Kind
from .job import Job, Summary
from .plan import Plan

try:
    import ray
except ImportError:
    raise ConfigError("Ray is not installed: pip install 'streamseg[ray]'") from None

_POLL = 0.2


def join_cluster(address: str) -> None:
    """Connect this process to a running cluster.

    None is ever started here, as Ray then calls the cloud providers' metadata addresses.
    """
    if "local" in (address, os.environ.get("RAY_ADDRESS")):
        raise ConfigError(
            "--ray joins a cluster and does not start one: leave it out to use this machine's cores, "
            "or run `ray start --head` and pass --ray auto"
        )
    try:
        ray.init(address, logging_level=logging.ERROR)
    except (OSError, ValueError, RuntimeError, ImportError) as error:
        # A mismatch of versions is told in several lines, all of which matter.
        cause = str(error) if str(error).startswith("Version mismatch") else str(error).partition("\n")[0]
        raise ConfigError(f"cannot join the Ray cluster: {' '.join(cause.split())}") from None


def job_on_cluster(plan: Plan) -> Job | RemoteJob:
    """A camera's number or name means a device of this machine, so its job stays here."""
    attached = isinstance(plan.source, Address) and plan.source.kind is Kind.CAMERA
    return plan.job() if attached else RemoteJob(plan)


def cluster_cores() -> int:
    if not ray.is_initialized():
        raise ConfigError("call ray.init() first, to say which cluster to use")
    return max(int(ray.cluster_resources().get("CPU", 1)), 1)


class _Actor:
    """Failures come back inside the summary, so Ray has no traceback or argument to log."""

    def __init__(self, plan: Plan) -> None:
        self._job = plan.job()

    def run(self) -> Summary:
        return self._job.run()

    def poll(self, stop: bool) -> Summary:
        if stop:
            self._job.stop()
        return self._job.summary()


class RemoteJob:
    """Stands in for a `Job` that runs on some node. Paths must mean the same there as here."""

    def __init__(self, plan: Plan) -> None:
        piped = isinstance(plan.source, Address) and plan.source.kind is Kind.PIPE
        if piped or any(map(is_stdout, plan.outputs.paths.values())):
            raise OutputError("a job on Ray cannot use stdin or stdout")
        self._plan = dataclasses.replace(plan, outputs=plan.outputs.inside(Path.cwd()))
        self._summary = Summary(plan.name)
        self._stop = threading.Event()

    def run(self) -> Summary:
        if self._stop.is_set():
            return self._summary
        # A live stream cannot queue for a core, so it reserves none and is spread over the nodes instead.
        needs: dict[str, Any] = {"num_cpus": int(self._plan.can_wait), "scheduling_strategy": "SPREAD"}
        try:
            actor: Any = ray.remote(_Actor).options(max_concurrency=2, **needs).remote(self._plan)
            done = actor.run.remote()
            while not ray.wait([done], timeout=_POLL)[0]:
                self._summary = ray.get(actor.poll.remote(self._stop.is_set()))
            self._summary = ray.get(done)
        except (ray.exceptions.RayError, TypeError) as error:
            self._summary.state = State.FAILED
            self._summary.error = f"{self._plan.name} could not run on Ray: {type(error).__name__}"
        return self._summary

    def stop(self) -> None:
        self._stop.set()

    def summary(self) -> Summary:
        return self._summary
