"""Tracked points and superpixels in, lasting clusters out."""

from dataclasses import replace

import numpy as np

from .._support.jit import kernel
from ..config import Config
from ..frames.picture import Picture
from ..geometry.result import Geometry
from ..motion.warping import along
from ..objects.result import Foreground
from ..superpixels.graph import Superpixels
from .best_first import merge_best_first
from .features import describe, find_footing, measure_boundaries
from .hoof import histories
from .identity import Identities
from .pace import Pace
from .refinement import refine
from .result import Clusters, Partition
from .six_steps import coarse_superpixels, merge_in_order
from .tracks import PointTracker, Tracks


class Clusterer:
    """Groups one stream's tracked points into the scene's surfaces and objects, still and moving."""

    def __init__(self, config: Config) -> None:
        self._config = config
        self._tracker = PointTracker(config)
        self._identities = Identities()
        self.restart()

    def restart(self) -> None:
        """Forget the scene. Ids of points and clusters are not used again."""
        self._tracker.restart()
        self._identities.restart()
        self._pace = Pace(masks=self._config.masks)
        self._partition: Partition | None = None

    def update(
        self,
        picture: Picture,
        superpixels: Superpixels,
        flow: np.ndarray,
        smooth_flow: np.ndarray,
        foreground: Foreground,
        dt: float,
        geometry: Geometry,
        at_rest: bool,
    ) -> Clusters:
        """Cluster the next frame, `dt` seconds after the previous one, or 0 if there is no flow from it.

        `flow` (h, w, 2) and `smooth_flow` (K, 2) lead back to the previous frame.
        `at_rest` is the camera's state. The result shares arrays with the tracker: hand out its `copy()`.
        """
        config, pace, six_steps = self._config, self._pace, self._config.merging == "six-steps"
        if six_steps:
            superpixels = coarse_superpixels(picture, config)
        w, object_ids = picture.grey.shape[1], [seen.id for seen in foreground.sightings]
        centres = (superpixels.centre + np.float32(0.5)).astype(np.int32) @ np.array([1, w], np.int32)
        owners = foreground.owners.take(centres)
        covered = owners > 0
        ground = np.zeros(len(owners), bool) if geometry.ground is None else geometry.ground.take(centres)
        if not six_steps:
            pace.advance(picture.grey, superpixels, smooth_flow, dt, at_rest=at_rest)

        tracks = self._tracker.update(
            picture, flow, top_up=pace.tidying or (pace.resting and bool(object_ids))
        )
        if not len(tracks.ids):
            self.restart()
            return Clusters.empty(picture.input_shape, config.history)
        window, homes = _placed(tracks, superpixels.labels, picture)

        if six_steps:
            self._merge_in_six_steps(superpixels, flow.reshape(-1, 2)[centres], tracks, homes)
        else:
            steps = pace.believed(smooth_flow)
            pan = np.zeros(2, np.float32) if pace.resting else _median_step(steps, covered)
            self._identities.carry(superpixels, steps, pan, covered | pace.stirring)
            self._identities.place_objects(owners, object_ids, superpixels.size)
            if pace.tidying:
                features = describe(
                    picture.grey, superpixels, find_footing(ground, geometry), config, resting=pace.resting
                )
                self._regroup(superpixels, features, steps - pan, covered, tracks, homes)

        clusters, objects = self._identities.clusters, np.array([0, *object_ids]).take(owners)
        self._partition = Partition(
            superpixels.labels, clusters, objects, superpixels.size, ground, geometry, tracks.positions[:, -1]
        )
        return self._clusters(picture, self._partition, tracks, window, homes, dt)

    def glance(self, picture: Picture, flow: np.ndarray, dt: float) -> Clusters:
        """The last clusters, moved into an interim frame that the `flow` leads back from."""
        if self._partition is None:
            return Clusters.empty(picture.input_shape, self._config.history)
        tracks, labels = self._tracker.glance(picture, flow), along(self._partition.superpixels, flow)
        partition = replace(self._partition, superpixels=labels, points=tracks.positions[:, -1])
        return self._clusters(picture, partition, tracks, *_placed(tracks, labels, picture), dt)

    def _clusters(
        self,
        picture: Picture,
        partition: Partition,
        tracks: Tracks,
        window: np.ndarray,
        homes: np.ndarray,
        dt: float,
    ) -> Clusters:
        points = window[:, -1], partition.clusters.take(homes), tracks.ids, window[:, 1:]
        return Clusters(picture.input_shape, *points, partition, window, dt, self._config.hoof_bins)

    def _regroup(
        self,
        superpixels: Superpixels,
        features: np.ndarray,
        residual_flow: np.ndarray,
        covered: np.ndarray,
        tracks: Tracks,
        homes: np.ndarray,
    ) -> None:
        """Correct the edges of the carried clusters or, if that is due, merge the superpixels afresh."""
        config, pace, identities = self._config, self._pace, self._identities
        # Where points are lost wholesale the flow is wrong, and so is all that rests on it.
        trust = 0.0 if pace.resting else tracks.survival**2
        areas = superpixels.size * ~covered / np.float32(superpixels.labels.size)
        boundaries = measure_boundaries(
            superpixels, features, residual_flow, identities.slots, covered, trust, config
        )
        if pace.due:
            memory = config.merge_memory * pace.memory(trust)
            merged = merge_best_first(features, areas, boundaries, tracks.steps, homes, trust, memory, config)
            groups = refine(merged.groups, features, areas, boundaries, config.merge_tidying)
            # A passer-by cuts a surface in two. At rest, only a change of colour can truly split one.
            alike, apart = (
                merged.alike(in_colour=pace.at_rest) & merged.level,
                ~merged.touching & merged.level,
            )
            kin, cut = (alike, apart) if pace.resting and memory else (alike & apart, None)
            identities.hand_on(groups, areas, kin, cut)
        else:
            identities.slots = refine(
                identities.slots, features, areas, boundaries, min(config.merge_tidying, 1)
            )

    def _merge_in_six_steps(
        self, superpixels: Superpixels, steps: np.ndarray, tracks: Tracks, homes: np.ndarray
    ) -> None:
        """The paper's method, which knows no moving objects, and merges in every frame."""
        self._identities.carry(superpixels, steps, np.zeros(2, np.float32), np.zeros(len(superpixels), bool))
        hoof = histories(tracks.steps, homes, len(superpixels), self._config.hoof_bins)
        self._identities.hand_on(merge_in_order(superpixels, hoof, self._config), superpixels.size)


