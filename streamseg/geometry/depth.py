"""Each superpixel's inverse depth, pooled over like neighbours and over time."""

from typing import NamedTuple

import numpy as np

from .._support.jit import kernel
from .._support.quantile import quantile
from .lines import Lines, inverse_depth_of, step_of
from .neighbours import Neighbours
from .steps import Steps

_SWEEPS = 4
"""About how many superpixels far the pooling reaches."""
_ON_PLANE = 0.5
"""A pooled inverse depth that is off the plane's by this share follows half of the plane's slope."""
_MEMORY = 0.5
"""The share of the earlier frames' weight that an inverse depth keeps, if this frame agrees with it."""
_AGREES = 0.3, 0.3
"""It keeps half of that if its step is off by this share plus these working pixels."""
_NEAR_EPIPOLE = 30.0
"""Working pixels from the epipole at which a step tells half as much about inverse depth."""
_FLOW_WEIGHT = 0.003
"""What the dense flow's inverse depth weighs against a sharp fit's. It decides on blank surfaces."""


class Depth(NamedTuple):
    """How near K superpixels are. All are float32 (K,)."""

    inverse_depth: np.ndarray
    """The distance travelled in one frame over the depth, if the superpixel is still."""
    weights: np.ndarray
    """The weight of the evidence: 0 on a blank surface, and 1 or 2 on good texture."""


def speed_up(lines: Lines, steps: Steps, earlier: Depth) -> float:
    """The distance travelled over the last frame's, from how inverse depth has changed."""
    before = earlier.inverse_depth * lines.lever
    chosen = np.flatnonzero((steps.along > 0.5) & (before > 0.3))
    weights = steps.quality[chosen].astype(np.float64)
    if weights.sum() < 3:
        return 1.0
    return quantile(np.divide(steps.along[chosen], before[chosen], dtype=np.float64), weights, 0.5)


def pool(
    lines: Lines,
    steps: Steps,
    neighbours: Neighbours,
    road: tuple[np.ndarray, np.ndarray] | None,
    earlier: Depth,
    faster: float,
    forwards: float,
) -> Depth:
    """This frame's Depth. `faster` is its `speed_up` over the `earlier` one.

    `road` is the ground plane's inverse depth, and 0..1 for how much each superpixel looks like road. There
    the pooled inverse depth follows the plane's slope. Else a blank, far road would take on the inverse depth
    of the road before it, and stand up as an obstacle.
    """
    squares = lines.lever * lines.lever
    weights = steps.quality * squares / (squares + _NEAR_EPIPOLE**2)
    depth = Depth(*neighbours.diffuse(weights * steps.inverse_depth, weights, _SWEEPS))
    if road is not None:
        plane, likely = road
        pooled = neighbours.diffuse(weights * plane, weights, _SWEEPS)[0]
        excess = (depth.inverse_depth - pooled) / (_ON_PLANE * np.abs(pooled) + 1e-9)
        depth.inverse_depth[:] += likely * (plane * depth.weights - pooled) / (1 + excess * excess)
    _remember(lines.lever, lines.along, earlier, faster, forwards, depth)
    return depth


@kernel
def _remember(
    lever: np.ndarray,
    flow: np.ndarray,
    earlier: Depth,
    faster: float,
    forwards: float,
    depth: Depth,
) -> None:
    """Turn the weighted sums in `depth` into means, with the `earlier` value and the flow's among them."""
    for k in range(len(lever)):
        total, weight = depth.inverse_depth[k], depth.weights[k]
        expected = earlier.inverse_depth[k] * faster * lever[k]
        surprise = step_of(total / (weight + 1e-6), lever[k], forwards) - expected
        kept = (
            _MEMORY * earlier.weights[k] / (1 + (surprise / (_AGREES[0] * abs(expected) + _AGREES[1])) ** 2)
        )
        remembered = kept * inverse_depth_of(expected, lever[k], forwards)
        flowing = _FLOW_WEIGHT * inverse_depth_of(np.float64(flow[k]), lever[k], forwards)
        depth.inverse_depth[k] = (total + remembered + flowing) / (weight + kept + _FLOW_WEIGHT)
        depth.weights[k] = weight + kept
