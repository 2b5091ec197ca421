"""The ground plane, over which inverse depth is linear in the picture: r = n . (x, y, 1)."""

import math

import numpy as np

from .._support.jit import kernel
from .camera import solve
from .egomotion import Egomotion
from .lines import Lines
from .steps import Steps

_PAIRS = np.random.default_rng(0).random((24, 2))
"""Fixed draws for the consensus search, so that the same input gives the same fit."""
_LEVEL, _UPRIGHT = 0.015, 0.04
"""Radians by which the ground may slope against the direction of travel, and lean sideways."""
_TOLERANCE = 0.07, 0.2
"""A step is on the ground within this share of the ground's step plus these working pixels."""
_UNDER = 0.3
"""What lies under a plane votes this much against it. It may be traffic, so not more."""
_LANE = 2.5
"""Places this many camera heights beside the course count half."""
_MEMORY = 6.0
"""The plane that was expected weighs as much as this many superpixels."""
_LOYALTY = 1.4
"""The votes for the plane that was expected count this much more."""
_ENOUGH = 3.0
"""The votes with which a plane is taken for the ground."""
_RECEDING = 0.2
"""The voters' inverse depth must follow the plane's over this share. A plane cuts a wall at one depth."""
_FOLLOWS = 0.8
"""It must also change this much as fast as the plane's. A wall's hardly does, however wide the cut."""
_CAMBER = 0.15
"""Less distortion than this cannot be told from a road's camber."""
_LENS_GAIN = 0.25
"""The share of each frame's measurement that the distortion takes on."""
_FASTEST = 0.8
"""A ground that is nearer than this at the bottom of the picture could not have been measured."""
_STEADY = 7.0, 0.7
"""Under sideways travel a new ground is taken only from this `Egomotion.parallax` and `steadiness`."""


class GroundPlane:
    """Keeps the plane from frame to frame, also while the road is blank or hidden."""

    def __init__(self) -> None:
        self._plane = np.zeros(3)
        self._belief = 0.0
        self._bend = 0.0

    @property
    def barrel(self) -> float:
        """The lens's distortion k, by which the true u is u / (1 - k |u|^2) (Fitzgibbon 2001).

        Such a lens makes steps 1 + k |u|^2 times too short for a plane, which is how it is measured. A
        inverse depth so mended is still 1 - k |u|^2 times the true one.
        """
        return self._bend if self._bend > _CAMBER else 0.0

    def update(self, lines: Lines, steps: Steps, egomotion: Egomotion, speed_up: float) -> np.ndarray | None:
        """float64 (3,) n, or None if no ground is seen.

        `speed_up` is the distance travelled over that of the last update.
        """
        epipole = egomotion.epipole
        steady = egomotion.parallax > _STEADY[0] and egomotion.steadiness > _STEADY[1]
        if not (self._belief > 0 or steady or abs(epipole[2]) > 0.5):
            return None
        table = np.empty((6, len(lines.x)), np.float32)
        table = table[:, : _list_voters(lines, steps, epipole, table)].copy()
        total, bottom = table[5], egomotion.shape[0] / max(egomotion.shape)
        if (self._plane[1] * bottom + self._plane[2]) * speed_up > _FASTEST:
            self._belief = 0.0
        expected = self._plane * speed_up if self._belief > 0 else np.zeros(3)
        self._plane = expected.copy()
        if len(total) and total[-1] > 1:
            pairs = total.searchsorted(_PAIRS * total[-1])
            support = _fit_plane(table, pairs, epipole, expected, np.empty((3, 4)), self._plane) / _ENOUGH
            if self._belief > 0:
                self._belief += 0.2 * (min(max(support - 0.3, -0.5), 2) - self._belief)
            else:
                self._belief = min(max(support - 0.8, 0), 1)
        if not (self._belief > 0 and self._plane[1] > 0):
            return None
        if egomotion.driving == 1:
            self._bend += _LENS_GAIN * (min(max(self.barrel + _droop(table, self._plane), 0), 1) - self._bend)
        return self._plane


@kernel
def _list_voters(lines: Lines, steps: Steps, epipole: np.ndarray, table: np.ndarray) -> int:
    """List and count the superpixels that may be ground: low in the picture, along the course, on their line.

    `table` gets rows x, y, inverse depth, lever, weight, and the running sum of the weights of what plainly
    steps.
    """
    sign, count, total = math.copysign(1.0, epipole[2]), 0, 0.0
    for k in range(len(lines.x)):
        x, y = lines.x[k], lines.y[k]
        below = max(sign * (epipole[2] * y - epipole[1]), 0.0) ** 2
        in_lane = below / (below + ((epipole[2] * x - epipole[0]) / _LANE) ** 2 + 1e-3)
        if abs(epipole[2]) < 0.5:
            in_lane = min(max(3 * y + 0.5, 0.0), 1.0)
        weight = steps.quality[k] * in_lane / (1 + (steps.across[k] / (steps.slack[k] + 0.3)) ** 2)
        if weight > 0.01:
            total += weight * (steps.inverse_depth[k] * lines.lever[k] > 2 * _TOLERANCE[1])
            table[0, count], table[1, count], table[2, count] = x, y, steps.inverse_depth[k]
            table[3, count], table[4, count], table[5, count] = lines.lever[k], weight, total
            count += 1
    return count


