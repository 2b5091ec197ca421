"""The cost of `Segmenter.update`: against MOG2, by frame size, on threads, in a crowd and over time."""

import pickle
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from numba.core import event
from speed_setup import SIZES, Frames, Row, Setup, figure, load

from streamseg import Config, Segmenter
from streamseg.evaluation import cdnet
from streamseg.evaluation.timing import Race, Timing, time_frame
from streamseg.scene import Camera, Scene, Thing

_RATIO_TARGETS = {"default": 0.75, "fast": 0.3}
_SIZE_TARGETS = {"1080p": 1.5, "4K": 3.0}


def _against_mog2(race: Race, footage: str, targets: dict[str, float]) -> Iterator[Row]:
    for name, timing in race.timings.items():
        yield figure(f"{name}, {footage}", 1e3 * timing.mean, "{:.1f} ms")
        if name != "MOG2":
            yield figure(
                f"{name}, {footage}, against MOG2", race.ratio(name), "{:.2f}x", most=targets.get(name)
            )


def _steadiness(what: str, *timings: Timing) -> Row:
    middle, high = np.percentile([cost for timing in timings for cost in timing.keyframes], (50, 99))
    return figure(f"{what}, 99th percentile over median of keyframes", high / middle, "{:.2f}x", most=1.5)


def davis(setup: Setup) -> Iterator[Row]:
    """The first 40 frames of every DAVIS sequence."""
    race = Race(setup.presets)
    compilations: list[float] = []
    with event.install_timer("numba:compiler_lock", compilations.append):
        for clip in setup.davis_clips(30):
            race.run(load(clip, setup.count(40)))
    yield from _against_mog2(race, "DAVIS", _RATIO_TARGETS)
    for name in setup.presets:
        timing = race.timings[name]
        yield _steadiness(f"{name}, DAVIS", timing)
        for stage, seconds in timing.stages.items():
            yield figure(f"{name}, stage: {stage}", 1e3 * seconds / len(timing.frames), "{:.2f} ms")
    yield figure("compiling or loading kernels after warm-up", 1e3 * sum(compilations), "{:.0f} ms", most=0)


def fixed(setup: Setup) -> Iterator[Row]:
    """The first 100 frames of the fixed cameras, resized to 480p."""
    race = Race(setup.presets)
    for clip in cdnet.find_clips(setup.data / "fixed")[: setup.count(6, 1)]:
        race.run(load(clip, setup.count(100), "480p"))
    yield from _against_mog2(race, "fixed cameras at 480p", {"default": 1.0, "fast": 0.5})


def drives(setup: Setup) -> Iterator[Row]:
    """The first 20 frames of the drives, resized to 480p."""
    race = Race(setup.presets)
    for clip in cdnet.find_clips(setup.data / "drive")[: setup.count(13, 1)]:
        race.run(load(clip, setup.count(20), "480p"))
    yield from _against_mog2(race, "drives at 480p", _RATIO_TARGETS)


def quiet(setup: Setup) -> Iterator[Row]:
    """Ten seconds of a fixed camera's generated view, with its sensor's noise and nothing moving."""
    race, scene = Race(setup.presets), Scene(duration=setup.count(300) / 30, camera=Camera(), things=())
    race.run([(shot.frame, shot.timestamp) for shot in scene])
    yield from _against_mog2(race, "nothing moving", {"default": 0.2})
    last, peer = (np.mean(race.timings[name].frames[-setup.count(200) :]) for name in ("default", "MOG2"))
    yield figure("default, nothing moving, once settled, against MOG2", last / peer, "{:.2f}x", most=0.2)


def sizes(setup: Setup) -> Iterator[Row]:
    """The same DAVIS frames at four sizes."""
    timings = {size: Timing() for size in SIZES}
    for clip in setup.davis_clips(4):
        for size, timing in timings.items():
            segmenter = Segmenter()
            first, *rest = load(clip, setup.count(20), size)
            segmenter.update(*first)
            for frame, timestamp in rest:
                time_frame(segmenter, frame, timestamp, timing)
    updates = {size: sum(timing.frames) - timing.stages["results"] for size, timing in timings.items()}
    for size, timing in timings.items():
        yield figure(f"default at {size}, with results read", 1e3 * timing.mean, "{:.1f} ms")
        if size != "480p":
            ratio = updates[size] / updates["480p"]
            yield figure(
                f"default at {size}, update against 480p", ratio, "{:.2f}x", most=_SIZE_TARGETS.get(size)
            )


def _run(config: Config, frames: Frames) -> Timing:
    segmenter, timing = Segmenter(config=config), Timing()
    for frame, timestamp in frames:
        time_frame(segmenter, frame, timestamp, timing)
    return timing


def threads(setup: Setup) -> Iterator[Row]:
    """One stream on one thread, and two on two, in turns. This is wall time."""
    frames = setup.scene("480p", 60)
    for name, config in setup.presets.items():
        seconds: dict[int, list[float]] = {1: [], 2: []}
        for streams in (1, 2) * 3:
            start = time.perf_counter()
            with ThreadPoolExecutor(streams) as pool:
                list(pool.map(_run, [config] * streams, [frames] * streams))
            seconds[streams].append(time.perf_counter() - start)
        gain = float(2 * np.median(seconds[1]) / np.median(seconds[2]))
        yield figure(f"{name}, throughput of two streams on two threads", gain, "{:.2f}x", least=1.7)


def crowd(setup: Setup) -> Iterator[Row]:
    """A fixed camera before 3 small moving things, and before 300."""
    rng = np.random.default_rng(0)
    things = [
        Thing(
            "ball", 0.04, (rng.random(), rng.random()), (0.08 * np.cos(angle), 0.14 * np.sin(angle)), depth=2
        )
        for angle in rng.uniform(0, 2 * np.pi, 300)
    ]
    for count in (3, 300):
        scene = Scene(duration=setup.count(60) / 30, camera=Camera(), things=things[:count])
        frames = [(shot.frame, shot.timestamp) for shot in scene]
        for name, config in setup.presets.items():
            segmenter, timing = Segmenter(config=config), Timing()
            for frame, timestamp in frames[:-1]:
                time_frame(segmenter, frame, timestamp, timing)
            found = len(segmenter.update(*frames[-1]).objects)
            yield figure(
                f"{name}, {count} moving things, {found} objects at the end", 1e3 * timing.mean, "{:.1f} ms"
            )


def length(setup: Setup) -> Iterator[Row]:
    """The demo's first three seconds forwards and backwards, ten times over."""
    pictures = [frame for frame, _ in setup.scene("480p", 91)]
    lap = pictures + pictures[-2:0:-1]
    segmenter, timings, states = Segmenter(), [Timing() for _ in range(10)], []
    for number, timing in enumerate(timings):
        for index, frame in enumerate(lap, number * len(lap)):
            time_frame(segmenter, frame, index / 30, timing)
        states.append(len(pickle.dumps(segmenter)))
    what = f"default, {10 * len(lap)} frames"
    yield figure(
        f"{what}, time of the last tenth over the first", timings[-1].mean / timings[0].mean, "{:.2f}x"
    )
    yield figure(
        f"{what}, size of the state after the last over the first", states[-1] / states[0], "{:.2f}x"
    )
    yield _steadiness(what, *timings)
