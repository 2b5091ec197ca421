"""Where the masks to be scored come from: a Segmenter, a background subtractor or a folder."""

from collections.abc import Callable, Iterator
from pathlib import Path

import cv2
import numpy as np

from ..config import Config
from ..errors import SourceError
from ..segmenter import Segmenter
from .clips import Clip, Truth, numbered, read_labels

SUBTRACTORS: dict[str, Callable[[], cv2.BackgroundSubtractor]] = {
    "MOG2": cv2.createBackgroundSubtractorMOG2,
    "KNN": cv2.createBackgroundSubtractorKNN,
}


class Subtractor:
    """One of OpenCV's `SUBTRACTORS` with its defaults, less shadows, opened 3x3 and closed 7x7."""

    def __init__(self, name: str) -> None:
        self._model = SUBTRACTORS[name]()

    def update(self, frame: np.ndarray) -> np.ndarray:
        """The next frame's mask, bool (H, W)."""
        mask = (self._model.apply(frame) == 255).view(np.uint8)
        mask = cv2.morphologyEx(mask, cv2.MORPH_OPEN, np.ones((3, 3), np.uint8))
        return cv2.morphologyEx(mask, cv2.MORPH_CLOSE, np.ones((7, 7), np.uint8)) > 0


def masks_and_truth(clip: Clip, method: Config | Path) -> Iterator[tuple[np.ndarray, Truth]]:
    """Each scored frame's mask and truth, from a new Segmenter or from the folder `method / clip.name`."""
    if isinstance(method, Path):
        for number, path in _ready_masks(clip, method / clip.name).items():
            yield clip.judge(number, read_labels(path) > 0)
        return
    segmenter = Segmenter(config=method)
    for number, frame, time in clip.frames():
        result = segmenter.update(frame, time, copy=False)
        if number in clip.labels:
            yield clip.judge(number, result.mask)


def _ready_masks(clip: Clip, folder: Path) -> dict[int, Path]:
    masks = numbered(folder)
    if len(masks) == len(clip.pictures) == max(masks) - min(masks) + 1:
        # One for each frame, whether they are counted from 0 or from 1.
        masks = dict(zip(clip.pictures, masks.values(), strict=True))
    for number in clip.labels:
        if number not in masks:
            raise SourceError(f"{folder} has no mask for frame {number}")
    return {number: masks[number] for number in clip.labels}
