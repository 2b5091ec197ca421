"""The mask's connected parts, cut where they hang together by a neck."""

from typing import NamedTuple

import numpy as np

from .._support.jit import kernel
from ..foreground.evidence import LEVELS_PER_ODDS

_SURE = 128 + 4 * LEVELS_PER_ODDS
"""Above this level of the soft mask all pixels are equally sure, so no neck lies there."""
_SHALLOWEST = 0.8
"""Log-odds by which a neck must lie below the mean of each side."""
_SMALLEST_SIDE = 0.00012
"""The share of the picture that each side must have above the neck."""
_WIDTH, _RELATIVE_WIDTH = 0.025, 0.15
"""For each unit of log-odds that a neck lies lower, it may be that many picture sizes wide, or that many
sizes of its smaller side. A size is the root of an area."""


class Blobs(NamedTuple):
    """The N pixels of the mask."""

    pixels: np.ndarray
    """int (N,): flat indices, rising."""
    labels: np.ndarray
    """int32 (N,): the blob of each, from 1, with gaps in the numbers."""
    areas: np.ndarray
    """int32: pixels, by label."""


def find_blobs(soft_mask: np.ndarray) -> Blobs:
    """A watershed of uint8 (h, w) `soft_mask`, over its 4-connected pixels above 127.

    A pixel's level is the mean of it and its four neighbours, so a thin neck is a low one. Basins grow from
    the surest pixels down, and two that meet become one unless they meet at a low, narrow neck. Compare
    Najman and Schmitt, "Geodesic saliency of watershed contours and hierarchical segmentation" (1996).
    """
    pixels, (h, w) = np.flatnonzero(soft_mask > 127), soft_mask.shape
    links, basins = np.empty((2, len(pixels)), np.int32), np.empty((len(pixels) + 1, 4), np.int32)
    image, first = np.zeros((h + 2) * (w + 1), np.int32), np.zeros(_SURE + 1, np.int32)
    count = _flood(soft_mask, pixels, first, links, basins, image)
    return Blobs(pixels, links[0], basins[: count + 1, 1].copy())


@kernel
def _flood(
    soft_mask: np.ndarray,
    pixels: np.ndarray,
    first: np.ndarray,
    links: np.ndarray,
    basins: np.ndarray,
    image: np.ndarray,
) -> int:
    """Leave each pixel's blob in `links[0]`, and count the basins.

    Until then, the pixels of each level are a linked list, from 1, through `first` and `links[0]`. `links[1]`
    is their place in `image`, which holds basins and has an empty rim. `basins` is a union-find forest, with
    the columns parent, area, sum of levels and length of necks.
    """
    (h, w), count = soft_mask.shape, 0
    y, smallest, widest = h - 1, _SMALLEST_SIDE * h * w, _WIDTH * np.sqrt(h * w)
    for i in range(len(pixels) - 1, -1, -1):
        while pixels[i] < y * w:
            y -= 1
        x = pixels[i] - y * w
        total = np.int64(soft_mask[y, x]) + soft_mask[y, max(x - 1, 0)] + soft_mask[y, min(x + 1, w - 1)]
        level = min((total + soft_mask[max(y - 1, 0), x] + soft_mask[min(y + 1, h - 1), x]) // 5, _SURE)
        links[0, i], links[1, i], first[level] = first[level], (y + 1) * (w + 1) + x, i + 1
    for level in range(_SURE, -1, -1):
        link = first[level]
        while link:
            place, own = links[1, np.uint32(link - 1)], np.uint32(0)
            link = links[0, np.uint32(link - 1)]
            for step in (-1, -w - 1, 1, w + 1):
                other = np.uint32(image[np.uint32(place + step)])
                if (other == 0) | (other == own):
                    continue
                while basins[other, 0] != other:
                    basins[other, 0] = basins[np.uint32(basins[other, 0]), 0]
                    other = np.uint32(basins[other, 0])
                if own == 0 or own == other:
                    own = other
                    continue
                small, large = (own, other) if basins[own, 1] < basins[other, 1] else (other, own)
                basins[small, 3] += 1
                mean = min(basins[own, 2] / basins[own, 1], basins[other, 2] / basins[other, 1])
                depth, area = (mean - level) / LEVELS_PER_ODDS, basins[small, 1]
                wide = basins[small, 3] > depth * max(widest, _RELATIVE_WIDTH * np.sqrt(area))
                if wide or depth < _SHALLOWEST or area < smallest:
                    basins[small, 0] = own = large
                    basins[large, 1] += area
                    basins[large, 2] += basins[small, 2]
            if own == 0:
                count += 1
                own = np.uint32(count)
                basins[own, 0], basins[own, 1], basins[own, 2], basins[own, 3] = own, 0, 0, 0
            image[np.uint32(place)] = own
            basins[own, 1] += 1
            basins[own, 2] += level
    for i in range(len(pixels)):
        root = np.uint32(image[np.uint32(links[1, i])])
        while basins[root, 0] != root:
            root = np.uint32(basins[root, 0])
        links[0, i] = root
    return count
