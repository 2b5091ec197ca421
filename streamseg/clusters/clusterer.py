"""Tracked points and superpixels in, lasting clusters out."""

import numpy as np

from ..config import Config
from ..frames.picture import Picture, working_index
from ..objects.result import Foreground
from ..superpixels.graph import Superpixels
from . import cues
from .best_first import merge_best_first
from .hoof import histories
from .identity import Identities
from .result import Clusters, Partition
from .six_steps import coarse_superpixels, merge_in_order
from .tracks import Tracker


class Clusterer:
    """Groups one stream's tracked points into the scene's objects, still and moving."""

    def __init__(self, config: Config) -> None:
        self._config = config
        self._tracker = Tracker(config)
        self._identities = Identities()

    def restart(self) -> None:
        """Forget the scene. Ids of points and clusters are not used again."""
        self._tracker.restart()
        self._identities.restart()

    def update(
        self,
        picture: Picture,
        superpixels: Superpixels,
        flow: np.ndarray,
        smooth_flow: np.ndarray,
        foreground: Foreground,
        dt: float,
    ) -> Clusters:
        """Cluster the next frame, `dt` seconds after the previous one, or 0 if there is no flow from it.

        `flow` (h, w, 2) and `smooth_flow` (K, 2) lead back to the previous frame.
        """
        config = self._config
        tracks = self._tracker.update(picture, flow)
        if not len(tracks.ids):
            self._identities.restart()
            return Clusters.empty(picture.input_shape, config.history)
        if config.merging == "six-steps":
            superpixels = coarse_superpixels(picture, config)
        (height, width), (h, w) = picture.input_shape, picture.grey.shape
        window = picture.to_input(tracks.positions)
        x, y = np.rint(window[:, -1].T).astype(np.intp)
        homes = superpixels.labels[working_index(y, height, h), working_index(x, width, w)]

        moving = foreground.ids_at(superpixels.centre)
        origins = self._identities.origins(superpixels, flow)
        if config.merging == "six-steps":
            hoof = histories(tracks.steps, homes, len(superpixels), config.hoof_bins)
            groups = merge_in_order(superpixels, hoof, config)
        else:
            # Where points are lost wholesale the flow is wrong, and so is all that rests on it.
            trust = tracks.survival**2 if dt else 0.0
            looks = cues.looks(picture.grey, superpixels, config)
            boundaries = cues.boundaries(superpixels, smooth_flow, origins, moving, trust, config)
            hoof = histories(tracks.steps, np.arange(len(homes)), len(homes), config.hoof_bins)
            groups = merge_best_first(superpixels, looks, boundaries, hoof, homes, trust, config)
        clusters = self._identities.update(superpixels, groups, origins).take(groups)

        partition = Partition(superpixels.labels, clusters, moving, superpixels.size)
        return Clusters(
            picture.input_shape,
            window[:, -1].copy(),
            clusters.take(homes),
            tracks.ids.copy(),
            window[:, 1:].copy(),
            partition,
            window,
            dt,
            config.hoof_bins,
        )
