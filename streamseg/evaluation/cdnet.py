"""The CDnet layout (Wang et al., CVPR Workshops 2014), with optional tables of boxes."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from pathlib import Path

import cv2
import numpy as np

from ..config import Config
from ..errors import SourceError
from .boxes import Box, read_boxes
from .clips import Clip, Truth, choose, numbered, read_labels
from .methods import Method, annotated_results
from .tallies import ContactTally, FollowedTally, MaskTally, ObjectTally, Tally, score
from .text import read_text

_LABELS = ("groundtruth", "boxes.csv", "contact.csv")
"""A video's folder has at least one of these."""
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
    labels = (path for depth in range(3) for name in _LABELS for path in root.glob("*/" * depth + name))
    names = sorted({path.parent.relative_to(root).as_posix() for path in labels})
    if not names:
        raise SourceError(
            f"{root} is not in the CDnet layout: it has no [CATEGORY/]VIDEO/groundtruth folders"
        )
    if names == ["."]:
        root, names = root.resolve().parent, [root.resolve().name]
    return [_video(root / name, name, fps) for name in choose(names, wanted)]


def _video(folder: Path, name: str, fps: float) -> Clip:
    pictures = numbered(folder / "input")
    labels = numbered(folder / "groundtruth") if (folder / "groundtruth").exists() else {}
    first, last = _numbers(folder / "temporalROI.txt", "FIRST LAST") or (min(pictures), max(pictures))
    (rate,) = _numbers(folder / "fps.txt", "RATE") or (fps,)
    scored = {number: path for number, path in labels.items() if first <= number <= last}
    span = range(int(first), int(last) + 1)
    boxes = _boxes(folder / "boxes.csv", span, timed=False)
    contacts = _boxes(folder / "contact.csv", span, timed=True)
    if not (scored or boxes or contacts):
        raise SourceError(f"{name} has no ground truth between frames {first} and {last}")
    if missing := {*scored, *boxes, *contacts} - pictures.keys():
        raise SourceError(f"{name} has ground truth but no input for frame {min(missing)}")
    if not rate > 0:
        raise SourceError(f"{name}: the frame rate must be above 0")
    region = folder / "ROI.bmp"
    return _Video(
        name,
        float(rate),
        pictures,
        scored,
        region if region.exists() else None,
        boxes=boxes,
        contacts=contacts,
    )


def _boxes(path: Path, span: range, *, timed: bool) -> dict[int, list[Box]]:
    table = read_boxes(path, timed=timed) if path.exists() else {}
    return {number: boxes for number, boxes in table.items() if number in span}


def _numbers(path: Path, form: str) -> list[Fraction]:
    if not path.exists():
        return []
    words = read_text(path).split()
    try:
        return [Fraction(word) for word, _ in zip(words, form.split(), strict=True)]
    except ValueError, ZeroDivisionError:
        raise SourceError(f"{path} should hold {form}, as numbers") from None


def tallies_for(clip: Clip) -> list[Tally]:
    """The measures that the video's labels allow, but for `ObjectTally`."""
    kinds = ((clip.labels, MaskTally), (clip.boxes, FollowedTally), (clip.contacts, ContactTally))
    return [kind() for labelled, kind in kinds if labelled]


def evaluate(clip: Clip, method: Method) -> dict[str, float]:
    """Score a method on one video."""
    objects = [ObjectTally()] if isinstance(method, Config) else []
    return score(annotated_results(clip, method), [*tallies_for(clip), *objects])
