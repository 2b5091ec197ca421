"""Cues that a superpixel moves although the camera travels: what a still world could not do.

Each is (K,) and dimensionless. The limits on still things follow Klappstein, Stein and Franke (IV 2006).
"""

import numpy as np

from .._support.jit import kernel
from ..superpixels.graph import Superpixels
from .depth import Steps
from .ground import Ground

CUES = ("across", "behind", "nonrigid", "floating", "height", "ground", "misfit", "driving", "travel")
_LEAST_RATE = 0.75
"""A still thing steps at least this share of what the ground behind it would."""


def least_step(steps: Steps, ground: Ground | None) -> np.ndarray:
    """The smallest step along the line that a still thing could make, less the noise."""
    rest = np.full_like(steps.flow, -0.2 - steps.noise)
    return rest if ground is None else rest + _LEAST_RATE * ground.along


def across(steps: Steps, line: np.ndarray | float) -> np.ndarray:
    """0..3: quality * ln(0.5 + distance from the epipolar `line` / slack), where that is positive."""
    excess = np.abs(steps.fit.across - line) / (steps.slack + 0.1) + 0.5
    return steps.quality_of(steps.aligner.sharpness_across) * np.log(np.clip(excess, 1, 20))


def behind(steps: Steps, least: np.ndarray) -> np.ndarray:
    """0..2: quality * (least step - step) / (0.4 least step + 0.6 pixels), where that is positive.

    If still, it would lie under the ground or behind the camera. Traffic that goes our way does this.
    """
    return steps.quality * np.clip((least - steps.fit.along) / (0.4 * np.maximum(least, 0) + 0.6), 0, 2)


def nonrigid(
    steps: Steps, ground: Ground | None, low: np.ndarray, high: np.ndarray | float, line: np.ndarray | float
) -> np.ndarray:
    """0..3: ln(the misfit of the best still explanation / the free fit's), where that is positive.

    A still thing steps between `low` and `high` along its `line`, or is ground.
    """
    free = steps.fit
    wrong = (free.along < low) | (free.along > high) | (np.abs(free.across - line) > steps.slack)
    misfit = steps.aligner.fit(free.along, line, (low, high, steps.slack), where=wrong).misfit
    if ground is not None:
        misfit = np.minimum(misfit, ground.fit.misfit)
    return (wrong & steps.inside) * np.clip(np.log(misfit / free.misfit), 0, 3)


def height(nearness: np.ndarray, ground: Ground) -> np.ndarray:
    """-1..3: 1 - the plane's nearness / its own. This is a still thing's height, in camera heights."""
    return np.clip(1 - ground.nearness / np.maximum(nearness, 1e-4), -1, 3)


def floating(superpixels: Superpixels, steps: Steps, nearness: np.ndarray, ground: Ground) -> np.ndarray:
    """0..1: 1 - the nearness of the first ground below it / its own, for what is not far above the camera.

    A parked car is as near as the ground that it stands on. An oncoming one seems nearer, so it seems to
    float (compare Mono-Stixels, Brickwedde et al. 2018).
    """
    result = np.zeros_like(nearness)
    per_row = ground.plane[1] * 2 / max(superpixels.labels.shape)
    _look_down(
        superpixels.labels, superpixels.centre, nearness, ground.nearness, ground.belief, per_row, result
    )
    return result * np.clip((steps.aligner.along(nearness) - ground.along) / 1.5, 0, 1)


@kernel
def _look_down(
    labels: np.ndarray,
    centres: np.ndarray,
    nearness: np.ndarray,
    plane: np.ndarray,
    belief: np.ndarray,
    per_row: float,
    result: np.ndarray,
) -> None:
    """Walk down each column. A row ends the walk with a chance that grows with the belief in ground."""
    for k in range(len(nearness)):
        if nearness[k] <= 0 or plane[k] < -0.5 * nearness[k]:
            continue
        x, top, unmet, inverse = (
            int(centres[k, 0] + 0.5),
            int(centres[k, 1]),
            1.0 - belief[k],
            1 / nearness[k],
        )
        for y in range(top + 3, labels.shape[0], 3):
            gap = 1 - max(plane[k] + per_row * (y - top), 0.0) * inverse
            if gap < 0.1 or unmet < 0.03:
                break
            met = unmet * max(belief[labels[y, x]] - 0.3, 0.0) * 0.85
            result[k] += met * gap
            unmet -= met
