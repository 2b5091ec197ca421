"""The tracked points and clusters of one frame."""

import math
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from ..frames.picture import working_index
from ..geometry.result import Geometry
from .hoof import histories, normalised


@dataclass(frozen=True, eq=False)
class Cluster:
    """One cluster, in input pixels and seconds."""

    id: int
    size: int
    """Number of points."""
    centroid: tuple[float, float]
    """Mean of the points."""
    box: tuple[int, int, int, int]
    """x0, y0, x1, y1 around the points, half-open."""
    velocity: tuple[float, float]
    """Mean over the points, in pixels per second."""
    hoof: np.ndarray
    """float32 (T_f, B): histograms of oriented flow, oldest first. Each sums to 1, or to 0 without motion."""
    object_id: int | None
    """The moving object that covers more than half of the cluster's area."""
    ground: bool = False
    """Whether most of its area is the surface that the camera travels over."""
    time_to_contact: float = field(default=math.nan, compare=False)
    """Seconds, the median at its points: inf if it does not approach, and NaN if that cannot be told."""


@dataclass(frozen=True, eq=False)
class Partition:
    """A frame's K superpixels with their clusters: what `regions` and `summaries` are made from."""

    superpixels: np.ndarray
    """int32 (h, w) in 0..K-1, at the working size."""
    clusters: np.ndarray
    """int32 (K,): cluster ids."""
    objects: np.ndarray
    """int32 (K,): the moving object at each superpixel's centre, or 0."""
    areas: np.ndarray
    """float32 (K,)."""
    ground: np.ndarray
    """bool (K,)."""
    geometry: Geometry
    points: np.ndarray
    """float32 (N, 2): the tracked points in working pixels."""

    def majority(self, values: np.ndarray, clusters: np.ndarray) -> list[int]:
        """For each of the rising cluster ids, the one of (K,) `values` on over half of its area, or 0."""
        if not values.any():
            return [0] * len(clusters)
        kinds, column = np.unique(values, return_inverse=True)
        ids, row = np.unique(self.clusters, return_inverse=True)
        areas = np.bincount(row * len(kinds) + column, self.areas, len(ids) * len(kinds))
        areas = areas.reshape(-1, len(kinds))[ids.searchsorted(clusters)]
        return (kinds[areas.argmax(axis=1)] * (2 * areas.max(axis=1) > areas.sum(axis=1))).tolist()


@dataclass(frozen=True, eq=False)
class Clusters:
    """Points as parallel arrays, with their clusters. Cluster ids start at 1."""

    shape: tuple[int, int]
    points: np.ndarray
    """float32 (N, 2): x, y in input pixels."""
    labels: np.ndarray
    """int (N,): each point's cluster id."""
    ids: np.ndarray
    """int (N,): each point's own lasting id."""
    trails: np.ndarray
    """float32 (N, T_f, 2): each point's last positions, oldest first, ending at `points`."""
    _partition: Partition | None = field(default=None, repr=False)
    _window: np.ndarray | None = field(default=None, repr=False)
    """float32 (N, T_f + 1, 2): `trails` and the position before them."""
    _dt: float = field(default=0.0, repr=False)
    _bins: int = field(default=0, repr=False)

    @classmethod
    def empty(cls, shape: tuple[int, int], history: int) -> Clusters:
        """No points and no clusters."""
        points, trails = np.zeros((0, 2), np.float32), np.zeros((0, history, 2), np.float32)
        return cls(shape, points, np.zeros(0, np.int32), np.zeros(0, np.int64), trails)

    def copy(self) -> Clusters:
        """The same, with public arrays of its own."""
        return replace(
            self, **{name: getattr(self, name).copy() for name in ("points", "labels", "ids", "trails")}
        )

    @cached_property
    def regions(self) -> np.ndarray:
        """int32 (H, W): each pixel's cluster id; all 0 in a frame without points."""
        if self._partition is None:
            return np.zeros(self.shape, np.int32)
        image = self._partition.clusters.take(self._partition.superpixels)
        for axis in (1, 0):
            size = self.shape[axis]
            image = image.take(working_index(np.arange(size), size, image.shape[axis]), axis=axis)
        return image

    @cached_property
    def summaries(self) -> tuple[Cluster, ...]:
        """One entry for each cluster that holds points, by rising id."""
        if self._partition is None or self._window is None:
            return ()
        order = np.argsort(self.labels, kind="stable")
        ids, starts, group, sizes = np.unique(self.labels[order], True, True, True)
        window = self._window[order]
        points, steps = window[:, -1].astype(np.float64), np.diff(window, axis=1)
        centroids = np.add.reduceat(points, starts) / sizes[:, None]
        velocities = np.add.reduceat(steps[:, -1], starts) / sizes[:, None] / (self._dt or np.inf)
        low, high = np.minimum.reduceat(points, starts), np.maximum.reduceat(points, starts)
        boxes = np.hstack((np.floor(low), np.rint(high) + 1)).astype(int)
        hoof = normalised(histories(steps, group, len(ids), self._bins))
        columns = (column.tolist() for column in (ids, sizes, centroids, boxes, velocities))
        partition = self._partition
        objects = (identity or None for identity in partition.majority(partition.objects, ids))
        ground = map(bool, partition.majority(partition.ground, ids))
        times = partition.geometry.times_at(partition.points[order], starts.tolist())
        return tuple(
            Cluster(id_, size, (*centroid,), (*box,), (*velocity,), *rest)
            for id_, size, centroid, box, velocity, *rest in zip(
                *columns, hoof, objects, ground, times, strict=True
            )
        )
