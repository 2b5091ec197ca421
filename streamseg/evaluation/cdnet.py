"""The CDnet layout and its pixel measures (Wang et al., CVPR Workshops 2014), and false alarms."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from pathlib import Path

import cv2
import numpy as np

from ..config import Config
from ..errors import SourceError
from .clips import Clip, Truth, choose, numbered, read_labels, read_text
from .measures import known_mean
from .methods import masks_and_truth

ALARM_SHARE = 0.002
"""A mask that covers more of the picture than this, where nothing moves, is a false alarm."""
_SHADOW, _MOVING = 50, 255


@dataclass(frozen=True)
class _Video(Clip):
    region: Path | None

    @cached_property
    def _inside(self) -> np.ndarray | None:
        if self.region is None:
            return None
        return (read_labels(self.region, palette_indices=False) > 127).view(np.uint8)

    def truth(self, number: int) -> Truth:
        levels = read_labels(self.labels[number], palette_indices=False)
        moving = levels == _MOVING
        scored = moving | (levels <= _SHADOW)
        if self._inside is not None:
            scored &= cv2.resize(self._inside, levels.shape[::-1], interpolation=cv2.INTER_NEAREST) > 0
        return Truth(moving & scored, scored)


def find_clips(root: Path, wanted: Sequence[str] = (), *, fps: float = 30.0) -> list[Clip]:
    """The videos in name order: `root` itself, its folders, or those in its category folders.

    `fps` is the rate of the videos that have no fps.txt.
    """
    truths = (path for depth in range(3) for path in root.glob("*/" * depth + "groundtruth"))
    names = sorted(path.parent.relative_to(root).as_posix() for path in truths)
    if not names:
        raise SourceError(
            f"{root} is not in the CDnet layout: it has no [CATEGORY/]VIDEO/groundtruth folders"
        )
    if names == ["."]:
        root, names = root.resolve().parent, [root.resolve().name]
    return [_video(root / name, name, fps) for name in choose(names, wanted)]


def _video(folder: Path, name: str, fps: float) -> Clip:
    pictures, labels = numbered(folder / "input"), numbered(folder / "groundtruth")
    first, last = _numbers(folder / "temporalROI.txt", "FIRST LAST") or (min(pictures), max(pictures))
    (rate,) = _numbers(folder / "fps.txt", "RATE") or (fps,)
    scored = {number: path for number, path in labels.items() if first <= number <= last}
    if not scored:
        raise SourceError(f"{name} has no ground truth between frames {first} and {last}")
    if missing := scored.keys() - pictures.keys():
        raise SourceError(f"{name} has ground truth but no input for frame {min(missing)}")
    if not rate > 0:
        raise SourceError(f"{name}: the frame rate must be above 0")
    region = folder / "ROI.bmp"
    return _Video(name, float(rate), pictures, scored, region if region.exists() else None)


def _numbers(path: Path, form: str) -> list[Fraction]:
    if not path.exists():
        return []
    words = read_text(path).split()
    try:
        return [Fraction(word) for word, _ in zip(words, form.split(), strict=True)]
    except (ValueError, ZeroDivisionError):
        raise SourceError(f"{path} should hold {form}, as numbers") from None


class Tally:
    """Takes one video's scored frames."""

    def __init__(self) -> None:
        self._hits = self._found = self._true = 0
        self._alarms: list[bool] = []

    def add(self, mask: np.ndarray, truth: Truth) -> None:
        found, true = int(np.count_nonzero(mask & truth.scored)), int(np.count_nonzero(truth.moving))
        self._hits += int(np.count_nonzero(mask & truth.moving))
        self._found += found
        self._true += true
        if not true and truth.scored.any():
            self._alarms.append(found > ALARM_SHARE * mask.size)

    def figures(self) -> dict[str, float]:
        """The figures "F", "precision" and "recall" over all pixels, and "false alarms" over empty frames.

        The first three are NaN if nothing ever moves, and the last if something always does.
        """
        hits, found, true = self._hits, self._found, self._true
        return {
            "F": 2 * hits / (found + true) if true else math.nan,
            "precision": hits / max(found, 1) if true else math.nan,
            "recall": hits / true if true else math.nan,
            "false alarms": known_mean(self._alarms),
        }


def evaluate(clip: Clip, method: Config | Path) -> dict[str, float]:
    """Score a Segmenter's settings, or a folder of masks, on one video."""
    tally = Tally()
    for mask, truth in masks_and_truth(clip, method):
        tally.add(mask, truth)
    return tally.figures()
