"""The mask cut along superpixels into pieces, which are the units that objects are made of."""

from dataclasses import dataclass

import cv2
import numpy as np

from .._support.jit import kernel
from ..foreground.evidence import LEVELS_PER_ODDS
from ..foreground.residuals import Residuals
from ..superpixels.graph import Superpixels

_BRIDGE = 127 - 0.7 * LEVELS_PER_ODDS
"""Two parts of the mask are one blob if a path of pixels above this level joins them."""


@dataclass(frozen=True, eq=False)
class Pieces:
    """The P superpixels that hold some of the mask. Lengths are working pixels; steps lead back in time."""

    index: np.ndarray
    """int (P,): which superpixels."""
    blob: np.ndarray
    """int (P,): the connected part of the mask that each is in."""
    previous: np.ndarray
    """int (P,): the track that most of its pixels belonged to in the previous frame, or 0."""
    area: np.ndarray
    centre: np.ndarray
    """(P, 2): the centroid of its pixels on the mask."""
    odds: np.ndarray
    """(P,): their mean log-odds."""
    lab: np.ndarray
    step: np.ndarray
    residual: np.ndarray
    """(P, 2): the step, less the camera's."""
    reliance: np.ndarray
    """(P,): the weight of its step in an object's. Flow is best inside an object and where it fits."""

    @classmethod
    def cut(
        cls,
        soft_mask: np.ndarray,
        superpixels: Superpixels,
        residuals: Residuals,
        tracks: np.ndarray,
        smallest: float,
    ) -> "Pieces":
        """Cut `soft_mask`, erasing its blobs below `smallest` pixels. `tracks` is the last frame's keys."""
        count, blobs = cv2.connectedComponents((soft_mask > int(_BRIDGE)).view(np.uint8), ltype=cv2.CV_32S)
        table = np.zeros((len(superpixels), 7), np.int32)
        origin = residuals.origin
        _collect(blobs, superpixels.labels, np.zeros(count, np.int32), float(smallest), soft_mask, table)
        _inherit(origin.owners, origin.targets, origin.weights, tracks.reshape(-1), table)
        index = np.flatnonzero(table[:, 0])
        rows = table[index]
        area = rows[:, 0].astype(np.float32)
        means = rows[:, 4:] / area[:, None]
        reliance = (
            (area / superpixels.size[index]) ** 2
            * area
            * (residuals.gate[index] + 0.05)
            * (residuals.corners[index] + 0.2)
            * residuals.trust[index]
        )
        arrays = (superpixels.lab, residuals.step, residuals.residual)
        lab, step, residual = (array.take(index, axis=0) for array in arrays)
        odds = (means[:, 2] - 127.5) / LEVELS_PER_ODDS
        return cls(index, rows[:, 1], rows[:, 2], area, means[:, :2], odds, lab, step, residual, reliance)


def groups_of(keys: np.ndarray) -> list[np.ndarray]:
    """The indices that share each value of `keys`."""
    order = keys.argsort(kind="stable")
    ends = [*(np.flatnonzero(np.diff(keys[order])) + 1).tolist(), len(keys)]
    return [order[start:end] for start, end in zip([0, *ends], ends, strict=False) if end > start]


@kernel
def _collect(
    blobs: np.ndarray,
    labels: np.ndarray,
    sizes: np.ndarray,
    smallest: float,
    soft_mask: np.ndarray,
    table: np.ndarray,
) -> None:
    """Fill in each superpixel's masked area and largest blob, and from column 4 sums of x, y and level."""
    h, w = blobs.shape
    for y in range(h):
        if is_masked(soft_mask[y]):
            for x in range(w):
                if soft_mask[y, x] > 127:
                    sizes[np.uint32(blobs[y, x])] += 1
    for y in range(h):
        if not is_masked(soft_mask[y]):
            continue
        for x in range(w):
            if soft_mask[y, x] > 127:
                blob, k = np.uint32(blobs[y, x]), np.uint32(labels[y, x])
                if sizes[blob] < smallest:
                    soft_mask[y, x] = 0
                    continue
                table[k, 0] += 1
                table[k, 4] += x
                table[k, 5] += y
                table[k, 6] += soft_mask[y, x]
                if sizes[blob] > sizes[np.uint32(table[k, 1])]:
                    table[k, 1] = blob


@kernel
def is_masked(row: np.ndarray) -> bool:
    """Whether a row of a soft mask has a pixel on the mask. As vector code, it is worth asking first."""
    highest = np.uint8(0)
    for x in range(len(row)):
        highest = max(highest, row[x])
    return bool(highest > 127)


@kernel
def _inherit(
    owners: np.ndarray, targets: np.ndarray, weights: np.ndarray, tracks: np.ndarray, table: np.ndarray
) -> None:
    """Fill column 2 by a Boyer-Moore majority vote, with column 3 as its counter."""
    for i in range(len(owners)):
        k = owners[i]
        if table[k, 0] and weights[i] > 0.3 and tracks[targets[i]]:
            track = tracks[targets[i]]
            if table[k, 3] == 0:
                table[k, 2] = track
            table[k, 3] += 1 if table[k, 2] == track else -1
