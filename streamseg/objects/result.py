"""The mask, labels and objects of one frame, enlarged to the input's size on demand."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import NamedTuple

import cv2
import numpy as np

from .._support.jit import kernel
from ..frames.picture import working_index
from ..motion.warping import along
from .enlarging import enlarged


@dataclass(frozen=True)
class MovingObject:
    """One moving thing, in input pixels and seconds."""

    id: int
    box: tuple[int, int, int, int]
    """x0, y0, x1, y1; half-open."""
    area: int
    centroid: tuple[float, float]
    velocity: tuple[float, float]
    """Pixels per second in the image."""
    scene_velocity: tuple[float, float]
    """Pixels per second with the camera's motion removed."""
    age: float
    """Seconds since it was first seen."""
    confidence: float
    """0..1; ranks true objects above false ones."""
    moving: bool = True
    """Whether it moves now. One that has stopped is reported for `hold_time`."""
    time_to_contact: float = field(default=math.nan, compare=False)
    """Seconds until it reaches the camera's plane; inf if it does not approach, NaN if unknown."""


class Sighting(NamedTuple):
    """The part of a MovingObject that does not depend on its full-size pixels."""

    id: int
    velocity: tuple[float, float]
    scene_velocity: tuple[float, float]
    age: float
    confidence: float
    moving: bool = True
    time_to_contact: float = math.nan


@dataclass(frozen=True, eq=False)
class Foreground:
    """The verdict at the working size (h, w), from which the input's size (H, W) follows."""

    shape: tuple[int, int]
    soft_mask: np.ndarray
    """uint8 (h, w): above 127 on the mask. The values around that place the edge between pixels."""
    owners: np.ndarray
    """uint16 (h, w): 1 + the index in `sightings`, or 0."""
    sightings: tuple[Sighting, ...]
    """By rising id."""

    @classmethod
    def empty(cls, shape: tuple[int, int], working_shape: tuple[int, int]) -> Foreground:
        return cls(shape, np.zeros(working_shape, np.uint8), np.zeros(working_shape, np.uint16), ())

    def timed(self, seconds: Sequence[float]) -> Foreground:
        """With a time to contact for each of `sightings`."""
        pairs = zip(self.sightings, seconds, strict=True)
        return replace(self, sightings=tuple(seen._replace(time_to_contact=time) for seen, time in pairs))

    def moved(self, flow: np.ndarray, dt: float, watched: np.ndarray) -> Foreground:
        """The same things `dt` seconds later, where the (h, w, 2) `flow` leads back from, if `watched`."""
        soft_mask = along(self.soft_mask, flow, cv2.INTER_LINEAR) * watched
        owners = along(self._reach, flow) * (soft_mask > 127)
        sightings = tuple(seen._replace(age=seen.age + dt) for seen in self.sightings)
        return Foreground(self.shape, soft_mask, owners, sightings)

    @property
    def occupied(self) -> bool:
        """Whether the mask holds a pixel. Shrinking it to a tiny input can leave none."""
        shrunk = any(side < working for side, working in zip(self.shape, self.soft_mask.shape, strict=True))
        return bool(self._mask.any() if shrunk else self.soft_mask.max() > 127)

    @cached_property
    def mask(self) -> np.ndarray:
        return self._mask.copy()

    @cached_property
    def labels(self) -> np.ndarray:
        labels = np.zeros(self.shape, np.int32)
        self._measure(labels)
        return labels

    @cached_property
    def objects(self) -> tuple[MovingObject, ...]:
        sums = self._measure(np.zeros((0, 0), np.int32))
        return tuple(
            MovingObject(seen.id, (x0, y0, x1, y1), area, (x / area, y / area), *seen[1:])
            for seen, (area, x, y, x0, y0, x1, y1) in zip(self.sightings, sums[1:].tolist(), strict=True)
            if area
        )

    def ids_at(self, points: np.ndarray) -> np.ndarray:
        """int32 (N,): the object id, or 0, at each of (N, 2) points in working pixels."""
        x, y = np.rint(points.T).astype(np.intp)
        return self._ids.take(self.owners[y, x])

    def silhouette(self, found: MovingObject) -> np.ndarray:
        """bool: an object's pixels within its box, without the cost of making `labels`."""
        x0, y0, x1, y1 = found.box
        rows, columns = (
            working_index(np.arange(*span), size, working_size)
            for span, size, working_size in zip(
                ((y0, y1), (x0, x1)), self.shape, self.soft_mask.shape, strict=True
            )
        )
        own = self._ids.take(self._reach[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1]) == found.id
        inside = own.take(columns - columns[0], axis=1).take(rows - rows[0], axis=0)
        return inside & self._mask[y0:y1, x0:x1]

    @cached_property
    def _reach(self) -> np.ndarray:
        """`owners`, and beyond: an enlarged edge may reach into a pixel that is off the mask at this size."""
        owners = cv2.dilate(self.owners, np.ones((3, 3), np.uint8))
        return cv2.copyTo(self.owners, (self.soft_mask > 127).view(np.uint8), owners)

    @property
    def _ids(self) -> np.ndarray:
        return np.array([0, *(seen.id for seen in self.sightings)], np.int32)

    @cached_property
    def _mask(self) -> np.ndarray:
        return enlarged(self.soft_mask, self.shape)

    def _measure(self, labels: np.ndarray) -> np.ndarray:
        """Each owner's area, sums of x and y, and box. Fills `labels` unless it is empty."""
        (height, width), (h, w) = self.shape, self.owners.shape
        sums = np.zeros((len(self.sightings) + 1, 7), np.int64)
        sums[:, 3:5] = width, height
        if self.sightings:
            _measure(self._mask, self._reach, *_grid(height, width, h, w), self._ids, sums, labels)
        return sums


