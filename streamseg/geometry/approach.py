"""Objects' times to contact, from how their pixels spread (Lee 1976; Horn, Fang and Masaki 2007).

A thing that grows by the share g in dt seconds reaches the camera's plane in dt / g, whatever its size, its
distance or its sideways speed.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..frames.picture import Picture
from .closing import Closing
from .estimator import Motion
from .growth import Growth, measure_growth
from .result import Geometry, median_rate

_WANDER = 0.06, 0.5
"""In one second a rate may change unforeseen by this much per second, plus this share of itself."""
_MOST_GROWTH = 0.4
"""No more growth than this share can be followed from one frame to the next."""
_BIAS = 0.15
"""Either measure of a rate may be off by this share for good, as an object is not flat."""
_EVEN = 0.3, 0.03
"""Rates are even if half are within this share of their median, plus this much per second."""
_CROSSES = 1.5
"""A thing may be crossing if its rates differ from the ground's by this share. A slow rider's do not."""
_UNSURE = 0.25
"""A rate with more doubt than this, per second, is unknown unless it is clearly not zero."""


@dataclass(frozen=True)
class _Rate:
    """One over a time to contact, as a Kalman filter knows it."""

    value: float = 0.0
    variance: float = 1.0
    last: tuple[float, float] = (0.0, 25.0)
    """The last measurement and its variance."""
    scatter: float = 1.0
    """How much more the measurements vary than their variances say. Limbs and reflections raise it."""

    def updated(self, dt: float, measured: float, variance: float) -> _Rate:
        growth = min(max(self.value * dt, -_MOST_GROWTH), _MOST_GROWTH)
        value = growth / (1 - growth) / dt
        wander = dt * (_WANDER[0] + _WANDER[1] * abs(value)) ** 2
        jump = (measured - self.last[0]) ** 2 / (variance + self.last[1] + wander)
        scatter = self.scatter + 0.25 * (min(jump, 25.0) - self.scatter)
        noise, prior = variance * max(scatter, 1.0), self.variance + wander
        # Two like surprises beyond all noise mean that the object has swerved. One may be a limb.
        surprise = max(min((measured - value) * (self.last[0] - value), (measured - value) ** 2), 0.0)
        prior += 0.25 * max(surprise - 4 * (prior + noise), 0.0)
        noise = max(noise, ((measured - value) ** 2 - surprise) / 4 - prior)
        gain = prior / (prior + noise)
        return _Rate(value + gain * (measured - value), prior * (1 - gain), (measured, variance), scatter)

    def verdict(self, along_course: float, crossing: float) -> tuple[float, float]:
        """The rate, and how far that is above `along_course`, which is NaN if the spread refutes that.

        The spread of a small object is noisy, so it is fused with the first of `_likely_rates` that it does
        not refute. Failing both, a rate that is lost in its noise is 0 or NaN.
        """
        own = self.variance + (_BIAS * self.value) ** 2
        for likely, holds_for_parts in ((along_course, True), (crossing, False)):
            variance = (_BIAS * likely) ** 2 + 1e-4
            if (likely - self.value) ** 2 < 5 * (own + variance):
                shift = (self.value - likely) * variance / (own + variance)
                return likely + shift, shift if holds_for_parts else math.nan
        doubt = math.sqrt(self.variance)
        if abs(self.value) > (2 if doubt > _UNSURE else 1) * doubt:
            return self.value, math.nan
        return math.nan if doubt > _UNSURE else 0.0, math.nan


class Approach:
    """Keeps each object's rate from frame to frame."""

    def __init__(self) -> None:
        self._rates: dict[int, _Rate] = {}

    def update(
        self, picture: Picture, motion: Motion, geometry: Geometry, owners: np.ndarray, ids: Sequence[int]
    ) -> Geometry:
        """`geometry` with the objects added. uint16 (h, w) `owners` is 1 + the index in `ids`, or 0."""
        before, self._rates = self._rates, {}
        if not ids:
            return geometry
        growths, rates = measure_growth(picture.grey, motion.previous, motion.flow, owners, len(ids)), []
        for name, growth in zip(ids, growths, strict=True):
            rate = before.get(name, _Rate())
            if growth is not None:
                share = growth.scale / _turning_scale(geometry, *growth.centre) - 1
                rate = rate.updated(motion.dt, share / motion.dt, growth.variance / motion.dt**2)
            self._rates[name] = rate
            rates.append(rate.verdict(*_likely_rates(geometry, growth)))
        return replace(geometry, owners=owners, object_rates=np.array(rates, np.float32))


def _turning_scale(geometry: Geometry, x: float, y: float) -> float:
    """How much taller the camera's rotation alone has made what is at this working pixel."""
    if geometry.egomotion is None:
        return 1.0
    u, v = geometry.egomotion.centred(x, y)
    _, (_, stretch, _), (a, b, c) = geometry.egomotion.rotation.tolist()
    return (stretch - b * v) / (a * u + b * v + c)


def _likely_rates(geometry: Geometry, growth: Growth | None) -> tuple[float, float]:
    """While the camera drives: an object's rate if it keeps to the course, and if it crosses it. Else NaN.

    The first is its median rate as measured from the epipole. What crosses gets rates that change from one
    of its sides to the other, and so NaN. The second is the rate of the ground at its foot.
    """
    closing, egomotion = geometry.closing, geometry.egomotion
    if growth is None or not isinstance(closing, Closing) or egomotion is None or egomotion.driving <= 0.5:
        return math.nan, math.nan
    rates = closing.at(growth.points)
    middle = median_rate(rates)
    even = median_rate(np.abs(rates - middle)) < _EVEN[0] * abs(middle) + _EVEN[1]
    foot = closing.of_ground(growth.centre[0], growth.foot)
    crosses = median_rate(np.abs(rates - foot)) > _CROSSES * abs(foot)
    return middle if even else math.nan, foot if crosses else math.nan
