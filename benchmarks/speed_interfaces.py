"""Processor time per frame of each source, output and evaluator, on all threads, at 480p and 1080p."""

import asyncio
import contextlib
import functools
import subprocess
import sys
import time
from collections.abc import Iterator
from operator import attrgetter
from pathlib import Path

import aiohttp
import cv2
import loopback
from speed_setup import Frames, Row, Setup, figure, processor_ms, remux, repeated

from streamseg import Result, Segmenter, StreamsegError, run, segment
from streamseg.drawing import VIEWS
from streamseg.evaluation import davis, tallies
from streamseg.evaluation.clips import Annotation, Truth
from streamseg.preview import Preview
from streamseg.sinks import ClipSink, EventSink, JsonLinesSink, MaskSink, Sink, TrackSink, VideoSink

_SIZES = ("480p", "1080p")
_READINGS = {
    "reading mask, labels, objects and cluster summaries": attrgetter(
        "mask", "labels", "objects", "clusters.summaries"
    ),
    "reading alpha": attrgetter("alpha"),
    "reading time_to_contact and ground": attrgetter("time_to_contact", "ground"),
    "reading clusters.regions": attrgetter("clusters.regions"),
}

# Reading has a process of its own, so that it can have a stdin and the servers' time stays out of it.
_READER = """
import sys, time, cv2, streamseg
cv2.setNumThreads(1)
source, limit = sys.argv[1], int(sys.argv[2])
with streamseg.segment(source, masks=False, clusters=False, drop=False, max_frames=limit) as stream:
    next(stream)
    start = time.process_time()
    count = sum(1 for _ in stream)
    print(1e3 * (time.process_time() - start) / count)
"""


def _read(source: str | Path, frames: int, stdin: bytes = b"") -> float:
    return float(subprocess.check_output([sys.executable, "-c", _READER, source, str(frames)], input=stdin))


def _read_rtsp(video: Path, frames: int) -> float:
    with loopback.rtsp_server(video.parent) as server, loopback.camera(video, f"{server}/a", 30) as url:
        return _read(url, frames)


def sources(setup: Setup) -> Iterator[Row]:
    """`segment` with only motion and superpixels on."""
    frames = setup.count(90, 12)
    serve = [sys.executable, "-m", "http.server", "--bind", "127.0.0.1", "--directory", str(setup.scratch)]
    with loopback.server(lambda port: [*serve, str(port)]) as port:
        for size in _SIZES:
            video, folder = setup.video(size), setup.scratch / size
            transport = video.with_suffix(".ts")
            remux(video, str(transport), repeated(video, 1))
            folder.mkdir()
            for result in segment(video, masks=False, clusters=False, max_frames=frames):
                cv2.imwrite(str(folder / f"{result.index}.jpg"), result.frame)
            costs = {
                "H.264 file": _read(video, frames),
                "JPEG folder": _read(folder, frames),
                "H.264 on stdin": _read("-", frames, transport.read_bytes()),
                "H.264 over HTTP": _read(f"http://127.0.0.1:{port}/{transport.name}", frames),
            }
            if loopback.MEDIAMTX:
                costs["H.264 over RTSP"] = _read_rtsp(video, frames)
            for name, ms in costs.items():
                yield figure(f"source: {name}, {size}", ms, "{:.1f} ms")
    if not loopback.MEDIAMTX:
        yield Row("source: RTSP", loopback.NO_MEDIAMTX)


def _write(sink: Sink, results: list[Result]) -> None:
    with contextlib.closing(sink):
        for result in results:
            sink.write(result)


def _draw(view: str, results: list[Result]) -> None:
    for result in results:
        result.draw(view)


async def _drain(frames: Frames) -> None:
    async for _ in segment(frames):
        pass


def _watch(results: list[Result]) -> float:
    """The preview's cost with one viewer, whose own small share is included."""

    async def view(page: Preview) -> float:
        async with (
            aiohttp.ClientSession() as session,
            session.ws_connect(page.url.replace("/?", "/live?")) as line,
        ):
            start = time.process_time()
            for result in results:
                page.write(result)
                await line.send_json({})
                while (await line.receive()).type is aiohttp.WSMsgType.TEXT:  # A sign of life.
                    pass
                await line.receive_json()
            return 1e3 * (time.process_time() - start)

    with Preview(port=0) as page, segment([results[0].frame]) as stream:
        page.attach(stream)
        return asyncio.run(view(page))


