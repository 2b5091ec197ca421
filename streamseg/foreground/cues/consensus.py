"""Superpixels vote for those that move alike, as in non-local consensus (Faktor and Irani, BMVC 2014)."""

import numpy as np

from ..._support.jit import kernel
from ...superpixels.graph import Superpixels

_VOTERS = 32
"""Superpixels drawn for each side."""
_GOLDEN = 0.618034
_UNLIKE, _FAR = 0.77, 0.27
"""A distance of 1 is this share of the mean speed of what moves, or that share of the picture's size."""
_LIMIT = 148.0
_F = np.float32


class Consensus:
    """Compares kernel density estimates, in motion and place, of what moves and of what lies still."""

    def __init__(self) -> None:
        self._phase = 0.0

    def update(self, superpixels: Superpixels, residual: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """float32 (K,) in -5..5: ln of the ratio of both densities, given the (K, 2) `residual` flow.

        The voters are drawn in proportion to the (2, K) `weights`. The kernel is (1 + squared distance)^-3.
        """
        self._phase = (self._phase + _GOLDEN) % 1
        features, densities = np.empty((4, len(residual)), _F), np.zeros_like(weights)
        _place(residual, superpixels.centre, weights[0], superpixels.labels.size**0.5, features)
        _vote(features, weights, self._phase, densities)
        return np.log(densities[0])


@kernel
def _place(
    residual: np.ndarray, centres: np.ndarray, weights: np.ndarray, size: float, features: np.ndarray
) -> None:
    speed = total = _F(0)
    for k in range(len(weights)):
        speed += weights[k] * np.sqrt(residual[k, 0] ** 2 + residual[k, 1] ** 2)
        total += weights[k]
    pace, near = _F(1 / _UNLIKE / (speed / total + 0.05)), _F(1 / _FAR / size)
    for axis in range(2):
        for k in range(len(weights)):
            features[axis, k], features[2 + axis, k] = residual[k, axis] * pace, centres[k, axis] * near


@kernel
def _vote(features: np.ndarray, weights: np.ndarray, phase: float, densities: np.ndarray) -> None:
    """Draw at equal steps along the summed weights. The first row of `densities` ends as their ratio."""
    u, v, x, y = features[0], features[1], features[2], features[3]
    for side in range(2):
        total, passed, voter, density = 0.0, 0.0, -1, densities[side]
        for k in range(len(u)):
            total += weights[side, k]
        for draw in range(_VOTERS):
            while voter < 0 or (passed < (draw + phase) * total / _VOTERS and voter + 1 < len(u)):
                voter += 1
                passed += weights[side, voter]
            a, b, c, d = u[voter], v[voter], x[voter], y[voter]
            for k in range(len(u)):
                near = _F(1) + (u[k] - a) ** 2 + (v[k] - b) ** 2 + (x[k] - c) ** 2 + (y[k] - d) ** 2
                density[k] += _F(1) / (near * near * near)
    floor = _F(2e-4 * _VOTERS)
    for k in range(len(u)):
        ratio = (densities[0, k] + floor) / (densities[1, k] + floor)
        densities[0, k] = min(max(ratio, _F(1 / _LIMIT)), _F(_LIMIT))
