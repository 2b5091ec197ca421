"""The mask's blobs cut along superpixels into pieces, which are the units that objects are made of."""

from dataclasses import dataclass

import numpy as np

from .._support.jit import kernel
from ..foreground.evidence import LEVELS_PER_ODDS
from ..foreground.residuals import Residuals
from ..superpixels.graph import Superpixels
from .blobs import find_blobs

_ALIKE = 0.3
"""A pixel inherits a track if its weight in the warp to the previous frame is above this."""


@dataclass(frozen=True, eq=False)
class Pieces:
    """P pieces, each the part of one blob in one superpixel, and their N pixels, at the working size."""

    pixels: np.ndarray
    """int (N,): flat indices of the mask's pixels."""
    labels: np.ndarray
    """int32 (N,): the piece of each, or -1 in a blob that is too small."""
    index: np.ndarray
    """int32 (P,): each piece's superpixel."""
    blob: np.ndarray
    """int32 (P,)."""
    previous: np.ndarray
    """int32 (P,): the track that most of its pixels belonged to in the previous frame, or 0."""
    area: np.ndarray
    """float32 (P,)."""
    odds: np.ndarray
    """float32 (P,): its pixels' mean log-odds."""
    reliance: np.ndarray
    """float32 (P,): its step's weight in an object's. Flow is best inside an object and where it fits."""
    centre: np.ndarray
    """float32 (P, 2)."""
    box: np.ndarray
    """float32 (P, 4): x0, y0, x1, y1 along its pixels' outer edges."""
    lab: np.ndarray
    """float32 (P, 3)."""
    step: np.ndarray
    """float32 (P, 2): back to the previous frame."""
    residual: np.ndarray
    """float32 (P, 2): the step, less the camera's."""

    @classmethod
    def cut(
        cls,
        soft_mask: np.ndarray,
        superpixels: Superpixels,
        residuals: Residuals,
        tracks: np.ndarray,
        smallest: float,
    ) -> Pieces:
        """Cut `soft_mask`, but for its blobs below `smallest` pixels. `tracks` is the last frame's keys."""
        pixels, labels, areas = find_blobs(soft_mask)
        links, first = np.empty((3, len(pixels)), np.int32), np.zeros(len(superpixels), np.int32)
        count = _number(pixels, superpixels.labels.ravel(), areas, float(smallest), first, links, labels)
        index, blob, _ = links[:, :count]
        sums, votes = np.zeros((3, count), np.float32), np.zeros((2, count), np.int32)
        centre, box = np.zeros((count, 2), np.float32), np.empty((count, 4), np.float32)
        origin, (area, odds, reliance) = residuals.origin, sums
        _measure(pixels, labels, soft_mask, origin.targets, origin.weights, tracks, sums, centre, box, votes)
        _rely(index, area, superpixels.size, residuals.gate, residuals.corners, residuals.trust, reliance)
        taken = (each.take(index, axis=0) for each in (superpixels.lab, residuals.step, residuals.residual))
        return cls(pixels, labels, index, blob, votes[0], area, odds, reliance, centre, box, *taken)


def groups_of(keys: np.ndarray) -> list[np.ndarray]:
    """The indices that share each value of `keys`, which are not negative."""
    order, counts = keys.argsort(kind="stable"), np.bincount(keys)
    ends = counts[counts > 0].cumsum().tolist()
    return [order[start:end] for start, end in zip([0, *ends], ends, strict=False)]


@kernel
def _number(
    pixels: np.ndarray,
    superpixels: np.ndarray,
    areas: np.ndarray,
    smallest: float,
    first: np.ndarray,
    links: np.ndarray,
    labels: np.ndarray,
) -> int:
    """Turn `labels` from blobs into pieces, and count those. `links` holds each one's superpixel and blob.

    A superpixel's pieces are a linked list, from 1, through `first` and the third row of `links`.
    """
    count = 0
    for i in range(len(pixels)):
        blob, k = labels[i], np.uint32(superpixels[np.uint32(pixels[i])])
        piece = first[k]
        while piece and links[1, np.uint32(piece - 1)] != blob:
            piece = links[2, np.uint32(piece - 1)]
        if not piece and areas[blob] >= smallest:
            links[0, count], links[1, count], links[2, count] = k, blob, first[k]
            first[k] = piece = count = count + 1
        labels[i] = piece - 1
    return count


@kernel
def _measure(
    pixels: np.ndarray,
    labels: np.ndarray,
    soft_mask: np.ndarray,
    targets: np.ndarray,
    weights: np.ndarray,
    tracks: np.ndarray,
    sums: np.ndarray,
    centre: np.ndarray,
    box: np.ndarray,
    votes: np.ndarray,
) -> None:
    """Fill in area and odds, centre and box, and by a Boyer-Moore vote the previous track, with a counter.

    `targets` and `weights` are those of a `Warp`, for every second pixel of every second row.
    """
    w, before, y = soft_mask.shape[1], tracks.reshape(-1), 0
    for i in range(len(pixels)):
        while pixels[i] >= (y + 1) * w:
            y += 1
        if labels[i] < 0:
            continue
        p, x = np.uint32(labels[i]), np.uint32(pixels[i] - y * w)
        left, top = np.float32(x) - np.float32(0.5), np.float32(y) - np.float32(0.5)
        if not sums[0, p]:
            box[p, 0], box[p, 1], box[p, 2] = left, top, left
        box[p, 0], box[p, 2], box[p, 3] = min(box[p, 0], left), max(box[p, 2], left + 1), top + 1
        sums[0, p] += np.float32(1)
        sums[1, p] += np.float32(soft_mask[np.uint32(y), x])
        centre[p, 0] += np.float32(x)
        centre[p, 1] += np.float32(y)
        if (x | y) & 1 == 0:
            sample = np.uint32(y // 2 * ((w + 1) // 2) + x // 2)
            track = before[np.uint32(targets[sample])]
            if track and weights[sample] > _ALIKE:
                if votes[1, p] == 0:
                    votes[0, p] = track
                votes[1, p] += 1 if votes[0, p] == track else -1
    for piece in range(len(centre)):
        sums[1, piece] = (sums[1, piece] / sums[0, piece] - 127.5) / LEVELS_PER_ODDS
        for axis in range(2):
            centre[piece, axis] /= sums[0, piece]


@kernel
def _rely(
    index: np.ndarray,
    area: np.ndarray,
    sizes: np.ndarray,
    gate: np.ndarray,
    corners: np.ndarray,
    trust: np.ndarray,
    reliance: np.ndarray,
) -> None:
    for p in range(len(index)):
        k = index[p]
        reliance[p] = (area[p] / sizes[k]) ** 2 * area[p] * (gate[k] + 0.05) * (corners[k] + 0.2) * trust[k]
