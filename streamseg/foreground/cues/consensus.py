"""Superpixels vote for those that resemble them, as in non-local consensus (Faktor and Irani, BMVC 2014)."""

import numpy as np

from ..._support.jit import kernel

_VOTERS = 32
"""Superpixels drawn from each frame, for each side."""
_GOLDEN = 0.618034
_LIMIT = 148.0


class Consensus:
    """Compares kernel density estimates of what moves and of what lies still, over the last `frames`."""

    def __init__(self, frames: int) -> None:
        self._ballots = np.zeros((frames, 2, _VOTERS, 6), np.float32)
        self._count = 0

    def update(self, features: np.ndarray, weights: np.ndarray, ratios: np.ndarray) -> None:
        """Fill (K,) `ratios` with the ratio of both densities at float32 (6, K) `features`, up to e^5.

        The voters are drawn in proportion to the (2, K) `weights`. The kernel is (1 + squared distance)^-3.
        """
        _draw(features, weights, self._count * _GOLDEN % 1, self._ballots[self._count % len(self._ballots)])
        self._count += 1
        _vote(self._ballots[: self._count], features, np.zeros_like(weights), ratios)


@kernel
def _draw(features: np.ndarray, weights: np.ndarray, phase: float, ballot: np.ndarray) -> None:
    """Systematic sampling: equal steps along the summed weights."""
    for side in range(2):
        total, passed, k = 0.0, 0.0, -1
        for i in range(weights.shape[1]):
            total += weights[side, i]
        for voter in range(_VOTERS):
            while k < 0 or (passed < (voter + phase) * total / _VOTERS and k + 1 < weights.shape[1]):
                k += 1
                passed += weights[side, k]
            for c in range(6):
                ballot[side, voter, c] = features[c, k]


@kernel
def _vote(ballots: np.ndarray, features: np.ndarray, densities: np.ndarray, ratios: np.ndarray) -> None:
    f0, f1, f2, f3, f4, f5 = features[0], features[1], features[2], features[3], features[4], features[5]
    for frame in range(len(ballots)):
        for n in range(2 * _VOTERS):
            density, voter = densities[n // _VOTERS], ballots[frame, n // _VOTERS, n % _VOTERS]
            a, b, c, d, e, f = voter[0], voter[1], voter[2], voter[3], voter[4], voter[5]
            for k in range(len(density)):
                near = np.float32(1) + (f0[k] - a) ** 2 + (f1[k] - b) ** 2 + (f2[k] - c) ** 2
                near += (f3[k] - d) ** 2 + (f4[k] - e) ** 2 + (f5[k] - f) ** 2
                density[k] += np.float32(1) / (near * near * near)
    floor = np.float32(2e-4 * _VOTERS * len(ballots))
    for k in range(len(ratios)):
        ratio = (densities[0, k] + floor) / (densities[1, k] + floor)
        ratios[k] = min(max(ratio, np.float32(1 / _LIMIT)), np.float32(_LIMIT))
