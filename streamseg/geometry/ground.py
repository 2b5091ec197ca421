"""Which superpixels are ground: those that fit the previous frame where the ground plane puts them."""

import math
from typing import NamedTuple

import numpy as np

from .._support.jit import kernel
from ..superpixels.graph import Superpixels
from .alignment import Aligner, Fit, Guess
from .depth import Depth
from .egomotion import Egomotion
from .lines import Lines, step_of
from .neighbours import Neighbours
from .steps import Steps

_BAND = 0.8, 1.22
"""Camber, kerbs and slopes make the ground step between these shares of the plane's step."""
_FAVOUR = 0.8
"""The ground's fit replaces a free fit elsewhere unless that has less than this share of its misfit."""
_AS_GOOD = 0.3
"""Where the logarithm of the misfit is this much above the free fit's, the vote for ground falls by e."""
_INVERSE_DEPTH_VOTE = 0.05, 3.0
"""What the pooled inverse depth's vote weighs on a blank surface, and how much more on texture."""
_DOUBT = 0.2, 0.3
"""The pooled inverse depth is the plane's within this share of it plus this share of the matches' noise."""
_SKIRT = 0.4
"""The share of the camera's height at which a thing is looked for above its lowest part."""
_LAG, _FAINT = 2.0, 4.0
"""What steps this many working pixels less than the ground, and has less sharpness than this, has no say."""
_VEER = 0.04
"""The ground may miss its lines by this share of its step, as the epipole is not exact."""
_MEMORY = 0.6, 0.9
"""The least and the most of the earlier votes that are kept. More are, the slower the camera travels."""
_MARKING, _SLANT = 0.5, 0.3
"""What an edge along its epipolar line weighs for the ground, if the line leans by more than this sine."""
_COLOUR_VOTE = 0.6, 0.18
"""What having the ground's colours weighs for it, and lacking them against it."""
_BINS = 3.0, 4.0, 5.0
"""The width of the colour histogram's bins in L', a and b. There are 20, 4 and 4."""


class Ground(NamedTuple):
    """A ground plane as K superpixels see it. All are float32 (K,)."""

    inverse_depth: np.ndarray
    """The plane's inverse depth at each centre. It is negative above the horizon."""
    along: np.ndarray
    """The step that the plane makes there, or 0 above the horizon."""
    misfit: np.ndarray
    """That of the best fit near this step."""
    worse: np.ndarray
    """0..2: the logarithm of that misfit over the free fit's."""
    fits: np.ndarray
    """0..1: whether it fits about as well as the free fit."""


def lay_flat(
    plane: np.ndarray, aligner: Aligner, lines: Lines, steps: Steps, egomotion: Egomotion
) -> tuple[Ground, Fit]:
    """Align each superpixel as if it lay on or near the `plane` of `GroundPlane`.

    The Fit is that of `steps`, with the ground's where that is about as good: flow often loses a near road.
    """
    table = np.empty((7, len(lines.x)), np.float32)
    _expect(plane, lines, steps.along, steps.slack, egomotion.forwards, egomotion.noise, table)
    flat = aligner.fit(Guess(*table[2:]), slope=float(plane[1]))
    worse = np.log(np.minimum(np.maximum(flat.misfit / steps.misfit, 1), math.e**2))
    fit = Fit(steps.along.copy(), steps.across.copy(), steps.misfit.copy())
    fit.take_better(flat, _FAVOUR)
    return Ground(table[0], table[1], flat.misfit, worse, np.exp(worse * worse * -(_AS_GOOD**-2))), fit


class Votes(NamedTuple):
    """The evidence that each of K superpixels is ground. All are float32 (K,)."""

    ayes: np.ndarray
    weights: np.ndarray
    """The weight of all the evidence, for and against."""
    alike: np.ndarray
    """0..1: the share of the ayes among all superpixels of its colour."""

    def like_road(self, ground: Ground) -> np.ndarray:
        """0..1: whether its colour is mostly the ground's, and it fits as ground."""
        return np.minimum(np.maximum(2 * self.alike - 0.4, 0), 1) * ground.fits

    def belief(self, ground: Ground, neighbours: Neighbours) -> np.ndarray:
        """0..1: the share of the ayes among like neighbours."""
        ayes, weights = neighbours.diffuse(self.ayes, self.weights, 2)
        return (ground.inverse_depth > 0) * ayes / (weights + 1e-3)


def vote(
    superpixels: Superpixels,
    plane: np.ndarray,
    ground: Ground,
    lines: Lines,
    steps: Steps,
    sharpness: np.ndarray,
    depth: Depth,
    noise: float,
    inside: np.ndarray,
    earlier: Votes,
) -> Votes:
    """Add to the `earlier` votes by each superpixel's own fit, its pooled inverse depth and its colour."""
    slope = float(plane[1])
    # A fit speaks for the ground only if a step that is 30% off would not have fitted.
    telling = np.log1p(2 * sharpness[0] * (np.minimum(0.3 * ground.along, 2) / ground.misfit) ** 2)
    # A lane line points at the epipole, so no step along it shows. A pole does that only dead ahead.
    marking = (np.abs(lines.dx) > _SLANT) * sharpness[1] * _MARKING / (sharpness[1] + 5 * sharpness[0] + 10)
    votes = Votes((telling + marking) * ground.fits, *np.empty((2, len(inside)), np.float32))
    places = superpixels.labels, superpixels.centre, max(superpixels.labels.shape) / 2 / slope
    _vote_by_motion(*places, ground, lines.lever, steps.along, sharpness[0], depth, noise, votes)
    keep = min(max(1 - 5 * slope, _MEMORY[0]), _MEMORY[1])
    _vote_by_colour(superpixels.lab, ground, inside, earlier, keep, np.zeros((2, 320)), votes)
    return votes


