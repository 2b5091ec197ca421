"""The camera's share of the flow: one smooth field, fitted robustly to matched corners."""

from dataclasses import dataclass

import cv2
import numpy as np

from ..jit import kernel

_TRIPLES = np.random.default_rng(0).random((48, 3))
"""Fixed draws for the consensus search, so that the same input gives the same fit."""
_TOLERANCE = 0.25 / 320
"""Error, as a share of the picture's size, at which a match gives half a vote to a candidate motion."""
_REST_BONUS = 1.2
"""Votes for a camera at rest count this much more, or flowing water would pass for the camera's motion."""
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
        points = np.array([(0.15, 0.15), (0.85, 0.15), (0.15, 0.85), (0.85, 0.85)]) * (w, h)
        steps = np.clip(self.at(points), (-w / 3, -h / 3), (w / 3, h / 3))  # keeps the four from folding over
        return cv2.getPerspectiveTransform(points.astype(np.float32), (points + steps).astype(np.float32))


def terms(points: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    """(N, 6): 1, x, y, xx, xy, yy, with x and y from the picture's centre in half long sides."""
    result = np.empty((len(points), 6))
    _fill_terms(np.ascontiguousarray(points, np.float64), shape[0], shape[1], result)
    return result


def solve(matrix: np.ndarray, sides: np.ndarray) -> np.ndarray:
    """Solve a small system, in a fraction of NumPy's overhead. A singular one gives zeros."""
    return cv2.solve(matrix, np.ascontiguousarray(sides))[1]


def fit_camera(points: np.ndarray, steps: np.ndarray, weights: np.ndarray, shape: tuple[int, int]) -> Camera:
    """Find the motion that most weight agrees on and refine it."""
    basis = terms(points, shape)
    total = np.cumsum(weights)
    triples = np.searchsorted(total, _TRIPLES * total[-1])
    corners = basis[triples, :3]
    # A little ridge makes repeated or collinear draws harmless. The last candidate is a camera at rest.
    candidates = np.zeros((len(triples) + 1, 3, 2))
    across = corners.transpose(0, 2, 1)
    candidates[:-1] = np.linalg.solve(across @ corners + np.diag([1e-9, 1e-5, 1e-5]), across @ steps[triples])
    coefficients = np.zeros((6, 2))
    table = np.array([*basis.T[1:3], *steps.T, weights], np.float32)
    tolerance = _TOLERANCE * (shape[0] * shape[1]) ** 0.5
    votes = np.empty(len(candidates), np.float32)
    _count_votes(table, candidates.astype(np.float32), np.float32(tolerance), votes)
    votes[-1] *= _REST_BONUS
    coefficients[:3] = candidates[votes.argmax()]
    prior = np.diag((_FREEDOM * (np.abs(coefficients).sum() + 0.05)) ** -2)
    scale = 2 * tolerance + 0.05 * np.abs(coefficients).sum() if coefficients.any() else tolerance
    system = np.empty((6, 8))
    for _ in range(4):
        noise = max(_normal_equations(basis, steps, weights, coefficients, scale, system), _NOISE_FLOOR)
        coefficients = solve(system[:, :6] + prior * noise**2, system[:, 6:])
        scale = 3 * noise
    return Camera(shape, coefficients)


@kernel
def _fill_terms(points: np.ndarray, h: int, w: int, result: np.ndarray) -> None:
    unit = 2 / max(h, w)
    for i in range(len(points)):
        x, y = (points[i, 0] - w / 2) * unit, (points[i, 1] - h / 2) * unit
        result[i, 0], result[i, 1], result[i, 2] = 1, x, y
        result[i, 3], result[i, 4], result[i, 5] = x * x, x * y, y * y


@kernel
def _count_votes(
    table: np.ndarray, candidates: np.ndarray, tolerance: np.float32, totals: np.ndarray
) -> None:
    """`table` has rows x, y, u, v and weight."""
    for c in range(len(candidates)):
        affine, votes = candidates[c], np.float32(0)
        for i in range(table.shape[1]):
            x, y, u, v = table[0, i], table[1, i], table[2, i], table[3, i]
            allowed = tolerance * tolerance + np.float32(0.05**2) * (u * u + v * v)
            u -= affine[0, 0] + affine[1, 0] * x + affine[2, 0] * y
            v -= affine[0, 1] + affine[1, 1] * x + affine[2, 1] * y
            votes += table[4, i] * allowed / (allowed + u * u + v * v)
        totals[c] = votes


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
    for a in range(6):
        for b in range(8):
            system[a, b] = 0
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
