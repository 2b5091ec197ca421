"""Superpixels moved back onto the previous frame: how well they fit there, and what they inherit."""

from dataclasses import dataclass

import numpy as np

from ..jit import kernel
from ..superpixels.graph import Superpixels

_MISMATCH = 40.0
"""Colour difference, summed over channels, at which a pixel inherits half as much."""


@dataclass(frozen=True, eq=False)
class Warp:
    """Every second pixel of every second row, moved by some step. N such pixels, K superpixels."""

    error: np.ndarray
    """float32 (K,): mean absolute colour difference, summed over channels."""
    inside: np.ndarray
    """float32 (K,): share of the pixels that land inside the previous frame."""
    owners: np.ndarray
    """int32 (N,): each pixel's superpixel."""
    targets: np.ndarray
    """int32 (N,): the flat index of the pixel on which it lands."""
    weights: np.ndarray
    """float32 (N,): how alike the two are; 0 outside the frame."""

    def where(self, chosen: np.ndarray, other: "Warp") -> "Warp":
        """This warp for the bool (K,) `chosen` superpixels, and the other for the rest."""
        pixels = chosen.take(self.owners)
        return Warp(
            np.where(chosen, self.error, other.error),
            np.where(chosen, self.inside, other.inside),
            self.owners,
            np.where(pixels, self.targets, other.targets),
            np.where(pixels, self.weights, other.weights),
        )

    def carry(self, previous_labels: np.ndarray, values: np.ndarray) -> np.ndarray:
        """Bring (K', C) values of the previous superpixels here. They fade to 0 where colours differ."""
        sums = np.zeros((len(self.error), values.shape[1] + 1), np.float32)
        _carry(self.owners, self.targets, self.weights, previous_labels.reshape(-1), values, sums)
        return sums[:, :-1] / (sums[:, -1:] + np.float32(1e-6))


def warp(
    superpixels: Superpixels,
    bgr: np.ndarray,
    previous: np.ndarray,
    flow: np.ndarray,
    steps: np.ndarray,
    use_flow: np.ndarray,
) -> Warp:
    """Move each superpixel by its (K, 2) step or, where (K,) `use_flow` is set, its pixels by `flow`."""
    owners = superpixels.labels[::2, ::2].flatten()
    targets = np.empty(len(owners), np.int32)
    weights = np.empty(len(owners), np.float32)
    sums = np.zeros((len(superpixels), 3), np.float32)
    _warp(owners, bgr, previous, flow, steps.astype(np.float32), use_flow, targets, weights, sums)
    sums[:, 1:] += np.float32(1e-3)
    return Warp(sums[:, 0] / sums[:, 1], sums[:, 1] / sums[:, 2], owners, targets, weights)


@kernel
def _warp(
    owners: np.ndarray,
    bgr: np.ndarray,
    previous: np.ndarray,
    flow: np.ndarray,
    steps: np.ndarray,
    use_flow: np.ndarray,
    targets: np.ndarray,
    weights: np.ndarray,
    sums: np.ndarray,
) -> None:
    h, w, _ = bgr.shape
    now, before = bgr.reshape(-1), previous.reshape(-1)
    i = -1
    for y in range(0, h, 2):
        for x in range(0, w, 2):
            i += 1
            k = np.uint32(owners[i])
            u, v = (flow[y, x, 0], flow[y, x, 1]) if use_flow[k] else (steps[k, 0], steps[k, 1])
            # Fixed point, in sixteenths of a pixel.
            fx, fy = (
                np.int64(u * np.float32(16) + np.float32(16 * x + 0.5)),
                np.int64(v * np.float32(16) + np.float32(16 * y + 0.5)),
            )
            sums[k, 2] += np.float32(1)
            if fx < 0 or fy < 0 or fx >= 16 * (w - 1) or fy >= 16 * (h - 1):
                targets[i], weights[i] = 0, 0
                continue
            a, b, at, here, total = fx & 15, fy & 15, 3 * ((fy >> 4) * w + (fx >> 4)), 3 * (y * w + x), 0
            for c in range(3):
                top = before[np.uint64(at + c)] * (16 - a) + before[np.uint64(at + c + 3)] * a
                low = before[np.uint64(at + c + 3 * w)] * (16 - a) + before[np.uint64(at + c + 3 * w + 3)] * a
                total += abs(top * (16 - b) + low * b - 256 * now[np.uint64(here + c)])
            error = np.float32(total) * np.float32(1 / 256)
            sums[k, 0] += error
            sums[k, 1] += np.float32(1)
            targets[i] = ((fy + 8) >> 4) * w + ((fx + 8) >> 4)
            weights[i] = np.float32(_MISMATCH**2) / (np.float32(_MISMATCH**2) + error * error)


@kernel
def _carry(
    owners: np.ndarray,
    targets: np.ndarray,
    weights: np.ndarray,
    labels: np.ndarray,
    values: np.ndarray,
    sums: np.ndarray,
) -> None:
    channels = values.shape[1]
    for i in range(len(owners)):
        k, source, weight = np.uint32(owners[i]), np.uint32(labels[np.uint32(targets[i])]), weights[i]
        for c in range(channels):
            sums[k, c] += weight * values[source, c]
        sums[k, channels] += np.float32(0.95) * weight + np.float32(0.05)
