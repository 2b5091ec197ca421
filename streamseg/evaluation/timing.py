"""A Segmenter's processor time per frame, beside MOG2's on the same frames."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from ..config import Config
from ..segmenter import Segmenter
from .methods import SUBTRACTORS

_TURN = 15
"""Frames that each method runs in a row: enough to keep its caches warm, too few for the load to drift."""


@dataclass
class Timing:
    """Seconds of the process's processor time, so nothing else in it may run meanwhile."""

    frames: list[float] = field(default_factory=list)
    """Each frame's cost."""
    keyframes: list[float] = field(default_factory=list)
    """The costs of those frames that ran all the stages."""
    stages: dict[str, float] = field(default_factory=dict)
    """Each stage's total. Making the full-size mask and the objects is the stage "results"."""

    @property
    def mean(self) -> float:
        return float(np.mean(self.frames))

    def percentile(self, rank: float) -> float:
        return float(np.percentile(self.frames, rank))


def time_frame(segmenter: Segmenter, frame: np.ndarray, timestamp: float, timing: Timing) -> None:
    """Add the cost of `update` and of reading `mask`, `objects` and `clusters.labels`."""
    start = time.process_time()
    result = segmenter.update(frame, timestamp)
    updated = time.process_time()
    _ = result.mask, result.objects, result.clusters.labels
    end = time.process_time()
    timing.frames.append(end - start)
    if "superpixels" in segmenter.stage_seconds:
        timing.keyframes.append(end - start)
    for stage, seconds in (*segmenter.stage_seconds.items(), ("results", end - updated)):
        timing.stages[stage] = timing.stages.get(stage, 0.0) + seconds


class Race:
    """Times several settings and subtractors in turns. Call `warm_up` first, and give OpenCV one thread."""

    def __init__(self, configs: dict[str, Config], peers: Sequence[str] = ("MOG2",)) -> None:
        self._configs, self._peers = configs, peers
        self.timings = {name: Timing() for name in (*configs, *peers)}

    def run(self, frames: Sequence[tuple[np.ndarray, float]]) -> None:
        """Add one clip of (frame, timestamp). The first only sets each method up, and is not timed."""
        segmenters = {name: Segmenter(config=config) for name, config in self._configs.items()}
        subtractors = {name: SUBTRACTORS[name]() for name in self._peers}
        for subtractor in subtractors.values():
            subtractor.apply(frames[0][0])
        for segmenter in segmenters.values():
            segmenter.update(*frames[0])
        for first in range(1, len(frames), _TURN):
            turn = frames[first : first + _TURN]
            for name, segmenter in segmenters.items():
                for frame, timestamp in turn:
                    time_frame(segmenter, frame, timestamp, self.timings[name])
            for name, subtractor in subtractors.items():
                for frame, _ in turn:
                    start = time.process_time()
                    subtractor.apply(frame)
                    self.timings[name].frames.append(time.process_time() - start)

    def ratio(self, name: str) -> float:
        """Mean time as a multiple of MOG2's."""
        return self.timings[name].mean / self.timings["MOG2"].mean
