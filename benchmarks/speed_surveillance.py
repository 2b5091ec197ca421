"""Fixed 1080p cameras to events: recordings against DVR-Scan, and the live streams that one core carries."""

import contextlib
import json
import math
import os
import subprocess
import sys
from collections.abc import Iterator
from fractions import Fraction
from pathlib import Path

import av
import loopback
from speed_commands import STREAMSEG, launch
from speed_setup import Row, Setup, encode, figure, remux, repeated

_CAMERA_FPS = 10
_MOST_DROPPED = 0.01

_WATCHER = """
import json, os, resource, sys, time
os.sched_setaffinity(0, [max(os.sched_getaffinity(0))])
from streamseg.cli.process import tune_for_streaming
tune_for_streaming()
import streamseg
streamseg.warm_up()
start = time.process_time()
summaries = streamseg.run(sys.argv[2:], events=os.devnull, duration=sys.argv[1])
assert not any(summary.error for summary in summaries), summaries
frames, dropped = (sum(getattr(summary, key) for summary in summaries) for key in ("frames", "dropped"))
peak = next(line for line in open("/proc/self/status") if line.startswith("VmHWM")).split()[1]
print(json.dumps([(time.process_time() - start) / frames, dropped / (frames + dropped), int(peak) * 1024e-6]))
"""


def _in_1080p(setup: Setup, recording: Path, fps: int | None = None) -> Path:
    """The recording at 1920x1080 and, if given, a lower rate. It is kept in the output folder."""
    path = setup.out / f"{recording.stem}-1080p{fps or ''}.mp4"
    if not path.exists():
        with av.open(str(recording)) as container:
            own = container.streams.video[0].average_rate
            own = Fraction(own.numerator, own.denominator)
            step = Fraction(fps or own) / own
            frames = (
                frame.reformat(1920, 1080, interpolation="BICUBIC")
                for index, frame in enumerate(container.decode(video=0))
                if math.floor(index * step) > math.floor((index - 1) * step)
            )
            encode(setup.scratch / path.name, frames, "1080p", fps or own, camera=True)
        path.write_bytes((setup.scratch / path.name).read_bytes())
    return path


def scan(setup: Setup) -> Iterator[Row]:
    """Each of --recordings, at 1080p and repeated to about 1,500 frames, against `dvr-scan -so`."""
    if not (setup.recordings and setup.dvr_scan):
        yield Row("recording to events", "needs --recordings and --dvr-scan")
        return
    for recording in setup.recordings:
        video, source = _in_1080p(setup, recording), setup.scratch / "recording.mp4"
        with av.open(str(video)) as container:
            lap = container.streams.video[0].frames
        laps = max(round(setup.count(1500) / lap), 1)
        remux(video, str(source), repeated(video, laps))
        ours = launch(*STREAMSEG, "run", source, "--events", os.devnull)
        theirs = launch(setup.dvr_scan, "-i", source, "-so", "-q")
        for who, took in (("streamseg", ours), ("dvr-scan", theirs)):
            cost = f"{laps * lap / took.seconds:.0f} frames/s, {1e3 * took.processor / (laps * lap):.1f} ms"
            yield Row(f"{recording.name}, {who}: rate, and processor time per frame", cost)
        yield figure(f"{recording.name}, against dvr-scan", theirs.seconds / ours.seconds, "{:.1f}x", least=3)


def _watch(setup: Setup, server: str, video: Path, count: int) -> list[float]:
    """Processor seconds per frame, the share of frames dropped, and peak megabytes."""
    with av.open(str(video)) as container:
        apart = container.streams.video[0].frames // count  # Each camera shows another moment.
    with contextlib.ExitStack() as stack:
        urls = [
            stack.enter_context(loopback.camera(video, f"{server}/{n}", _CAMERA_FPS, n * apart))
            for n in range(count)
        ]
        return json.loads(
            subprocess.check_output([sys.executable, "-c", _WATCHER, str(setup.count(15)), *urls])
        )


def cameras(setup: Setup) -> Iterator[Row]:
    """The most 1080p RTSP streams at 10 frames/s that one core turns into events with under 1% dropped."""
    if not (setup.recordings and loopback.MEDIAMTX and sys.platform == "linux"):
        yield Row("cameras on one core", f"{loopback.NO_MEDIAMTX}, --recordings and Linux")
        return
    with loopback.rtsp_server(setup.scratch) as server:
        video = _in_1080p(setup, setup.recordings[0], _CAMERA_FPS)
        # The cost of a few cameras gives a first guess, and the search steps up or down from there.
        count = max(int(1 / (_CAMERA_FPS * _watch(setup, server, video, 4)[0])), 1)
        carried = {0: True}
        while count not in carried:
            seconds, dropped, megabytes = _watch(setup, server, video, count)
            yield Row(
                f"{count} cameras",
                f"{dropped:.1%} dropped, {1e3 * seconds:.1f} ms a frame, {megabytes:.0f} MB",
            )
            carried[count] = dropped < _MOST_DROPPED
            count += 1 if carried[count] else -1
    yield figure("cameras on one core", max(count for count in carried if carried[count]), "{:.0f}")
