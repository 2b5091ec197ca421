"""A frame's superpixels as a graph: sizes, means and adjacency."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .._support.jit import kernel
from .._support.lanes import add_values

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
    def from_labels(cls, labels: np.ndarray, count: int, lab: np.ndarray, bgr: np.ndarray) -> Superpixels:
        """Measure `labels`, which must use all of 0..count-1, on (3, h, w) `lab` and (h, w, 3) `bgr`."""
        size, centre, mean_lab = (np.empty((count, *columns), np.float32) for columns in ((), (2,), (3,)))
        _measure(labels, lab, np.zeros((count, 8), np.float32), size, centre, mean_lab)
        room = count * _MAX_NEIGHBOURS
        edges, contact = np.empty((room, 2), np.int32), np.empty(room, np.float32)
        tallies = np.zeros((count, _MAX_NEIGHBOURS, 2), np.int32)
        found = _find_contacts(labels, np.empty(labels.shape[1], np.uint32), tallies, edges, contact)
        return cls(labels, size, centre, mean_lab, bgr, edges[:found].copy(), contact[:found].copy())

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
        means = np.empty((len(self), pixels.shape[2]), np.float32)
        _sample(self.labels, self.centre, pixels, np.empty((len(self), 4), np.float32), means)
        return means.reshape(len(self), *image.shape[2:])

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
def _measure(
    labels: np.ndarray,
    lab: np.ndarray,
    sums: np.ndarray,
    size: np.ndarray,
    centre: np.ndarray,
    means: np.ndarray,
) -> None:
    """Rows are visited four at a time, as each sum must wait for the last one to the same superpixel."""
    h, w = labels.shape
    owners, planes, quarter = labels.reshape(-1), lab.reshape(3, -1), (h + 3) // 4
    for first in range(quarter):
        for x in range(w):
            for part in range(4):
                y = first + part * quarter
                if y < h:
                    i = np.uint64(y * w + x)
                    at = 8 * np.int64(owners[i])
                    add_values(sums, at, planes[0, i], planes[1, i], planes[2, i], 1)
                    add_values(sums, at + 4, x, y, 0, 0)
    for k in range(len(sums)):
        size[k], centre[k, 0], centre[k, 1] = sums[k, 3], sums[k, 4] / sums[k, 3], sums[k, 5] / sums[k, 3]
        for c in range(3):
            means[k, c] = sums[k, c] / sums[k, 3]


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
def _sample(
    labels: np.ndarray, centres: np.ndarray, pixels: np.ndarray, sums: np.ndarray, means: np.ndarray
) -> None:
    """Channels are summed two at a time."""
    h, w, channels = pixels.shape
    owners, values, slight = labels.reshape(-1), pixels.reshape(-1, channels), np.float32(0.01)
    for a in range(0, channels, 2):
        b = min(a + 1, channels - 1)
        for k in range(len(sums)):
            y, x = min(int(centres[k, 1] + 0.5), h - 1), min(int(centres[k, 0] + 0.5), w - 1)
            sums[k, 0], sums[k, 1] = slight * pixels[y, x, a], slight * pixels[y, x, b]
            sums[k, 2], sums[k, 3] = slight, 0
        for y in range(0, h, 2):
            for x in range(0, w, 2):
                i = np.uint64(y * w + x)
                add_values(sums, 4 * np.int64(owners[i]), values[i, a], values[i, b], 1, 0)
        for k in range(len(sums)):
            means[k, a], means[k, b] = sums[k, 0] / sums[k, 2], sums[k, 1] / sums[k, 2]


@kernel
def _find_contacts(
    labels: np.ndarray, places: np.ndarray, tallies: np.ndarray, edges: np.ndarray, contact: np.ndarray
) -> int:
    """Fill `edges` and `contact`, and count them.

    `tallies` is a hash table for each lower label, of how much higher the other is and of their contact.
    The labels beside a superpixel's, and those in the row of cells below, seldom share a slot. Boundaries
    are unpredictable, so their `places` in a row are first listed without branching.
    """
    (h, w), flat = labels.shape, labels.reshape(-1)
    for y in range(h):
        for down in range(2 if y < h - 1 else 1):
            row, others = flat[y * w :], flat[y * w + (w if down else 1) :]
            listed = np.uint64(0)
            for x in range(w - 1 + down):
                places[listed] = x
                listed += np.uint64(row[x] != others[x])
            for i in range(listed):
                own, other = row[places[i]], others[places[i]]
                low, apart = np.uint32(min(own, other)), np.uint32(abs(own - other))
                slot = np.uint32(apart if apart < 4 else 4 + (apart & 15))
                for _ in range(_MAX_NEIGHBOURS):
                    if tallies[low, slot, 0] * (tallies[low, slot, 0] - apart) == 0:
                        tallies[low, slot, 0] = apart
                        tallies[low, slot, 1] += 1
                        break
                    slot = np.uint32((slot + 1) % _MAX_NEIGHBOURS)
    found = np.uint64(0)
    for k in range(len(tallies)):
        for entry in range(_MAX_NEIGHBOURS):
            edges[found, 0], edges[found, 1], contact[found] = (
                k,
                k + tallies[k, entry, 0],
                tallies[k, entry, 1],
            )
            found += np.uint64(tallies[k, entry, 0] > 0)
    return int(found)