@kernel
def _expect(
    plane: np.ndarray,
    lines: Lines,
    free: np.ndarray,
    slack: np.ndarray,
    forwards: float,
    noise: float,
    table: np.ndarray,
) -> None:
    """Fill `table` with the plane's inverse depth and step, then a Guess: the `free` step, if it is near."""
    for k in range(len(free)):
        inverse_depth = plane[0] * lines.x[k] + plane[1] * lines.y[k] + plane[2]
        along, margin = step_of(max(inverse_depth, 0.0), lines.lever[k], forwards), 2 * noise + 0.05
        low, high = _BAND[0] * along - margin, _BAND[1] * along + margin
        table[0, k], table[1, k] = inverse_depth, along
        table[2, k], table[3, k] = free[k] if low - 0.5 < free[k] < high + 0.5 else along, 0
        table[4, k], table[5, k], table[6, k] = low, high, (slack[k] + _VEER * along) * (inverse_depth > 0)


@kernel
def _vote_by_motion(
    labels: np.ndarray,
    centres: np.ndarray,
    rows: float,
    ground: Ground,
    lever: np.ndarray,
    along: np.ndarray,
    sharpness: np.ndarray,
    depth: Depth,
    noise: float,
    votes: Votes,
) -> None:
    """Complete this frame's ayes, which start as those of the fit, and put its noes in `votes.weights`.

    The plane's inverse depth grows by 1 in `rows` working pixels.
    """
    for k in range(len(along)):
        plane, own, below = (
            max(ground.inverse_depth[k], 1e-6),
            depth.inverse_depth[k],
            ground.inverse_depth[k] > 0,
        )
        # Straight ahead, steps are too short for one fit to tell an obstacle from the road.
        doubt = noise / (lever[k] + 10)
        agrees = 1 / (1 + ((own - plane) / (_DOUBT[0] * plane + _DOUBT[1] * doubt)) ** 4)
        weight = _INVERSE_DEPTH_VOTE[0] + _INVERSE_DEPTH_VOTE[1] * min(depth.weights[k], 0.5)
        ayes = below * (
            votes.ayes[k] + 2 * _INVERSE_DEPTH_VOTE[0] * agrees * plane**2 / (plane**2 + doubt**2)
        )
        noes = 2 * max(ground.worse[k] - 0.1, 0.0) if below else 0.3
        noes += weight * (1 - agrees) * (0.1 + 0.9 / (1 + ground.along[k] ** 2))
        # Compression and a dirty windscreen make a faint road seem to stand still. Traffic has more contrast.
        lags = min(max((_BAND[0] * ground.along[k] - along[k]) / _LAG, 0.0), 1.0)
        noes *= 1 - lags / (1 + (sharpness[k] / _FAINT) ** 2)
        # A thing's base is too low to differ from the ground. It is the base if the foot of what stands
        # above it is further down, and its own inverse depth is closer to that thing's than to the plane's.
        above = labels[int(max(centres[k, 1] - _SKIRT * plane * rows, 0.0)), int(centres[k, 0])]
        thing = depth.inverse_depth[above] / plane - 1
        base = min(max(3 * (own / plane - 1) / thing - 1, 0.0), 1.0) if 0.02 < thing < _SKIRT else 0.0
        votes.ayes[k], votes.weights[k] = ayes * (1 - base), noes + base * (ayes + weight)


@kernel
def _vote_by_colour(
    lab: np.ndarray,
    ground: Ground,
    inside: np.ndarray,
    earlier: Votes,
    keep: float,
    histogram: np.ndarray,
    votes: Votes,
) -> None:
    """Add each colour's vote to this frame's ayes and noes, and the share `keep` of the `earlier` votes."""
    for k in range(len(lab)):
        a, b = min(max(lab[k, 1] / _BINS[1] + 2, 0.0), 3.0), min(max(lab[k, 2] / _BINS[2] + 2, 0.0), 3.0)
        colour = 16 * int(min(lab[k, 0] / _BINS[0], 19.0)) + 4 * int(a) + int(b)
        votes.alike[k] = colour
        if ground.inverse_depth[k] > 0:
            histogram[0, colour] += votes.ayes[k] + earlier.ayes[k]
            histogram[1, colour] += votes.ayes[k] + votes.weights[k] + earlier.weights[k]
    for k in range(len(lab)):
        colour, below = int(votes.alike[k]), ground.inverse_depth[k] > 0
        alike = below * histogram[0, colour] / (histogram[1, colour] + 3)
        ayes = inside[k] * (votes.ayes[k] + _COLOUR_VOTE[0] * alike * ground.fits[k])
        noes = inside[k] * (votes.weights[k] + _COLOUR_VOTE[1] * (1 - alike))
        votes.ayes[k] = keep * earlier.ayes[k] * below + ayes
        votes.weights[k], votes.alike[k] = keep * earlier.weights[k] + ayes + noes, alike
