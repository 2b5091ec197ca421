"""Histograms of oriented optical flow and their similarity: Eq. 3 to 7 of the clustering paper."""

import numpy as np

from .._support.jit import kernel


def histories(steps: np.ndarray, groups: np.ndarray, count: int, bins: int) -> np.ndarray:
    """Eq. 3 and 4: float32 (count, T_f, bins) sums of flow lengths by direction, not normalised.

    `steps` is (N, T_f, 2), and `groups` (N,) puts each point in one of 0..count-1.
    """
    sums = np.zeros((count, steps.shape[1], bins), np.float32)
    _add_steps(np.ascontiguousarray(steps, np.float32), groups.astype(np.int64, copy=False), sums)
    return sums


@kernel
def _add_steps(steps: np.ndarray, groups: np.ndarray, sums: np.ndarray) -> None:
    bins = sums.shape[2]
    for point in range(len(steps)):
        for t in range(steps.shape[1]):
            x, y = steps[point, t, 0], steps[point, t, 1]
            direction = int((np.arctan2(y, x) / (2 * np.pi) + 1) * bins)
            sums[groups[point], t, direction - bins * (direction >= bins)] += np.sqrt(x * x + y * y)


def normalised(hoof: np.ndarray) -> np.ndarray:
    """Scale each histogram along the last axis to sum 1. An empty one stays empty."""
    return hoof / np.maximum(hoof.sum(axis=-1, keepdims=True), np.finfo(np.float32).tiny)


def bhattacharyya(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Eq. 5 along the last axis: 1 for histograms of the same shape, 0 for disjoint or empty ones."""
    return np.minimum(np.sqrt(normalised(first) * normalised(second)).sum(axis=-1), 1)


def similarity(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Eq. 6 and 7: D_h of two (..., T_f, B) histories, from 0 to the root of T_f.

    With the Bhattacharyya distance d = -ln k, the kernel exp(-d) of Eq. 6 is k itself.
    """
    return np.linalg.norm(bhattacharyya(first, second), axis=-1)
