"""How well one frame's clusters fit its labelled objects, and how well they last."""

import math

import numpy as np
from skimage.measure import label
from sklearn.metrics import adjusted_rand_score

from ..clusters.result import Clusters

GRID = np.s_[4::8, 4::8]
"""The pixels at which regions are compared, so that the choice of points stays out of the score."""
UNLABELLED = 11
_COVERAGE_CELLS = (8, 6)


def objects_of(classes: np.ndarray) -> np.ndarray:
    """Number the 8-connected regions of equal class from 1. Unlabelled pixels get 0."""
    return label(classes, background=UNLABELLED, connectivity=2)


def at_points(image: np.ndarray, points: np.ndarray) -> np.ndarray:
    """An (H, W) image's values at (N, 2) points x, y."""
    x, y = np.rint(points.T).astype(int)
    return image[y, x]


def rand_index(sampled: np.ndarray, objects: np.ndarray) -> float:
    """The adjusted Rand index of cluster ids sampled at `GRID` against (H, W) objects."""
    known = objects[GRID] > 0
    return float(adjusted_rand_score(objects[GRID][known], sampled[known])) if known.any() else math.nan


def completeness_and_error(
    points: np.ndarray, labels: np.ndarray, objects: np.ndarray
) -> tuple[float, float]:
    """Eq. 9 and 8 of the clustering paper. A cluster belongs to the object under its centroid.

    Points on unlabelled pixels help to place centroids, and are not scored.
    """
    truth = at_points(objects, points)
    if not truth.any():
        return math.nan, math.nan
    _, group, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    centroids = np.stack([np.bincount(group, axis) / sizes for axis in points.T], axis=1)
    given, truth = at_points(objects, centroids)[group][truth > 0], truth[truth > 0]
    wrong = given != truth
    # A wrong point is missing from its own object, and is one too many in the other if there is one.
    return float(1 - wrong.mean()), float(wrong.mean() + (wrong & (given > 0)).mean())


def coverage(clusters: Clusters) -> float:
    """The share of the cells of an 8x6 grid that hold a point."""
    extent = [(-0.5, side - 0.5) for side in clusters.shape[::-1]]
    x, y = clusters.points.T
    return float(np.mean(np.histogram2d(x, y, _COVERAGE_CELLS, extent)[0] > 0))


def survival_and_constancy(before: Clusters, now: Clusters) -> tuple[float, float]:
    """The share of points that survive a frame, and the share of those that keep their cluster id."""
    _, old, new = np.intersect1d(before.ids, now.ids, return_indices=True)
    return (
        len(old) / len(before.ids) if len(before.ids) else math.nan,
        float(np.mean(before.labels[old] == now.labels[new])) if len(old) else math.nan,
    )
