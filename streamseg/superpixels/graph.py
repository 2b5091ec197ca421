"""A frame's superpixels as a graph: sizes, means and adjacency."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .._support.jit import kernel

_MAX_NEIGHBOURS = 24
"""SLIC keeps a superpixel near its grid cell, so only the 5x5 cells around it can touch it in practice."""


@dataclass(frozen=True, eq=False)
class Superpixels:
    """K superpixels and the E pairs of them that touch."""

    labels: np.ndarray
    """int32 (h, w) in 0..K-1."""
    size: np.ndarray
    """float32 (K,): pixels."""
    centre: np.ndarray
    """float32 (K, 2): x, y in working pixels."""
    lab: np.ndarray
    """float32 (K, 3): mean L'ab."""
    image: np.ndarray
    """uint8 (h, w, 3): the picture, BGR."""
    edges: np.ndarray
    """int32 (E, 2): 4-connected neighbours, lower label first, sorted by it."""
    contact: np.ndarray
    """float32 (E,): pixel pairs along each shared boundary."""

    @classmethod
    def from_labels(cls, labels: np.ndarray, count: int, lab: np.ndarray, bgr: np.ndarray) -> "Superpixels":
        """Measure `labels`, which must use all of 0..count-1, on (3, h, w) `lab` and (h, w, 3) `bgr`."""
        sums = np.zeros((count, 6), np.float32)
        _sum_statistics(labels, lab, sums)
        means = sums[:, 1:] / sums[:, :1]
        others = np.full((count, _MAX_NEIGHBOURS), -1, np.int32)
        contacts = np.zeros((count, _MAX_NEIGHBOURS), np.float32)
        edges = np.empty((count * _MAX_NEIGHBOURS, 2), np.int32)
        found = _find_contacts(labels, others, contacts, edges)
        centre, mean_lab = means[:, :2].copy(), means[:, 2:].copy()
        contact = contacts.reshape(-1)[:found].copy()
        return cls(labels, sums[:, 0].copy(), centre, mean_lab, bgr, edges[:found].copy(), contact)

    def __len__(self) -> int:
        return len(self.size)

    @cached_property
    def bgr(self) -> np.ndarray:
        """float32 (K, 3): mean colour in 0..255."""
        return self.mean(self.image)

    def mean(self, image: np.ndarray) -> np.ndarray:
        """Each superpixel's mean of an (h, w) or (h, w, C) image, as float32 (K,) or (K, C)."""
        pixels = np.ascontiguousarray(image, np.float32).reshape(self.labels.size, -1)
        sums = np.zeros((len(self), pixels.shape[1]), np.float32)
        _sum_channels(self.labels.reshape(-1), pixels, sums)
        return (sums / self.size[:, None]).reshape(len(self), *image.shape[2:])

    def sample(self, image: np.ndarray) -> np.ndarray:
        """As `mean`, for a smooth float32 image, from a quarter of the pixels and the one at the centre."""
        pixels = image.reshape(*self.labels.shape, -1)
        sums = np.empty((len(self), pixels.shape[2] + 1), np.float32)
        _sample(self.labels, self.centre, pixels, sums)
        return (sums[:, :-1] / sums[:, -1:]).reshape(len(self), *image.shape[2:])

    def texture(self, grey: np.ndarray) -> np.ndarray:
        """float32 (K,): the mean of |dI/dx| + |dI/dy| in grey levels, from a quarter of the pixels."""
        sums = np.zeros((2, len(self)), np.float32)
        _sum_gradients(self.labels, grey, sums)
        return sums[0] / (sums[1] + np.float32(1e-3))

    def paint(self, values: np.ndarray) -> np.ndarray:
        """The (h, w) or (h, w, C) image in which each pixel has its superpixel's value."""
        if values.dtype == np.float32 and values.ndim == 1:
            return look_up(values, self.labels)
        return values.take(self.labels, axis=0)


def look_up(table: np.ndarray, indices: np.ndarray) -> np.ndarray:
    """`table[indices]` for a float32 table and int32 indices, which NumPy would first widen and check."""
    image = np.empty(indices.shape, np.float32)
    _paint(indices.reshape(-1), np.ascontiguousarray(table), image.reshape(-1))
    return image


