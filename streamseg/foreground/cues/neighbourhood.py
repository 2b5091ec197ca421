"""Gaussian means over the picture that ignore colour edges, on a grid with about a cell to a superpixel."""

import functools

import numpy as np

from ..._support.jit import kernel
from ...superpixels.graph import Superpixels

CLOSE, AROUND = 0.028, 0.09
"""Sigmas, in picture sizes, of a small object's extent and of its surroundings."""
_CELLS = 28
"""Along a picture's size."""


def blur(superpixels: Superpixels, values: np.ndarray, sigma: float) -> np.ndarray:
    """The means around each superpixel of float32 (C, K) `values`, in that shape."""
    h, w = superpixels.labels.shape
    scale = _CELLS / (h * w) ** 0.5
    grid = np.zeros((len(values) + 1, int(h * scale) + 1, int(w * scale) + 1), np.float32)
    cells, means = np.empty(len(superpixels), np.uint32), np.empty_like(values)
    _splat(superpixels.centre, np.float32(scale), values, cells, grid)
    _slice(_gaussian(grid.shape[1], sigma) @ grid @ _gaussian(grid.shape[2], sigma), cells, means)
    return means


@functools.cache
def _gaussian(cells: int, sigma: float) -> np.ndarray:
    """The blur along one side, as a matrix. Its floor keeps products clear of slow, denormal numbers."""
    apart = (np.arange(cells) - np.arange(cells)[:, None]) / (sigma * _CELLS)
    return (np.exp(-0.5 * apart**2) + 1e-9).astype(np.float32)


@kernel
def _splat(
    centres: np.ndarray, scale: np.float32, values: np.ndarray, cells: np.ndarray, grid: np.ndarray
) -> None:
    """The grid's last plane counts the superpixels."""
    planes = grid.reshape(len(grid), -1)
    for k in range(len(cells)):
        cells[k] = np.int32(centres[k, 1] * scale) * grid.shape[2] + np.int32(centres[k, 0] * scale)
        planes[len(values), cells[k]] += np.float32(1)
    for c in range(len(values)):
        for k in range(len(cells)):
            planes[c, cells[k]] += values[c, k]


@kernel
def _slice(grid: np.ndarray, cells: np.ndarray, means: np.ndarray) -> None:
    planes = grid.reshape(len(grid), -1)
    for c in range(len(means)):
        for i in range(planes.shape[1]):
            planes[c, i] /= planes[len(means), i]
        for k in range(len(cells)):
            means[c, k] = planes[c, cells[k]]
