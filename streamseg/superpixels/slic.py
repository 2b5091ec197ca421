"""SLIC (Achanta et al. 2012) in weighted L'ab, arranged so that the pixel loops vectorise."""

import functools

import numpy as np

from .._support.jit import kernel
from .._support.lanes import LANES, add_values, fill_lanes


def slic(lab: np.ndarray, count: int, compactness: float, iterations: int) -> tuple[np.ndarray, int]:
    """Return int32 (h, w) labels in 0..K-1, every one in use, and K, which is close to `count`.

    A pixel chooses among the centres seeded in the 3x3 grid cells around it or, in up to two iterations,
    when centres have hardly moved, the nearest 2x2. Connectivity is not enforced, so a superpixel may hold
    stray pixels of its colour.
    """
    _, h, w = lab.shape
    step = max((h * w / count) ** 0.5, 2.0)
    rows, columns = max(1, round(h / step)), max(1, round(w / step))
    span = 2 if iterations <= 2 else 3
    owners, tops, lefts = _grid(h, w, rows, columns, span)
    labels, centres = np.empty((h, w), np.int32), np.empty((rows * columns, 8), np.float32)
    spread, best = np.empty((span * span, 6, w + LANES), np.float32), np.empty(w, np.float32)
    weight = np.float32(compactness / step)
    # Early rounds only move the centres, for which every second row is enough.
    stride = 2 if step >= 5 else 1
    for round_ in range(iterations):
        _move_centres(lab, owners, stride, weight, centres)
        last = round_ == iterations - 1
        _assign(lab, centres, columns, tops, lefts, 1 if last else stride, weight, spread, best, labels)
        owners = labels
    return labels, _close_gaps(labels, np.zeros(rows * columns, np.int32))


@functools.lru_cache(4)
def _grid(h: int, w: int, rows: int, columns: int, span: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each pixel's cell; then the rows and the columns from which cell -1, 0, 1... is the first candidate."""
    cells = np.arange(h)[:, None] * rows // h * columns + np.arange(w) * columns // w
    tops, lefts = (
        ((2 * np.arange(size) * count - (span - 1) * size) // (2 * size)).searchsorted(
            np.arange(-1, count + 1)
        )
        for size, count in ((h, rows), (w, columns))
    )
    return cells.astype(np.int32), tops, lefts


@kernel
def _move_centres(
    lab: np.ndarray, labels: np.ndarray, stride: int, weight: np.float32, centres: np.ndarray
) -> None:
    """Centres become (L', a, b, weighted x, weighted y, count); one with no pixels moves out of reach."""
    for i in range(centres.shape[0]):
        for c in range(8):
            centres[i, c] = 0
    for y in range(0, labels.shape[0], stride):
        for column in range((y // stride) % stride, labels.shape[1], stride):
            x = np.uint32(column)
            at = 8 * np.int64(labels[y, x])
            add_values(centres, at, lab[0, y, x], lab[1, y, x], lab[2, y, x], np.float32(x) * weight)
            add_values(centres, at + 4, np.float32(y) * weight, 1, 0, 0)
    for i in range(centres.shape[0]):
        for c in range(5):
            centres[i, c] = centres[i, c] / centres[i, 5] if centres[i, 5] > 0 else np.float32(1e6)


@kernel
def _assign(
    lab: np.ndarray,
    centres: np.ndarray,
    columns: int,
    tops: np.ndarray,
    lefts: np.ndarray,
    stride: int,
    weight: np.float32,
    spread: np.ndarray,
    best: np.ndarray,
    labels: np.ndarray,
) -> None:
    """Give each pixel its nearest centre. `spread` repeats the candidates along a row of pixels."""
    w, rows, span = labels.shape[1], len(centres) // columns, int(np.sqrt(len(spread)) + 0.5)
    length = spread.shape[2]
    for band in range(len(tops) - 1):
        for row in range(band + span - 2 if band else -1, band + span - 1):
            for side in range(span):
                into = ((row + span) % span * span + side) * 6 * length
                for block in range(len(lefts) - 1):
                    k = min(max(row, 0), rows - 1) * columns + min(max(block - 1 + side, 0), columns - 1)
                    x = lefts[block]
                    while x < lefts[block + 1]:
                        for c in range(5):
                            fill_lanes(spread, into + c * length + x, centres[k, c])
                        fill_lanes(spread, into + 5 * length + x, k)
                        x += LANES
        for y in range(tops[band] + tops[band] % stride, tops[band + 1], stride):
            lightness, a, b, at_y = lab[0, y], lab[1, y], lab[2, y], np.float32(y) * weight
            for group in range(0, len(spread), 4):  # Four candidates share a pass over the row.
                four, owners = spread[min(group, len(spread) - 4) :], labels[y]
                for x in range(w):
                    least, owner = best[x], np.float32(owners[x])
                    least = least if group else np.float32(1e30)
                    for n in range(4):
                        dl, da, db = lightness[x] - four[n, 0, x], a[x] - four[n, 1, x], b[x] - four[n, 2, x]
                        dx, dy = np.float32(np.int32(x)) * weight - four[n, 3, x], at_y - four[n, 4, x]
                        distance, other = dl * dl + da * da + db * db + dx * dx + dy * dy, four[n, 5, x]
                        owner, least = other if distance < least else owner, min(distance, least)
                    best[x], owners[x] = least, np.int32(owner)


@kernel
def _close_gaps(labels: np.ndarray, renamed: np.ndarray) -> int:
    flat = labels.reshape(-1)
    for i in range(flat.size):
        renamed[np.uint32(flat[i])] = 1
    count = 0
    for k in range(renamed.size):
        used = renamed[k]
        renamed[k] = count
        count += used
    if count < renamed.size:
        for i in range(flat.size):
            flat[i] = renamed[np.uint32(flat[i])]
    return count
