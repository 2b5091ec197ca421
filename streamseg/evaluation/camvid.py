"""Clusters, ground and road users on CamVid (Brostow et al. 2009), in SegNet's 11-class layout."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from ..clusters.result import Clusters
from ..config import Config
from ..errors import ConfigError, SourceError
from ..frames.picture import Picture
from ..result import Result
from . import baselines as others
from . import camvid_measures as measures
from .clips import Annotation, Clip, Truth, choose, read_labels
from .measures import known_mean, mean_figures, share
from .methods import AnyResult, annotated_results
from .tallies import WARM_UP_FRAMES

FPS = 30.0
"""The rate at which the numbers in the file names count."""
UNSCORED = 3
"""Frames at the start of a sequence that only fill the track window."""
OURS = "streamseg"
MEASURES = ("completeness", "spatial error", "adjusted Rand index", "clusters")
TRACK_MEASURES = ("points", "cells with points", "points surviving", "survivors keeping their cluster")
_GROUND, _RIDERS, _ROAD_USERS, _SCENERY = [3, 4], [8, 10], [8, 9, 10], list(range(8))
"""Road and pavement; car and cyclist; those and pedestrian; every other labelled class."""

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


class _Sequence(Clip):
    def annotation(self, index: int, number: int, shape: tuple[int, ...]) -> Annotation:
        """The classes, and as truth the cars and cyclists against the scenery."""
        if (path := self.labels.get(number)) is None:
            return Annotation(index)
        classes = read_labels(path)
        if classes.shape != shape:
            raise SourceError(f"{path} is not of its picture's size, {shape[1]}x{shape[0]}")
        if classes.max() > measures.UNLABELLED:
            raise SourceError(f"{path} must hold class numbers from 0 to {measures.UNLABELLED}, not colours")
        truth = Truth(np.isin(classes, _RIDERS), np.isin(classes, _RIDERS + _SCENERY))
        return Annotation(index, truth, classes=classes)


class ClassTally:
    """The shares of all pixels of some classes that are in `mask`, and in `ground`."""

    def __init__(self) -> None:
        self._inside: Counter[str] = Counter()
        self._all: Counter[str] = Counter()

    def add(self, result: AnyResult, annotation: Annotation) -> None:
        if annotation.classes is None or annotation.index < WARM_UP_FRAMES:
            return
        ground = getattr(result, "ground", None)
        for name, chosen, classes in (
            ("cars and cyclists masked", result.mask, _RIDERS),
            ("scenery masked", result.mask, _SCENERY),
            ("ground found", ground, _GROUND),
            ("road users in ground", ground, _ROAD_USERS),
        ):
            if chosen is not None:
                pixels = np.isin(annotation.classes, classes)
                self._all[name] += int(np.count_nonzero(pixels))
                self._inside[name] += int(np.count_nonzero(pixels & chosen))

    def figures(self) -> dict[str, float]:
        return {name: share(self._inside[name], count) for name, count in self._all.items()}


class ClusterTally:
    """The means over frames of `MEASURES` and `TRACK_MEASURES`."""

    def __init__(self) -> None:
        self.frames: list[dict[str, float]] = []
        """Each scored frame's figures."""
        self._before = Clusters.empty((0, 0), 0)

    def add(self, result: AnyResult, annotation: Annotation) -> None:
        if not isinstance(result, Result):
            return
        before, now = self._before, result.clusters
        self._before = now
        if annotation.classes is not None:
            objects = measures.objects_of(annotation.classes)
            tracking = len(now.ids), measures.coverage(now), *measures.survival_and_constancy(before, now)
            fit = _figures(now.points, now.labels, now.regions[measures.GRID], objects)
            self.frames.append(fit | dict(zip(TRACK_MEASURES, tracking, strict=True)))

    def figures(self) -> dict[str, float]:
        return mean_figures(self.frames)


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
    clips: list[Clip] = []
    for name in choose(list(pictures), wanted):
        frames = dict(sorted(pictures[name].items()))
        labels = {
            n: root / f"{path.parent.name}annot" / path.name for n, path in [*frames.items()][UNSCORED:]
        }
        if not labels:
            raise SourceError(f"{name} has too few frames: the first {UNSCORED} are not scored")
        clips.append(_Sequence(name, FPS, frames, labels))
    return clips


def score_frames(
    clips: Iterable[Clip], config: Config, *, baselines: bool, shares: ClassTally | None = None
) -> Iterator[Scores]:
    """Run a new Segmenter over each clip, and the baselines at all their settings on its points.

    `shares` is given every frame too.
    """
    if not config.clusters:
        raise ConfigError("setting clusters = false leaves nothing to score")
    for clip in clips:
        tally = ClusterTally()
        for result, annotation in annotated_results(clip, config):
            tally.add(result, annotation)
            if shares:
                shares.add(result, annotation)
            if annotation.classes is not None and isinstance(result, Result):
                scores = {(OURS, config.preset): tally.frames[-1]}
                yield scores | _baseline_scores(result, annotation.classes, config) if baselines else scores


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


def _figures(
    points: np.ndarray, labels: np.ndarray, sampled: np.ndarray, objects: np.ndarray
) -> dict[str, float]:
    fit = measures.completeness_and_error(points, labels, objects)
    values = *fit, measures.rand_index(sampled, objects), len(np.union1d(labels, sampled))
    return dict(zip(MEASURES, values, strict=True))


def _baseline_scores(result: Result, classes: np.ndarray, config: Config) -> Scores:
    frame, clusters, objects = result.frame, result.clusters, measures.objects_of(classes)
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
