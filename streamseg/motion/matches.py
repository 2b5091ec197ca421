"""Corners matched to the previous frame to a small fraction of a pixel, for fitting the camera's motion."""

from dataclasses import dataclass

import numpy as np

from .._support.jit import kernel
from .._support.patches import SIDE, load, total
from ..frames.picture import Picture
from .descent import correction, sample

_CELLS = 600
"""About how many grid cells cover a frame of 320x320 working pixels; each gives at most one corner."""
_DESCENTS, _CONVERGED = 8, 0.02
"""The most Lucas-Kanade steps, and the length in working pixels of one that is the last."""
_RIDGE = np.float32(1e-4)
"""Share of its trace that keeps the structure tensor invertible."""
_ROUND = 0.35
"""A patch less round than this is partly a line, along which a match can slip.

Foerstner's roundness is 1 when the gradients point every way, and 0 along a line.
"""
_MIN_STRENGTH = 0.5
"""Weakest corner used: the mean squared gradient, in grey levels per pixel, along its flattest direction."""
_LEAST_SIZE = 256
"""A smaller picture gets up to half as many corners more. A plane alone fits two camera motions, and with too
few corners off it, the wrong one can be kept."""


@dataclass(frozen=True, eq=False)
class Matches:
    """N corners of the current frame."""

    points: np.ndarray
    """float64 (N, 2): x, y in working pixels, whole numbers."""
    steps: np.ndarray
    """float64 (N, 2): from each point to where it was in the previous frame."""
    quality: np.ndarray
    """float64 (N,) in 0..1: high where the two patches differ little for their contrast, and are no line."""
    blanks: np.ndarray
    """float64 (M, 2): a point in each grid cell that has no corner."""

    def read(self, image: np.ndarray) -> np.ndarray:
        """An image's values at the points."""
        return read_at(image, self.points)


def read_at(image: np.ndarray, points: np.ndarray) -> np.ndarray:
    """An image's values at (N, 2) points inside it."""
    x, y = points.T.astype(np.intp)
    return image[y, x]


def match_corners(picture: Picture, previous: np.ndarray, flow: np.ndarray, density: float = 1.0) -> Matches:
    """Refine `flow` by Lucas-Kanade at each grid cell's strongest corner. `density` scales their number."""
    grey, cornerness = picture.grey, picture.cornerness
    size = grey.size**0.5
    size = max(size, min(1.5 * size, _LEAST_SIZE))
    cell = max(2, round((cornerness.size / (density * _CELLS * size / 320)) ** 0.5))
    cells = -(-cornerness.shape[0] // cell) * -(-cornerness.shape[1] // cell)
    points, steps, blanks = np.empty((3, cells, 2))
    quality = np.empty(cells)
    count = _pick_corners(cornerness, cell, points, quality, blanks)
    kept = _match(grey, previous, flow, points[:count], steps, quality)
    return Matches(points[:kept], steps[:kept], quality[:kept], blanks[: cells - count])


@kernel
def _pick_corners(
    cornerness: np.ndarray, cell: int, corners: np.ndarray, strengths: np.ndarray, blanks: np.ndarray
) -> int:
    """List each cell as a corner or as a blank. Count the corners."""
    h, w = cornerness.shape
    count = blank = 0
    for top in range(0, h, cell):
        for left in range(0, w, cell):
            best, at = np.float32(0), 0
            for y in range(max(top, 2), min(top + cell, h - 2)):
                for x in range(max(left, 2), min(left + cell, w - 2)):
                    value = cornerness[np.uint32(y), np.uint32(x)]
                    at += (value > best) * (y * w + x - at)
                    best = max(best, value)
            strength = best * (255 / 4) ** 2
            if strength > _MIN_STRENGTH:
                corners[count, 0], corners[count, 1], strengths[count] = at % w * 2, at // w * 2, strength
                count += 1
            else:
                blanks[blank, 0] = min(2 * left + cell, 2 * w - 1)
                blanks[blank, 1] = min(2 * top + cell, 2 * h - 1)
                blank += 1
    return count


@kernel
def _match(
    grey: np.ndarray,
    previous: np.ndarray,
    flow: np.ndarray,
    points: np.ndarray,
    steps: np.ndarray,
    quality: np.ndarray,
) -> int:
    """Keep the `points` that are found inside the frame, and count them. `quality` starts as their strengths.

    A window is centred on its point, so its values and gradients are those between four pixels.
    """
    (h, w), reach, kept = grey.shape, np.float32((SIDE - 1) / 2), 0
    for i in range(len(points)):
        x, y = int(points[i, 0]), int(points[i, 1])
        top, left = y - SIDE // 2, x - SIDE // 2
        a, b = load(grey, top, left), load(grey, top, left + 1)
        c, d = load(grey, top + 1, left), load(grey, top + 1, left + 1)
        template, gx, gy = 0.25 * (a + b + c + d), 0.5 * (b + d - a - c), 0.5 * (c + d - a - b)
        xx, xy, yy = total(gx * gx), total(gx * gy), total(gy * gy)
        ridge = _RIDGE * (xx + yy + np.float32(1))
        xx, yy = xx + ridge, yy + ridge
        at_x, at_y = np.float32(x) - reach + flow[y, x, 0], np.float32(y) - reach + flow[y, x, 1]
        difference = template
        for _ in range(_DESCENTS):
            difference = sample(previous, at_y, at_x) - template
            u, v = correction(difference, gx, gy, xx, xy, yy)
            at_x, at_y = at_x + u, at_y + v
            if u * u + v * v < _CONVERGED**2:
                break
        if 0 <= at_x < w - SIDE and 0 <= at_y < h - SIDE:
            error = total(abs(difference)) / SIDE**2
            roundness = 4 * (xx * yy - xy * xy) / (xx + yy) ** 2
            quality[kept] = quality[i] / (quality[i] + error**2 + 1) * min(roundness / _ROUND, 1.0)
            points[kept, 0], points[kept, 1] = x, y
            steps[kept, 0], steps[kept, 1] = at_x + reach - x, at_y + reach - y
            kept += 1
    return kept