@kernel
def _sum_statistics(labels: np.ndarray, lab: np.ndarray, sums: np.ndarray) -> None:
    for y in range(labels.shape[0]):
        for x in range(labels.shape[1]):
            k = np.uint32(labels[y, x])
            sums[k, 0] += np.float32(1)
            sums[k, 1] += np.float32(x)
            sums[k, 2] += np.float32(y)
            for c in range(3):
                sums[k, 3 + c] += lab[c, y, x]


@kernel
def _sum_channels(labels: np.ndarray, pixels: np.ndarray, sums: np.ndarray) -> None:
    for c in range(pixels.shape[1]):
        for i in range(labels.size):
            sums[np.uint32(labels[i]), c] += pixels[i, c]


@kernel
def _sum_gradients(labels: np.ndarray, grey: np.ndarray, sums: np.ndarray) -> None:
    for y in range(0, labels.shape[0] - 1, 2):
        row, below, owners = grey[y], grey[y + 1], labels[y]
        for x in range(0, labels.shape[1] - 1, 2):
            k, level = np.uint32(owners[x]), np.float32(row[x])
            sums[0, k] += abs(np.float32(row[x + 1]) - level) + abs(np.float32(below[x]) - level)
            sums[1, k] += np.float32(1)


@kernel
def _paint(labels: np.ndarray, values: np.ndarray, image: np.ndarray) -> None:
    for i in range(len(labels)):
        image[i] = values[np.uint32(labels[i])]


@kernel
def _sample(labels: np.ndarray, centres: np.ndarray, pixels: np.ndarray, sums: np.ndarray) -> None:
    h, w, channels = pixels.shape
    for i in range(len(sums)):
        y, x = min(int(centres[i, 1] + 0.5), h - 1), min(int(centres[i, 0] + 0.5), w - 1)
        for c in range(channels):
            sums[i, c] = np.float32(0.01) * pixels[y, x, c]
        sums[i, channels] = 0.01
    for y in range(0, h, 2):
        for x in range(0, w, 2):
            k = np.uint32(labels[y, x])
            sums[k, 0] += pixels[y, x, 0]
            for c in range(1, channels):
                sums[k, c] += pixels[y, x, c]
            sums[k, channels] += np.float32(1)


@kernel
def _find_contacts(labels: np.ndarray, others: np.ndarray, contacts: np.ndarray, edges: np.ndarray) -> int:
    """Count touching pixel pairs, then pack the pairs into `edges` and the start of `contacts`."""
    h, w = labels.shape
    pairs, starts = np.empty((3, w + 1), np.int32), np.empty(w + 1, np.int32)
    for y in range(h):
        # Boundaries are unpredictable, so list the runs of a row and the one below without branching.
        row, below, runs = labels[y], labels[min(y + 1, h - 1)], 1
        starts[0] = 0
        for x in range(1, w):
            starts[np.uint32(runs)] = x
            runs += (row[x] != row[x - 1]) | (below[x] != below[x - 1])
        starts[runs] = w
        for direction in range(2):
            listed = 0
            for run in range(runs):
                start, end = np.uint32(starts[run]), np.uint32(starts[run + 1])
                own, other = row[start], below[start] if direction else row[np.uint32(min(end, w - 1))]
                at = np.uint32(listed)
                pairs[0, at], pairs[1, at] = min(own, other), max(own, other)
                pairs[2, at] = end - start if direction else 1
                listed += own != other
            for i in range(listed):
                low, high = np.uint32(pairs[0, i]), pairs[1, i]
                for slot in range(others.shape[1]):
                    if others[low, slot] == high or others[low, slot] < 0:
                        others[low, slot] = high
                        contacts[low, slot] += np.float32(pairs[2, i])
                        break
    packed = contacts.reshape(-1)
    found = 0
    for k in range(others.shape[0]):
        for slot in range(others.shape[1]):
            if others[k, slot] < 0:
                break
            edges[found, 0], edges[found, 1], packed[found] = k, others[k, slot], contacts[k, slot]
            found += 1
    return found
