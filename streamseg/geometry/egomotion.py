"""The camera's rotation and direction of travel, fitted to matched corners and carried from frame to frame.

Coordinates u are measured from the picture's centre in half long sides. With the rotation undone, a still
point steps back to the previous frame by s * (E[:2] - E[2] * u), where the unit vector E is the epipole and
s = r / (1 + r * E[2]). The point's inverse depth r is the distance travelled over its depth, and is not
negative (Longuet-Higgins and Prazdny 1980).
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .._support.jit import kernel
from .._support.quantile import quantile
from .camera import solve
from .estimator import Motion

_PARALLAX = 2.5, 7.0
"""From this `Egomotion.parallax` the camera may be travelling, and at this it surely is."""
_SIDEWAYS = 4.0
"""Sideways travel counts only from this. Below it, a hand's sway tells nothing of depth."""
_AHEAD = 0.5, 0.75
"""Between these sizes of the epipole's last entry, travel turns from sideways to along the view."""
_PITCH = 0.45, 0.25
"""Between these sizes of its middle entry, the camera turns from looking down to level."""
_MIN_MATCHES = 30
_ON_OBJECT = 0.1
"""The share of its vote that a match on a moving object keeps."""
_CELLS, _NEIGHBOURHOOD = 20, 1.7
"""Votes are counted in this many cells along the long side, and summed under a Gaussian of that many."""
_NEARBY = np.exp(-0.5 * (np.subtract.outer(range(_CELLS), range(_CELLS)) / _NEIGHBOURHOOD) ** 2)
_LONE = 0.3
"""Added to that sum, so that a lone bad match does not gain too much."""
_USUAL_LENS, _LENS_DOUBT = 0.5, 0.3
"""The prior for (half long side / focal length) squared: a view of about 70 degrees."""
_LENS_MEMORY = 0.97
"""The share of what is known about the lens that is kept from one frame to the next."""
_INDEPENDENT = 0.03
"""Neighbouring matches err alike, so against a prior each counts as this share of a measurement."""
_TOLERANCE = 2.5
"""A match that errs by this many times the median error gives half a vote."""
_NOISE_RANGE = (0.03, 0.4)
"""Working pixels within which the median error is kept when it sets the tolerance."""
_LONG_STEP = 8.0
"""Working pixels. A match that steps this far is half as exact, as its patch deforms."""
_SWERVE = 0.15
"""Radians by which a steady course may change in one frame."""
_LOYALTY = 0.08
"""The share of all votes by which another course must beat a steady one."""
_TURN, _WIDE, _NARROW, _POLISH = (16.0, 4), (12.0, 6), (3.0, 10), (1.0, 2)
"""The efforts of a fit: by how much the tolerance is at first widened, and the rounds in which it narrows."""
_COURSES = (0, 0, 1), (1, 0, 0), (0, 0, 1), (0.7, 0, 0.7), (0, 1, 0), (-0.7, 0, 0.7)
"""Epipoles that are tried afresh, one in each frame."""


@dataclass(frozen=True, eq=False)
class Egomotion:
    """How the camera moved between two pictures of `shape` (h, w)."""

    shape: tuple[int, int]
    rotation: np.ndarray
    """float64 (3, 3): maps u in the previous picture to where it would be, had the camera only turned."""
    epipole: np.ndarray
    """float64 (3,): the direction of travel. Its last entry is positive when the camera goes forwards."""
    noise: float
    """The matches' median distance from their epipolar lines, in working pixels."""
    parallax: float
    """Their median distance from where the best rotation alone would put them, over `noise`."""
    steadiness: float
    """0..1: how constant the direction of travel has lately been."""

    @property
    def forwards(self) -> float:
        """-1..1: the part of the travel that is along the view."""
        return float(self.epipole[2])

    @cached_property
    def travel(self) -> float:
        """0..1: how surely the camera changes its place."""
        sways = self.parallax < _SIDEWAYS and abs(self.forwards) <= _AHEAD[0]
        return 0.0 if sways else _ramp(self.parallax, _PARALLAX)

    @cached_property
    def driving(self) -> float:
        """0..1: how surely it travels along its view, forwards or backwards."""
        return self.travel * _ramp(abs(self.forwards), _AHEAD)

    @property
    def level(self) -> float:
        """0..1: how nearly it looks at the horizon while it drives."""
        return _ramp(abs(self.epipole[1]), _PITCH)

    @property
    def unit(self) -> float:
        """Working pixels in a half long side."""
        return max(self.shape) / 2

    def centred[Values: (float, np.ndarray)](self, x: Values, y: Values) -> tuple[Values, Values]:
        """Working pixels as u."""
        return (x - (self.shape[1] - 1) / 2) / self.unit, (y - (self.shape[0] - 1) / 2) / self.unit


