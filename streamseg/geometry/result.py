"""What geometry says about one frame: cues, heading, ground and times to contact."""

import itertools
import math
from dataclasses import dataclass, field, replace
from functools import cached_property

import cv2
import numpy as np

from ..motion.matches import read_at
from .closing import Closing
from .egomotion import Egomotion

LONGEST_TIME = 120.0
"""Seconds. What is further off than this counts as not approaching."""


@dataclass(frozen=True, eq=False)
class Geometry:
    """The camera's travel and the scene's shape, at the working size (h, w). Arrays must not be changed."""

    cues: dict[str, np.ndarray] = field(default_factory=dict)
    """float32 (K,) for each of `rigidity.CUES`. Empty unless the camera travels."""
    egomotion: Egomotion | None = None
    heading: tuple[float, float] | None = None
    """In input pixels."""
    turn: float = 0.0
    """Input pixels per second at which the heading swings to the right across the distant scenery."""
    ground: np.ndarray | None = None
    """bool (h, w), or None if there is none."""
    closing: Closing | float = math.nan
    """Or one rate for all still things: 0 if the camera does not travel, NaN if that is unknown."""
    owners: np.ndarray | None = None
    """(h, w): 1 + the index in `object_rates`, or 0. None without objects."""
    object_rates: np.ndarray = field(default_factory=lambda: np.zeros((0, 2), np.float32))
    """(N, 2): each object's rate, and what to add to its superpixels' rates, or NaN if those do not hold."""
    moving: np.ndarray | None = None
    """bool (h, w): the mask. None if it is empty."""

    def with_mask(self, soft_mask: np.ndarray, *, known: bool) -> Geometry:
        """What uint8 (h, w) `soft_mask` puts above 127 moves. Unless that is `known`, anything may move."""
        closing = self.closing if known or self.travelling else math.nan
        if not (moving := soft_mask > 127).any():
            return replace(self, closing=closing)
        ground = None if self.ground is None else self.ground & ~moving
        return replace(self, closing=closing, ground=ground, moving=moving)

    @property
    def travelling(self) -> bool:
        """Whether the camera changes its place."""
        return isinstance(self.closing, Closing)

    @property
    def object_times(self) -> list[float]:
        """Each object's time to contact."""
        return seconds(self.object_rates[:, 0]).tolist()

    @cached_property
    def rates(self) -> np.ndarray:
        """float32 (h, w), or (1, 1) if they are all alike: one over the time to contact."""
        closing = self.closing
        if isinstance(closing, Closing):
            rates = closing.paint(self.ground)
        else:
            rates = np.full((1, 1) if self.moving is None else self.moving.shape, closing, np.float32)
            rates[False if self.moving is None else self.moving] = np.nan
        if self.owners is not None and self.moving is not None:
            owned = self.owners > 0
            whole, shift = self.object_rates[self.owners[owned] - 1].T
            parts = rates[owned] + shift
            rates[owned] = np.where(np.isnan(parts), whole, parts)
        return rates

    def time_to_contact(self, shape: tuple[int, int]) -> np.ndarray:
        """float32 (H, W) seconds."""
        return _enlarged(seconds(self.rates), shape)

    def times_at(self, points: np.ndarray, starts: list[int]) -> list[float]:
        """The median time to contact of each run of (N, 2) working pixels. NaN if most are unknown."""
        rates = read_at(self.rates, points * (self.rates.size > 1))
        runs = itertools.pairwise([*starts, len(rates)])
        return seconds(np.array([median_rate(rates[start:end]) for start, end in runs])).tolist()

    def ground_mask(self, shape: tuple[int, int]) -> np.ndarray:
        """bool (H, W)."""
        if self.ground is None:
            return np.zeros(shape, bool)
        return _enlarged(self.ground.view(np.uint8), shape).view(bool)


def median_rate(rates: np.ndarray) -> float:
    """The median of the known (N,) rates. NaN if most are unknown."""
    known = np.sort(rates[~np.isnan(rates)])
    return float(known[len(known) // 2]) if 2 * len(known) > len(rates) else math.nan


def seconds(rates: np.ndarray) -> np.ndarray:
    """Times to contact from their inverses: inf for what does not approach, and NaN for NaN."""
    return np.where(rates < 1 / LONGEST_TIME, np.inf, 1 / np.maximum(rates, 1 / LONGEST_TIME))


def _enlarged(image: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    return cv2.resize(image, shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT)
