"""Objects' times to contact, from how their pixels spread (Lee 1976; Horn, Fang and Masaki 2007).

A thing that grows by the share g in dt seconds reaches the camera's plane in dt / g, whatever its size, its
distance or its sideways speed. An outline may grow for many reasons, so only the texture inside it counts.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from .._support.jit import kernel
from ..frames.picture import Picture
from .camera import solve
from .estimator import Motion
from .result import Closing, Geometry, median_rate

_SAMPLES = 700
"""About the most pixels of an object that are compared."""
_STRETCH = 0.004
"""By about this share an object widens more than it heightens in one frame, as it turns or strides."""
_ALIKE = 6.0
"""This many neighbouring pixels err alike, and so count as one measurement."""
_WANDER = 0.06, 0.5
"""In one second a rate may change unforeseen by this much per second, plus this share of itself."""
_MOST_GROWTH = 0.4
"""No more growth than this share can be followed from one frame to the next."""
_BIAS = 0.15
"""Either measure of a rate may be off by this share for good, as an object is not flat."""
_EVEN = 0.3, 0.03
"""Rates are even if half are within this share of their median, plus this much per second."""
_UNSURE = 0.25
"""A rate with more doubt than this, per second, is unknown unless it is clearly not zero."""


@dataclass(frozen=True)
class _Rate:
    """One over a time to contact, as a Kalman filter knows it."""

    value: float = 0.0
    variance: float = 25.0
    last: tuple[float, float] = (0.0, 25.0)
    """The last measurement and its variance."""
    scatter: float = 1.0
    """How much more the measurements vary than their variances say. Limbs and reflections raise it."""

    def updated(self, dt: float, measured: float, variance: float) -> "_Rate":
        growth = min(max(self.value * dt, -_MOST_GROWTH), _MOST_GROWTH)
        value = growth / (1 - growth) / dt
        wander = dt * (_WANDER[0] + _WANDER[1] * abs(value)) ** 2
        jump = (measured - self.last[0]) ** 2 / (variance + self.last[1] + wander)
        scatter = self.scatter + 0.25 * (min(jump, 25.0) - self.scatter)
        noise, prior = variance * max(scatter, 1.0), self.variance + wander
        # A surprise beyond all noise means that the object has swerved, or that its mask has changed.
        prior += 0.25 * max((measured - value) ** 2 - 4 * (prior + noise), 0.0)
        gain = prior / (prior + noise)
        return _Rate(value + gain * (measured - value), prior * (1 - gain), (measured, variance), scatter)

    def verdict(self, along_course: float) -> tuple[float, float]:
        """The rate, and how far that is above `along_course`, which is NaN if the spread refutes that.

        `along_course` is the rate if the object keeps parallel to the camera's course. It is measured from
        the epipole, so it holds for small objects too. A rate that is lost in its noise is 0 or NaN.
        """
        own = self.variance + (_BIAS * self.value) ** 2
        course = (_BIAS * along_course) ** 2 + 1e-4
        if (along_course - self.value) ** 2 < 5 * (own + course):
            shift = (self.value - along_course) * course / (own + course)
            return along_course + shift, shift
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
        boxes = np.zeros((len(ids) + 1, 5), np.int64)
        _find_boxes(owners, boxes)
        greys = picture.grey, cv2.cvtColor(motion.previous, cv2.COLOR_BGR2GRAY)
        grey, previous = (cv2.GaussianBlur(image, (3, 3), 0) for image in greys)
        samples, system, rates = np.empty((4 * _SAMPLES, 7), np.float32), np.empty((5, 7)), []
        for owner, name in enumerate(ids, 1):
            box, rate = boxes[owner], before.get(name, _Rate())
            if count := _sample(owners, owner, box, grey, motion.flow, samples):
                x, y = samples[:count, :2].mean(axis=0).tolist()
                scale, variance = _fit_scale(samples[:count], x, y, previous, system)
                growth = scale / _turning_scale(geometry, x, y) - 1
                rate = rate.updated(motion.dt, growth / motion.dt, variance / motion.dt**2)
            self._rates[name] = rate
            rates.append(rate.verdict(_along_course(geometry, samples[:count])))
        return replace(geometry, owners=owners, object_rates=np.array(rates, np.float32))


def _turning_scale(geometry: Geometry, x: float, y: float) -> float:
    """How much taller the camera's rotation alone has made what is at this working pixel."""
    if geometry.egomotion is None:
        return 1.0
    u, v = geometry.egomotion.centred(np.array([x, y])).tolist()
    _, (_, stretch, _), (a, b, c) = geometry.egomotion.rotation.tolist()
    return (stretch - b * v) / (a * u + b * v + c)


def _along_course(geometry: Geometry, samples: np.ndarray) -> float:
    """The samples' median rate as measured from the epipole while the camera drives, or NaN.

    What crosses the course gets rates that change from one of its sides to the other, and so NaN too.
    """
    closing, egomotion = geometry.closing, geometry.egomotion
    if not (isinstance(closing, Closing) and egomotion is not None and egomotion.driving > 0.5):
        return math.nan
    rates = closing.at(samples[:, :2])
    middle = median_rate(rates)
    return middle if median_rate(np.abs(rates - middle)) < _EVEN[0] * abs(middle) + _EVEN[1] else math.nan