class EgomotionFilter:
    """Fits several starts robustly, and prefers the one that continues the course."""

    def __init__(self) -> None:
        self._state = np.array([0, 0, 0, 0, 0, 1, _USUAL_LENS])
        """Pan, tilt and roll, the epipole, and the lens."""
        self._lens_weight = 0.0
        self._noise = 0.1
        self._steadiness = 0.0
        self._frames = 0

    def update(self, motion: Motion, moving: np.ndarray) -> Egomotion | None:
        """`moving` is the last soft mask. Return None if too few corners matched, or no motion fits."""
        matches, shape = motion.matches, motion.camera.shape
        weights = (
            matches.quality if motion.watched is None else matches.quality * matches.read(motion.watched)
        )
        if np.count_nonzero(weights > 0.05) < _MIN_MATCHES:
            return None
        weights = _by_area(
            matches.points, weights * np.where(matches.read(moving) > 127, _ON_OBJECT, 1), shape
        )
        unit, last, total = max(shape) / 2, self._state, float(weights.sum())
        table, rows = np.empty((6, len(weights)), np.float32), np.empty((9, len(weights)), np.float32)
        tolerance = _TOLERANCE * min(max(self._noise, _NOISE_RANGE[0]), _NOISE_RANGE[1])
        _tabulate(matches.points, matches.steps, weights / total, *shape, tolerance, table)
        share = 1 / (_INDEPENDENT * _TOLERANCE**2 * total)
        priors = self._steadiness * _SWERVE**-2 * share, (_LENS_DOUBT**-2 + self._lens_weight) * share
        system, (*course, lens) = np.empty((6, 8)), last[3:].tolist()

        def fit(attempts: list[list[float]], travel: bool = True) -> list[list[float]]:
            states = np.array(attempts)
            _fit(table, last, priors, travel, rows, system, states)
            return states.tolist()

        def median_error() -> float:
            return quantile(rows[8].astype(np.float64), weights, 0.5) * unit

        def cost(state: list[float]) -> float:
            swerve = 2 - 2 * abs(state[3] * course[0] + state[4] * course[1] + state[5] * course[2])
            return state[7] + _LOYALTY * self._steadiness * swerve / (swerve + _SWERVE**2)

        (pan, tilt), (_, down), (across, _) = motion.camera.coefficients[:3].tolist()
        turn = [-pan / unit, -tilt / unit, (across - down) / (2 * unit)]
        turn = fit([[*turn, *course, lens, *_TURN]], travel=False)[0][:3]
        unexplained, fresh = median_error(), _COURSES[self._frames % len(_COURSES)]
        best = [*turn, *course, lens]
        if unexplained > _PARALLAX[0] * motion.parallax.noise:
            uncalibrated = (motion.parallax.epipole / math.hypot(*motion.parallax.epipole)).tolist()
            attempts = [[*turn, *start, lens, *_WIDE] for start in (course, uncalibrated, fresh)]
            # Traffic may hold the camera's field. The median step is a start that does not depend on that.
            median = [-quantile(steps, weights, 0.5) / unit for steps in matches.steps.T.copy()]
            attempts += [[*last.tolist(), *_WIDE], [*median, 0.0, *fresh, lens, *_NARROW]]
            best = min(fit(attempts), key=cost)[:7]
        else:
            self._steadiness = 0.0  # A turn explains it all, so there is no course to keep to.
        state = np.array(fit([[*best, *_POLISH]])[0][:7])
        if not (np.abs(state[:3]).max() < 1 and math.isfinite(state.sum() + unexplained + system[5, 7])):
            self._steadiness = 0.0  # The fit ran away, as it can on a blurred frame.
            return None
        error = median_error() + 0.01

        self._noise += (error - self._noise) * max(0.3, 1 / (self._frames + 1))
        self._lens_weight = _LENS_MEMORY * max(1 / (system[5, 7] * share) - _LENS_DOUBT**-2, 0)
        swerve = 2 - 2 * float(state[3:6] @ last[3:6])
        self._steadiness += (1 / (1 + swerve / _SWERVE**2) - self._steadiness) * 0.35
        self._state, self._frames = state, self._frames + 1
        rotation = np.array(_rotation(state)).reshape(3, 3)
        return Egomotion(shape, rotation, state[3:6], error, unexplained / error, self._steadiness)


