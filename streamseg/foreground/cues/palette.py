"""Fading histograms of the colours that move and of the still colours around them."""

import math

import numpy as np

from ..._support.jit import kernel

_LEVELS = 20
"""Bins along each of L, a and b."""
_MEMORY = 1.5
"""Seconds in which a colour's count falls by a factor of e."""
_RARE = 1e-4
"""A share that every bin is given, so that a colour seen once decides little."""
_LIMIT = 55.0
"""The greatest odds."""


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
        self, bins: np.ndarray, labels: np.ndarray, weights: np.ndarray, dt: float, means: np.ndarray
    ) -> None:
        """Count (h, w) `bins` by the (2, K) weights of their superpixels, as moving and as still.

        Fill (K,) `means` with each superpixel's mean log-odds.
        """
        _count(bins, labels, weights, np.float32(math.exp(-dt / _MEMORY)), self._counts, self.odds)
        np.log(self.odds, out=self.odds)
        _average(bins, labels, self.odds, np.zeros_like(weights), means)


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
def _count(
    bins: np.ndarray,
    labels: np.ndarray,
    weights: np.ndarray,
    fade: np.float32,
    counts: np.ndarray,
    ratios: np.ndarray,
) -> None:
    """Add every second pixel of every second row, fill `ratios` with each bin's two shares', and fade."""
    for y in range(0, bins.shape[0], 2):
        for x in range(0, bins.shape[1], 2):
            at, k = np.uint32(bins[y, x]), np.uint32(labels[y, x])
            counts[0, at] += weights[0, k]
            counts[1, at] += weights[1, k]
    moving = still = np.float32(20)
    for i in range(len(ratios)):
        moving, still = moving + counts[0, i], still + counts[1, i]
    for i in range(len(ratios)):
        ratio = (counts[0, i] / moving + np.float32(_RARE)) / (counts[1, i] / still + np.float32(_RARE))
        ratios[i] = min(max(ratio, np.float32(1 / _LIMIT)), np.float32(_LIMIT))
    for side in range(2):
        for i in range(len(ratios)):  # Fading alone would end in denormal numbers, which are slow.
            counts[side, i] = counts[side, i] * fade + np.float32(1e-12)


@kernel
def _average(
    bins: np.ndarray, labels: np.ndarray, odds: np.ndarray, sums: np.ndarray, means: np.ndarray
) -> None:
    for y in range(0, bins.shape[0], 2):
        for x in range(0, bins.shape[1], 2):
            k = np.uint32(labels[y, x])
            sums[0, k] += odds[np.uint32(bins[y, x])]
            sums[1, k] += np.float32(1)
    for row in range(len(means)):
        means[row] = sums[0, row] / (sums[1, row] + np.float32(0.1))
