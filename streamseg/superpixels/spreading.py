"""Ways for a value to spread from superpixel to superpixel."""

import numpy as np

from .._support.jit import kernel
from .graph import Superpixels

_SWEEPS = 4
"""Passes over the edges, alternately forwards and backwards. Edges are in raster order, so few suffice."""


def local_peak(superpixels: Superpixels, values: np.ndarray, reach: float) -> np.ndarray:
    """float32 (K,): the largest value around, each fading by e over `reach` of the picture's size."""
    peaks = values.astype(np.float32)
    _spread_peaks(superpixels.edges, np.float32(np.exp(-1 / (reach * len(superpixels) ** 0.5))), peaks)
    return peaks


def barrier(superpixels: Superpixels, vectors: np.ndarray, toll: float) -> np.ndarray:
    """float32 (K,): the least range of (K, 2) `vectors` on any path from the picture's border.

    This minimum barrier distance (Strand et al. 2013) is small wherever the flow joins the border
    smoothly, as the ground does. A path starts at a cost of `toll` times its first vector's length.
    """
    costs, ranges = np.empty(len(superpixels), np.float32), np.empty((len(superpixels), 4), np.float32)
    vectors = np.ascontiguousarray(vectors, np.float32)
    _spread_barriers(superpixels.labels, superpixels.edges, vectors, float(toll), ranges, costs)
    return costs


def geodesic(superpixels: Superpixels) -> np.ndarray:
    """float32 (K,): the least sum of colour steps on any path from the picture's top or sides.

    A step is in units of the mean one, and the first half of that is free.
    """
    distances, costs = np.empty(len(superpixels), np.float32), np.empty(len(superpixels.edges), np.float32)
    _spread_distances(superpixels.labels, superpixels.edges, superpixels.lab, costs, distances)
    return distances


@kernel
def _spread_peaks(edges: np.ndarray, fade: np.float32, peaks: np.ndarray) -> None:
    for sweep in range(_SWEEPS):
        for i in range(len(edges)):
            e = len(edges) - 1 - i if sweep % 2 else i
            a, b = np.uint32(edges[e, 0]), np.uint32(edges[e, 1])
            first, second = peaks[a], peaks[b]
            peaks[a], peaks[b] = max(first, second * fade), max(second, first * fade)


@kernel
def _spread_distances(
    labels: np.ndarray, edges: np.ndarray, lab: np.ndarray, costs: np.ndarray, distances: np.ndarray
) -> None:
    total = np.float32(0)
    for e in range(len(edges)):
        a, b = np.uint32(edges[e, 0]), np.uint32(edges[e, 1])
        costs[e] = np.sqrt(
            (lab[a, 0] - lab[b, 0]) ** 2 + (lab[a, 1] - lab[b, 1]) ** 2 + (lab[a, 2] - lab[b, 2]) ** 2
        )
        total += costs[e]
    unit = np.float32(1 / (total / max(len(edges), 1) + 0.3))
    for e in range(len(edges)):
        costs[e] = max(costs[e] * unit - np.float32(0.5), np.float32(0))
    for k in range(len(distances)):
        distances[k] = 100
    h, w = labels.shape
    for i in range(max(h, w)):
        y = min(i, h - 1)
        distances[labels[0, min(i, w - 1)]] = distances[labels[y, 0]] = distances[labels[y, -1]] = 0
    for sweep in range(_SWEEPS):
        for i in range(len(edges)):
            e = len(edges) - 1 - i if sweep % 2 else i
            a, b = np.uint32(edges[e, 0]), np.uint32(edges[e, 1])
            first, second = distances[a], distances[b]
            distances[a], distances[b] = min(first, second + costs[e]), min(second, first + costs[e])


@kernel
def _spread_barriers(
    labels: np.ndarray,
    edges: np.ndarray,
    vectors: np.ndarray,
    toll: float,
    ranges: np.ndarray,
    costs: np.ndarray,
) -> None:
    """`ranges` holds each best path's least and greatest u and v. `costs` are squared until the end."""
    for k in range(len(costs)):
        costs[k] = 1e9
        for c in range(4):
            ranges[k, c] = vectors[k, c % 2]
    h, w = labels.shape
    for i in range(0, max(h, w), 2):
        y, x = min(i, h - 1), min(i, w - 1)
        for k in (labels[0, x], labels[-1, x], labels[y, 0], labels[y, -1]):
            costs[k] = toll**2 * (vectors[k, 0] ** 2 + vectors[k, 1] ** 2)
    for sweep in range(_SWEEPS):
        for i in range(len(edges)):
            e = len(edges) - 1 - i if sweep % 2 else i
            a, b = np.uint32(edges[e, sweep % 2]), np.uint32(edges[e, 1 - sweep % 2])
            u0, v0 = min(ranges[a, 0], vectors[b, 0]), min(ranges[a, 1], vectors[b, 1])
            u1, v1 = max(ranges[a, 2], vectors[b, 0]), max(ranges[a, 3], vectors[b, 1])
            cost = max((u1 - u0) ** 2 + (v1 - v0) ** 2, costs[a])
            if cost < costs[b]:
                costs[b], ranges[b, 0], ranges[b, 1], ranges[b, 2], ranges[b, 3] = cost, u0, v0, u1, v1
    for k in range(len(costs)):
        costs[k] = np.sqrt(min(costs[k], np.float32(1e4)))
