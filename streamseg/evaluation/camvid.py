"""Clusters on CamVid (Brostow et al. 2009), in the 11-class layout that SegNet made common."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from ..clusters.result import Clusters
from ..config import Config
from ..errors import ConfigError, SourceError
from ..frames.picture import Picture
from ..segmenter import Segmenter
from . import baselines as others
from . import camvid_measures as measures
from .clips import Clip, choose, read_labels
from .measures import known_mean

FPS = 30.0
"""The rate at which the numbers in the file names count."""
UNSCORED = 3
"""Frames at the start of a sequence that only fill the track window."""
OURS = "streamseg"
MEASURES = ("completeness", "spatial error", "adjusted Rand index", "clusters")
TRACK_MEASURES = ("points", "cells with points", "points surviving", "survivors keeping their cluster")

Scores = dict[tuple[str, str], dict[str, float]]
"""One frame's figures by method and setting."""


@dataclass
class Series:
    """One method at one setting: each measure's value in each scored frame."""

    setting: str
    values: dict[str, list[float]] = field(default_factory=lambda: defaultdict(list))

    def mean(self, measure: str) -> float:
        """NaN if no frame has the measure."""
        return known_mean(self.values[measure])

    def spread(self, measure: str) -> float:
        """The standard deviation over frames."""
        mean = self.mean(measure)
        return known_mean((value - mean) ** 2 for value in self.values[measure]) ** 0.5

    def text(self, measure: str) -> str:
        """The mean, with the spread in brackets."""
        digits = 1 if measure in ("clusters", "points") else 3
        return f"{self.mean(measure):.{digits}f} ({self.spread(measure):.{digits}f})"


def find_clips(root: Path, wanted: Sequence[str] = ()) -> list[Clip]:
    """The sequences SPLIT/NAME, from SPLIT/NAME_NUMBER.png and the same file in SPLITannot."""
    pictures: dict[str, dict[int, Path]] = defaultdict(dict)
    for folder in sorted(root.glob("*annot")):
        split = folder.name.removesuffix("annot")
        for path in sorted((root / split).glob("[!.]*.png")):
            if match := re.fullmatch(r"(.+)_f?(\d+)", path.stem):
                pictures[f"{split}/{match[1]}"][int(match[2])] = path
    if not pictures:
        raise SourceError(f"{root} is not in the CamVid layout: it has no val/NAME_NUMBER.png and valannot/")
    clips = []
    for name in choose(list(pictures), wanted):
        frames = dict(sorted(pictures[name].items()))
        labels = {
            n: root / f"{path.parent.name}annot" / path.name for n, path in [*frames.items()][UNSCORED:]
        }
        if not labels:
            raise SourceError(f"{name} has too few frames: the first {UNSCORED} are not scored")
        clips.append(Clip(name, FPS, frames, labels))
    return clips


def score_frames(clips: Iterable[Clip], config: Config, *, baselines: bool) -> Iterator[Scores]:
    """Run a new Segmenter over each clip, and the baselines at all their settings on its points."""
    if not config.clusters:
        raise ConfigError("setting clusters = false leaves nothing to score")
    for clip in clips:
        segmenter, before = Segmenter(config=config), Clusters.empty((0, 0), config.history)
        for number, frame, time in clip.frames():
            now = segmenter.update(frame, time, copy=False).clusters
            if number in clip.labels:
                objects = _objects(clip.labels[number], now.shape)
                tracking = len(now.ids), measures.coverage(now), *measures.survival_and_constancy(before, now)
                ours = _figures(now.points, now.labels, now.regions[measures.GRID], objects)
                scores = {(OURS, config.preset): ours | dict(zip(TRACK_MEASURES, tracking, strict=True))}
                yield scores | _baseline_scores(frame, now, objects, config) if baselines else scores
            before = now


def best_settings(frames: Iterable[Scores]) -> dict[str, Series]:
    """Each method's series at the one setting that gives it the highest mean adjusted Rand index."""
    tried: dict[str, dict[str, Series]] = defaultdict(dict)
    for scores in frames:
        for (method, setting), figures in scores.items():
            series = tried[method].setdefault(setting, Series(setting))
            for measure, value in figures.items():
                series.values[measure].append(value)
    return {
        method: max(settings.values(), key=lambda series: series.mean("adjusted Rand index"))
        for method, settings in tried.items()
    }


def _objects(path: Path, shape: tuple[int, int]) -> np.ndarray:
    classes = read_labels(path)
    if classes.shape != shape:
        raise SourceError(f"{path} is not of its picture's size, {shape[1]}x{shape[0]}")
    if classes.max() > measures.UNLABELLED:
        raise SourceError(f"{path} must hold class numbers from 0 to {measures.UNLABELLED}, not colours")
    return measures.objects_of(classes)


def _figures(
    points: np.ndarray, labels: np.ndarray, sampled: np.ndarray, objects: np.ndarray
) -> dict[str, float]:
    fit = measures.completeness_and_error(points, labels, objects)
    values = *fit, measures.rand_index(sampled, objects), len(np.union1d(labels, sampled))
    return dict(zip(MEASURES, values, strict=True))


def _baseline_scores(frame: np.ndarray, clusters: Clusters, objects: np.ndarray, config: Config) -> Scores:
    points, scores = clusters.points, {}
    if len(points) > 1:
        vectors = others.features(Picture.from_frame(frame, config.working_size), clusters)
        nearest = others.nearest_points(clusters, measures.GRID)
        for method, setting, labels in others.point_baselines(vectors):
            scores[method, setting] = _figures(points, labels, labels[nearest], objects)
    for method, setting, regions in others.region_baselines(frame):
        labels = measures.at_points(regions, points)
        scores[method, setting] = _figures(points, labels, regions[measures.GRID], objects)
    return scores
