"""What else a rigid scene may do: slide along epipolar lines, by an amount that depends on depth."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from .._support.jit import kernel
from .._support.quantile import quantile
from .camera import Camera, fill_gram, solve, terms

_NEAREST = 3.0
"""A still thing may slide this many times as far as the background's upper fifth does."""
_GROUND_MARGIN = 0.5
"""A still thing below the horizon streams past at no less than this share of the ground's rate."""
_MIN_MATCHES = 30
"""With fewer, the scene is taken to be flat and the noise to be usual."""
_USUAL_NOISE = 0.05
_RIDGE = 1e-7
_MIN_TRAVEL = 6.0
"""The camera counts as travelling when the background slides this many times its noise."""


@dataclass(frozen=True, eq=False)
class Parallax:
    """The differential epipolar constraint: a still point's step, crossed with its line, is a quadratic."""

    camera: Camera
    epipole: np.ndarray
    """(3,): homogeneous, in the coordinates of `terms`."""
    quadratic: np.ndarray
    """(6,): the camera's rotation, crossed with the lines."""
    noise: float = 0.0
    """Median error of the background across the lines, in working pixels."""
    spread: float = 0.0
    """How far the background's upper fifth slides along them from the camera's field, in working pixels."""
    travel: float = 0.0
    """-1 when the camera drives forwards, as steps then lead inwards; 1 in reverse; else 0."""
    ground: float = 0.0
    """While travelling, the ground's rate of expansion per unit below the horizon."""

    def nearest_still(self, points: np.ndarray, steps: np.ndarray) -> np.ndarray:
        """For (N, 2) points, the steps closest to `steps` that a still thing could have made."""
        basis = terms(points, self.camera.shape)
        along, across, direction = self._split(basis, steps)
        if self.travel:
            # Nothing streams past too fast, but what is slower than the ground would lie under it.
            outward, below, distance, doubt = self._expansion(basis, steps)
            least = _GROUND_MARGIN * self.ground * np.maximum(below, 0) * distance - doubt
            slide = -np.sign(self.travel * self.epipole[2]) * np.maximum(least - outward * self.travel, 0)
        else:
            slide = np.clip(along, -_NEAREST * self.spread, _NEAREST * self.spread) - along
        return steps + slide[:, None] * direction + across[:, None] * direction[:, ::-1] * (1, -1)

    def _split(self, basis: np.ndarray, steps: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """How far each step slides along its line and strays across it, and the line's direction."""
        along, across, direction = np.empty(len(steps)), np.empty(len(steps)), np.empty((len(steps), 2))
        _split(basis, steps, self.camera.coefficients, self.epipole, self.quadratic, along, across, direction)
        return along, across, direction

    def _expansion(self, basis: np.ndarray, steps: np.ndarray) -> tuple[np.ndarray, ...]:
        """Each step away from the epipole with pan and tilt removed, its height below the epipole, its
        distance, and how much of the step a turn may still account for, the focal length being unknown.
        """
        x, y = self.epipole[:2] / self.epipole[2]
        _, qx, qy, qxx, qxy, qyy = self.quadratic / self.epipole[2]
        turn = (qy + qxy * x + 2 * qyy * y, -(qx + 2 * qxx * x + qxy * y))
        offset = basis[:, 1:3] - (x, y)
        distance = np.hypot(*offset.T) + 1e-6
        doubt = np.hypot(*turn) * (0.1 + distance**2)
        return np.einsum("ij,ij->i", steps - turn, offset) / distance, offset[:, 1], distance, doubt


def fit_parallax(
    camera: Camera,
    points: np.ndarray,
    steps: np.ndarray,
    weights: np.ndarray,
    scenery: np.ndarray | float = 1.0,
) -> Parallax:
    """Fit the constraint to weighted matches by reweighted least squares.

    `scenery` weighs the matches again where the spread is measured: high for those unlikely to be a subject.
    """
    if np.count_nonzero(weights > 1e-3) < _MIN_MATCHES:
        return Parallax(camera, np.array([1.0, 0, 0]), camera.coefficients[:, 1].copy(), _USUAL_NOISE)
    basis = terms(points, camera.shape)
    rows, (capped, robust) = np.empty((9, len(steps))), np.empty((2, len(steps)))
    _linearise(basis, steps, weights, camera.coefficients, rows, capped, robust)
    (along, across, votes), direction = np.empty((3, len(steps))), np.empty((len(steps), 2))
    gram, lift, reduced = np.empty((9, 9)), np.zeros((9, 3)), np.empty((3, 3))
    for _ in range(3):
        _reduce(rows, robust, gram, lift, reduced)
        solution = lift.dot(cv2.eigen(reduced)[2][-1])
        quadratic, epipole = solution[:6], solution[6:]
        _split(basis, steps, camera.coefficients, epipole, quadratic, along, across, direction)
        noise = _reweigh(across, weights, capped, robust, votes)
    # Depths form a continuum. A large object before a flat background slides by one amount, or by none.
    slides = np.abs(along)
    slide = quantile(slides, votes, 0.8)
    fit = Parallax(camera, epipole, quadratic, noise, min(slide, 4 * quantile(slides, votes * scenery, 0.55)))
    (h, w), (x, y, z) = camera.shape, np.abs(epipole).tolist()
    if x * max(h, w) >= z * w or y * max(h, w) >= z * h or slide < _MIN_TRAVEL * noise:
        return fit
    outward, below, distance, _ = fit._expansion(basis, steps)
    travel = np.sign(quantile(outward, votes, 0.5))
    # Traffic that nears a fixed camera expands too, but leaves most corners where they are.
    if quantile(travel * outward, votes, 0.45) < _MIN_TRAVEL * noise:
        return fit
    low = (below > 0.05) & (travel * outward > 0)
    rates = travel * outward[low] / (below * distance)[low]
    return replace(
        fit, travel=float(travel), ground=quantile(rates, votes[low], 0.25) if len(rates) > 10 else 0.0
    )


@kernel
def _reduce(
    rows: np.ndarray, weights: np.ndarray, gram: np.ndarray, lift: np.ndarray, reduced: np.ndarray
) -> None:
    """Make the fit a 3x3 eigenproblem: the error at a unit vector z is z^T `reduced` z.

    `lift` z is then an epipole whose lines have a mean squared length of 1, below its best quadratic.
    """
    fill_gram(rows, weights, gram)
    total = gram[0, 0]
    x, y = gram[0, 1] / total, gram[0, 2] / total
    depth = 1 / np.sqrt((gram[1, 1] + gram[2, 2]) / total - x * x - y * y + 1e-3)
    lift[6, 0], lift[7, 1], lift[6, 2], lift[7, 2], lift[8, 2] = 1, 1, x * depth, y * depth, depth
    solve(gram[:6], _RIDGE * total)
    for j in range(3):
        for a in range(6):
            lift[a, j] = gram[a, 6] * lift[6, j] + gram[a, 7] * lift[7, j] + gram[a, 8] * lift[8, j]
        for i in range(3):
            reduced[i, j] = 0
            for a in range(6, 9):
                for b in range(9):
                    reduced[i, j] += lift[a, i] * gram[a, b] * (lift[b, j] if b >= 6 else -lift[b, j]) / total


@kernel
def _linearise(
    basis: np.ndarray,
    steps: np.ndarray,
    weights: np.ndarray,
    field: np.ndarray,
    rows: np.ndarray,
    capped: np.ndarray,
    robust: np.ndarray,
) -> None:
    """Fill `rows` with what multiplies the quadratic and the epipole, and find the matches' first weights."""
    sizes = np.empty(len(steps))
    for i in range(len(steps)):
        u, v = steps[i, 0], steps[i, 1]
        rows[6, i], rows[7, i], rows[8, i] = v, -u, u * basis[i, 2] - v * basis[i, 1]
        for term in range(6):
            rows[term, i] = basis[i, term]
            u, v = u - basis[i, term] * field[term, 0], v - basis[i, term] * field[term, 1]
        sizes[i] = np.sqrt(u * u + v * v)
    usual = quantile(sizes, weights, 0.5) + 0.03
    # Cap each match's leverage, or one fast object would choose the epipole that explains it away.
    for i in range(len(steps)):
        robust[i] = weights[i] / (1 + (sizes[i] / (2 * usual)) ** 2)
        capped[i] = weights[i] / (1 + (sizes[i] / (8 * usual)) ** 2)


@kernel
def _reweigh(
    across: np.ndarray, weights: np.ndarray, capped: np.ndarray, robust: np.ndarray, votes: np.ndarray
) -> float:
    """Lower `weights` into `votes`, and `capped` into `robust`, where matches stray. Return the noise."""
    for i in range(len(across)):
        votes[i] = abs(across[i])
    noise = quantile(votes, weights, 0.5) + 0.01
    for i in range(len(across)):
        agrees = 1 / (1 + (across[i] / (3 * noise)) ** 2)
        robust[i], votes[i] = capped[i] * agrees**2, weights[i] * agrees
    return noise


@kernel
def _split(
    basis: np.ndarray,
    steps: np.ndarray,
    field: np.ndarray,
    epipole: np.ndarray,
    quadratic: np.ndarray,
    along: np.ndarray,
    across: np.ndarray,
    direction: np.ndarray,
) -> None:
    for i in range(len(steps)):
        dx, dy = epipole[0] - epipole[2] * basis[i, 1], epipole[1] - epipole[2] * basis[i, 2]
        inverse = 1 / np.sqrt(dx * dx + dy * dy + 1e-4)
        u, v = steps[i, 0], steps[i, 1]
        cross = v * dx - u * dy
        for term in range(6):
            u -= basis[i, term] * field[term, 0]
            v -= basis[i, term] * field[term, 1]
            cross -= basis[i, term] * quadratic[term]
        along[i], across[i] = (u * dx + v * dy) * inverse, cross * inverse
        direction[i, 0], direction[i, 1] = dx * inverse, dy * inverse
