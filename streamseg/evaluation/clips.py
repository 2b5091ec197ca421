"""Labelled clips that are stored as folders of numbered pictures."""

import multiprocessing
import re
import signal
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image

from ..errors import SourceError
from .boxes import Box


class Truth(NamedTuple):
    """One frame's labels, both bool (H, W). No pixel is `moving` unless it is `scored`."""

    moving: np.ndarray
    scored: np.ndarray


@dataclass(frozen=True, eq=False)
class Annotation:
    """All that is labelled in one frame."""

    index: int
    """The frame's place in its clip, from 0."""
    truth: Truth | None = None
    boxes: Sequence[Box] = ()
    """Targets to follow."""
    contacts: Sequence[Box] = ()
    """Things with a known time to contact."""
    classes: np.ndarray | None = None
    """(H, W): each pixel's semantic class."""


@dataclass(frozen=True)
class Clip:
    """One video's pictures by frame number, and the labels of those frames that are scored."""

    name: str
    fps: float
    pictures: Mapping[int, Path]
    labels: Mapping[int, Path]
    boxes: Mapping[int, Sequence[Box]] = field(default_factory=dict, kw_only=True)
    contacts: Mapping[int, Sequence[Box]] = field(default_factory=dict, kw_only=True)

    def frames(self) -> Iterator[tuple[int, np.ndarray, float]]:
        """Each frame's number, BGR picture and time, up to the last one that is scored."""
        first, last = min(self.pictures), max((*self.labels, *self.boxes, *self.contacts))
        for number, path in self.pictures.items():
            if number <= last:
                frame = cv2.imread(str(path))
                if frame is None:
                    raise SourceError(f"cannot read {path} as a picture")
                yield number, frame, (number - first) / self.fps

    def truth(self, number: int) -> Truth:
        """The labels of a scored frame."""
        moving = read_labels(self.labels[number]) > 0
        return Truth(moving, np.ones_like(moving))

    def annotation(self, index: int, number: int, shape: tuple[int, ...]) -> Annotation:
        """The labels of any frame, whose mask is of `shape`. Without a scored pixel, it has no truth."""
        truth = self.truth(number) if number in self.labels else None
        if truth is not None and shape != truth.moving.shape:
            sizes = ["{1}x{0}".format(*size) for size in (shape, truth.moving.shape)]
            raise SourceError(
                f"{self.name}, frame {number}: the mask is {sizes[0]} but the truth is {sizes[1]}"
            )
        truth = truth if truth is not None and truth.scored.any() else None
        return Annotation(index, truth, self.boxes.get(number, ()), self.contacts.get(number, ()))


def numbered(folder: Path) -> dict[int, Path]:
    """A folder's pictures in order, by the last number in their names."""
    found: dict[int, Path] = {}
    for path in sorted(folder.glob("[!.]*")):
        digits = re.findall(r"\d+", path.stem)
        if digits and path.suffix.lower() in (".png", ".jpg", ".jpeg", ".bmp"):
            twin = found.setdefault(int(digits[-1]), path)
            if twin != path:
                raise SourceError(f"{twin} and {path.name} have the same frame number")
    if not found:
        raise SourceError(f"no numbered pictures in {folder}")
    return dict(sorted(found.items()))


def read_labels(path: Path, *, palette_indices: bool = True) -> np.ndarray:
    """A label picture as (H, W): its palette indices or grey levels, or its brightest colour channel."""
    try:
        with Image.open(path) as image:
            if len(image.getbands()) == 1 and (palette_indices or image.mode == "L"):
                return np.asarray(image)
            return np.asarray(image.convert("RGB")).max(axis=2)
    except OSError as error:
        raise SourceError(f"cannot read {path} as a picture: {error.strerror or error}") from None


def choose(names: Sequence[str], wanted: Sequence[str]) -> list[str]:
    """The names that are wanted, whole or by a folder in them; all if none is."""
    matches = {key: [name for name in names if f"/{key.strip('/')}/" in f"/{name}/"] for key in wanted}
    for key, found in matches.items():
        if not found:
            raise SourceError(f"no clip is named {key!r}: choose from {', '.join(names)}")
    return [name for name in names if not wanted or any(name in found for found in matches.values())]


def in_processes[Item, Score](
    function: Callable[[Item], Score], items: Sequence[Item], jobs: int
) -> Iterator[Score]:
    """Map in order, here or in `jobs` new processes that each give OpenCV one thread."""
    if jobs == 1 or len(items) == 1:
        yield from map(function, items)
        return
    pool = ProcessPoolExecutor(jobs, multiprocessing.get_context("spawn"), _start_worker)
    try:
        yield from pool.map(function, items)
    finally:
        pool.shutdown(cancel_futures=True)


def _start_worker() -> None:
    cv2.setNumThreads(1)
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ctrl-C ends a worker at once, without a traceback.