def _reading(frames: Frames) -> dict[str, float]:
    """The cost of reading each result as it comes, and then letting it go."""
    segmenter, costs = Segmenter(), dict.fromkeys(_READINGS, 0.0)
    for frame in frames:
        result = segmenter.update(*frame)
        for name, read in _READINGS.items():
            costs[name] += processor_ms(functools.partial(read, result))
    return costs


def outputs(setup: Setup) -> Iterator[Row]:
    """`segment` against `update`, and each output and evaluator on results whose arrays are already made."""
    for size in _SIZES:
        yield from _outputs(setup, size)


def _outputs(setup: Setup, size: str) -> Iterator[Row]:
    frames, segmenter = setup.scene(size, 45), Segmenter()
    results: list[Result] = []
    with segment(frames) as stream:
        costs = {
            "update": processor_ms(lambda: [segmenter.update(*frame) for frame in frames]),
            "segment, from arrays": processor_ms(lambda: results.extend(stream)),
        }
    costs |= _reading(frames)
    for item in results:
        _ = item.mask, item.objects, item.alpha, item.time_to_contact, item.ground, item.clusters.summaries
    costs["async for, from arrays"] = processor_ms(lambda: asyncio.run(_drain(frames)))
    for view in VIEWS:
        costs[f"drawing {view}"] = processor_ms(functools.partial(_draw, view, results))
    stem = setup.scratch / f"out-{size}"
    sinks: dict[str, Sink] = {
        "JSON lines": JsonLinesSink(f"{stem}.jsonl"),
        "JSON lines with points and RLE": JsonLinesSink(f"{stem}-all.jsonl", points=True, rle=True),
        "PNG masks": MaskSink(stem),
        "events": EventSink(f"{stem}-events.jsonl"),
        "tracks": TrackSink(f"{stem}.csv"),
        "clips, encoded": ClipSink(f"{stem}-clips"),
        "overlay video": VideoSink(f"{stem}.mp4"),
    }
    for name, sink in sinks.items():
        costs[f"output: {name}"] = processor_ms(functools.partial(_write, sink, results))
    costs["output: preview with one viewer"] = _watch(results)

    def score(tally: tallies.Tally) -> None:
        tallies.score(zip(results, truths, strict=True), [tally])

    truths = [Annotation(0, Truth(result.mask, result.mask | True)) for result in reversed(results)]
    score(davis.DavisTally(stability=True))  # Loads the kernels of T.
    costs["evaluator: DAVIS J and F"] = processor_ms(lambda: score(davis.DavisTally(stability=False)))
    costs["evaluator: DAVIS J, F and T"] = processor_ms(lambda: score(davis.DavisTally(stability=True)))
    costs["evaluator: CDnet"] = processor_ms(lambda: score(tallies.MaskTally()))
    for name, ms in costs.items():
        yield figure(f"{name}, {size}", ms / len(frames), "{:.1f} ms")


def long_runs(setup: Setup) -> Iterator[Row]:
    """`run` from a small H.264 file to every output at once, at its own length and at ten times that."""
    video, costs = setup.video("144p"), []
    shapes = {
        "zones": {"left": [[0, 0], [0.5, 0], [0.5, 1], [0, 1]]},
        "lines": {"middle": [[0.5, 0], [0.5, 1]]},
    }
    for laps in (1, 10):
        source = setup.scratch / f"laps-{laps}.mp4"
        remux(video, str(source), repeated(video, laps))
        kinds = ("jsonl", "video", "masks", "events", "clips", "tracks")
        start = time.process_time()
        (summary,) = run(source, **shapes, **{kind: setup.scratch / f"{kind}-{laps}" for kind in kinds})
        if summary.error:
            raise StreamsegError(summary.error)
        costs.append(1e3 * (time.process_time() - start) / summary.frames)
        yield figure(f"every output, {summary.frames} frames of 144p", costs[-1], "{:.1f} ms")
    yield figure("cost per frame at ten times the length", costs[1] / costs[0], "{:.2f}x", most=1.1)
