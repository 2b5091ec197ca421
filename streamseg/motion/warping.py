"""Superpixels moved back onto the previous frame: how well they fit there, and what they inherit."""

from dataclasses import dataclass

import cv2
import numpy as np

from .._support.jit import kernel
from .._support.lanes import LANES, add_lanes
from ..superpixels.graph import Superpixels

_MISMATCH = 40.0
"""Colour difference, summed over channels, at which a pixel inherits half as much."""


@dataclass(frozen=True, eq=False)
class Warp:
    """Every second pixel of every second row, moved back in two ways. N such pixels, K superpixels."""

    flow_error: np.ndarray
    """float32 (K,): the mean absolute colour difference along the flow, summed over channels."""
    field_error: np.ndarray
    """float32 (K,): the same along the camera's field."""
    inside: np.ndarray
    """float32 (K,): the lesser share of the pixels that land inside the previous frame."""
    owners: np.ndarray
    """int32 (N,): each pixel's superpixel."""
    targets: np.ndarray
    """int32 (N,): the flat index of the pixel where it lands, by the way that fits its superpixel better."""
    weights: np.ndarray
    """float32 (N,): how alike the two are; 0 outside the frame."""

    def carry(self, previous_labels: np.ndarray, values: np.ndarray) -> np.ndarray:
        """Bring float32 (K', C) values of the previous superpixels here, as (C, K).

        C is a multiple of LANES. The values fade to 0 where colours differ.
        """
        sums = np.zeros((len(self.inside), values.shape[1]), np.float32)
        totals = np.full(len(sums), 1e-6, np.float32)
        _carry(self.owners, self.targets, self.weights, previous_labels.reshape(-1), values, sums, totals)
        return cv2.transpose(sums) / totals


def warp(
    superpixels: Superpixels, bgr: np.ndarray, previous: np.ndarray, flow: np.ndarray, field: np.ndarray
) -> Warp:
    """Move each pixel by the (h, w, 2) `flow`, and by its superpixel's step in float32 (K, 2) `field`."""
    owners = superpixels.labels[::2, ::2].copy()
    rows, columns = owners.shape
    places = np.empty((2, 2 * rows, columns), np.float32)
    _aim(owners, flow, field, places)
    seen = cv2.remap(previous, places[0], places[1], cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    errors = cv2.absdiff(seen, np.concatenate([_every_second(bgr)] * 2))
    sums = np.zeros((len(superpixels), 5), np.float32)
    means = np.empty((3, len(superpixels)), np.float32)
    owners = owners.reshape(-1)
    targets, weights = np.empty(len(owners), np.int32), np.empty(len(owners), np.float32)
    h, w, _ = bgr.shape
    _choose(owners, places.reshape(2, 2, -1), errors.reshape(2, -1), h, w, sums, means, targets, weights)
    return Warp(means[0], means[1], means[2], owners, targets, weights)


def pull(
    image: np.ndarray,
    to_source: np.ndarray,
    border: int = cv2.BORDER_REPLICATE,
    interpolation: int = cv2.INTER_LINEAR,
    shape: tuple[int, int] | None = None,
) -> np.ndarray:
    """The inverse warp: each pixel reads `image` where the 3x3 `to_source` takes it.

    The result has the image's `shape`, unless another is given.
    """
    flags = interpolation | cv2.WARP_INVERSE_MAP
    return cv2.warpPerspective(
        image, to_source, (shape or image.shape)[1::-1], flags=flags, borderMode=border
    )


def _every_second(image: np.ndarray) -> np.ndarray:
    """`image[::2, ::2]`, which NumPy would copy a byte at a time."""
    h, w, _ = image.shape
    even = cv2.copyMakeBorder(image, 0, h % 2, 0, w % 2, cv2.BORDER_REPLICATE)
    return cv2.resize(even, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_NEAREST)


@kernel
def _aim(owners: np.ndarray, flow: np.ndarray, field: np.ndarray, places: np.ndarray) -> None:
    """Fill a map of x and one of y, each with the flow's rows above the field's."""
    rows, columns = owners.shape
    for y in range(rows):
        for x in range(columns):
            k, at_x, at_y = np.uint32(owners[y, x]), np.float32(2 * x), np.float32(2 * y)
            places[0, y, x], places[1, y, x] = at_x + flow[2 * y, 2 * x, 0], at_y + flow[2 * y, 2 * x, 1]
            places[0, rows + y, x], places[1, rows + y, x] = at_x + field[k, 0], at_y + field[k, 1]


@kernel
def _choose(
    owners: np.ndarray,
    places: np.ndarray,
    errors: np.ndarray,
    h: int,
    w: int,
    sums: np.ndarray,
    means: np.ndarray,
    targets: np.ndarray,
    weights: np.ndarray,
) -> None:
    """Score both ways on each superpixel, then follow the better. `sums` holds errors, counts and a total."""
    totals, inside = np.empty((2, len(owners)), np.float32), np.empty((2, len(owners)), np.float32)
    half, right, bottom = np.float32(0.5), np.float32(w - 1), np.float32(h - 1)
    for way in range(2):
        xs, ys, error = places[0, way], places[1, way], errors[way]
        for i in range(len(owners)):
            within = np.float32((xs[i] > -half) & (ys[i] > -half) & (xs[i] < right) & (ys[i] < bottom))
            inside[way, i] = within
            totals[way, i] = within * np.float32(np.int32(error[3 * i] + error[3 * i + 1] + error[3 * i + 2]))
    for i in range(len(owners)):
        k = np.uint32(owners[i])
        for way in range(2):
            sums[k, way] += totals[way, i]
            sums[k, 2 + way] += inside[way, i]
        sums[k, 4] += np.float32(1)
    for row in range(len(sums)):
        for way in range(2):
            means[way, row] = sums[row, way] / (sums[row, 2 + way] + np.float32(1e-3))
        means[2, row] = (min(sums[row, 2], sums[row, 3]) + np.float32(1e-3)) / (
            sums[row, 4] + np.float32(1e-3)
        )
    for i in range(len(owners)):
        k = np.uint32(owners[i])
        better = np.uint32(means[0, k] >= means[1, k])
        within, scale = inside[better, i], np.float32(_MISMATCH**2)
        x, y = places[0, better, i] * within + half, places[1, better, i] * within + half
        targets[i], weights[i] = (
            np.int32(y) * w + np.int32(x),
            within * scale / (scale + totals[better, i] ** 2),
        )


@kernel
def _carry(
    owners: np.ndarray,
    targets: np.ndarray,
    weights: np.ndarray,
    labels: np.ndarray,
    values: np.ndarray,
    sums: np.ndarray,
    totals: np.ndarray,
) -> None:
    channels = values.shape[1]
    for i in range(len(owners)):
        k, source, weight = np.uint32(owners[i]), np.uint32(labels[np.uint32(targets[i])]), weights[i]
        for c in range(0, channels, LANES):
            add_lanes(sums, k * channels + c, values, source * channels + c, weight)
        totals[k] += np.float32(0.95) * weight + np.float32(0.05)