@kernel
def _droop(table: np.ndarray, plane: np.ndarray) -> float:
    """By what share of the plane's inverse depth the ground falls short of it, per unit of |u|^2."""
    total, sum_squares, sum_fourths, sum_excess, sum_both = 1e-6, 0.0, 0.0, 0.0, 0.0
    for i in range(table.shape[1]):
        ground = plane[0] * table[0, i] + plane[1] * table[1, i] + plane[2]
        excess, square = table[2, i] / max(ground, 1e-6) - 1, table[0, i] ** 2 + table[1, i] ** 2
        weight = table[4, i] * (ground * table[3, i] > 1) / (1 + (excess / 0.15) ** 2) ** 2
        total, sum_squares = total + weight, sum_squares + weight * square
        sum_fourths += weight * square * square
        sum_excess, sum_both = sum_excess + weight * excess, sum_both + weight * excess * square
    return (sum_squares * sum_excess / total - sum_both) / (sum_fourths - sum_squares**2 / total + 0.2)


@kernel
def _fit_plane(
    table: np.ndarray,
    pairs: np.ndarray,
    epipole: np.ndarray,
    expected: np.ndarray,
    system: np.ndarray,
    best: np.ndarray,
) -> float:
    """Refine in `best` the plane with most votes. Return them, or 0 if the voters stand upright.

    `table` is that of `_list_voters`.
    """
    most = _LOYALTY * _votes(table, expected[0], expected[1], expected[2])
    loyal = expected[1] > 0
    for pair in pairs:
        _start(system, epipole)
        for i in pair:
            _add(system, _row(table, i), 1e4)
        solve(system, 1e-9)
        votes = _votes(table, system[0, 3], system[1, 3], system[2, 3])
        # The horizon is at most two half long sides above the centre.
        if votes > most and 2 * system[1, 3] > system[2, 3] and system[1, 3] > 0:
            most, loyal = votes, False
            best[0], best[1], best[2] = system[0, 3], system[1, 3], system[2, 3]
    total = mean = seen = both = square = 1e-12
    for _ in range(3 * (best[1] > 0)):
        _start(system, epipole)
        total = mean = seen = both = square = 1e-12
        for i in range(table.shape[1]):
            ground = best[0] * table[0, i] + best[1] * table[1, i] + best[2]
            if ground > 0:
                tolerance = _TOLERANCE[0] * ground + _TOLERANCE[1] / table[3, i]
                weight = table[4, i] / (1 + ((table[2, i] - ground) / tolerance) ** 2) ** 2
                total, mean = total + weight, mean + weight * ground
                seen, both = seen + weight * table[2, i], both + weight * ground * table[2, i]
                square += weight * ground * ground
                _add(system, _row(table, i), 0.3 * weight * (best[1] / tolerance) ** 2)
        for x, y in ((-0.3, 0.15), (0.3, 0.15), (0.0, 0.35)):
            ground = expected[0] * x + expected[1] * y + expected[2]
            _add(system, (x, y, 1.0, ground), loyal * 0.1 * _MEMORY / (0.25 * _TOLERANCE[0]) ** 2)
        solve(system, 1e-9)
        best[0], best[1], best[2] = system[0, 3], system[1, 3], system[2, 3]
    spread = np.sqrt(max(both * total / (mean * seen) - 1, 0.0))
    slope = (both * total - mean * seen) / (square * total - mean * mean + 1e-18)
    recedes = min(2 * spread / _RECEDING - 1, 4 * slope / _FOLLOWS - 3)
    return _votes(table, best[0], best[1], best[2]) * min(max(recedes, 0.0), 1.0)


@kernel
def _start(system: np.ndarray, epipole: np.ndarray) -> None:
    """Begin a least-squares system with the priors: travel is along the ground, which does not lean."""
    for row in range(3):
        for column in range(4):
            system[row, column] = 0
    _add(system, (epipole[0], epipole[1], epipole[2], 0.0), _LEVEL**-2)
    _add(system, (1.0, 0.0, 0.0, 0.0), _UPRIGHT**-2)


@kernel
def _row(table: np.ndarray, i: int) -> tuple[float, ...]:
    return np.float64(table[0, i]), np.float64(table[1, i]), 1.0, np.float64(table[2, i])


@kernel
def _add(system: np.ndarray, row: tuple[float, ...], weight: float) -> None:
    """Add the equation row[:3] . n = row[3]."""
    for a in range(3):
        for b in range(4):
            system[a, b] += weight * row[a] * row[b]


@kernel
def _votes(table: np.ndarray, across: float, down: float, centre: float) -> float:
    """The weight on a plane, less a share of that under it. What hardly steps says nothing."""
    f = np.float32
    votes = f(0)
    for i in range(table.shape[1]):
        ground = max(f(across) * table[0, i] + f(down) * table[1, i] + f(centre), f(0)) * table[3, i]
        tolerance = f(_TOLERANCE[0]) * ground + f(_TOLERANCE[1])
        error = (table[2, i] * table[3, i] - ground) / tolerance
        clear = ground * ground / (ground * ground + f(16) * f(_TOLERANCE[1]) ** 2)
        beneath = min(max(f(-0.5) * error - f(1), f(0)), f(1)) * f(
            table[2, i] * table[3, i] > f(0.2) * ground
        )
        votes += table[4, i] * clear * (f(1) / (f(1) + error * error) ** 2 - f(_UNDER) * beneath)
    return np.float64(votes)
