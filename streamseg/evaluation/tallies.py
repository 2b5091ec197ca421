"""Measures over a clip. A tally takes each frame's result beside its annotation, and then gives figures.

A figure is NaN if the clip has no frame that counts for it. docs/evaluation.md defines them all.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import Protocol

import numpy as np

from ..result import Result
from .boxes import iou
from .clips import Annotation
from .measures import known_mean, share
from .methods import AnyResult

ALARM_SHARE = 0.002
"""A mask that covers more of the picture than this, where nothing moves, is a false alarm."""
PLAIN_SHARE = 0.01
"""An empty mask with a known status, where more of the picture than this moves, is a false all-clear."""
MATCH_IOU = 0.3
"""The overlap at which an object has found a labelled box."""
CONTACT_TOLERANCE = 0.25
"""The relative error up to which a time to contact is right."""
WARM_UP_FRAMES = 5
"""Frames at a clip's start in which boxes, times to contact and class shares are not scored."""


class Tally(Protocol):
    def add(self, result: AnyResult, annotation: Annotation) -> None: ...

    def figures(self) -> dict[str, float]: ...


def score(frames: Iterable[tuple[AnyResult, Annotation]], tallies: Sequence[Tally]) -> dict[str, float]:
    """Give every frame to every tally, and return all their figures."""
    for result, annotation in frames:
        for tally in tallies:
            tally.add(result, annotation)
    return {name: value for tally in tallies for name, value in tally.figures().items()}


class MaskTally:
    """F = 2TP / (2TP + FP + FN), precision and recall over all scored pixels, and both kinds of wrong alarm.

    "known" is the share of the frames without motion whose status is known: a method that never commits
    itself raises no false alarm.
    """

    def __init__(self) -> None:
        self._hits = self._found = self._true = 0
        self._alarms: list[bool] = []
        self._known: list[bool] = []
        self._all_clears: list[bool] = []

    def add(self, result: AnyResult, annotation: Annotation) -> None:
        if (truth := annotation.truth) is None:
            return
        mask = result.mask
        found, true = int(np.count_nonzero(mask & truth.scored)), int(np.count_nonzero(truth.moving))
        self._hits += int(np.count_nonzero(mask & truth.moving))
        self._found += found
        self._true += true
        if true > PLAIN_SHARE * mask.size:
            self._all_clears.append(result.status.known and not mask.any())
        elif not true:
            self._alarms.append(found > ALARM_SHARE * mask.size)
            self._known.append(result.status.known)

    def figures(self) -> dict[str, float]:
        hits, found, true = self._hits, self._found, self._true
        return {
            "F": 2 * hits / (found + true) if true else math.nan,
            "precision": hits / max(found, 1) if true else math.nan,
            "recall": share(hits, true),
            "false alarms": known_mean(self._alarms),
            "known": known_mean(self._known),
            "false all-clear": known_mean(self._all_clears),
        }


class ObjectTally:
    """The number of ids issued, and how well `confidence` ranks true objects above false ones."""

    def __init__(self) -> None:
        self._ids: set[int] = set()
        self.verdicts: list[tuple[bool, float]] = []
        """For each object in each scored frame: whether most of its scored pixels move; its confidence."""

    def add(self, result: AnyResult, annotation: Annotation) -> None:
        if not isinstance(result, Result):
            return
        self._ids.update(item.id for item in result.objects)
        if (truth := annotation.truth) is None:
            return
        for item in result.objects:
            left, top, right, bottom = item.box
            box = np.s_[top:bottom, left:right]
            inside = result.labels[box] == item.id
            if scored := np.count_nonzero(inside & truth.scored[box]):
                true = 2 * np.count_nonzero(inside & truth.moving[box]) > scored
                self.verdicts.append((bool(true), item.confidence))

    def figures(self) -> dict[str, float]:
        return {"ids": len(self._ids), "confidence AUC": roc_auc(self.verdicts)}


def roc_auc(verdicts: Sequence[tuple[bool, float]]) -> float:
    """The area under the ROC curve of (true, score) pairs; NaN unless both kinds occur."""
    if len({true for true, _ in verdicts}) < 2:
        return math.nan
    from sklearn.metrics import roc_auc_score

    return float(roc_auc_score(*zip(*verdicts, strict=True)))


class FollowedTally:
    """The share of a target's boxes that its most frequent id finds, averaged over the targets."""

    def __init__(self) -> None:
        self._boxes: Counter[str] = Counter()
        self._finds: dict[str, Counter[int]] = defaultdict(Counter)

    def add(self, result: AnyResult, annotation: Annotation) -> None:
        if isinstance(result, Result) and annotation.index >= WARM_UP_FRAMES:
            for box in annotation.boxes:
                self._boxes[box.target] += 1
                finders = (item.id for item in result.objects if iou(item.box, box.corners) >= MATCH_IOU)
                self._finds[box.target].update(finders)

    def figures(self) -> dict[str, float]:
        shares = (max(self._finds[name].values(), default=0) / count for name, count in self._boxes.items())
        return {"followed": known_mean(shares)}


class ContactTally:
    """The share of timed boxes in whose middle the median of `time_to_contact` is right; NaN means never."""

    def __init__(self) -> None:
        self._right: list[bool] = []

    def add(self, result: AnyResult, annotation: Annotation) -> None:
        if not (annotation.contacts and annotation.index >= WARM_UP_FRAMES):
            return
        if (times := getattr(result, "time_to_contact", None)) is None:
            return
        for (x0, y0, x1, y1), _, seconds in annotation.contacts:
            middle = times[_middle(y0, y1), _middle(x0, x1)]
            median = np.median(np.where(np.isnan(middle), np.inf, middle)) if middle.size else math.inf
            self._right.append(bool(abs(median - seconds) <= CONTACT_TOLERANCE * seconds))

    def figures(self) -> dict[str, float]:
        return {"contact": known_mean(self._right), "contact boxes": len(self._right)}


def _middle(start: float, stop: float) -> slice:
    """The pixels that the middle half of a span touches."""
    quarter = (stop - start) / 4
    return slice(max(math.floor(start + quarter), 0), max(math.ceil(stop - quarter), 0))
