"""Points worth tracking: a reconstruction of SDPF, and Shi-Tomasi corners."""

import cv2
import numpy as np

from ..jit import kernel
from ..picture import Picture

PATTERN = 4
"""Side of a dither pattern in working pixels: 2x2 blocks of 2x2 pixels."""


def dither_patterns(bgr: np.ndarray) -> np.ndarray:
    """uint8 (h // 4, w // 4, 12): each pattern's four block colours, darkest first."""
    rows, columns = bgr.shape[0] // PATTERN, bgr.shape[1] // PATTERN
    blocks = _halved(bgr[: rows * PATTERN, : columns * PATTERN])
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
    h, w = picture.grey.shape
    strength = cv2.cornerMinEigenVal(_halved(picture.grey[: h - h % 2, : w - w % 2]), 3)
    return _peaks(strength, (2 * threshold / 255) ** 2, 2)


DETECTORS = {"sdpf": sdpf, "shi-tomasi": shi_tomasi}


def _halved(image: np.ndarray) -> np.ndarray:
    return cv2.resize(image, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)


def _peaks(strength: np.ndarray, threshold: float, step: int) -> np.ndarray:
    """Working-size positions of the maxima of their 5x5 windows, in a map sampled every `step` pixels."""
    highest = cv2.dilate(strength, np.ones((5, 5), np.uint8))
    found = np.flatnonzero((strength == highest) & (strength > threshold))
    y, x = np.divmod(found[np.argsort(-strength.take(found), kind="stable")], strength.shape[1])
    return (np.stack((x, y), axis=1) * step + (step - 1) / 2).astype(np.float32)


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
