"""The cues that a superpixel differs from the background model, from those of its pixels."""

import numpy as np

from ..._support.jit import kernel
from ..._support.lanes import add_four
from ..._support.quantile import percentile
from ...superpixels.graph import Superpixels
from ..perceptron import Cues, constants
from . import change
from .background import Comparison
from .memory import Memory

_NAMES = (*sum(change.NAMES, ()), "strong")
"""Means in 0..1. `strong` is the root of the share of pixels with a plain change and novelty."""
_STRONG = 135
_SECONDS = np.array([0.4, 0.3])
"""The times over which `change` and `strong` are averaged along the flow."""


def change_cues(superpixels: Superpixels, comparison: Comparison, memory: Memory) -> Cues:
    """The means over each superpixel."""
    count = len(superpixels)
    means = np.empty((len(_NAMES), count), np.float32)
    _average(
        superpixels.labels, comparison.places, comparison.images, np.zeros((count, 14), np.float32), means
    )
    cues = dict(zip(_NAMES, means, strict=True))
    cues["lasting_change"], cues["lasting_strong"] = memory.means("change", means[[0, -1]], _SECONDS)
    # Where the model is new, or fits the whole picture badly, a change says little.
    return cues | constants(count, usual_change=percentile(means[0], 0.25), maturity=comparison.maturity)


@kernel
def _average(
    labels: np.ndarray, places: np.ndarray, images: np.ndarray, sums: np.ndarray, means: np.ndarray
) -> None:
    """Over every second pixel of every second row. The last column of `sums` counts them."""
    size, levels = images.shape[1] * images.shape[2], images.reshape(-1)
    for y in range(0, labels.shape[0], 2):
        for x in range((y >> 1) & 1, labels.shape[1], 2):
            k, place = np.uint32(labels[y, x]), np.uint32(places[y, x])
            for image in range(3):
                add_four(sums, k * 14 + 4 * image, images, 4 * (image * size + place), 1)
            sums[k, 12] += np.float32(min(levels[4 * place], levels[4 * place + 1]) > _STRONG)
            sums[k, 13] += np.float32(1)
    for row in range(len(sums)):
        share = np.float32(1) / (sums[row, 13] + np.float32(1e-3))
        for c in range(12):
            means[c, row] = sums[row, c] * share * np.float32(1 / 255)
        means[12, row] = np.sqrt(sums[row, 12] * share)
