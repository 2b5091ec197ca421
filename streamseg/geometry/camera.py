"""The camera's share of the flow: one smooth field, fitted robustly to matched corners."""

from dataclasses import dataclass

import cv2
import numpy as np

from .._support.jit import kernel

_TRIPLES = np.random.default_rng(0).random((48, 3))
"""Fixed draws for the consensus search, so that the same input gives the same fit."""
_TOLERANCE = 0.25 / 320
"""Error, as a share of the picture's size, at which a match gives half a vote to a candidate motion."""
_REST_BONUS = {False: 1.2, True: 2.5}
"""Votes for a camera at rest count this much more, or flowing water would pass for the camera's motion.

One that was at rest a frame ago needs stronger evidence still.
"""
_NOISE_FLOOR = 0.04
"""Working pixels: no match is taken to be more exact than this."""
_FREEDOM = np.array([100.0, 0.5, 0.5, 0.1, 0.1, 0.1])
"""Prior size of each term of the field, relative to the whole motion. It tames extrapolation."""


@dataclass(frozen=True, eq=False)
class Camera:
    """A quadratic flow field, which holds any small rotation, zoom or moving plane, and rolling shutter."""

    shape: tuple[int, int]
    coefficients: np.ndarray
    """float64 (6, 2): the step back to the previous frame is `terms(points) @ coefficients`."""

    def at(self, points: np.ndarray) -> np.ndarray:
        """The field at (N, 2) points."""
        return terms(points, self.shape) @ self.coefficients

    def step_at(self, point: complex) -> complex:
        """The field at one point, both as x + iy."""
        return complex(*self.at(np.array([[point.real, point.imag]]))[0])

    @property
    def shear(self) -> float:
        """How much further right the picture's bottom steps than its top, beyond what turning explains.

        This is the parallax of the ground when the camera travels sideways.
        """
        return float(self.coefficients[2, 0] + self.coefficients[1, 1]) * 2 * self.shape[0] / max(self.shape)

    def homography(self) -> np.ndarray:
        """A close 3x3 matrix from the current frame's working pixels to the previous frame's."""
        h, w = self.shape
        points = np.array([(x * w, y * h) for y in (0.15, 0.85) for x in (0.15, 0.85)])
        limit = np.array([w / 3, h / 3])  # keeps the four from folding over
        steps = np.minimum(np.maximum(self.at(points), -limit), limit)
        return cv2.getPerspectiveTransform(points.astype(np.float32), (points + steps).astype(np.float32))


