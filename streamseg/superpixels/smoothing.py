"""Boundary-aware smoothing over superpixels: Eq. 1 to 3 of the boundary-aware flow paper."""

from collections.abc import Sequence

import cv2
import numpy as np

from .._support.jit import kernel
from .._support.lanes import LANES, add_rows
from .graph import Superpixels

_GREY_GAIN = 0.7
"""How much more lightness counts in a picture without colour."""
_DARK = 10.0
"""Added to L' where colour steps are weighed against it, so that noise in the black does not count."""
_TINY = np.float32(1e-17)
"""No entry of the factor is smaller, which keeps their products clear of slow, denormal numbers."""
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
    factor fills nothing outside it. The exact solve then costs less than iterating would. SciPy's banded
    routines take several times as long.
    """

    def __init__(self, superpixels: Superpixels, weights: np.ndarray, reach: float) -> None:
        h, w = superpixels.labels.shape
        count = len(superpixels)
        along = superpixels.centre[:, int(h > w)] * np.float32(0xFFFF / max(h, w))
        self._order = along.astype(np.uint16).argsort(kind="stable")  # 16 bits get NumPy's radix sort
        rank = np.empty(count, np.int32)
        rank[self._order] = np.arange(1, count + 1)  # A row of zeros lies at each end.
        edges = rank.take(superpixels.edges)
        width = int(np.abs(edges[:, 0] - edges[:, 1]).max(initial=0))
        self._band = np.zeros((count + 2, width + LANES + 1), np.float32)
        self._lengths = np.zeros((2, count + 2), np.int64)
        _factorise(edges, weights, reach, self._band, self._lengths)

    def __call__(
        self, signals: Sequence[np.ndarray] | np.ndarray, trust: np.ndarray | None = None
    ) -> np.ndarray:
        """Smooth up to 15 signals of shape (K,) into float32 (C, K). The paper's `trust` (K,) is all ones."""
        values = np.array(signals, np.float32, order="C")
        count = len(self._order)
        weights = np.ones(count, np.float32) if trust is None else trust.astype(np.float32, copy=False)
        _solve(
            self._band, self._lengths, self._order, weights, np.zeros((count + 2, LANES), np.float32), values
        )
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
def _factorise(
    edges: np.ndarray, weights: np.ndarray, reach: float, band: np.ndarray, lengths: np.ndarray
) -> None:
    """For the matrix L L^T, `band[i, m]` becomes -L[i + m, i], and `band[i, 0]` 1 / L[i, i].

    `lengths` counts L's entries below each diagonal one, and left of it. The diagonal exceeds the rest of
    its row by 1 - `reach`, so single precision is enough.
    """
    span = band.shape[1]
    below, left = lengths[0], lengths[1]
    for e in range(len(edges)):
        low, high = min(edges[e, 0], edges[e, 1]), max(edges[e, 0], edges[e, 1])
        band[low, high - low] = reach * weights[e]
        band[low, 0] -= weights[e]
        band[high, 0] -= weights[e]
        below[low] = max(below[low], high - low)
    for i in range(1, len(band) - 1):
        length = below[i] = max(below[i], below[i - 1] - 1)
        for m in range(below[i - 1], length + 1):
            left[i + m] = m
        for m in range(0, length + 1, LANES):
            add_rows(band, i * span + m, 1 - span, left[i + m] - m, band, i * span, 1 - span, 1)
        row = band[i]
        inverse = np.float32(1) / np.sqrt(-row[0]) if row[0] < 0 else np.float32(1)
        for m in range(length + 1):
            row[m] = max(row[m] * inverse, _TINY)
        row[0] = inverse


@kernel
def _solve(
    band: np.ndarray,
    lengths: np.ndarray,
    order: np.ndarray,
    trust: np.ndarray,
    sides: np.ndarray,
    values: np.ndarray,
) -> None:
    """Solve for the weights and the weighted `values` at once, and divide the latter by the former."""
    (channels, count), span = values.shape, band.shape[1]
    for i in range(1, count + 1):
        k = np.uint32(order[i - 1])
        for c in range(channels):
            sides[i, c] = values[c, k] * trust[k]
        sides[i, LANES - 1] = trust[k]
    for i in range(1, count + 1):
        add_rows(sides, i * LANES, -LANES, lengths[1, i], band, i * span, 1 - span, band[i, 0])
    for i in range(count, 0, -1):
        add_rows(sides, i * LANES, LANES, lengths[0, i], band, i * span, 1, band[i, 0])
    for i in range(1, count + 1):
        k, inverse = np.uint32(order[i - 1]), np.float32(1) / sides[i, LANES - 1]
        for c in range(channels):
            values[c, k] = sides[i, c] * inverse