@lru_cache(maxsize=8)
def _grid(height: int, width: int, h: int, w: int) -> tuple[np.ndarray, np.ndarray]:
    """Each input row's working row, and each working column's first input column, then the width."""
    columns = working_index(np.arange(width), width, w)
    return working_index(np.arange(height), height, h), columns.searchsorted(np.arange(w + 1))


@kernel
def _measure(
    mask: np.ndarray,
    owners: np.ndarray,
    rows: np.ndarray,
    starts: np.ndarray,
    ids: np.ndarray,
    sums: np.ndarray,
    labels: np.ndarray,
) -> None:
    w = owners.shape[1]
    runs, count = np.empty((w, 3), np.int64), 0
    for y in range(len(rows)):
        if y == 0 or rows[y] != rows[y - 1]:
            count = _list_runs(owners[rows[y]], starts, runs)
        line = mask[y]
        for run in range(count):
            owner, left, right = runs[run, 0], runs[run, 1], runs[run, 2]
            while left < right and not line[left]:
                left += 1
            while left < right and not line[right - 1]:
                right -= 1
            if left == right:
                continue
            area = total = 0
            for x in range(left, right):
                area, total = area + line[np.uint64(x)], total + line[np.uint64(x)] * x
            for x in range(left, right if labels.size else left):
                labels[y, np.uint64(x)] = ids[owner] * line[np.uint64(x)]
            sums[owner, 0] += area
            sums[owner, 1] += total
            sums[owner, 2] += area * y
            sums[owner, 3], sums[owner, 5] = min(sums[owner, 3], left), max(sums[owner, 5], right)
            sums[owner, 4], sums[owner, 6] = min(sums[owner, 4], y), y + 1


@kernel
def _list_runs(row: np.ndarray, starts: np.ndarray, runs: np.ndarray) -> int:
    """List each stretch of one owner as that owner and its half-open input columns, and count them."""
    count = 0
    for column in range(len(row)):
        if row[column]:
            if column == 0 or row[column] != row[column - 1]:
                runs[count, 0], runs[count, 1] = row[column], starts[column]
                count += 1
            runs[count - 1, 2] = starts[column + 1]
    return count
