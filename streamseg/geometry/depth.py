"""Each superpixel's step along and across its epipolar line, and the nearness that follows from it."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from .alignment import Aligner, Fit
from .neighbours import Neighbours

_POOR_FIT = 10.0
"""A fit with this misfit counts half."""
_SECOND_OPINION = 2.5, 1.5
"""Above this misfit a neighbour's step is tried too, and it is taken if it fits this many times better."""
_SLACK = 1.5, 0.015
"""A still thing may miss its line by this many times the matches' noise, plus this share of its step."""
_MEMORY = 0.5
"""The share of the earlier frames' weight that a nearness keeps, if this frame agrees with it."""
_AGREES = 0.3, 0.3
"""It keeps half of that if its step is off by this share plus these working pixels."""
_NEAR_EPIPOLE = 30.0
"""Working pixels from the epipole at which a step tells half as much about nearness."""
_SHARPEN = 0.05, 0.5
"""A superpixel's own fit may lower and raise the reported nearness by these shares.

A thin thing's superpixels take in some background, so they err towards far.
"""
_FLOW_WEIGHT = 0.003
"""What the dense flow's nearness weighs against a sharp fit's. It decides on blank surfaces."""


class Depth(NamedTuple):
    """How near K superpixels are."""

    nearness: np.ndarray
    """The distance travelled in one frame over the depth, if the superpixel is still."""
    weights: np.ndarray
    """The weight of the evidence: 0 on a blank surface, and 1 or 2 on good texture."""


@dataclass(frozen=True, eq=False)
class Steps:
    """The best fit of K superpixels onto the previous frame. Arrays are (K,)."""

    aligner: Aligner
    fit: Fit
    flow: np.ndarray
    """The dense flow's step along the line."""
    inside: np.ndarray
    """bool: whether the superpixel was in view, and is not ignored."""
    noise: float

    @classmethod
    def measure(
        cls, aligner: Aligner, neighbours: Neighbours, step: np.ndarray, inside: np.ndarray, noise: float
    ) -> "Steps":
        """Refine the (K, 2) dense flow `step`, which bleeds over outlines, on each superpixel's pixels."""
        along, across = aligner.split(step)
        fit = aligner.fit(along, across, rounds=3)
        quality = aligner.sharpness / ((aligner.sharpness + 5) * fit.misfit)
        rivals = neighbours.best_rival(fit.along, fit.across, quality)
        doubtful = (rivals != np.arange(len(rivals))) & (fit.misfit > _SECOND_OPINION[0])
        second = aligner.fit(fit.along[rivals], fit.across[rivals], where=doubtful)
        return cls(aligner, fit.or_better(second, _SECOND_OPINION[1]), along, inside, noise)

    @cached_property
    def nearness(self) -> np.ndarray:
        """The distance travelled over the depth, if the superpixel is still."""
        return self.aligner.nearness(self.fit.along)

    @cached_property
    def slack(self) -> np.ndarray:
        """Working pixels by which a still thing may miss its line."""
        return _SLACK[0] * self.noise + _SLACK[1] * np.abs(self.fit.along)

    @cached_property
    def quality(self) -> np.ndarray:
        """0..1: how far the step along the line can be relied on."""
        return self.quality_of(self.aligner.sharpness)

    def quality_of(self, sharpness: np.ndarray) -> np.ndarray:
        """0..1: high where texture of this sharpness fits well."""
        misfit = self.fit.misfit
        return self.inside * sharpness / ((sharpness + 3 * misfit) * (1 + (misfit / _POOR_FIT) ** 2))

    def pooled(self, neighbours: Neighbours, earlier: Depth, speed_up: float) -> Depth:
        """Nearness averaged over like neighbours and over time.

        `speed_up` is the distance travelled in this frame over that in the `earlier` one.
        """
        aligner = self.aligner
        weights = self.quality * aligner.lever**2 / (aligner.lever**2 + _NEAR_EPIPOLE**2)
        sums, weights = neighbours.diffuse(weights * self.nearness, weights, 4)
        expected = earlier.nearness * speed_up * aligner.lever
        surprise = aligner.along(sums / (weights + 1e-6)) - expected
        kept = (
            _MEMORY * earlier.weights / (1 + (surprise / (_AGREES[0] * np.abs(expected) + _AGREES[1])) ** 2)
        )
        sums += kept * aligner.nearness(expected) + _FLOW_WEIGHT * aligner.nearness(self.flow)
        return Depth(sums / (weights + kept + _FLOW_WEIGHT), weights + kept)

    def sharpened(self, depth: Depth) -> np.ndarray:
        """The pooled nearness, drawn back towards each reliable fit, as pooling blurs thin things away."""
        size, trust = np.abs(depth.nearness), self.quality * np.minimum(self.aligner.lever / _NEAR_EPIPOLE, 1)
        change = np.clip(self.nearness - depth.nearness, -_SHARPEN[0] * size, _SHARPEN[1] * size)
        return depth.nearness + trust * change
