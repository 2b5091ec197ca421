"""How the mask's own pixels differ from the background model. A superpixel's mean hides a small thing."""

import numpy as np

from .._support.jit import kernel
from .._support.lanes import add_four
from ..foreground.cues import change
from ..foreground.evidence import Evidence
from .pieces import Pieces

NAMES = (*sum(change.NAMES, ()), "outline_gain")
"""`outline_gain` in -1..1 is `edge_gain` along the mask's outline. The others are in 0..1."""
_COLUMNS = len(NAMES) + 1
_EDGE_GAIN = change.NAMES[1].index("edge_gain")


def sum_pieces(pieces: Pieces, evidence: Evidence) -> np.ndarray:
    """float32 (P, len(NAMES) + 1): each piece's sums of the cues, and then the length of its outline."""
    sums = np.zeros((len(pieces.area), _COLUMNS), np.float32)
    if evidence.changes is not None:
        images, places = evidence.changes
        _sum(pieces.pixels, pieces.labels, evidence.soft_mask, images, places.reshape(-1), sums)
    return sums


@kernel
def _sum(
    pixels: np.ndarray,
    labels: np.ndarray,
    soft_mask: np.ndarray,
    images: np.ndarray,
    places: np.ndarray,
    sums: np.ndarray,
) -> None:
    levels, w = soft_mask.reshape(-1), soft_mask.shape[1]
    size, cues = images.shape[1] * images.shape[2], images.reshape(-1)
    for n in range(len(pixels)):
        i, piece = pixels[n], labels[n]
        if piece < 0:
            continue
        for image in range(3):
            add_four(sums, piece * _COLUMNS + 4 * image, images, 4 * (image * size + places[i]), 1 / 255)
        inner = w <= i < len(levels) - w
        if inner and min(min(levels[i - 1], levels[i + 1]), min(levels[i - w], levels[i + w])) < 128:
            sums[piece, -2] += cues[4 * (size + places[i]) + _EDGE_GAIN] / 127 - 1
            sums[piece, -1] += 1
