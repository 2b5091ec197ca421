"""Superpixels vote for those that resemble them, as in non-local consensus (Faktor and Irani, BMVC 2014)."""

from collections import deque

import numpy as np

from ..._support.jit import kernel

_VOTERS = 48
"""Superpixels drawn from each frame, for each side."""
_GOLDEN = 0.618034


class Consensus:
    """Compares kernel density estimates of what moves and of what lies still, over the last `frames`."""

    def __init__(self, frames: int) -> None:
        self._ballots: deque[np.ndarray] = deque(maxlen=frames)
        self._phase = 0.0

    def update(self, features: np.ndarray, moving: np.ndarray, still: np.ndarray) -> np.ndarray:
        """float32 (K,) in about -5..5: the log ratio of both densities at float32 (6, K) `features`.

        The voters are drawn in proportion to the (K,) weights. The kernel is (1 + squared distance)^-3.
        """
        self._phase = (self._phase + _GOLDEN) % 1
        marks = (np.arange(_VOTERS) + self._phase) / _VOTERS
        totals = np.array([moving, still]).cumsum(axis=1)
        drawn = [np.minimum(total.searchsorted(marks * total[-1]), len(total) - 1) for total in totals]
        self._ballots.append(features.T.take(drawn, axis=0))
        densities = np.full((2, features.shape[1]), 2e-4 * _VOTERS * len(self._ballots), np.float32)
        _vote(np.concatenate(self._ballots, axis=1), features, densities)
        return np.clip(np.log(densities[0] / densities[1]), -5, 5)


@kernel
def _vote(voters: np.ndarray, features: np.ndarray, densities: np.ndarray) -> None:
    f0, f1, f2, f3, f4, f5 = features[0], features[1], features[2], features[3], features[4], features[5]
    for side in range(2):
        density = densities[side]
        for voter in voters[side]:
            a, b, c, d, e, f = voter[0], voter[1], voter[2], voter[3], voter[4], voter[5]
            for k in range(len(density)):
                near = np.float32(1) + (f0[k] - a) ** 2 + (f1[k] - b) ** 2 + (f2[k] - c) ** 2
                near += (f3[k] - d) ** 2 + (f4[k] - e) ** 2 + (f5[k] - f) ** 2
                density[k] += np.float32(1) / (near * near * near)