def _median_step(steps: np.ndarray, covered: np.ndarray) -> np.ndarray:
    """float32 (2,): the scene's median flow, from a sample of its superpixels."""
    sample = np.sort(steps[::15][~covered[::15]], axis=0)
    return sample[len(sample) // 2] if len(sample) else np.zeros(2, np.float32)


def _placed(tracks: Tracks, labels: np.ndarray, picture: Picture) -> tuple[np.ndarray, np.ndarray]:
    """The tracks' positions in input pixels, and each point's superpixel."""
    window, homes = np.empty_like(tracks.positions), np.empty(len(tracks.ids), np.int32)
    _locate(tracks.positions, labels, *picture.input_shape, window, homes)
    return window, homes


@kernel
def _locate(
    positions: np.ndarray, labels: np.ndarray, height: int, width: int, window: np.ndarray, homes: np.ndarray
) -> None:
    """A point's superpixel is read as `Clusters.regions` is, so that the two agree."""
    h, w = labels.shape
    for i in range(len(positions)):
        for t in range(positions.shape[1]):
            window[i, t, 0] = (positions[i, t, 0] + 0.5) * (width / w) - 0.5
            window[i, t, 1] = (positions[i, t, 1] + 0.5) * (height / h) - 0.5
        x, y = int(np.rint(window[i, -1, 0])), int(np.rint(window[i, -1, 1]))
        homes[i] = labels[(2 * y + 1) * h // (2 * height), (2 * x + 1) * w // (2 * width)]
