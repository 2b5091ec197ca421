"""The boundary-aware flow paper's labelling (Eq. 4 and 5), made causal: one cut for each new frame."""

import math

import numpy as np
from scipy.special import expit, logit

from ..config.energy import EnergySettings
from ..picture import Picture
from ..superpixels.graph import Superpixels
from .boundaries import boundary_map, flow_gradient, inside_map
from .cut import minimum_cut, spatial_weights, temporal_pull
from .location import Links, LocationPrior
from .mixtures import Mixture


class Energy:
    """Labels each frame's superpixels as moving or not, from that frame and what it keeps of earlier ones."""

    def __init__(self, config: EnergySettings) -> None:
        self._config = config
        self._prior = LocationPrior()
        self._foreground, self._background = Mixture(5), Mixture(8)
        self._previous: tuple[Superpixels, np.ndarray] | None = None

    def update(
        self,
        picture: Picture,
        superpixels: Superpixels,
        flow: np.ndarray,
        smooth_flow: np.ndarray,
        dt: float,
        evidence: np.ndarray | None = None,
    ) -> np.ndarray:
        """Return bool (K,) labels, true for foreground."""
        config, colours = self._config, superpixels.bgr
        gain = np.zeros(len(superpixels)) if evidence is None else evidence.astype(np.float64)
        links = None
        if self._previous and (config.boundary_prior or config.graph_cut):
            links = Links.follow(superpixels.labels, self._previous[0].labels, flow)
        if config.boundary_prior:
            gradient = flow_gradient(superpixels.paint(smooth_flow)) * (640 / picture.grey.size**0.5)
            inside = superpixels.mean(inside_map(boundary_map(gradient, config.boundary_sharpness)))
            prior = self._prior.update(
                inside, np.exp(-superpixels.mean(gradient).clip(max=20)), links, math.exp(-dt / 0.4)
            )
            gain += config.location_weight * logit((prior**0.5).clip(0.02, 0.98))
        if config.mixtures:
            belief = expit(gain)
            for mixture, weights in (
                (self._foreground, belief * (belief > 0.5)),
                (self._background, 1.0 * (belief < 0.2)),
            ):
                mixture.fade(math.exp(-dt / 2))
                mixture.learn(colours, weights)
            if self._foreground.ready and self._background.ready:
                gain += (self._foreground.log_density(colours) - self._background.log_density(colours)).clip(
                    -3, 3
                )
        if config.graph_cut:
            if links and self._previous:
                gain += config.temporal_weight * temporal_pull(
                    links, colours, self._previous[0].bgr, self._previous[1]
                )
            labels = minimum_cut(
                gain, superpixels.edges, config.spatial_weight * spatial_weights(superpixels)
            )
        else:
            labels = gain > 0
        self._previous = superpixels, labels.copy()
        return labels
