"""Other ways to cluster a frame: the clustering paper's three baselines, and two that need no points."""

import warnings
from collections.abc import Iterator

import cv2
import numpy as np
from scipy.spatial import KDTree
from skimage.segmentation import felzenszwalb
from sklearn.cluster import DBSCAN, KMeans
from sklearn.exceptions import ConvergenceWarning
from sklearn.mixture import GaussianMixture
from sklearn.preprocessing import scale

from ..clusters.points import PATTERN, dither_patterns
from ..clusters.result import Clusters
from ..frames.picture import Picture

COUNTS = (2, 3, 4, 5, 6, 8, 10, 14, 20, 30)
"""The numbers of clusters that k-means and EM try."""
_RADII = (0.3, 0.4, 0.5, 0.6, 0.7, 0.9, 1.2)
_CORES = (3, 5, 8, 12)


def features(picture: Picture, clusters: Clusters) -> np.ndarray:
    """(N, 8) flow angle and length, the pattern's four colours as grey levels, x and y; each standardised."""
    u, v = (clusters.points - clusters.trails[:, -2:][:, 0]).T
    patterns = dither_patterns(picture.bgr)
    column, row = ((clusters.points + 0.5) / picture.scale // PATTERN).astype(int).T
    colours = patterns[row.clip(max=patterns.shape[0] - 1), column.clip(max=patterns.shape[1] - 1)]
    greys = cv2.cvtColor(colours.reshape(-1, 4, 3), cv2.COLOR_BGR2GRAY)
    return scale(np.column_stack((np.arctan2(v, u), np.hypot(u, v), greys, clusters.points)).astype(float))


def k_means(vectors: np.ndarray, count: int) -> np.ndarray:
    """Each feature vector's cluster."""
    return KMeans(min(count, len(vectors)), random_state=0).fit_predict(vectors)


def point_baselines(vectors: np.ndarray) -> Iterator[tuple[str, str, np.ndarray]]:
    """Each method's name, setting and labels, for two or more feature vectors."""
    for count in COUNTS:
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            means = k_means(vectors, count)
            mixture = GaussianMixture(min(count, len(vectors)), random_state=0).fit_predict(vectors)
        yield "K-Means-8D", f"K = {count}", means
        yield "EM-8D", f"K = {count}", mixture
    for radius in _RADII:
        for core in _CORES:
            labels = DBSCAN(radius, min_samples=core).fit_predict(vectors)
            if (dense := labels >= 0).any():  # noise joins the cluster that is most like it
                labels = labels[dense][KDTree(vectors[dense]).query(vectors)[1]]
            yield "DBSCAN", f"eps = {radius}, min_samples = {core}", labels


def region_baselines(frame: np.ndarray) -> Iterator[tuple[str, str, np.ndarray]]:
    """Each method's name, setting and (H, W) regions, for a BGR frame."""
    height, width = frame.shape[:2]
    yield "three bands", "", np.broadcast_to((np.arange(height) * 3 // height)[:, None], (height, width))
    yield "Felzenszwalb", "500, 0.8, 800", felzenszwalb(frame[..., ::-1], scale=500, sigma=0.8, min_size=800)


def nearest_points(clusters: Clusters, pixels: tuple[slice, slice]) -> np.ndarray:
    """For each of the chosen pixels, the index of the point nearest to it."""
    y, x = (np.arange(side)[part] for side, part in zip(clusters.shape, pixels, strict=True))
    return KDTree(clusters.points).query(np.dstack(np.meshgrid(x, y)))[1]
