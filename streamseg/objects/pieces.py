"""The mask cut along superpixels into pieces, which are the units that objects are made of."""

from dataclasses import dataclass

import cv2
import numpy as np

from .._support.jit import kernel
from ..foreground.masker import Evidence
from ..superpixels.graph import Superpixels


@dataclass(frozen=True, eq=False)
class Pieces:
    """The P superpixels that hold some of the mask. Lengths are working pixels; steps lead back in time."""

    index: np.ndarray
    """int (P,): which superpixels."""
    blob: np.ndarray
    """int (P,): the connected part of the mask that each is in."""
    heir: np.ndarray
    """int (P,): the track that most of its pixels belonged to in the previous frame, or 0."""
    area: np.ndarray
    centre: np.ndarray
    lab: np.ndarray
    step: np.ndarray
    own: np.ndarray
    """(P, 2): the step, less the camera's."""
    reliance: np.ndarray
    """(P,): the weight of its step in an object's. Flow is best inside an object and where it fits."""

    @classmethod
    def cut(
        cls,
        mask: np.ndarray,
        superpixels: Superpixels,
        evidence: Evidence,
        tracks: np.ndarray,
        smallest: float,
    ) -> "Pieces":
        """Cut bool `mask`, erasing its blobs below `smallest` pixels. `tracks` is the last frame's keys."""
        count, blobs = cv2.connectedComponents(mask.view(np.uint8), ltype=cv2.CV_32S)
        table = np.zeros((len(superpixels), 4), np.int32)
        origin = evidence.residuals.origin
        _collect(blobs, superpixels.labels, np.zeros(count, np.int32), float(smallest), mask, table)
        _inherit(origin.owners, origin.targets, origin.weights, tracks.reshape(-1), table)
        index = np.flatnonzero(table[:, 0])
        area, blob, heir, _ = table[index].T
        residuals = evidence.residuals
        reliance = (
            (area / superpixels.size[index]) ** 2
            * area
            * (residuals.gate[index] + 0.05)
            * (residuals.corners[index, 0] + 0.2)
            * residuals.trust[index]
        )
        arrays = (superpixels.centre, superpixels.lab, residuals.step, residuals.own)
        centre, lab, step, own = (array.take(index, axis=0) for array in arrays)
        return cls(index, blob, heir, area.astype(np.float32), centre, lab, step, own, reliance)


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
    mask: np.ndarray,
    table: np.ndarray,
) -> None:
    """Fill columns 0 and 1 with each superpixel's masked pixels and its largest blob."""
    flat, owners, kept = blobs.reshape(-1), labels.reshape(-1), mask.reshape(-1)
    for i in range(len(flat)):
        if flat[i]:
            sizes[flat[i]] += 1
    for i in range(len(flat)):
        blob = flat[i]
        if blob and sizes[blob] < smallest:
            kept[i] = False
        elif blob:
            k = owners[i]
            table[k, 0] += 1
            if sizes[blob] > sizes[table[k, 1]]:
                table[k, 1] = blob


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
