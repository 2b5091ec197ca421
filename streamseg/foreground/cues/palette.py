"""Fading histograms of the colours that move and of the still colours around them."""

import math

import numpy as np

from ..._support.jit import kernel
from ...superpixels.lab import weighted_lab

_LEVELS = 20
"""Bins along each of L, a and b."""
_MEMORY = 1.5
"""Seconds in which a colour's count falls by a factor of e."""
_RARE = 1e-4
"""A share that every bin is given, so that a colour seen once decides little."""
_LIMIT = 4.0


def colour_bins(lab: np.ndarray, lightness_weight: float) -> np.ndarray:
    """Each pixel's bin, int32 (h, w). Chroma bins are finer near grey, where most colours lie."""
    bins = np.empty(lab.shape[1:], np.int32)
    _bin(lab.reshape(3, -1), np.float32((_LEVELS - 0.5) / (100 * lightness_weight)), bins.reshape(-1))
    return bins


class Palette:
    """Says how much likelier a colour is on a moving thing than beside one."""

    def __init__(self) -> None:
        self._counts = np.zeros((2, _LEVELS**3), np.float32)
        self.odds = np.zeros(_LEVELS**3, np.float32)
        """Log-odds for each bin."""

    def update(
        self, bins: np.ndarray, owners: np.ndarray, moving: np.ndarray, still: np.ndarray, dt: float
    ) -> np.ndarray:
        """Count (N,) pixels by the (K,) weights of their superpixels, and return each one's mean log-odds."""
        self._counts *= np.float32(math.exp(-dt / _MEMORY))
        self._counts += np.float32(1e-12)  # fading alone ends in denormal numbers, which are slow
        _count(bins, owners, np.array([moving, still], np.float32), self._counts)
        shares = self._counts / (self._counts.sum(axis=1, keepdims=True) + 20) + np.float32(_RARE)
        self.odds = np.clip(np.log(shares[0] / shares[1]), -_LIMIT, _LIMIT)
        sums = np.zeros((2, len(moving)), np.float32)
        _sum_odds(bins, owners, self.odds, sums)
        return sums[0] / (sums[1] + np.float32(0.1))

    def odds_of(self, bgr: np.ndarray, lightness_weight: float) -> np.ndarray:
        """float32 (N,): the log-odds of uint8 (N, 1, 3) colours."""
        return self.odds.take(colour_bins(weighted_lab(bgr, lightness_weight), lightness_weight).ravel())


@kernel
def _bin(lab: np.ndarray, scale: np.float32, bins: np.ndarray) -> None:
    for i in range(len(bins)):
        lightness = min(np.int32(lab[0, i] * scale), np.int32(_LEVELS - 1))
        bins[i] = (lightness * _LEVELS + _chroma_bin(lab[1, i])) * _LEVELS + _chroma_bin(lab[2, i])


@kernel
def _chroma_bin(value: np.float32) -> np.int32:
    root = min(np.sqrt(abs(value)) * np.float32(1.3), np.float32(_LEVELS / 2 - 0.6))
    return np.int32(np.float32(_LEVELS / 2 + 0.5) + (root if value > 0 else -root))


@kernel
def _count(bins: np.ndarray, owners: np.ndarray, weights: np.ndarray, counts: np.ndarray) -> None:
    for i in range(len(bins)):
        counts[0, np.uint32(bins[i])] += weights[0, np.uint32(owners[i])]
        counts[1, np.uint32(bins[i])] += weights[1, np.uint32(owners[i])]


@kernel
def _sum_odds(bins: np.ndarray, owners: np.ndarray, odds: np.ndarray, sums: np.ndarray) -> None:
    for i in range(len(bins)):
        sums[0, np.uint32(owners[i])] += odds[np.uint32(bins[i])]
        sums[1, np.uint32(owners[i])] += np.float32(1)