def terms(points: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    """(N, 6): 1, x, y, xx, xy, yy, with x and y from the picture's centre in half long sides."""
    result = np.empty((len(points), 6))
    _fill_terms(np.ascontiguousarray(points, np.float64), shape[0], shape[1], result)
    return result


@kernel
def solve(system: np.ndarray, ridge: float) -> None:
    """Solve a small positive definite system in place: the columns right of its square become the answers.

    `ridge` is first added to the diagonal. A call to LAPACK would cost more than the arithmetic.
    """
    size, width = system.shape
    for pivot in range(size):
        system[pivot, pivot] += ridge
    for pivot in range(size):
        inverse = 1 / max(system[pivot, pivot], 1e-30)
        for column in range(pivot, width):
            system[pivot, column] *= inverse
        for row in range(size):
            factor = system[row, pivot] * (row != pivot)
            for column in range(pivot, width):
                system[row, column] -= factor * system[pivot, column]


def fit_camera(
    points: np.ndarray,
    steps: np.ndarray,
    weights: np.ndarray,
    shape: tuple[int, int],
    *,
    rested: bool = False,
) -> Camera:
    """Find the motion that most weight agrees on and refine it."""
    basis, total = terms(points, shape), weights.cumsum()
    table = np.array([*basis.T[1:3], *steps.T, weights], np.float32)
    tolerance = _TOLERANCE * (shape[0] * shape[1]) ** 0.5
    coefficients = np.zeros((6, 2))
    _find_consensus(
        table,
        total.searchsorted(_TRIPLES * total[-1]),
        tolerance,
        _REST_BONUS[rested],
        np.empty((3, 5)),
        coefficients,
    )
    size = float(np.abs(coefficients).sum())
    scale = 2 * tolerance + 0.05 * size if size else tolerance
    _refine(basis, steps, weights, (_FREEDOM * (size + 0.05)) ** -2, scale, np.empty((6, 8)), coefficients)
    return Camera(shape, coefficients)


@kernel
def _fill_terms(points: np.ndarray, h: int, w: int, result: np.ndarray) -> None:
    unit = 2 / max(h, w)
    for i in range(len(points)):
        x, y = (points[i, 0] - w / 2) * unit, (points[i, 1] - h / 2) * unit
        result[i, 0], result[i, 1], result[i, 2] = 1, x, y
        result[i, 3], result[i, 4], result[i, 5] = x * x, x * y, y * y


@kernel
def _find_consensus(
    table: np.ndarray,
    triples: np.ndarray,
    tolerance: float,
    bonus: float,
    system: np.ndarray,
    best: np.ndarray,
) -> None:
    """Of a camera at rest and the affine motions through `triples`, keep in `best` the one with most votes.

    `table` has rows x, y, u, v and weight.
    """
    system[:] = 0
    most = bonus * _count_votes(table, system, np.float32(tolerance))
    for triple in triples:
        # A little ridge makes repeated or collinear draws harmless.
        system[:] = 0
        system[0, 0], system[1, 1], system[2, 2] = 1e-9, 1e-5, 1e-5
        for i in triple:
            row = (1.0, np.float64(table[0, i]), np.float64(table[1, i]))
            for a in range(3):
                for b in range(5):
                    system[a, b] += row[a] * (row[b] if b < 3 else table[b - 1, i])
        solve(system, 0.0)
        votes = _count_votes(table, system, np.float32(tolerance))
        if votes > most:
            most = votes
            for a in range(3):
                best[a, 0], best[a, 1] = system[a, 3], system[a, 4]


@kernel
def _count_votes(table: np.ndarray, solved: np.ndarray, tolerance: np.float32) -> np.float32:
    u0, ux, uy = np.float32(solved[0, 3]), np.float32(solved[1, 3]), np.float32(solved[2, 3])
    v0, vx, vy = np.float32(solved[0, 4]), np.float32(solved[1, 4]), np.float32(solved[2, 4])
    votes = np.float32(0)
    for i in range(table.shape[1]):
        x, y, u, v = table[0, i], table[1, i], table[2, i], table[3, i]
        allowed = tolerance * tolerance + np.float32(0.05**2) * (u * u + v * v)
        u, v = u - (u0 + ux * x + uy * y), v - (v0 + vx * x + vy * y)
        votes += table[4, i] * allowed / (allowed + u * u + v * v)
    return votes


@kernel
def _refine(
    basis: np.ndarray,
    steps: np.ndarray,
    weights: np.ndarray,
    prior: np.ndarray,
    scale: float,
    system: np.ndarray,
    coefficients: np.ndarray,
) -> None:
    for _ in range(4):
        noise = max(_normal_equations(basis, steps, weights, coefficients, scale, system), _NOISE_FLOOR)
        for a in range(6):
            system[a, a] += prior[a] * noise**2
        solve(system, 0.0)
        for a in range(6):
            coefficients[a, 0], coefficients[a, 1] = system[a, 6], system[a, 7]
        scale = 3 * noise


@kernel
def _normal_equations(
    basis: np.ndarray,
    steps: np.ndarray,
    weights: np.ndarray,
    coefficients: np.ndarray,
    scale: float,
    system: np.ndarray,
) -> float:
    """Fill `system` with one Geman-McClure reweighted fit, and return the inliers' RMS error."""
    system[:] = 0
    squares, total = 0.0, 1e-12
    for i in range(len(weights)):
        u, v = steps[i, 0], steps[i, 1]
        for a in range(6):
            u, v = u - basis[i, a] * coefficients[a, 0], v - basis[i, a] * coefficients[a, 1]
        error = u * u + v * v
        weight = weights[i] / (1 + error / scale**2) ** 2
        squares += weight * error
        total += weight
        for a in range(6):
            for b in range(6):
                system[a, b] += weight * basis[i, a] * basis[i, b]
            for b in range(2):
                system[a, 6 + b] += weight * basis[i, a] * steps[i, b]
    return np.sqrt(squares / total)
