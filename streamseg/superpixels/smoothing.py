"""Boundary-aware smoothing over superpixels: Eq. 1 to 3 of the boundary-aware flow paper."""

from collections.abc import Sequence

import cv2
import numpy as np

from .._support.jit import kernel
from .._support.lanes import LANES, add_lanes
from .graph import Superpixels

_GREY_GAIN = 0.7
"""How much more lightness counts in a picture without colour."""
_DARK = 10.0
"""Added to L' where colour steps are weighed against it, so that noise in the black does not count."""
_TINY = 1e-15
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

    def __call__(
        self, signals: Sequence[np.ndarray] | np.ndarray, trust: np.ndarray | None = None
    ) -> np.ndarray:
        """Smooth up to 15 signals of shape (K,) into float32 (C, K). The paper's `trust` (K,) is all ones."""
        values = np.array(signals, np.float32, order="C")
        count = len(self._order)
        weights = np.ones(count, np.float32) if trust is None else trust.astype(np.float32, copy=False)
        _solve(self._band, self._first, self._order, weights, np.zeros((count, LANES), np.float32), values)
        return values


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
            # Entries are negative. The bound keeps their products clear of slow, denormal numbers.
            flat[row + j] = min((flat[row + j] - overlap) * flat[other + j], -_TINY)
        rest = flat[row + i] - _dot(flat, row + first[i], flat, row + first[i], i - first[i])
        flat[row + i] = 1 / np.sqrt(rest) if rest > 0 else 1.0


@kernel
def _solve(
    band: np.ndarray,
    first: np.ndarray,
    order: np.ndarray,
    trust: np.ndarray,
    sides: np.ndarray,
    values: np.ndarray,
) -> None:
    """Solve for the weights and the weighted `values` at once, and divide the latter by the former."""
    channels, count = values.shape
    width = band.shape[1] - 1
    flat, sums = band.reshape(-1), np.zeros((4, LANES), np.float32)
    for i in range(count):
        row, k = (i + 1) * width, order[i]
        for c in range(channels):
            sums[0, c] = values[c, k] * trust[k]
        sums[0, LANES - 1] = trust[k]
        for j in range(first[i], i):  # Four sums, as an addition must wait for the last to the same one.
            add_lanes(sums, (j & 3) * LANES, sides, j * LANES, -flat[np.uint64(row + j)])
        for part in range(4):
            add_lanes(sides, i * LANES, sums, part * LANES, flat[row + i])
            add_lanes(sums, part * LANES, sums, part * LANES, -1)
    for i in range(count - 1, -1, -1):
        row, k = (i + 1) * width, order[i]
        for j in range(first[i], i):
            add_lanes(sides, j * LANES, sides, i * LANES, -flat[np.uint64(row + j)] * flat[row + i])
        inverse = np.float32(1) / sides[i, LANES - 1]
        for c in range(channels):
            values[c, k] = sides[i, c] * inverse
