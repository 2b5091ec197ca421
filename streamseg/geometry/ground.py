"""Which superpixels are ground: those that fit the previous frame where the ground plane puts them."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import cv2
import numpy as np

from ..motion.warping import pull
from ..superpixels.graph import Superpixels
from .alignment import Fit
from .depth import Depth, Steps
from .neighbours import Neighbours

_BAND = 0.8, 1.22
"""Camber, kerbs and slopes make the ground step between these shares of the plane's step."""
_STALE = 3.0
"""Frames of travel without a ground after which the last one is forgotten."""
_LOST = 0.5
"""Working pixels between the free fit and the ground's, from which they are rivals."""
_AS_GOOD = 0.3
"""Where the logarithm of the misfit is this much above the free fit's, the vote for ground falls by e."""
_NEARNESS_VOTE = 0.05, 3.0
"""What the pooled nearness's vote weighs on a blank surface, and how much more on texture."""
_DOUBT = 0.2, 0.3
"""The pooled nearness is the plane's within this share of it plus this share of the matches' noise."""
_SKIRT = 0.4
"""The share of the camera's height at which a thing is looked for above its lowest part."""
_LAG, _FAINT = 2.0, 4.0
"""What steps this many working pixels less than the ground, and has less sharpness than this, has no say."""
_VEER = 0.04
"""The ground may miss its lines by this share of its step, as the epipole is not exact."""
_MEMORY = 0.6, 0.9
"""The least and the most of the earlier votes that are kept. More are, the slower the camera travels."""
_COLOUR_VOTE = 0.6, 0.18
"""What having the ground's colours weighs for it, and lacking them against it."""
_BINS = np.array([[3, 4, 5], [0, 2, 2], [19, 3, 3]], np.float32)
"""The colour histogram's bins for L', a and b: their width, the bin of zero, and the last bin."""


@dataclass(frozen=True, eq=False)
class Ground:
    """A ground plane as K superpixels see it. Arrays are float32 (K,)."""

    plane: np.ndarray
    """float64 (3,): see `GroundPlane`."""
    nearness: np.ndarray
    """The plane's nearness at each centre. It is negative above the horizon."""
    along: np.ndarray
    """The step that the plane makes there, or 0 above the horizon."""
    fit: Fit
    """The best fit near that step."""
    worse: np.ndarray
    """0..2: the logarithm of that fit's misfit over the free fit's."""

    @classmethod
    def test(cls, steps: Steps, plane: np.ndarray) -> "Ground":
        """Align each superpixel as if it lay flat on or near `plane`."""
        aligner, free = steps.aligner, steps.fit
        across, down, centre = plane.tolist()
        nearness = across * aligner.x + down * aligner.y + centre
        along = aligner.along(np.maximum(nearness, 0))
        margin = 2 * steps.noise + 0.05
        low, high = _BAND[0] * along - margin, _BAND[1] * along + margin
        guess = np.where((free.along > low - 0.5) & (free.along < high + 0.5), free.along, along)
        fit = aligner.fit(
            guess, 0.0, (low, high, steps.slack + _VEER * along), slope=down, where=nearness > 0
        )
        return cls(plane, nearness, along, fit, np.clip(np.log(fit.misfit / free.misfit), 0, 2))

    def mended(self, steps: Steps) -> Steps:
        """`steps`, with the ground's fit where that is about as good. The flow often loses a near road."""
        lost = np.abs(self.fit.along - steps.fit.along) > _LOST
        return replace(
            steps, fit=steps.fit.or_better(self.fit, np.where(lost, np.float32(0.8), np.float32(1)))
        )


class Votes(NamedTuple):
    """The weight of the evidence that each of K superpixels is ground, and that of all the evidence."""

    ayes: np.ndarray
    weights: np.ndarray

    def belief(self, ground: Ground, neighbours: Neighbours) -> np.ndarray:
        """0..1: the share of the ayes among like neighbours."""
        ayes, weights = neighbours.diffuse(self.ayes, self.weights, 2)
        return (ground.nearness > 0) * ayes / (weights + 1e-3)


