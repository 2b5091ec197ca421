"""Where flow changes abruptly (Eq. 4), and which pixels those broken outlines enclose."""

import math

import cv2
import numpy as np

from ..._support.jit import kernel

_INSIDE_VOTES = 5
"""Of a pixel's eight rays, how many must cross an odd number of boundaries."""
_RECALIBRATIONS = tuple(2 ** (step / 2) for step in range(-2, 5))
"""The multiples of theta 3 that each frame tries, strictest first."""
_SPECK = 0.002
"""Share of the frame below which an inside map cannot win: a speck is more compact than any object."""


def flow_gradient(flow: np.ndarray) -> np.ndarray:
    """float32 (h, w): the norm of all four derivatives of (h, w, 2) `flow`, by central differences."""
    gradient = np.empty(flow.shape[:2], np.float32)
    _gradient(np.ascontiguousarray(flow, np.float32), gradient)
    return gradient


def boundary_map(gradient: np.ndarray, sharpness: float) -> np.ndarray:
    """Eq. 4: bool (h, w), true where exp(-sharpness * gradient) < 0.5."""
    return gradient * sharpness > math.log(2)


def inside_map(boundary: np.ndarray) -> np.ndarray:
    """Integral intersections (Papazoglou and Ferrari 2013): bool (h, w), the pixels within `boundary`."""
    h, w = boundary.shape
    edge = np.pad(boundary, 1).view(np.uint8)
    votes, parity = np.zeros((2, h + 2, w + 2), np.uint8)
    for dy in (-1, 0, 1):
        for dx in (-1, 0, 1):
            if dy or dx:
                _cast_rays(edge, dy, dx, parity, votes)
    return (votes[1:-1, 1:-1] >= _INSIDE_VOTES) & ~boundary


def enclosed(gradient: np.ndarray, sharpness: float) -> np.ndarray:
    """The most compact of the inside maps at several multiples of `sharpness`: FST's recalibration.

    No one threshold suits both slow objects and fast cameras. If all are specks, the strictest is returned.
    """
    return max((inside_map(boundary_map(gradient, sharpness * k)) for k in _RECALIBRATIONS), key=_compactness)


def _compactness(inside: np.ndarray) -> float:
    """FST's quality: the count of pixels over the summed squares of their variances in x and in y."""
    moments = cv2.moments(inside.view(np.uint8))
    if moments["m00"] < max(_SPECK * inside.size, 2):
        return 0.0
    return moments["m00"] ** 3 / (moments["mu20"] ** 2 + moments["mu02"] ** 2)


@kernel
def _gradient(flow: np.ndarray, gradient: np.ndarray) -> None:
    h, w = gradient.shape
    for y in range(h):
        up, down = max(y - 1, 0), min(y + 1, h - 1)
        for x in range(w):
            left, right = max(x - 1, 0), min(x + 1, w - 1)
            across = np.float32(0.5 if right - left == 2 else 1)
            along = np.float32(0.5 if down - up == 2 else 1)
            total = np.float32(0)
            for c in range(2):
                dx = (flow[y, right, c] - flow[y, left, c]) * across
                dy = (flow[down, x, c] - flow[up, x, c]) * along
                total += dx * dx + dy * dy
            gradient[y, x] = np.sqrt(total)


@kernel
def _cast_rays(edge: np.ndarray, dy: int, dx: int, parity: np.ndarray, votes: np.ndarray) -> None:
    """Add a vote where the ray arriving along (dy, dx) has entered an odd number of boundaries.

    All three arrays have a margin of one pixel, which stays zero.
    """
    h, w = edge.shape[0] - 2, edge.shape[1] - 2
    for row in range(h):
        y = row + 1 if dy >= 0 else h - row
        here, into, tally = edge[y, 1:], parity[y, 1:], votes[y, 1:]
        before, carried = edge[y - dy, 1 - dx :], parity[y - dy, 1 - dx :]
        if dy:
            for x in range(w):
                into[x] = carried[x] ^ (here[x] > before[x])
        else:
            odd = np.uint8(0)
            for step in range(w):
                x = step if dx > 0 else w - 1 - step
                odd ^= np.uint8(here[x] > before[x])
                into[x] = odd
        for x in range(w):
            tally[x] += into[x]
