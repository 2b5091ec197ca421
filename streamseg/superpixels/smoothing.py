"""Boundary-aware smoothing over superpixels: Eq. 1 to 3 of the boundary-aware flow paper."""

import cv2
import numpy as np

from .._support.jit import kernel
from .graph import Superpixels

_GREY_GAIN = 0.7
"""How much more lightness counts in a picture without colour."""
_DARK = 10.0
"""Added to L' where colour steps are weighed against it, so that noise in the black does not count."""
_WEIGHT_FLOOR = 1e-9
"""Keeps a superpixel that is unlike all its neighbours from underflowing out of the system."""


def edge_weights(superpixels: Superpixels, contrast: float) -> np.ndarray:
    """Eq. 1: float64 (E,) weights from the distance between mean colours in 0..1."""
    ends = superpixels.bgr.take(superpixels.edges, axis=0)
    step = (ends[:, 0] - ends[:, 1]).astype(np.float64)
    return np.exp(np.sqrt(np.einsum("ij,ij->i", step, step)) * (-contrast / 255)) + _WEIGHT_FLOOR


def lab_edge_weights(superpixels: Superpixels, contrast: float) -> np.ndarray:
    """Eq. 1 on L'ab in hundreds, times the shared boundary's length. Shading parts an object less.

    A step counts for more where the picture is darker than usual, or dark limbs would melt into shadow.
    """
    weights = np.empty(len(superpixels.edges))
    # A grey picture has only lightness to tell things apart by, so that counts for more.
    means, spreads = cv2.meanStdDev(superpixels.lab[:, None])
    rate = contrast / 100 * (1 + _GREY_GAIN / (1 + float(spreads[1:].sum()) ** 2))
    _lab_weights(superpixels.edges, superpixels.lab, superpixels.contact, rate, means.item(0), weights)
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
        columns = np.ascontiguousarray(values, np.float32).reshape(count, -1)
        weights = np.ones(count, np.float32) if trust is None else trust.astype(np.float32, copy=False)
        smooth = np.empty_like(columns)
        sides = np.zeros((columns.shape[1] // 4 + 1, count, 4))
        _solve(self._band, self._first, self._order, columns, weights, sides, smooth)
        return smooth.reshape(values.shape)


@kernel
def _lab_weights(
    edges: np.ndarray, lab: np.ndarray, contact: np.ndarray, rate: float, usual: float, weights: np.ndarray
) -> None:
    for e in range(len(edges)):
        a, b = edges[e, 0], edges[e, 1]
        gain = np.float32(usual + _DARK) / (np.float32(0.5) * (lab[a, 0] + lab[b, 0]) + np.float32(_DARK))
        chroma = (lab[a, 1] - lab[b, 1]) ** 2 + (lab[a, 2] - lab[b, 2]) ** 2
        distance = np.sqrt((gain * (lab[a, 0] - lab[b, 0])) ** 2 + gain * chroma)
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
def _solve(
    band: np.ndarray,
    first: np.ndarray,
    order: np.ndarray,
    values: np.ndarray,
    trust: np.ndarray,
    sides: np.ndarray,
    smooth: np.ndarray,
) -> None:
    """Solve for the weights and the weighted values, four at a time, and divide the latter by the former."""
    count, channels = values.shape
    for i in range(count):
        sides[0, i, 0] = trust[order[i]]
        for c in range(1, channels + 1):
            sides[c >> 2, i, c & 3] = values[order[i], c - 1] * trust[order[i]]
    for block in range(len(sides)):
        _substitute(band, first, sides[block].reshape(-1))
    for i in range(count):
        for c in range(1, channels + 1):
            smooth[order[i], c - 1] = sides[c >> 2, i, c & 3] / sides[0, i, 0]


@kernel
def _substitute(band: np.ndarray, first: np.ndarray, x: np.ndarray) -> None:
    count, width = band.shape[0], band.shape[1] - 1
    flat = band.reshape(-1)
    for i in range(count):
        row = (i + 1) * width
        a, b, c, d = x[4 * i], x[4 * i + 1], x[4 * i + 2], x[4 * i + 3]
        for j in range(first[i], i):
            entry = flat[np.uint64(row + j)]
            a, b = a - entry * x[np.uint64(4 * j)], b - entry * x[np.uint64(4 * j + 1)]
            c, d = c - entry * x[np.uint64(4 * j + 2)], d - entry * x[np.uint64(4 * j + 3)]
        entry = flat[row + i]
        x[4 * i], x[4 * i + 1], x[4 * i + 2], x[4 * i + 3] = a * entry, b * entry, c * entry, d * entry
    for i in range(count - 1, -1, -1):
        row = (i + 1) * width
        entry = flat[row + i]
        a, b, c, d = x[4 * i] * entry, x[4 * i + 1] * entry, x[4 * i + 2] * entry, x[4 * i + 3] * entry
        x[4 * i], x[4 * i + 1], x[4 * i + 2], x[4 * i + 3] = a, b, c, d
        for j in range(first[i], i):
            entry = flat[np.uint64(row + j)]
            x[np.uint64(4 * j)] -= entry * a
            x[np.uint64(4 * j + 1)] -= entry * b
            x[np.uint64(4 * j + 2)] -= entry * c
            x[np.uint64(4 * j + 3)] -= entry * d