def _by_area(points: np.ndarray, weights: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    """The weights over their local density, with the same sum.

    On an open road, a few marks show the travel. Far trees and traffic have many more corners, and show none.
    """
    x, y = (points.T * (_CELLS / max(shape))).astype(np.intp)
    counts = np.bincount(y * _CELLS + x, weights, _CELLS**2).reshape(_CELLS, _CELLS)
    shares = weights / ((_NEARBY @ counts @ _NEARBY)[y, x] + _LONE)
    return shares * (weights.sum() / shares.sum())


def _ramp(value: float, ends: tuple[float, float]) -> float:
    return min(max(float(value - ends[0]) / (ends[1] - ends[0]), 0.0), 1.0)


@kernel
def _tabulate(
    points: np.ndarray,
    steps: np.ndarray,
    weights: np.ndarray,
    h: int,
    w: int,
    tolerance: float,
    table: np.ndarray,
) -> None:
    """Fill the `table` of `_fit` from matches and a `tolerance` in working pixels."""
    unit = max(h, w) / 2
    for n in range(len(points)):
        x, y, u, v = points[n, 0] - (w - 1) / 2, points[n, 1] - (h - 1) / 2, steps[n, 0], steps[n, 1]
        table[0, n], table[1, n], table[2, n], table[3, n] = (
            x / unit,
            y / unit,
            (x + u) / unit,
            (y + v) / unit,
        )
        table[4, n], table[5, n] = weights[n], unit / (tolerance * (1 + np.sqrt(u * u + v * v) / _LONG_STEP))


@kernel
def _rotation(state: np.ndarray) -> tuple[np.float32, ...]:
    """The nine entries of K R K^-1, with R by Cayley's formula."""
    wide = math.sqrt(state[6])
    x, y, z = -state[1] * wide / 2, state[0] * wide / 2, state[2] / 2
    f = np.float32
    return (
        f(1 + x * x - y * y - z * z), f(2 * (x * y - z)), f(2 * (x * z + y) / wide),
        f(2 * (x * y + z)), f(1 - x * x + y * y - z * z), f(2 * (y * z - x) / wide),
        f(2 * (x * z - y) * wide), f(2 * (y * z + x) * wide), f(1 - x * x - y * y + z * z),
    )  # fmt: skip


@kernel
def _fit(
    table: np.ndarray,
    last: np.ndarray,
    priors: tuple[float, float],
    travel: bool,
    rows: np.ndarray,
    system: np.ndarray,
    states: np.ndarray,
) -> None:
    """Improve each of the `states` by Gauss-Newton while the tolerance narrows.

    A state is followed by its effort, and afterwards by the share of the votes that it lost. `table` has rows
    x, y, previous x, previous y, weight and inverse tolerance. Without `travel`, the camera only turns. For
    the last state, `rows[8]` ends as each match's error, and `system[5, 7]` as the lens's variance.
    """
    for state in states:
        widening, rounds = state[7], int(state[8])
        for turn in range(rounds + 1):
            ex, ey, ez = state[3], state[4], state[5]
            # Two unit vectors at right angles to the epipole (Duff et al. 2017).
            sign = math.copysign(1.0, ez)
            a = -1 / (sign + ez)
            b = ex * ey * a
            tangents = (1 + sign * ex * ex * a, sign * b, -sign * ex, b, sign + ey * ey * a, -ey)
            # The last pass only measures.
            for part in range(1 if travel or turn == rounds else 2):
                wide = widening if turn < rounds else 1.0
                forwards = _linearise(table, state, tangents, wide, travel, float(part), rows)
                for i in range(6 * (turn < rounds)):
                    for j in range(i, 7):
                        total = np.float32(0)
                        for n in range(table.shape[1]):
                            total += rows[i, n] * rows[j, n]
                        system[i, j], system[i, 7] = total + (system[i, j] if part else 0.0), i == 5
                        if j < 6:
                            system[j, i] = system[i, j]
            if turn == rounds:
                break
            for i in range(2):
                system[3 + i, 3 + i] += priors[0] + 1e-3
                for c in range(3):
                    system[3 + i, 6] -= priors[0] * tangents[3 * i + c] * last[3 + c]
            system[5, 5] += priors[1]
            system[5, 6] += priors[1] * (state[6] - last[6])
            solve(system, 1e-6)
            length = math.copysign(math.sqrt(1 + system[3, 6] ** 2 + system[4, 6] ** 2), forwards)
            for c in range(3):
                state[c] -= system[c, 6]
                state[3 + c] -= system[3, 6] * tangents[c] + system[4, 6] * tangents[3 + c]
                state[3 + c] /= length
            state[6] = min(max(state[6] - system[5, 6], 0.02), 3.0)
            widening = max(0.55 * widening, 1.0)
        lost = np.float32(0)
        for n in range(table.shape[1]):
            lost += rows[7, n]
        state[7] = lost


@kernel
def _linearise(
    table: np.ndarray,
    state: np.ndarray,
    tangents: tuple[float, ...],
    widening: float,
    travel: bool,
    part: float,
    rows: np.ndarray,
) -> float:
    """Fill `rows` with six weighted derivatives, the weighted residual, the vote lost, and the error.

    The residual is the step across the epipolar line, or without `travel` its x or y `part`. The result is
    negative if most points would lie behind the camera, so that the epipole's sign is wrong.
    """
    f = np.float32
    h0, h1, h2, h3, h4, h5, h6, h7, h8 = _rotation(state)
    pan, tilt, ex, ey, ez, lens = f(state[0]), f(state[1]), f(state[3]), f(state[4]), f(state[5]), f(state[6])
    ax, ay, az = f(tangents[0]), f(tangents[1]), f(tangents[2])
    bx, by, bz = f(tangents[3]), f(tangents[4]), f(tangents[5])
    on, off, narrow, forwards = f(travel), f(1 - travel), f(1 / widening), f(1e-9)
    fixed_x, fixed_y = off * f(part), off * f(1 - part)
    for n in range(table.shape[1]):
        x, y, px, py = table[0, n], table[1, n], table[2, n], table[3, n]
        inverse = f(1) / max(h6 * px + h7 * py + h8, f(0.1))
        qx, qy = (h0 * px + h1 * py + h2) * inverse, (h3 * px + h4 * py + h5) * inverse
        dx, dy = on * (ex - ez * x) + fixed_x, on * (ey - ez * y) + fixed_y
        inverse = f(1) / np.sqrt(dx * dx + dy * dy + f(1e-4))
        dx, dy = dx * inverse, dy * inverse
        along, across = (qx - x) * dx + (qy - y) * dy, (qy - y) * dx - (qx - x) * dy
        behind = min(along, f(0)) + off * max(along, f(0))
        error = np.sqrt(across * across + behind * behind)
        scale = table[5, n] * narrow
        vote = f(1) / (f(1) + (across * across + off * along * along) * scale * scale)
        forwards += table[4, n] * vote * along / (abs(along) + f(1) / scale)
        weight = np.sqrt(table[4, n]) * vote * scale
        outward, lever = qy * dx - qx * dy, -on * along * min(inverse, f(10)) * weight
        rows[0, n] = weight * (lens * qx * outward - dy)
        rows[1, n] = weight * (lens * qy * outward + dx)
        rows[2, n] = weight * (qx * dx + qy * dy)
        rows[3, n] = lever * ((ay - az * y) * dx - (ax - az * x) * dy)
        rows[4, n] = lever * ((by - bz * y) * dx - (bx - bz * x) * dy)
        rows[5, n] = weight * outward * (pan * qx + tilt * qy)
        rows[6, n] = weight * across
        rows[7, n] = table[4, n] * (f(1) - f(1) / (f(1) + (error * scale) ** 2))
        rows[8, n] = error
    return float(forwards) if travel else 1.0
