"""SLIC (Achanta et al. 2012) in weighted L'ab, arranged so that the pixel loops vectorise."""

import cv2
import numpy as np

from .._support.jit import kernel


def weighted_lab(bgr: np.ndarray, lightness_weight: float) -> np.ndarray:
    """Eq. 1 of the clustering paper: float32 (3, h, w) planes m * L, a, b, with L in 0..100."""
    lab = np.empty((3, *bgr.shape[:2]), np.float32)
    _split_lab(cv2.cvtColor(bgr, cv2.COLOR_BGR2Lab), np.float32(lightness_weight * 100 / 255), lab)
    return lab


def slic(lab: np.ndarray, count: int, compactness: float, iterations: int) -> tuple[np.ndarray, int]:
    """Return int32 (h, w) labels in 0..K-1, every one in use, and K, which is close to `count`.

    A pixel chooses among the centres seeded in the 3x3 grid cells around it or, in up to two iterations,
    when centres have hardly moved, the nearest 2x2. Connectivity is not enforced, so a superpixel may hold
    stray pixels of its colour.
    """
    _, h, w = lab.shape
    step = max((h * w / count) ** 0.5, 2.0)
    rows, columns = max(1, round(h / step)), max(1, round(w / step))
    cell_y = (np.arange(h) * rows // h).astype(np.int32)
    cell_x = (np.arange(w) * columns // w).astype(np.int32)
    labels = cell_y[:, None] * np.int32(columns) + cell_x
    centres = np.zeros((rows * columns, 6), np.float32)
    span = 2 if iterations <= 2 else 3
    first_y = ((2 * np.arange(h) * rows - (span - 1) * h) // (2 * h)).astype(np.int32)
    first_x = ((2 * np.arange(w) * columns - (span - 1) * w) // (2 * w)).astype(np.int32)
    spread = np.empty((span, span, 6, w), np.float32)
    weight = np.float32(compactness / step)
    # Early rounds only move the centres, for which every second row is enough.
    stride = 2 if step >= 5 else 1
    for round_ in range(iterations):
        _move_centres(lab, labels, stride, weight, centres)
        last = round_ == iterations - 1
        _assign(lab, centres, columns, first_y, first_x, 1 if last else stride, weight, spread, labels)
    return labels, _close_gaps(labels, np.zeros(rows * columns, np.int32))


@kernel
def _split_lab(packed: np.ndarray, scale: np.float32, lab: np.ndarray) -> None:
    source = packed.reshape(-1)
    lightness, a, b = lab[0].reshape(-1), lab[1].reshape(-1), lab[2].reshape(-1)
    for i in range(a.size):
        lightness[i] = np.float32(source[3 * i]) * scale
        a[i] = np.float32(source[3 * i + 1]) - np.float32(128)
        b[i] = np.float32(source[3 * i + 2]) - np.float32(128)


@kernel
def _move_centres(
    lab: np.ndarray, labels: np.ndarray, stride: int, weight: np.float32, centres: np.ndarray
) -> None:
    """Centres become (L', a, b, weighted x, weighted y, count); one with no pixels moves out of reach."""
    for i in range(centres.shape[0]):
        for c in range(6):
            centres[i, c] = 0
    for y in range(0, labels.shape[0], stride):
        for x in range((y // stride) % stride, labels.shape[1], stride):
            k = np.uint32(labels[y, x])
            centres[k, 0] += lab[0, y, x]
            centres[k, 1] += lab[1, y, x]
            centres[k, 2] += lab[2, y, x]
            centres[k, 3] += np.float32(x) * weight
            centres[k, 4] += np.float32(y) * weight
            centres[k, 5] += np.float32(1)
    for i in range(centres.shape[0]):
        for c in range(5):
            centres[i, c] = centres[i, c] / centres[i, 5] if centres[i, 5] > 0 else np.float32(1e6)


@kernel
def _assign(
    lab: np.ndarray,
    centres: np.ndarray,
    columns: int,
    first_y: np.ndarray,
    first_x: np.ndarray,
    stride: int,
    weight: np.float32,
    spread: np.ndarray,
    labels: np.ndarray,
) -> None:
    """Give each pixel its nearest centre. `spread` repeats the candidates along a row of pixels."""
    h, w = labels.shape
    rows, span = len(centres) // columns, len(spread)
    best = np.empty(w, np.float32)
    choice = np.empty(w, np.float32)
    filled = -2
    for y in range(0, h, stride):
        while filled < first_y[y] + span - 1:
            filled += 1
            first = min(max(filled, 0), rows - 1) * columns
            for side in range(span):
                into = spread[(filled + span) % span, side]
                for x in range(w):
                    k = np.uint32(first + min(max(first_x[x] + side, 0), columns - 1))
                    for c in range(5):
                        into[c, x] = centres[k, c]
                    into[5, x] = k
        lightness, a, b = lab[0, y], lab[1, y], lab[2, y]
        at_y = np.float32(y) * weight
        for x in range(w):
            best[x] = 1e30
        for candidate in range(span * span):
            centre = spread[candidate // span, candidate % span]
            for x in range(w):
                dl, da, db = lightness[x] - centre[0, x], a[x] - centre[1, x], b[x] - centre[2, x]
                dx, dy = np.float32(np.int32(x)) * weight - centre[3, x], at_y - centre[4, x]
                distance = dl * dl + da * da + db * db + dx * dx + dy * dy
                new, old, nearest = centre[5, x], choice[x], best[x]
                choice[x] = new if distance < nearest else old
                best[x] = min(distance, nearest)
        for x in range(w):
            labels[y, x] = np.int32(choice[x])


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
