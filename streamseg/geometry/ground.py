"""Which superpixels are ground: those that fit the previous frame where the ground plane puts them."""

from dataclasses import dataclass

import numpy as np

from .alignment import Fit
from .depth import Steps
from .neighbours import Neighbours

_BAND = 0.8, 1.22
"""Camber, kerbs and slopes make the ground step between these shares of the plane's step."""
_AS_GOOD = 0.3
"""Where the logarithm of the misfit is this much above the free fit's, the vote for ground falls by e."""
_FLOW_VOTE = 0.05
"""What the dense flow's vote weighs. It decides on blank surfaces."""
_MEMORY = 0.6, 0.9
"""The least and the most of the earlier votes that are kept. More are, the slower the camera travels."""
_COLOUR_VOTE = 0.6, 0.18
"""What having the ground's colours weighs for it, and lacking them against it."""
_BINS = np.array([[3, 4, 5], [0, 2, 2], [19, 3, 3]], np.float32)
"""The colour histogram's bins for L', a and b: their width, the bin of zero, and the last bin."""


@dataclass(frozen=True, eq=False)
class Ground:
    """The ground among K superpixels. Arrays are float32 (K,)."""

    plane: np.ndarray
    """float64 (3,): see `GroundPlane`."""
    nearness: np.ndarray
    """The plane's nearness at each centre. It is negative above the horizon."""
    along: np.ndarray
    """The step that the plane makes there, or 0 above the horizon."""
    fit: Fit
    """The best fit near that step."""
    votes: np.ndarray
    """The weight of the evidence for ground, in this frame and earlier ones."""
    weights: np.ndarray
    """The weight of all the evidence."""
    belief: np.ndarray
    """0..1: the share of the votes among like neighbours."""


def find_ground(
    lab: np.ndarray,
    steps: Steps,
    neighbours: Neighbours,
    plane: np.ndarray,
    votes: np.ndarray,
    weights: np.ndarray,
) -> Ground:
    """Test superpixels of (K, 3) colours `lab` against `plane`.

    `votes` and `weights` are the last frame's, carried here.
    """
    aligner, free = steps.aligner, steps.fit
    across, down, centre = plane.tolist()
    nearness = across * aligner.x + down * aligner.y + centre
    below = nearness > 0
    along = aligner.along(nearness * below)
    margin = 2 * steps.noise + 0.05
    low, high = _BAND[0] * along - margin, _BAND[1] * along + margin
    guess = np.where((free.along > low - 0.5) & (free.along < high + 0.5), free.along, along)
    fit = aligner.fit(guess, 0.0, (low, high, steps.slack), slope=down, where=below)

    worse = np.clip(np.log(fit.misfit / free.misfit), 0, 2.1)
    # A fit speaks for the ground only if a step that is 30% off would not have fitted.
    telling = np.log1p(2 * aligner.sharpness * (np.minimum(0.3 * along, 2) / fit.misfit) ** 2)
    agrees = _FLOW_VOTE * np.exp(-np.minimum(((steps.flow - along) / (0.25 * along + margin)) ** 2, 20))
    fits = np.exp(-((worse / _AS_GOOD) ** 2))
    ayes = below * (telling * fits + 2 * agrees)
    noes = np.where(below, 2 * np.maximum(worse - 0.1, 0), 0.3) + _FLOW_VOTE - agrees
    alike = below * _share_by_colour(lab, below * (ayes + votes), below * (ayes + noes + weights))
    ayes, noes = ayes + _COLOUR_VOTE[0] * alike * fits, noes + _COLOUR_VOTE[1] * (1 - alike)
    keep = min(max(1 - 5 * down, _MEMORY[0]), _MEMORY[1])
    votes, weights = keep * votes * below + ayes * steps.inside, keep * weights + (ayes + noes) * steps.inside
    pooled, total = neighbours.diffuse(votes, weights, 2)
    return Ground(plane, nearness, along, fit, votes, weights, below * pooled / (total + 1e-3))


def _share_by_colour(lab: np.ndarray, votes: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """0..1: the share of the votes among all superpixels of each one's colour."""
    light, a, b = np.clip(lab.T / _BINS[0, :, None] + _BINS[1, :, None], 0, _BINS[2, :, None]).astype(np.intp)
    bins = 16 * light + 4 * a + b
    return (np.bincount(bins, votes) / (np.bincount(bins, weights) + 3)).astype(np.float32)[bins]
