"""Points worth tracking: a reconstruction of SDPF, and Shi-Tomasi corners."""

from typing import NamedTuple

import cv2
import numpy as np

from .._support.jit import kernel
from ..frames.picture import Picture

PATTERN = 4
"""Side of a dither pattern in working pixels: 2x2 blocks of 2x2 pixels."""


class Saliency(NamedTuple):
    """A detector's response. Its points are the maxima of their 5x5 windows that lie above `threshold`."""

    strength: np.ndarray
    """float32 (h // step, w // step)."""
    threshold: float
    step: int
    """Working pixels from one value to the next."""


def dither_patterns(bgr: np.ndarray) -> np.ndarray:
    """uint8 (h // 4, w // 4, 12): each pattern's four block colours, darkest first."""
    rows, columns = bgr.shape[0] // PATTERN, bgr.shape[1] // PATTERN
    whole = bgr[: rows * PATTERN, : columns * PATTERN]
    blocks = cv2.resize(whole, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    patterns = np.empty((rows, columns, 12), np.uint8)
    _sort_blocks(blocks, patterns)
    return patterns


def sdpf(picture: Picture, threshold: float) -> Saliency:
    """Each pattern's mean absolute difference from the eight patterns around it, in grey levels."""
    patterns = dither_patterns(picture.bgr)
    saliency = np.zeros(patterns.shape[:2], np.float32)
    _pattern_saliency(patterns, saliency)
    return Saliency(saliency, threshold, PATTERN)


def shi_tomasi(picture: Picture, threshold: float) -> Saliency:
    """Corners at half the working size. `threshold` is the RMS gradient along the weakest direction."""
    return Saliency(picture.cornerness, (2 * threshold / 255) ** 2, 2)


DETECTORS = {"sdpf": sdpf, "shi-tomasi": shi_tomasi}


def strongest_points(saliency: Saliency, wanted: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """float32 (N, 2): the strongest point of each `wanted` cell of a grid over a picture of `shape`."""
    points = np.empty((wanted.size, 2), np.float32)
    strength, threshold, step = saliency
    return points[: _strongest(strength, np.float32(threshold), step, wanted, shape[0], shape[1], points)]


@kernel
def _strongest(
    strength: np.ndarray,
    threshold: np.float32,
    step: int,
    wanted: np.ndarray,
    h: int,
    w: int,
    points: np.ndarray,
) -> int:
    (rows, columns), middle, count = strength.shape, (step - 1) / 2, 0
    tall, wide = h / wanted.shape[0], w / wanted.shape[1]
    for row in range(wanted.shape[0]):
        top, bottom = (
            int(np.ceil((row * tall - middle) / step)),
            int(np.ceil(((row + 1) * tall - middle) / step)),
        )
        for column in range(wanted.shape[1]):
            if not wanted[row, column]:
                continue
            left = int(np.ceil((column * wide - middle) / step))
            right, best = int(np.ceil(((column + 1) * wide - middle) / step)), threshold
            for y in range(top, min(bottom, rows)):
                for x in range(left, min(right, columns)):
                    value = strength[np.uint32(y), np.uint32(x)]
                    if value <= best:
                        continue
                    highest = value
                    for j in range(max(y - 2, 0), min(y + 3, rows)):
                        for i in range(-2, 3):
                            highest = max(
                                highest, strength[np.uint32(j), np.uint32(min(max(x + i, 0), columns - 1))]
                            )
                    if highest == value:
                        best, points[count, 0], points[count, 1] = value, x * step + middle, y * step + middle
            count += int(best > threshold)
    return count


@kernel
def _sort_blocks(blocks: np.ndarray, patterns: np.ndarray) -> None:
    keys = np.empty(4, np.int32)
    for row in range(patterns.shape[0]):
        for column in range(patterns.shape[1]):
            for i in range(4):
                y, x = 2 * row + i // 2, 2 * column + i % 2
                keys[i] = 4 * (114 * blocks[y, x, 0] + 587 * blocks[y, x, 1] + 299 * blocks[y, x, 2]) + i
            for i in range(4):
                rank = (keys[0] < keys[i]) + (keys[1] < keys[i]) + (keys[2] < keys[i]) + (keys[3] < keys[i])
                for c in range(3):
                    patterns[row, column, 3 * rank + c] = blocks[2 * row + i // 2, 2 * column + i % 2, c]


@kernel
def _pattern_saliency(patterns: np.ndarray, saliency: np.ndarray) -> None:
    for row in range(1, patterns.shape[0] - 1):
        for column in range(1, patterns.shape[1] - 1):
            total = np.int32(0)
            for y in range(row - 1, row + 2):
                for x in range(column - 1, column + 2):
                    for c in range(12):
                        total += abs(np.int32(patterns[row, column, c]) - np.int32(patterns[y, x, c]))
            saliency[row, column] = total / 96