class GroundMemory:
    """The ground as it was last seen, moved with the picture while the camera waits or turns."""

    def __init__(self) -> None:
        self.mask: np.ndarray | None = None
        """bool (h, w), or None. It is replaced, never changed."""
        self._seen, self._since, self._travel = np.zeros((0, 0), np.uint8), np.eye(3), 0.0

    def see(self, ground: np.ndarray, bonnet: np.ndarray | None) -> None:
        """Take bool (h, w) `ground`, less the `bonnet`."""
        self.mask = ground if bonnet is None else ground & ~bonnet
        self._seen, self._since, self._travel = self.mask.view(np.uint8), np.eye(3), 0.0

    def follow(self, homography: np.ndarray, travel: float) -> None:
        """Move back by the 3x3 `homography` to the last picture. After some `travel`, it is another place."""
        self._travel += travel
        if self.mask is None or self._travel > _STALE:
            self.mask = None
        elif not np.allclose(homography, np.eye(3), rtol=0, atol=1e-9):
            self._since = self._since @ homography
            self.mask = pull(self._seen, self._since, cv2.BORDER_CONSTANT, cv2.INTER_NEAREST).view(bool)


def vote(ground: Ground, steps: Steps, depth: Depth, superpixels: Superpixels, earlier: Votes) -> Votes:
    """Add to the `earlier` votes by each superpixel's own fit, its pooled nearness and its colour."""
    aligner, below = steps.aligner, ground.nearness > 0
    # A fit speaks for the ground only if a step that is 30% off would not have fitted.
    fits = np.exp(-((ground.worse / _AS_GOOD) ** 2))
    telling = np.log1p(2 * aligner.sharpness * (np.minimum(0.3 * ground.along, 2) / ground.fit.misfit) ** 2)
    ayes, noes = telling * fits, np.where(below, 2 * np.maximum(ground.worse - 0.1, 0), 0.3)

    # Straight ahead, steps are too short for one superpixel and one frame to tell an obstacle from the road.
    plane, noise = np.maximum(ground.nearness, 0), steps.noise / (aligner.lever + 10)
    agrees = 1 / (1 + ((depth.nearness - plane) / (_DOUBT[0] * plane + _DOUBT[1] * noise)) ** 4)
    weight = _NEARNESS_VOTE[0] + _NEARNESS_VOTE[1] * np.minimum(depth.weights, 0.5)
    ayes = below * (ayes + 2 * _NEARNESS_VOTE[0] * agrees * plane**2 / (plane**2 + noise**2))
    noes += weight * (1 - agrees) * (0.1 + 0.9 / (1 + ground.along**2))
    # Compression and dirt on the windscreen make a faint road seem to stand still. Traffic has more contrast.
    lags = np.clip((_BAND[0] * ground.along - steps.fit.along) / _LAG, 0, 1)
    noes *= 1 - lags / (1 + (aligner.sharpness / _FAINT) ** 2)
    skirt = _skirt(ground, depth, superpixels)
    ayes, noes = ayes * (1 - skirt), noes + skirt * (ayes + weight)

    alike = below * _share_by_colour(
        superpixels.lab, below * (ayes + earlier.ayes), below * (ayes + noes + earlier.weights)
    )
    ayes, noes = ayes + _COLOUR_VOTE[0] * alike * fits, noes + _COLOUR_VOTE[1] * (1 - alike)
    keep = min(max(1 - 5 * float(ground.plane[1]), _MEMORY[0]), _MEMORY[1])
    return Votes(
        keep * earlier.ayes * below + ayes * steps.inside,
        keep * earlier.weights + (ayes + noes) * steps.inside,
    )


def _skirt(ground: Ground, depth: Depth, superpixels: Superpixels) -> np.ndarray:
    """0..1: whether it is the base of what stands above it, and too low to differ from the ground.

    It is if the thing's foot is further down, and its own nearness is closer to the thing's than the plane's.
    """
    plane, (x, y) = np.maximum(ground.nearness, 1e-6), superpixels.centre.T
    rise = plane * (_SKIRT * max(superpixels.labels.shape) / 2 / float(ground.plane[1]))
    above = superpixels.labels[np.maximum(y - rise, 0).astype(np.intp), x.astype(np.intp)]
    thing, own = depth.nearness[above] / plane - 1, depth.nearness / plane - 1
    return ((thing > 0.02) & (thing < _SKIRT)) * np.clip(3 * own / np.maximum(thing, 0.02) - 1, 0, 1)


def _share_by_colour(lab: np.ndarray, votes: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """0..1: the share of the votes among all superpixels of each one's colour."""
    light, a, b = np.clip(lab.T / _BINS[0, :, None] + _BINS[1, :, None], 0, _BINS[2, :, None]).astype(np.intp)
    bins = 16 * light + 4 * a + b
    return (np.bincount(bins, votes) / (np.bincount(bins, weights) + 3)).astype(np.float32)[bins]
