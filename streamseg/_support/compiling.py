"""Fills Numba's cache on several cores.

Numba compiles a kernel when it is first called, one at a time in a process. So `kernels.jsonl` lists the
argument types of each, and worker processes compile them side by side. That also keeps the compiler's memory
out of the process that segments. The list only saves time: a kernel that it lacks compiles when it is called.
"""

import contextlib
import gc
import json
import logging
import os
import pkgutil
import re
import subprocess
import sys
import threading
from collections import defaultdict, deque
from collections.abc import Callable
from pathlib import Path
from typing import Any

import cv2
import numba
from numba.core import event, sigutils, types

KERNELS = Path(__file__).with_name("kernels.jsonl")
"""A line for each kernel that Python calls: its name, the groups that it is in, and its argument types."""
_MOST_WORKERS = 4
"""Each takes about 300 MB."""


class _NotCachedError(Exception):
    def __init__(self, *, cacheable: bool) -> None:
        self.cacheable = cacheable


class _RefuseCompiling(event.Listener):
    """Numba signals a compilation only for a kernel that is not in its cache. It tells every thread's."""

    def __init__(self) -> None:
        self._thread = threading.current_thread()

    def on_start(self, started: event.Event) -> None:
        if threading.current_thread() is self._thread:
            raise _NotCachedError(cacheable=started.data["dispatcher"].stats.cache_path is not None)

    def on_end(self, _: event.Event) -> None:
        pass


def with_kernels(group: str, work: Callable[[], None], *, then: str | None = None) -> None:
    """Do the work. If it calls a kernel that is not cached, compile the group's kernels and begin again.

    In that case the group `then` is compiled afterwards, in the background. Python waits for that at exit.
    """
    try:
        with event.install_listener("numba:compile", _RefuseCompiling()):
            return work()
    except _NotCachedError as missing:
        cacheable = missing.cacheable
    logging.getLogger("streamseg").info("Compiling for this machine. This happens once.")
    jobs = _jobs(group) if cacheable else deque()
    try:
        for thread in _start_workers(jobs):
            thread.join()
    finally:
        jobs.clear()
    work()
    if then and cacheable:
        _start_workers(_jobs(then))


def describe(kind: Any) -> Any:
    """A Numba type as JSON: its text or, for a tuple, its class and its items."""
    if not isinstance(kind, types.Tuple | types.UniTuple | types.NamedTuple | types.NamedUniTuple):
        return re.sub(r"\bbool\b", "boolean", repr(kind))  # Older Numba reads "bool" as Python's.
    named = getattr(kind, "instance_class", None)
    return [named and f"{named.__module__}:{named.__qualname__}", [describe(item) for item in kind]]


def parse(described: Any) -> types.Type:
    """The inverse of `describe`."""
    if isinstance(described, str):
        return sigutils.normalize_signature(f"({described},)")[0][0]
    named, items = described
    return types.BaseTuple.from_types([parse(item) for item in items], named and pkgutil.resolve_name(named))


def _jobs(group: str) -> deque[str]:
    """A module's kernels share helpers, so they are one job. The small jobs come last."""
    modules = defaultdict(list)
    for name, groups, arguments in map(json.loads, KERNELS.read_bytes().splitlines()):
        if group in groups:
            modules[name.partition(":")[0]].append((name, arguments))
    return deque(sorted(map(json.dumps, modules.values()), key=len, reverse=True))


def _start_workers(jobs: deque[str]) -> list[threading.Thread]:
    threads = [
        threading.Thread(target=_feed_worker, args=[jobs], name="streamseg-compiler", daemon=False)
        for _ in range(min(cv2.getNumberOfCPUs(), _MOST_WORKERS, len(jobs)))
    ]
    for thread in threads:
        thread.start()
    return threads


def _feed_worker(jobs: deque[str]) -> None:
    """Start a worker, and hand it jobs until none is left or it fails. It ends when its input does."""
    environment = os.environ | {
        "PYTHONPATH": os.pathsep.join([str(Path(__file__).parents[2]), *sys.path]),
        "NUMBA_CACHE_DIR": numba.config.CACHE_DIR,  # type: ignore[attr-defined]
    }
    with (
        contextlib.suppress(IndexError, OSError),
        subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=environment,
            text=True,
        ) as worker,
    ):
        assert worker.stdin
        assert worker.stdout
        while worker.stdout.readline():
            print(jobs.popleft(), file=worker.stdin, flush=True)


def _serve() -> None:
    """The worker. It asks for each job with an empty line."""
    gc.disable()  # Collecting as usual takes a seventh of the time.
    while True:
        print(flush=True)
        if not (job := sys.stdin.readline()):
            os._exit(0)
        for name, arguments in json.loads(job):
            with contextlib.suppress(Exception):  # The list is out of date, or the caller will meet it.
                pkgutil.resolve_name(name).compile(tuple(map(parse, arguments)))
        gc.collect()
        gc.freeze()


if __name__ == "__main__":
    _serve()
