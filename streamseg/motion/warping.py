"""Superpixels moved back onto the previous frame: how well they fit there, and what they inherit."""

from dataclasses import dataclass

import cv2
import numpy as np

from .._support.jit import kernel
from .._support.lanes import LANES, add_lanes, add_values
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
    owners, count = superpixels.labels[::2, ::2].ravel(), len(superpixels)
    sums, means = np.zeros((count, 8), np.float32), np.empty((3, count), np.float32)
    targets, errors = np.empty((2, len(owners)), np.int32), np.empty((2, len(owners)), np.float32)
    packed = np.empty(superpixels.labels.size, np.uint64)
    _compare(owners, bgr, previous.reshape(-1), flow, field, packed, targets, errors, sums)
    _choose(owners, sums, means, targets, errors)
    return Warp(means[0], means[1], means[2], owners, targets[0], errors[0])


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


def along(image: np.ndarray, flow: np.ndarray, interpolation: int = cv2.INTER_NEAREST) -> np.ndarray:
    """The previous frame's `image` in this one: each pixel reads it where the (h, w, 2) `flow` leads."""
    flags = interpolation | cv2.WARP_RELATIVE_MAP
    return cv2.remap(image, flow, None, flags, borderMode=cv2.BORDER_REPLICATE)


@kernel
def _compare(
    owners: np.ndarray,
    bgr: np.ndarray,
    previous: np.ndarray,
    flow: np.ndarray,
    field: np.ndarray,
    packed: np.ndarray,
    targets: np.ndarray,
    errors: np.ndarray,
    sums: np.ndarray,
) -> None:
    """Fill in where each pixel lands by each way, or -1, and its error. Sum errors and counts by superpixel.

    A colour is `packed` into 21 bits a channel, so that one product interpolates all three.
    """
    f, u = np.float32, np.uint64
    (h, w, _), columns = bgr.shape, (bgr.shape[1] + 1) // 2
    for i in range(len(packed)):
        packed[i] = u(previous[3 * i]) | u(previous[3 * i + 1]) << u(21) | u(previous[3 * i + 2]) << u(42)
    for y in range(0, h, 2):
        for x in range(0, w, 2):
            n = u(y // 2 * columns + x // 2)
            k = u(owners[n])
            for way in range(2):
                at_x = f(x) + (field[k, 0] if way else flow[y, x, 0])
                at_y = f(y) + (field[k, 1] if way else flow[y, x, 1])
                targets[way, n], errors[way, n] = -1, 0
                if f(-0.5) < at_x < f(w - 1) and f(-0.5) < at_y < f(h - 1):
                    across, down = np.int64(max(at_x, f(0)) * f(64)), np.int64(max(at_y, f(0)) * f(64))
                    first, right, lower = u((down >> 6) * w + (across >> 6)), u(across & 63), u(down & 63)
                    above = packed[first] * (u(64) - right) + packed[first + u(1)] * right
                    below = packed[first + u(w)] * (u(64) - right) + packed[first + u(w + 1)] * right
                    seen, error = above * (u(64) - lower) + below * lower, np.int64(0)
                    for c in range(3):
                        level = np.int64(seen >> u(21 * c) & u(0x1FFFFF))
                        error += abs(level - 4096 * np.int64(bgr[y, x, c]))
                    targets[way, n] = (down + 32 >> 6) * w + (across + 32 >> 6)
                    errors[way, n] = f(error) * f(1 / 4096)
            add_values(sums, 8 * k, errors[0, n], errors[1, n], targets[0, n] >= 0, targets[1, n] >= 0)
            sums[k, 4] += f(1)


@kernel
def _choose(
    owners: np.ndarray, sums: np.ndarray, means: np.ndarray, targets: np.ndarray, errors: np.ndarray
) -> None:
    """Score both ways on each superpixel. The first rows become the better way's targets and weights."""
    slight, scale = np.float32(1e-3), np.float32(_MISMATCH**2)
    for row in range(len(sums)):
        for way in range(2):
            means[way, row] = sums[row, way] / (sums[row, 2 + way] + slight)
        means[2, row] = (min(sums[row, 2], sums[row, 3]) + slight) / (sums[row, 4] + slight)
    for i in range(len(owners)):
        k = np.uint32(owners[i])
        better = np.uint32(means[0, k] >= means[1, k])
        target, error = targets[better, i], errors[better, i]
        targets[0, i], errors[0, i] = (
            max(target, 0),
            np.float32(target >= 0) * scale / (scale + error * error),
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
