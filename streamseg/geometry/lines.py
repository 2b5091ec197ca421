"""The epipolar line through each superpixel, and steps measured along and across it."""

from typing import NamedTuple

import numpy as np

from .._support.jit import kernel
from .egomotion import Egomotion


class Lines(NamedTuple):
    """The lines through K points, and one step at each. All are float32 (K,). See `egomotion` for u and s."""

    x: np.ndarray
    y: np.ndarray
    """The point, as u."""
    dx: np.ndarray
    dy: np.ndarray
    """The unit vector along which a still thing steps back to the previous frame."""
    lever: np.ndarray
    """The working pixels of step per unit of s."""
    along: np.ndarray
    """The step along the line, with the rotation undone, in working pixels."""
    across: np.ndarray
    """The step at right angles to the line."""


def split_steps(egomotion: Egomotion, points: np.ndarray, steps: np.ndarray, barrel: float = 0.0) -> Lines:
    """Split float32 (K, 2) `steps` at `points`. For the lens's `barrel`, see `GroundPlane.barrel`."""
    table = np.empty((7, len(points)), np.float32)
    _split(points, steps, *egomotion.shape, egomotion.rotation, egomotion.epipole, barrel, table)
    return Lines(*table)


@kernel
def step_of(inverse_depth: float, lever: float, forwards: float) -> float:
    """The step along its line that a still thing makes. `forwards` is the epipole's last entry."""
    return inverse_depth * lever / max(1 + inverse_depth * forwards, 0.5)


@kernel
def inverse_depth_of(along: float, lever: float, forwards: float) -> float:
    """The inverse of `step_of`."""
    return along / max(lever - along * forwards, 0.5 * lever)


@kernel
def _split(
    points: np.ndarray,
    steps: np.ndarray,
    h: int,
    w: int,
    rotation: np.ndarray,
    epipole: np.ndarray,
    barrel: float,
    table: np.ndarray,
) -> None:
    unit = max(h, w) / 2
    for k in range(len(points)):
        x, y = (points[k, 0] - (w - 1) / 2) / unit, (points[k, 1] - (h - 1) / 2) / unit
        dx, dy = epipole[0] - epipole[2] * x, epipole[1] - epipole[2] * y
        length = np.sqrt(dx * dx + dy * dy) + 1e-4
        dx, dy = dx / length, dy / length
        px, py = x + steps[k, 0] / unit, y + steps[k, 1] / unit
        depth = max(rotation[2, 0] * px + rotation[2, 1] * py + rotation[2, 2], 0.1)
        u = ((rotation[0, 0] * px + rotation[0, 1] * py + rotation[0, 2]) / depth - x) * unit
        v = ((rotation[1, 0] * px + rotation[1, 1] * py + rotation[1, 2]) / depth - y) * unit
        table[0, k], table[1, k], table[2, k], table[3, k] = x, y, dx, dy
        table[4, k] = length * unit / (1 + barrel * (x * x + y * y))
        table[5, k], table[6, k] = u * dx + v * dy, v * dx - u * dy
