"""Whole commands in new processes: throughput, memory and the time to start. All of it is wall time."""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import loopback
from speed_setup import Row, Setup, figure, remux, repeated

from streamseg import StreamsegError

STREAMSEG = [sys.executable, "-m", "streamseg"]
_LAPS = 9

# A child's peak memory starts from its parent's, so a small process stands between the command and this one.
_LAUNCHER = """
import os, resource, subprocess, sys, time
if hasattr(os, "sched_setaffinity"):
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])
start = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
seconds, used = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
peak = used.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
print(seconds, used.ru_utime + used.ru_stime, peak / 1e6)
"""


class Took(NamedTuple):
    seconds: float
    processor: float
    megabytes: float
    """At the peak."""


def launch(*words: str | Path) -> Took:
    """Run a command on two cores."""
    return Took(*map(float, subprocess.check_output([sys.executable, "-c", _LAUNCHER, *words]).split()))


def command(setup: Setup) -> Iterator[Row]:
    """A minute of 1080p H.264 to JSON lines, from the command's start to its exit, and the same live."""
    source, lines = setup.scratch / "long.mp4", setup.scratch / "lines.jsonl"
    remux(setup.video("1080p"), str(source), repeated(setup.video("1080p"), _LAPS))
    for what, options, target in (
        ("default, 1080p file to JSON lines", [], 45),
        ("fast, 1080p file to JSON lines", ["--preset", "fast"], 90),
        ("default, 1080p file to JSON lines and video", ["--video", str(setup.scratch / "overlay.mp4")], 30),
    ):
        seconds, _, megabytes = launch(*STREAMSEG, "run", source, "--jsonl", lines, "--overwrite", *options)
        yield figure(what, lines.read_bytes().count(b"\n") / seconds, "{:.0f} frames/s", least=target)
        yield figure(f"{what}, peak memory", megabytes, "{:.0f} MB", most=400)
    what = "default, 1080p RTSP camera to video, events and clips, peak memory"
    if not loopback.MEDIAMTX:
        yield Row(what, loopback.NO_MEDIAMTX)
        return
    outputs = [f"--{kind}={setup.scratch / f'live-{kind}'}" for kind in ("video", "events", "clips")]
    with loopback.rtsp_server(setup.scratch) as server, loopback.camera(source, f"{server}/a", 30) as url:
        took = launch(*STREAMSEG, "run", url, f"--duration={setup.count(20)}", *outputs)
    yield figure(what, took.megabytes, "{:.0f} MB", most=400)


def _first_result(video: Path, environment: dict[str, str], *options: str) -> tuple[float, str]:
    """Seconds to the first JSON line, and what the command said."""
    words = [*STREAMSEG, "run", str(video), "--jsonl", "-", "--max-frames", "1", *options]
    start = time.perf_counter()
    with subprocess.Popen(
        words, env=environment, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as run:
        line = run.stdout and run.stdout.readline()
        seconds = time.perf_counter() - start
        said = run.communicate()[1]
    if not line:
        raise StreamsegError(f"the command gave no result: {said}")
    return seconds, said


def start(setup: Setup) -> Iterator[Row]:
    """The median of five starts, and starts with an empty compile cache."""
    video, repeats = setup.video("480p"), range(setup.count(5, 1))
    yield figure(
        "--help",
        statistics.median(launch(*STREAMSEG, "--help").seconds for _ in repeats),
        "{:.2f} s",
        most=0.3,
    )
    warm = statistics.median(_first_result(video, dict(os.environ))[0] for _ in repeats)
    yield figure("first result, warm cache", warm, "{:.2f} s", most=1.2)
    cold, said = _first_result(video, os.environ | {"NUMBA_CACHE_DIR": str(setup.scratch / "cache")})
    yield figure("first result, cold cache", cold, "{:.1f} s", most=12)
    live = _first_result(video, os.environ | {"NUMBA_CACHE_DIR": str(setup.scratch / "cache-2")}, "--drop")[0]
    yield figure("first result, cold cache, played as a camera", live, "{:.1f} s", most=12)
    told = "compil" in said.lower()
    yield Row("a message while compiling", "yes" if told else "no", "yes", "met" if told else "MISSED")