@kernel
def _find_boxes(owners: np.ndarray, boxes: np.ndarray) -> None:
    """Fill each owner's row with its area and its half-open x0, y0, x1, y1."""
    for y in range(owners.shape[0]):
        for x in range(owners.shape[1]):
            owner = np.int64(owners[y, x])
            if owner > 0:
                if not boxes[owner, 0]:
                    boxes[owner, 1], boxes[owner, 2] = x, y
                boxes[owner, 0] += 1
                boxes[owner, 1], boxes[owner, 3] = min(boxes[owner, 1], x), max(boxes[owner, 3], x + 1)
                boxes[owner, 4] = y + 1


@kernel
def _sample(
    owners: np.ndarray, owner: int, box: np.ndarray, grey: np.ndarray, flow: np.ndarray, samples: np.ndarray
) -> int:
    """List pixels well inside an object as x, y, grey, gradient and flow, and count them."""
    h, w = grey.shape
    stride, rim, count = int(math.sqrt(box[0] / _SAMPLES)) + 1, 2 if box[0] > 150 else 1, 0
    for y in range(max(box[2], rim), min(box[4], h - rim), stride):
        for x in range(max(box[1], rim), min(box[3], w - rim), stride):
            around = (owners[y - rim, x], owners[y + rim, x], owners[y, x - rim], owners[y, x + rim])
            if owners[y, x] == owner and min(around) == max(around) == owner and count < len(samples):
                samples[count, 0], samples[count, 1], samples[count, 2] = x, y, grey[y, x]
                samples[count, 3] = 0.5 * (np.float64(grey[y, x + 1]) - grey[y, x - 1])
                samples[count, 4] = 0.5 * (np.float64(grey[y + 1, x]) - grey[y - 1, x])
                samples[count, 5], samples[count, 6] = flow[y, x, 0], flow[y, x, 1]
                count += 1
    return count


@kernel
def _fit_scale(
    samples: np.ndarray, centre_x: float, centre_y: float, previous: np.ndarray, system: np.ndarray
) -> tuple[float, float]:
    """How much taller the samples are than in `previous`, and the variance of that.

    The step back is a shift, a scale, a stretch in x and a roll. The first rounds fit it to the dense flow,
    and the others to the grey levels, each with Cauchy weights.
    """
    h, w = previous.shape
    u = v = scale = stretch = roll = 0.0
    noise = 1e3
    for turn in range(8):
        for a in range(5):
            for b in range(7):
                system[a, b] = 0
        squares, total = 0.0, 1e-9
        noise = 20.0 if turn == 3 else noise
        for i in range(len(samples)):
            x, y, gx, gy = samples[i, 0] - centre_x, samples[i, 1] - centre_y, samples[i, 3], samples[i, 4]
            step_x, step_y = u + (scale + stretch) * x - roll * y, v + scale * y + roll * x
            at_x, at_y = samples[i, 0] + step_x, samples[i, 1] + step_y
            if turn < 3:
                length = np.float32(1) / np.sqrt(gx * gx + gy * gy + np.float32(4))
                gx, gy = gx * length, gy * length
                error = gx * (samples[i, 5] - step_x) + gy * (samples[i, 6] - step_y)
            elif 0 <= at_x < w - 1 and 0 <= at_y < h - 1:
                column, row = int(at_x), int(at_y)
                right, down = at_x - column, at_y - row
                upper = (1 - right) * previous[row, column] + right * previous[row, column + 1]
                lower = (1 - right) * previous[row + 1, column] + right * previous[row + 1, column + 1]
                error = samples[i, 2] - upper - down * (lower - upper)
            else:
                continue
            weight = 1 / (1 + error * error / (4 * noise * noise))
            squares, total = squares + weight * error * error, total + weight
            terms = (1.0 * gx, 1.0 * gy, gx * x + gy * y, gx * x, gy * x - gx * y, error)
            for a in range(5):
                for b in range(6):
                    system[a, b] += weight * terms[a] * terms[b]
        noise = math.sqrt(squares / total) + (0.05 if turn < 3 else 0.5)
        # The prior gives way, as two bodies in one mask may part sideways without coming any nearer.
        stiffness = (
            _ALIKE
            * min(noise, 10.0) ** 2
            / (_STRETCH + 0.3 * abs(scale) + 2 * abs(stretch)) ** 2
            * (turn > 0)
        )
        system[3, 3] += stiffness
        system[3, 5] -= stiffness * stretch
        system[2, 6] = 1
        solve(system, 1.0)
        u, v, scale = u + system[0, 5], v + system[1, 5], min(max(scale + system[2, 5], -0.5), 0.5)
        stretch, roll = stretch + system[3, 5], roll + system[4, 5]
    return 1 / (1 + scale), _ALIKE * noise * noise * system[2, 6]
