"""Where the results to be scored come from: a Segmenter, a background subtractor or a folder."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import cv2
import numpy as np

from ..config import Config
from ..errors import SourceError
from ..result import Result, Status
from ..segmenter import Segmenter
from .clips import Annotation, Clip, numbered, read_labels

SUBTRACTORS: dict[str, Callable[[], cv2.BackgroundSubtractor]] = {
    "MOG2": cv2.createBackgroundSubtractorMOG2,
    "KNN": cv2.createBackgroundSubtractorKNN,
}


@dataclass(frozen=True, eq=False)
class MaskResult:
    """The result of a method that gives a mask and nothing else, and so is always sure of it."""

    mask: np.ndarray

    @property
    def status(self) -> Status:
        return Status.MOVING if self.mask.any() else Status.STILL


AnyResult = Result | MaskResult


class BackgroundModel(Protocol):
    def apply(self, frame: np.ndarray, /) -> np.ndarray:
        """uint8 (H, W): 255 on the foreground."""


class Subtractor:
    """A background subtractor, such as one of `SUBTRACTORS`, less shadows, opened 3x3 and closed 7x7."""

    def __init__(self, model: BackgroundModel) -> None:
        self._model = model

    def update(self, frame: np.ndarray) -> MaskResult:
        mask = (self._model.apply(frame) == 255).view(np.uint8)
        mask = cv2.morphologyEx(mask, cv2.MORPH_OPEN, np.ones((3, 3), np.uint8))
        return MaskResult(cv2.morphologyEx(mask, cv2.MORPH_CLOSE, np.ones((7, 7), np.uint8)) > 0)


Method = Config | Subtractor | Path
"""The settings of a new Segmenter, an unused Subtractor, or a folder with each clip's folder of masks."""


def annotated_results(clip: Clip, method: Method) -> Iterator[tuple[AnyResult, Annotation]]:
    """Run the method over the clip, and give each frame's result with its labels."""
    indices = {number: index for index, number in enumerate(clip.pictures)}
    for number, result in _results(clip, method):
        yield result, clip.annotation(indices[number], number, result.mask.shape)


def _results(clip: Clip, method: Method) -> Iterator[tuple[int, AnyResult]]:
    if isinstance(method, Path):
        for number, path in _ready_masks(clip, method / clip.name).items():
            yield number, MaskResult(read_labels(path) > 0)
    elif isinstance(method, Subtractor):
        for number, frame, _ in clip.frames():
            yield number, method.update(frame)
    else:
        segmenter = Segmenter(config=method)
        for number, frame, time in clip.frames():
            yield number, segmenter.update(frame, time, copy=False)


def _ready_masks(clip: Clip, folder: Path) -> dict[int, Path]:
    masks = numbered(folder)
    if len(masks) == len(clip.pictures) == max(masks) - min(masks) + 1:
        # One for each frame, whether they are counted from 0 or from 1.
        masks = dict(zip(clip.pictures, masks.values(), strict=True))
    for number in clip.labels:
        if number not in masks:
            raise SourceError(f"{folder} has no mask for frame {number}")
    return {number: masks[number] for number in clip.labels}
