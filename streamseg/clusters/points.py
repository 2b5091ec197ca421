"""Points worth tracking: a reconstruction of SDPF, and Shi-Tomasi corners."""

import cv2
import numpy as np

from .._support.jit import kernel
from ..frames.picture import Picture

PATTERN = 4
"""Side of a dither pattern in working pixels: 2x2 blocks of 2x2 pixels."""


def dither_patterns(bgr: np.ndarray) -> np.ndarray:
    """uint8 (h // 4, w // 4, 12): each pattern's four block colours, darkest first."""
    rows, columns = bgr.shape[0] // PATTERN, bgr.shape[1] // PATTERN
    whole = bgr[: rows * PATTERN, : columns * PATTERN]
    blocks = cv2.resize(whole, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    patterns = np.empty((rows, columns, 12), np.uint8)
    _sort_blocks(blocks, patterns)
    return patterns


def sdpf(picture: Picture, threshold: float) -> np.ndarray:
    """float32 (N, 2) centres of the patterns that differ most from their neighbours, strongest first.

    Saliency is the mean absolute difference from the eight patterns around, in grey levels.
    """
    patterns = dither_patterns(picture.bgr)
    saliency = np.zeros(patterns.shape[:2], np.float32)
    _pattern_saliency(patterns, saliency)
    return _peaks(saliency, threshold, PATTERN)


def shi_tomasi(picture: Picture, threshold: float) -> np.ndarray:
    """float32 (N, 2) corners, strongest first, found at half the working size.

    Strength is the root mean square gradient along the weakest direction, in grey levels per pixel.
    """
    return _peaks(picture.cornerness, (2 * threshold / 255) ** 2, 2)


DETECTORS = {"sdpf": sdpf, "shi-tomasi": shi_tomasi}


def _peaks(strength: np.ndarray, threshold: float, step: int) -> np.ndarray:
    """Working-size positions of the maxima of their 5x5 windows, in a map sampled every `step` pixels."""
    highest = cv2.dilate(strength, np.ones((5, 5), np.uint8))
    places, ranks = np.empty((strength.size, 2), np.float32), np.empty(strength.size, np.float32)
    count = _list_peaks(strength, highest, np.float32(threshold), step, places, ranks)
    return places.take(ranks[:count].argsort(kind="stable"), axis=0)


@kernel
def _list_peaks(
    strength: np.ndarray,
    highest: np.ndarray,
    threshold: np.float32,
    step: int,
    places: np.ndarray,
    ranks: np.ndarray,
) -> int:
    count = 0
    for y in range(strength.shape[0]):
        for x in range(strength.shape[1]):
            if strength[y, x] == highest[y, x] and strength[y, x] > threshold:
                places[count, 0], places[count, 1] = x * step + (step - 1) / 2, y * step + (step - 1) / 2
                ranks[count] = -strength[y, x]
                count += 1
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
