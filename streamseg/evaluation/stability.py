"""DAVIS's temporal instability T: how much a mask's outline deforms from one frame to the next."""

import math

import cv2
import numpy as np
from scipy.spatial.distance import cdist

from .._support.jit import kernel

_SCALE = 5.0
"""The factor that the official tools apply to the mean matching cost."""
_SIMPLIFY_PIXELS = 1.5
_SAMPLE_PIXELS = 3.0
_RINGS = np.array([0.125, 0.25, 0.5, 1.0, 2.0])
_SECTORS = 12


def describe(mask: np.ndarray) -> np.ndarray | None:
    """The shape contexts, float32 (N, 60), along the mask's most detailed outline; None if it has none."""
    corners = _outline(mask)
    return None if corners is None else shape_contexts(_sampled(corners))


def instability(before: np.ndarray | None, after: np.ndarray | None) -> float:
    """T of two consecutive masks from their `describe`, or NaN if either has no outline."""
    if before is None or after is None:
        return math.nan
    costs = matching_costs(before, after)
    path = cheapest_path(costs)[1:]
    anchor = path[costs[tuple(path.T)].argmin()]
    costs = np.roll(costs, tuple(-1 - anchor), axis=(0, 1))
    path = cheapest_path(costs)
    path = path[np.argsort(costs[tuple(path.T)], kind="stable")]
    for side in (0, 1):
        path = path[np.sort(np.unique(path[:, side], return_index=True)[1])]
    return _SCALE * float(costs[tuple(path.T)].mean())


def _outline(mask: np.ndarray) -> np.ndarray | None:
    if not mask.any():
        return None
    left, top, width, height = cv2.boundingRect(mask.astype(np.uint8))
    # On a doubled grid whose even nodes are pixel corners, OpenCV's contours run along pixel edges.
    grid = np.zeros((2 * height + 1, 2 * width + 1), np.uint8)
    grid[1::2, 1::2] = mask[top : top + height, left : left + width]
    filled = cv2.dilate(grid, np.ones((3, 3), np.uint8))
    contours = cv2.findContours(filled, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]
    corners = max((cv2.approxPolyDP(contour, 2 * _SIMPLIFY_PIXELS, True) for contour in contours), key=len)
    return corners[::-1, 0] / 2 if len(corners) >= 3 else None


def _sampled(corners: np.ndarray) -> np.ndarray:
    sides = np.roll(corners, -1, axis=0) - corners
    parts = np.ceil(np.hypot(*sides.T) / _SAMPLE_PIXELS).astype(int)
    side = np.repeat(np.arange(len(parts)), parts)
    step = np.arange(len(side)) - (np.cumsum(parts) - parts)[side]
    return corners[side] + sides[side] * (step / parts[side])[:, None]


def shape_contexts(points: np.ndarray) -> np.ndarray:
    """For each of the (N, 2) points, a histogram of where all the points lie, by ring and sector."""
    distances = cdist(points, points)
    ring = np.searchsorted(_RINGS * distances.mean(), distances, side="right")
    x, y = points.T
    sector = (
        np.floor(np.arctan2(y - y[:, None], x - x[:, None]) * (_SECTORS / math.tau)).astype(int) % _SECTORS
    )
    bins = len(_RINGS) * _SECTORS
    cell = (np.arange(len(points))[:, None] * bins + ring * _SECTORS + sector)[ring < len(_RINGS)]
    counts = np.bincount(cell, minlength=len(points) * bins).reshape(-1, bins)
    return (counts / counts.sum(axis=1, keepdims=True)).astype(np.float32)


def matching_costs(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Half the chi-squared distance, float32 (N, M), between two sets of float32 histograms."""
    costs = np.empty((len(first), len(second)), np.float32)
    _chi_squared(first, second, costs)
    return costs


@kernel
def _chi_squared(first: np.ndarray, second: np.ndarray, costs: np.ndarray) -> None:
    for i in range(len(first)):
        for j in range(len(second)):
            total = np.float32(0)
            for k in range(first.shape[1]):
                a, b = first[i, k], second[j, k]
                total += (a - b) * (a - b) / (a + b + np.float32(2.2e-16))
            costs[i, j] = total / 2


def cheapest_path(costs: np.ndarray) -> np.ndarray:
    """The (row, column) cells of the cheapest way from corner to corner by steps right, down or both."""
    totals = np.full((costs.shape[0] + 1, costs.shape[1] + 1), 1e30)
    totals[0, 0] = 0
    path = np.empty((sum(costs.shape), 2), np.int64)
    return path[: _warp(costs, totals, path)][::-1]


@kernel
def _warp(costs: np.ndarray, totals: np.ndarray, path: np.ndarray) -> int:
    for i in range(costs.shape[0]):
        for j in range(costs.shape[1]):
            totals[i + 1, j + 1] = costs[i, j] + min(totals[i, j], totals[i, j + 1], totals[i + 1, j])
    i, j, length = costs.shape[0] - 1, costs.shape[1] - 1, 0
    while i >= 0:
        path[length, 0], path[length, 1] = i, j
        length += 1
        if totals[i, j] <= min(totals[i, j + 1], totals[i + 1, j]):
            i, j = i - 1, j - 1
        elif totals[i, j + 1] <= totals[i + 1, j]:
            i -= 1
        else:
            j -= 1
    return length
