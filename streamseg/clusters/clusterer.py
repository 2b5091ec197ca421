"""Tracked points and superpixels in, lasting clusters out."""

import numpy as np

from ..config import Config
from ..frames.picture import Picture, working_index
from ..geometry.result import Geometry
from ..motion.matches import read_at
from ..objects.result import Foreground
from ..superpixels.graph import Superpixels
from .best_first import merge_best_first
from .features import describe, measure_boundaries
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
        `at_rest` is the camera's state.
        """
        config, pace, six_steps = self._config, self._pace, self._config.merging == "six-steps"
        if six_steps:
            superpixels = coarse_superpixels(picture, config)
        centres = superpixels.centre + np.float32(0.5)
        owners, object_ids = read_at(foreground.owners, centres), [seen.id for seen in foreground.sightings]
        covered = owners > 0
        ground = np.zeros_like(covered) if geometry.ground is None else read_at(geometry.ground, centres)
        if not six_steps:
            pace.advance(smooth_flow, dt, at_rest=at_rest)

        tracks = self._tracker.update(picture, flow, top_up=pace.due or not pace.resting or bool(object_ids))
        if not len(tracks.ids):
            self.restart()
            return Clusters.empty(picture.input_shape, config.history)
        (height, width), (h, w) = picture.input_shape, picture.grey.shape
        window = picture.to_input(tracks.positions)
        points = window[:, -1].copy()
        x, y = np.rint(points.T).astype(np.intp)
        homes = superpixels.labels[working_index(y, height, h), working_index(x, width, w)]

        if six_steps:
            self._merge_in_six_steps(superpixels, read_at(flow, centres), tracks, homes)
        else:
            steps = np.zeros_like(smooth_flow) if pace.resting else smooth_flow
            pan = _median_step(steps, covered)
            self._identities.carry(superpixels, steps, pan, covered | pace.stirring)
            self._identities.place_objects(owners, object_ids, superpixels.size)
            if pace.due or not pace.resting:
                features = describe(picture.grey, superpixels, ground, config)
                self._regroup(superpixels, features, steps - pan, covered, tracks, homes)

        clusters, objects = self._identities.clusters, np.array([0, *object_ids]).take(owners)
        partition = Partition(
            superpixels.labels, clusters, objects, superpixels.size, ground, geometry, tracks.positions[:, -1]
        )
        labels, trails = clusters.take(homes), window[:, 1:].copy()
        return Clusters(
            picture.input_shape,
            points,
            labels,
            tracks.ids.copy(),
            trails,
            partition,
            window,
            dt,
            config.hoof_bins,
        )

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
            # A passer-by cuts a surface in two. At rest, only a change of colour can truly split one.
            alike, apart = merged.alike(in_colour=pace.at_rest), ~merged.touching
            kin = alike | apart if pace.resting and memory else alike & apart
            identities.hand_on(
                refine(merged.groups, features, areas, boundaries, config.merge_tidying), areas, kin
            )
        else:
            identities.slots = refine(identities.slots, features, areas, boundaries, config.merge_tidying)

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
