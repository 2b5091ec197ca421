"""Cues from what lies below a superpixel in its column: a still thing is as near as the ground it stands on.

Traffic that keeps to our course stays on its epipolar lines, so only this shows it. An oncoming car seems
nearer than its ground, and floats. One that goes our way seems further off, and sinks. Compare Mono-Stixels
(Brickwedde, Abraham and Mester 2018).
"""

import numpy as np

from .._support.jit import kernel
from ..superpixels.graph import Superpixels
from .depth import Steps
from .ground import Ground

_STRIDE = 3
"""Working pixels between the rows that are visited."""
_GAP = 0.2, 0.6
"""A gap counts from the first of these shares of the camera's height, and fully from the second.

Kerbs and the space under a parked car explain less.
"""
_BESIDE = 9
"""Working pixels to either side at which a support may stand, as a wheel does."""
_TALLEST = 60
"""Working pixels below which a sunken part is not looked for."""


class Columns:
    """Each cue is float32 (K,), and covers what reaches at most half the camera's height above it."""

    def __init__(
        self, superpixels: Superpixels, steps: Steps, nearness: np.ndarray, ground: Ground, belief: np.ndarray
    ) -> None:
        per_row = float(ground.plane[1]) * 2 / max(superpixels.labels.shape)
        self._columns = superpixels.labels, superpixels.centre, nearness, ground.nearness, per_row
        self._steps, self._ground, self._belief = steps, ground, belief
        self._raised = (1 - belief) * np.clip((steps.aligner.along(nearness) - ground.along) / 1.5, 0, 1)

    def floating(self) -> np.ndarray:
        """0..1: the gap, 1 - the plane's nearness / its own, at the first ground below it."""
        result = self._raised.copy()
        _first_ground(*self._columns, self._belief, result)
        return result

    def clearance(self) -> np.ndarray:
        """0..1: the gap at the lowest texture below it that is about as near and is not ground.

        This needs no ground to be seen, so it holds on a blank road.
        """
        steps, result = self._steps, self._raised.copy()
        solid = np.sqrt(steps.quality) * np.clip(2 * self._ground.worse - 0.2, 0, 0.9)
        _lowest_support(*self._columns, steps.nearness, solid, result)
        return result

    def sunken(self, behind: np.ndarray) -> np.ndarray:
        """0..2: the most of the cue `behind` that it reaches downwards through parts as near as itself.

        A rider's head is above the horizon, where no ground contradicts it. The wheels do.
        """
        result = np.zeros_like(behind)
        _carry_up(*self._columns, self._belief, self._steps.aligner.lever, behind, result)
        return result


@kernel
def _gap(plane: float, nearness: float) -> float:
    return min(max((1 - max(plane, 0.0) / nearness - _GAP[0]) / (_GAP[1] - _GAP[0]), 0.0), 1.0)


@kernel
def _foot(top: int, nearness: float, plane: float, per_row: float, rows: int) -> int:
    """The last row in which a gap would count, or `top` for what is too high or not near at all."""
    if nearness <= 0 or plane < -0.5 * nearness:
        return top
    return int(min(top + ((1 - _GAP[0]) * nearness - plane) / per_row, rows - 1))


@kernel
def _first_ground(
    labels: np.ndarray,
    centres: np.ndarray,
    nearness: np.ndarray,
    plane: np.ndarray,
    per_row: float,
    belief: np.ndarray,
    result: np.ndarray,
) -> None:
    """Scale `result` by the expected gap. A row ends the walk down with a chance that grows with `belief`."""
    for k in range(len(nearness)):
        x, top, unmet, gap = int(centres[k, 0] + 0.5), int(centres[k, 1]), 1.0, 0.0
        for y in range(top + _STRIDE, _foot(top, nearness[k], plane[k], per_row, len(labels)) + 1, _STRIDE):
            met = unmet * max(belief[labels[y, x]] - 0.3, 0.0) * 0.85
            gap, unmet = gap + met * _gap(plane[k] + per_row * (y - top), nearness[k]), unmet - met
        result[k] *= gap


@kernel
def _lowest_support(
    labels: np.ndarray,
    centres: np.ndarray,
    nearness: np.ndarray,
    plane: np.ndarray,
    per_row: float,
    own_nearness: np.ndarray,
    solid: np.ndarray,
    result: np.ndarray,
) -> None:
    """Scale `result` by the expected gap. A row ends the walk up from the foot with the chance `solid`."""
    h, w = labels.shape
    for k in range(len(nearness)):
        x, top, unmet, gap = int(centres[k, 0] + 0.5), int(centres[k, 1]), 1.0, 0.0
        foot = _foot(top, nearness[k], plane[k], per_row, h)
        for y in range(foot, top, -_STRIDE):
            met = 0.0
            for column in (max(x - _BESIDE, 0), x, min(x + _BESIDE, w - 1)):
                j = labels[y, column]
                met = max(met, unmet * solid[j] * (own_nearness[j] > 0.7 * nearness[k]))
            seen = min((foot - y) / (3 * _STRIDE + 1), 1.0)
            gap, unmet = gap + met * seen * _gap(plane[k] + per_row * (y - top), nearness[k]), unmet - met
            if unmet < 0.03:
                break
        result[k] *= gap


@kernel
def _carry_up(
    labels: np.ndarray,
    centres: np.ndarray,
    nearness: np.ndarray,
    plane: np.ndarray,
    per_row: float,
    belief: np.ndarray,
    lever: np.ndarray,
    behind: np.ndarray,
    result: np.ndarray,
) -> None:
    """Walk down from the horizon or below. The link weakens at ground and at each change of nearness."""
    for k in range(len(nearness)):
        x, top, link = int(centres[k, 0] + 0.5), int(centres[k, 1]), 1.0 - belief[k]
        first = top + int(min(max(-plane[k] * (7 / 3) / per_row, 0.0), _TALLEST))
        for y in range(first, min(top + _TALLEST, len(labels)), _STRIDE):
            if link < 0.1:
                break
            j, ground = labels[y, x], max(plane[k] + per_row * (y - top), 1e-6)
            change = (nearness[j] - nearness[k]) / (0.3 * ground + 0.2 / (lever[j] + 1))
            link *= (1 - 0.5 * belief[j]) / (1 + 0.3 * change * change)
            result[k] = max(result[k], link * behind[j] * min(1.5 + 2 * plane[k] / ground, 1.0))
