"""Runs the whole closed loop on a take, and samples what each perceptron read beside the truth."""

from collections.abc import Iterable
from typing import NamedTuple

import cv2
import numpy as np

from streamseg import Config, Segmenter
from streamseg.evaluation.tallies import ALARM_SHARE
from streamseg.foreground.evidence import probability

from .takes import Shot

_DRAWS = {"superpixel": 2000, "pixel": 2000, "object": 600}
"""Samples kept of one take."""
_PER_FRAME = 100
_SMALLEST, _EMPTY = 0.0015, 0.025
"""Shares of the picture that are added to a take's true area before errors are divided by it: always, and
if nothing moves in it."""
_ALARM, _ANY_TRACK = 1.2, 0.025
"""The cost of a false alarm in an empty frame, and of any wrong verdict, where a whole subject costs 1."""
_AT_REST = 0.6
"""The share of that cost which is waived at rest, where parallax cannot cause an alarm in every frame."""


class Samples(NamedTuple):
    """N cases for one perceptron."""

    names: tuple[str, ...]
    cues: np.ndarray
    """float16 (N, len(names))."""
    truth: np.ndarray
    """(N,) in 0..1: the share that moves."""
    weights: np.ndarray

    def cue(self, name: str) -> np.ndarray:
        return self.cues[:, self.names.index(name)].astype(np.float32)

    @classmethod
    def join(cls, parts: list[Samples]) -> Samples:
        return cls(parts[0].names, *(np.concatenate(column) for column in list(zip(*parts, strict=True))[1:]))


class Recorder:
    """Errors count against the union of truth and mask, as in J. Hard cases are drawn most."""

    def __init__(self, rng: np.random.Generator) -> None:
        self._rng = rng
        self._parts: dict[str, list[tuple[Samples, np.ndarray]]] = {stage: [] for stage in _DRAWS}
        self._true = self._false = self._scored = self._frames = 0.0

    def add(self, segmenter: Segmenter, labels: np.ndarray) -> None:
        """Sample the frame that the Segmenter has just seen."""
        pipeline = segmenter._pipeline
        evidence, tracker = pipeline.evidence, pipeline.objects
        if evidence is None or "masks" not in segmenter.stage_seconds or not labels[::2, ::2, 1].any():
            return
        owners = pipeline.keyframe.layers.superpixels
        if labels.shape[:2] != owners.shape:
            labels = cv2.resize(labels, owners.shape[::-1], interpolation=cv2.INTER_AREA)
        moving, scored = (part.ravel() * np.float32(1 / 255 / owners.size) for part in cv2.split(labels))
        true, whole = float(moving.sum()), float(scored.sum())
        self._true, self._scored, self._frames = self._true + true, self._scored + whole, self._frames + 1

        self._false += float((scored - moving) @ (evidence.soft_mask.ravel() > 127))
        cues, count = evidence.cues, len(evidence.cues["motion"])
        sums = (np.bincount(owners.ravel()[::3], part[::3], count) * 3 for part in (moving, scored))
        self._draw("superpixel", cues, *sums, [probability(cues[stage]) for stage in ("motion", "context")])
        pixels = evidence.pixels
        belief = probability((evidence.soft_mask.ravel()[pixels] - np.float32(128)) / 16)
        self._draw("pixel", evidence.pixel_cues, moving[pixels], scored[pixels], [belief])
        if tracker.cues:
            on = np.flatnonzero(tracker.keys)
            keys = [track.key for track in tracker.present]
            hits, areas = (
                np.bincount(tracker.keys.ravel()[on], part[on], max(keys) + 1)[keys]
                for part in (moving, scored)
            )
            alarm = _ALARM * (1 - _AT_REST * cues["rest"][0])
            extra = (areas > 0) * _ANY_TRACK + alarm * (not true) * np.minimum(areas / ALARM_SHARE, 1) ** 2
            kept = np.flatnonzero(areas)
            truth = np.clip(3 * hits[kept] / areas[kept] - 0.7, 0, 1)
            self._keep("object", tracker.cues, kept, truth, areas[kept], extra[kept])

    def samples(self, weight: float) -> dict[str, Samples]:
        """The take's samples, whose weights are `weight` times their mean cost in a frame."""
        area = (self._true + self._false + self._scored * (_SMALLEST if self._true else _EMPTY)) / max(
            self._frames, 1
        )
        found = {}
        for stage, parts in self._parts.items():
            if parts and len((joined := Samples.join([part for part, _ in parts])).truth):
                costs = joined.weights / area
                if stage == "object":
                    costs = np.minimum(costs, 1.5) + np.concatenate([extra for _, extra in parts])
                kept = self._rng.permutation(len(costs))[: _DRAWS[stage]]
                costs = costs[kept] * (weight * len(costs) / len(kept) / self._frames)
                found[stage] = Samples(
                    joined.names, joined.cues[kept], joined.truth[kept], costs.astype(np.float32)
                )
        return found

    def _draw(self, stage: str, cues: dict, moving: np.ndarray, scored: np.ndarray, beliefs: list) -> None:
        truth = moving / (scored + 1e-12)
        chances = (scored * (0.03 + 0.2 * truth + sum(np.abs(truth - belief) for belief in beliefs))).cumsum()
        if len(chances) and chances[-1] > 0:
            marks = (np.arange(_PER_FRAME) + self._rng.random()) * chances[-1] / _PER_FRAME
            drawn = np.minimum(chances.searchsorted(marks), len(chances) - 1)
            expected = np.diff(chances, prepend=0)[drawn] * _PER_FRAME / chances[-1]
            self._keep(stage, cues, drawn, truth[drawn], scored[drawn] / (expected + 1e-9), np.zeros(0))

    def _keep(
        self,
        stage: str,
        cues: dict,
        rows: np.ndarray,
        truth: np.ndarray,
        areas: np.ndarray,
        extra: np.ndarray,
    ) -> None:
        table = np.array([values[rows] for values in cues.values()], np.float16).T
        self._parts[stage].append((Samples(tuple(cues), table, truth.astype(np.float32), areas), extra))


def record(
    shots: Iterable[Shot], config: Config, weight: float, rng: np.random.Generator
) -> dict[str, Samples]:
    """The samples of one take, by "superpixel", "pixel" and "object"."""
    segmenter, recorder = Segmenter(config=config), Recorder(rng)
    for frame, labels, time in shots:
        segmenter.update(frame, time, copy=False)
        recorder.add(segmenter, labels)
    return recorder.samples(weight)
