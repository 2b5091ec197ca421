"""How much the still scene seems to change, and what stands out from that, as in a CFAR detector."""

import math

import numpy as np

from ..._support.jit import kernel
from ..._support.quantile import percentile
from ..perceptron import Cues
from .background import Comparison

_RARE = 0.01
"""The share of the still scene's pixels that change by more than the clutter."""
_MEMORY = 0.5
"""Seconds over which the clutter is averaged."""
_UNSEEN = 128 - 10
"""Below this level of their soft mask, the superpixels see nothing."""
_MARGIN, _LOWEST, _HIGHEST, _RANGE = 16, 85, 140, 45
"""A change begins to stand out that many levels above the clutter, within those limits, and does so fully
over this range."""
_FRESH = 0.8
"""Unlike a ghost, a thing also differs from the last frame, by this share of that level."""
_F = np.float32


class Clutter:
    """A pixel's level is that of a change which light does not explain: min(novelty, max(hue, texture))."""

    def __init__(self) -> None:
        self._level = self._frames = 0.0

    def update(self, comparison: Comparison, soft_mask: np.ndarray, dt: float) -> None:
        """Measure it off the superpixels' `soft_mask`."""
        self._frames = self._frames * math.exp(-dt / _MEMORY) + 1
        levels = np.empty(soft_mask.size, np.int16)
        count = _still_levels(comparison.near.reshape(-1, 4), comparison.places, soft_mask, levels)
        self._level += (
            (percentile(levels[:count], 1 - _RARE) if count else 255) - self._level
        ) / self._frames

    def outvoted(self, cues: Cues) -> np.ndarray:
        """float32 (N,) in 0..1: how plainly each pixel shows a thing that its superpixels miss."""
        shares, low = (
            np.empty(len(cues["difference"]), _F),
            min(max(self._level + _MARGIN, _LOWEST), _HIGHEST),
        )
        changes = cues["near_novelty"], cues["near_hue_change"], cues["near_texture_change"]
        _outvoted(cues["near_context"], cues["difference"], *changes, _F(low), shares)
        return shares


@kernel
def _still_levels(near: np.ndarray, places: np.ndarray, soft_mask: np.ndarray, levels: np.ndarray) -> int:
    count = 0
    for y in range(0, len(places), 3):
        for x in range(0, places.shape[1], 3):
            at = np.uint32(places[y, x])
            levels[count] = min(near[at, 1], max(near[at, 2], near[at, 3]))
            count += soft_mask[y, x] < _UNSEEN - 30
    return count


@kernel
def _outvoted(
    context: np.ndarray,
    difference: np.ndarray,
    novelty: np.ndarray,
    hue: np.ndarray,
    texture: np.ndarray,
    low: _F,
    shares: np.ndarray,
) -> None:
    for n in range(len(shares)):
        excess = (_F(min(novelty[n], max(hue[n], texture[n]))) - low) / _F(_RANGE)
        fresh = (context[n] < _UNSEEN) & (difference[n] > _F(_FRESH) * low)
        shares[n] = _F(fresh) * min(max(excess, _F(0)), _F(1))
