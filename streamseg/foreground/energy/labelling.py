"""The boundary-aware flow paper's labelling (Eq. 4 and 5), made causal: one cut for each new frame."""

import math

import numpy as np
from scipy.special import expit, logit

from ...config.energy import EnergySettings
from ...frames.picture import Picture
from ...superpixels.graph import Superpixels
from .boundaries import enclosed, flow_gradient
from .cut import minimum_cut, spatial_weights, temporal_pull
from .location import Links, LocationPrior
from .mixtures import Appearance

_REFERENCE_SIZE = 320
"""Eq. 4 measures flow in the pixels of a frame with the area of a square of this side."""
_DISTRUST = 2.0
"""FST's reliability of a superpixel's flow is exp(-this * its mean gradient)."""


class Energy:
    """Labels each frame's superpixels as moving or not, from that frame and what it keeps of earlier ones."""

    def __init__(self, config: EnergySettings) -> None:
        self._config = config
        self._prior = LocationPrior()
        self._appearance = Appearance()
        self._previous: Superpixels | None = None
        self._labels = np.zeros(0, bool)

    def update(
        self,
        picture: Picture,
        superpixels: Superpixels,
        flow: np.ndarray,
        smooth_flow: np.ndarray,
        dt: float,
        evidence: np.ndarray | None = None,
    ) -> np.ndarray:
        """Return the bool (K,) labels that minimise Eq. 5, true for foreground.

        `flow` (h, w, 2) leads back to the frame of `dt` seconds ago, and `smooth_flow` (K, 2) is its Eq. 3.
        `evidence` (K,) is log-odds from other cues, which join the data term and teach the mixtures.
        """
        config, previous = self._config, self._previous
        evidence = np.zeros(len(superpixels)) if evidence is None else evidence
        location = np.zeros(len(superpixels))
        links = None
        if config.boundary_prior or config.graph_cut:
            smooth = superpixels.paint(smooth_flow)
            if previous is not None:
                links = Links.follow(superpixels.labels, previous.labels, smooth)
        if config.boundary_prior:
            unit = _REFERENCE_SIZE / picture.grey.size**0.5
            inside = superpixels.mean(enclosed(flow_gradient(smooth) * unit, config.boundary_sharpness))
            trust = np.exp(-_DISTRUST * unit * superpixels.mean(flow_gradient(flow)).astype(np.float64))
            location = logit(self._prior.update(inside, trust, links, math.exp(-dt / config.location_memory)))

        # What each superpixel costs as background, less what it costs as foreground.
        gain = evidence + config.location_weight * location
        if config.mixtures:
            gain += self._appearance.update(superpixels.bgr, expit(evidence + location), dt)
        if config.graph_cut:
            if links is not None and previous is not None:
                pull = temporal_pull(links, superpixels.bgr, previous.bgr, self._labels)
                gain += config.temporal_weight * pull
            labels = minimum_cut(
                gain, superpixels.edges, config.spatial_weight * spatial_weights(superpixels)
            )
        else:
            labels = gain > 0
        self._previous, self._labels = superpixels, labels
        return labels.copy()
