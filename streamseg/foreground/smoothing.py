"""Boundary-aware smoothing over superpixels: Eq. 1 to 3 of the boundary-aware flow paper."""

import numpy as np

from ..jit import kernel
from ..superpixels.graph import Superpixels

_WEIGHT_FLOOR = 1e-9
"""Keeps a superpixel that is unlike all its neighbours from underflowing out of the system."""


def edge_weights(superpixels: Superpixels, contrast: float) -> np.ndarray:
    """Eq. 1: float64 (E,) weights from the distance between mean colours in 0..1."""
    ends = superpixels.bgr.take(superpixels.edges, axis=0)
    step = (ends[:, 0] - ends[:, 1]).astype(np.float64)
    return np.exp(np.sqrt(np.einsum("ij,ij->i", step, step)) * (-contrast / 255)) + _WEIGHT_FLOOR


def lab_edge_weights(superpixels: Superpixels, contrast: float) -> np.ndarray:
    """Eq. 1 on L'ab in hundreds, times the shared boundary's length. Shading parts an object less."""
    weights = np.empty(len(superpixels.edges))
    _lab_weights(superpixels.edges, superpixels.lab, superpixels.contact, contrast / 100, weights)
    return weights


class Smoother:
    """The row-normalised inverse of D - reach * W (Eq. 2 and 3), factorised once for many signals.

    Numbering superpixels along the picture's long side makes the matrix a narrow band, whose Cholesky
    factor fills nothing outside it. The exact solve then costs less than iterating would.
    """

    def __init__(self, superpixels: Superpixels, weights: np.ndarray, reach: float) -> None:
        h, w = superpixels.labels.shape
        count = len(superpixels)
        self._order = np.argsort(superpixels.centre[:, int(h > w)], kind="stable")
        rank = np.empty(count, np.int32)
        rank[self._order] = np.arange(count)
        edges = rank.take(superpixels.edges)
        width = int(np.abs(edges[:, 0] - edges[:, 1]).max(initial=0))
        self._band = np.zeros((count, width + 1))
        self._first = np.arange(count)
        _factorise(edges, weights, reach, self._band, self._first)

    def __call__(self, values: np.ndarray, trust: np.ndarray | None = None) -> np.ndarray:
        """Smooth (K,) or (K, C) values to float32. `trust` (K,) weighs them; the paper's is all ones."""
        count = len(self._order)
        columns = values.reshape(count, -1).T
        sides = np.ones((len(columns) + 1, count))
        sides[1:] = columns
        if trust is not None:
            sides *= trust
        sides = sides.take(self._order, axis=1)
        _solve(self._band, self._first, sides)
        smooth = np.empty((count, len(columns)), np.float32)
        smooth[self._order] = (sides[1:] / sides[0]).T
        return smooth.reshape(values.shape)


@kernel
def _lab_weights(
    edges: np.ndarray, lab: np.ndarray, contact: np.ndarray, rate: float, weights: np.ndarray
) -> None:
    for e in range(len(edges)):
        a, b = edges[e, 0], edges[e, 1]
        distance = np.sqrt(
            (lab[a, 0] - lab[b, 0]) ** 2 + (lab[a, 1] - lab[b, 1]) ** 2 + (lab[a, 2] - lab[b, 2]) ** 2
        )
        weights[e] = contact[e] * np.exp(-np.float32(rate) * distance) + _WEIGHT_FLOOR


@kernel
def _dot(a: np.ndarray, a_start: int, b: np.ndarray, b_start: int, length: int) -> float:
    total = 0.0
    for i in range(length):
        total += a[np.uint64(a_start + i)] * b[np.uint64(b_start + i)]
    return total


@kernel
def _factorise(
    edges: np.ndarray, weights: np.ndarray, reach: float, band: np.ndarray, first: np.ndarray
) -> None:
    """Row i of `band` ends at the diagonal, which holds its inverse. `first` is each row's first column."""
    count, width = band.shape[0], band.shape[1] - 1
    flat = band.reshape(-1)  # entry (i, j) is flat[(i + 1) * width + j]
    for e in range(len(edges)):
        low, high = min(edges[e, 0], edges[e, 1]), max(edges[e, 0], edges[e, 1])
        flat[(high + 1) * width + low] = -reach * weights[e]
        band[low, width] += weights[e]
        band[high, width] += weights[e]
        first[high] = min(first[high], low)
    for i in range(count):
        row = (i + 1) * width
        for j in range(first[i], i):
            start, other = max(first[i], first[j]), (j + 1) * width
            overlap = _dot(flat, row + start, flat, other + start, j - start)
            flat[row + j] = (flat[row + j] - overlap) * flat[other + j]
        rest = flat[row + i] - _dot(flat, row + first[i], flat, row + first[i], i - first[i])
        flat[row + i] = 1 / np.sqrt(rest) if rest > 0 else 1.0


@kernel
def _solve(band: np.ndarray, first: np.ndarray, sides: np.ndarray) -> None:
    count, width = band.shape[0], band.shape[1] - 1
    flat = band.reshape(-1)
    for c in range(sides.shape[0]):
        x = sides[c]
        for i in range(count):
            row = (i + 1) * width
            x[i] = (x[i] - _dot(flat, row + first[i], x, first[i], i - first[i])) * flat[row + i]
        for i in range(count - 1, -1, -1):
            row = (i + 1) * width
            value = x[i] * flat[row + i]
            x[i] = value
            for j in range(first[i], i):
                x[np.uint64(j)] -= value * flat[np.uint64(row + j)]
