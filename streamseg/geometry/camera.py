"""The camera's share of the flow: one smooth field, fitted robustly to matched corners."""

import functools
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

    def homography(self) -> np.ndarray:
        """A close 3x3 matrix from the current frame's working pixels to the previous frame's."""
        if not self.coefficients.any():
            return np.eye(3)
        points, basis, limit = _anchors(self.shape)
        steps = np.minimum(np.maximum(basis @ self.coefficients, -limit), limit)
        return cv2.getPerspectiveTransform(points, (points + steps).astype(np.float32))


@functools.lru_cache(4)
def _anchors(shape: tuple[int, int]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Four points, their terms, and the longest step that keeps them from folding over."""
    h, w = shape
    points = np.array([(x * w, y * h) for y in (0.15, 0.85) for x in (0.15, 0.85)], np.float32)
    return points, terms(points, shape), np.array([w / 3, h / 3])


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


@kernel
def fill_gram(rows: np.ndarray, weights: np.ndarray, gram: np.ndarray) -> None:
    """Set `gram` to the first of its rows of `(rows * weights) @ rows.T`."""
    for a in range(len(gram)):
        for b in range(a, len(rows)):
            total = 0.0
            for i in range(len(weights)):
                total += weights[i] * rows[a, i] * rows[b, i]
            gram[a, b] = total
        for b in range(a):
            gram[a, b] = gram[b, a]


def fit_camera(
    points: np.ndarray,
    steps: np.ndarray,
    weights: np.ndarray,
    shape: tuple[int, int],
    *,
    rested: bool = False,
) -> Camera:
    """Find the motion that most weight agrees on and refine it."""
    rows, table = np.empty((8, len(points))), np.empty((5, len(points)), np.float32)
    rows[:6], rows[6:] = terms(points, shape).T, steps.T
    tolerance, total = _TOLERANCE * (shape[0] * shape[1]) ** 0.5, np.empty(len(points))
    coefficients = np.zeros((6, 2))
    _find_consensus(
        rows, weights, tolerance, _REST_BONUS[rested], table, total, np.empty((3, 5)), coefficients
    )
    _refine(rows, weights, tolerance, total, np.empty((6, 8)), coefficients)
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
    rows: np.ndarray,
    weights: np.ndarray,
    tolerance: float,
    bonus: float,
    table: np.ndarray,
    running: np.ndarray,
    system: np.ndarray,
    best: np.ndarray,
) -> None:
    """Of a camera at rest and affine motions through three matches, keep in `best` the one with most votes.

    `rows` are the six terms, u and v. Matches are drawn by their weight, from its `running` sum.
    """
    total = most = 0.0
    for i in range(len(weights)):
        running[i] = total = total + weights[i]
        table[0, i], table[1, i], table[2, i], table[3, i] = rows[1, i], rows[2, i], rows[6, i], rows[7, i]
        table[4, i] = weights[i]
    for trial in range(-1, len(_TRIPLES)):
        for a in range(3):
            for b in range(5):  # A little ridge makes repeated or collinear draws harmless.
                system[a, b] = (a == b) * (1e-5 if a else 1e-9)
        for draw in range(3 if trial >= 0 else 0):
            i, left = 0, len(weights)
            while left > 1:
                i += left // 2 * (running[i + left // 2 - 1] < _TRIPLES[trial, draw] * total)
                left -= left // 2
            for a in range(3):
                for b in range(5):
                    system[a, b] += rows[a, i] * rows[b if b < 3 else b + 3, i]
        solve(system, 0.0)
        votes = np.float64(_count_votes(table, system, np.float32(tolerance))) * (bonus if trial < 0 else 1.0)
        if votes > most:
            most = votes
            for a in range(3):
                best[a, 0], best[a, 1] = system[a, 3], system[a, 4]
        if most >= total:  # No motion can gather more, so a camera at rest is soon found.
            break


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
    rows: np.ndarray,
    weights: np.ndarray,
    tolerance: float,
    robust: np.ndarray,
    system: np.ndarray,
    coefficients: np.ndarray,
) -> None:
    """Four Geman-McClure reweighted fits, each on the scale of the last one's inliers' RMS error."""
    size = 0.0
    for a in range(6):
        size += abs(coefficients[a, 0]) + abs(coefficients[a, 1])
    scale = 2 * tolerance + 0.05 * size if size else tolerance
    for _ in range(4):
        squares, total = 0.0, 1e-12
        for i in range(len(weights)):
            u, v = rows[6, i], rows[7, i]
            for a in range(6):
                u, v = u - rows[a, i] * coefficients[a, 0], v - rows[a, i] * coefficients[a, 1]
            robust[i] = weight = weights[i] / (1 + (u * u + v * v) / scale**2) ** 2
            squares += weight * (u * u + v * v)
            total += weight
        fill_gram(rows, robust, system)
        noise = max(np.sqrt(squares / total), _NOISE_FLOOR)
        for a in range(6):
            system[a, a] += (noise / (_FREEDOM[a] * (size + 0.05))) ** 2
        solve(system, 0.0)
        for a in range(6):
            coefficients[a, 0], coefficients[a, 1] = system[a, 6], system[a, 7]
        scale = 3 * noise
