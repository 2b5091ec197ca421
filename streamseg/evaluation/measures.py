"""DAVIS's region and boundary measures (Perazzi et al., CVPR 2016), on bool (H, W) masks."""

import math
from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple

import cv2
import numpy as np

_BOUNDARY_TOLERANCE = 0.008
"""As a share of the picture's diagonal."""


class Statistics(NamedTuple):
    """One measure over a sequence's frames."""

    mean: float
    recall: float
    """The share of frames above 0.5."""
    decay: float
    """The first quarter's mean less the last quarter's."""


def jaccard(mask: np.ndarray, truth: np.ndarray) -> float:
    """J: intersection over union, and 1 if both are empty."""
    union = np.count_nonzero(mask | truth)
    return float(np.count_nonzero(mask & truth) / union) if union else 1.0


def boundary_f(mask: np.ndarray, truth: np.ndarray) -> float:
    """F: the harmonic mean of the shares of each boundary that lie near the other."""
    left, top, width, height = cv2.boundingRect((mask | truth).view(np.uint8))
    near = np.s_[max(top - 1, 0) : top + height + 1, max(left - 1, 0) : left + width + 1]
    found, true = _boundary(mask[near]), _boundary(truth[near])
    if not (found.any() and true.any()):
        return float(found.any() == true.any())
    radius = math.ceil(_BOUNDARY_TOLERANCE * math.hypot(*mask.shape))
    offsets = np.arange(-radius, radius + 1) ** 2
    disc = (offsets + offsets[:, None] <= radius**2).astype(np.uint8)
    precision, recall = (
        np.count_nonzero(one & cv2.dilate(other, disc)) / np.count_nonzero(one)
        for one, other in ((found, true), (true, found))
    )
    return float(2 * precision * recall / (precision + recall)) if precision + recall else 0.0


def _boundary(mask: np.ndarray) -> np.ndarray:
    padded = np.pad(mask, ((0, 1), (0, 1)), mode="edge")
    return ((mask ^ padded[:-1, 1:]) | (mask ^ padded[1:, :-1]) | (mask ^ padded[1:, 1:])).view(np.uint8)


def share(part: float, whole: float) -> float:
    """The part over the whole, or NaN if there is no whole."""
    return float(part / whole) if whole else math.nan


def known_mean(values: Iterable[float]) -> float:
    """The mean of the values that are not NaN, or NaN if there is none."""
    known = [value for value in values if not math.isnan(value)]
    return math.fsum(known) / len(known) if known else math.nan


def statistics(values: list[float]) -> Statistics:
    """Mean, recall and decay of the frames' values in order, leaving out NaN."""
    edges = [math.floor(quarter * (len(values) - 1) / 4 + 0.5) for quarter in range(5)]
    decay = known_mean(values[: edges[1] + 1]) - known_mean(values[edges[3] :])
    return Statistics(
        known_mean(values), known_mean(value > 0.5 for value in values if not math.isnan(value)), decay
    )


def mean_figures(rows: Collection[Mapping[str, float]]) -> dict[str, float]:
    """Each figure's mean over the rows that have it."""
    keys = dict.fromkeys(key for row in rows for key in row)
    return {key: known_mean(row[key] for row in rows if key in row) for key in keys}


def by_category(scores: Mapping[str, Mapping[str, float]]) -> dict[str, dict[str, float]]:
    """The mean figures of clips named CATEGORY/CLIP. Clips with plain names form the category ""."""
    categories: dict[str, list[Mapping[str, float]]] = {}
    for name, figures in scores.items():
        categories.setdefault(name.rpartition("/")[0], []).append(figures)
    return {name: mean_figures(rows) for name, rows in categories.items()}


def overall(scores: Mapping[str, Mapping[str, float]]) -> dict[str, float]:
    """The mean over categories of the mean over their clips."""
    return mean_figures(by_category(scores).values())
