"""Corners matched to the previous frame to a small fraction of a pixel, for fitting the camera's motion."""

from dataclasses import dataclass

import cv2
import numpy as np

from .._support.jit import kernel
from ..frames.picture import Picture

_CELLS = 600
"""About how many grid cells cover a frame of 320x320 working pixels; each gives at most one corner."""
_WINDOW = 8
"""Side of the Lucas-Kanade window, in working pixels. OpenCV vectorises multiples of 8."""
_ROUND = 0.35
"""A patch less round than this is partly a line, along which a match can slip."""
_MIN_STRENGTH = 0.5
"""Weakest corner used: the mean squared gradient, in grey levels per pixel, along its flattest direction."""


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
    cell = max(2, round((cornerness.size / (density * _CELLS * grey.size**0.5 / 320)) ** 0.5))
    cells = -(-cornerness.shape[0] // cell) * -(-cornerness.shape[1] // cell)
    corners, guesses = np.empty((2, cells, 2), np.float32)
    points, steps, blanks = np.empty((3, cells, 2))
    quality = np.empty(cells)
    count = kept = _pick_corners(cornerness, cell, flow, corners, guesses, quality, blanks)
    if count:
        found, tracked, error = cv2.calcOpticalFlowPyrLK(
            grey,
            previous,
            corners[:count],
            guesses[:count],
            winSize=(_WINDOW, _WINDOW),
            maxLevel=0,
            criteria=(cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 8, 0.02),
            flags=cv2.OPTFLOW_USE_INITIAL_FLOW,
        )
        kept = _grade(grey, corners, found, tracked.reshape(-1), error.reshape(-1), points, steps, quality)
    return Matches(points[:kept], steps[:kept], quality[:kept], blanks[: cells - count])


@kernel
def _pick_corners(
    cornerness: np.ndarray,
    cell: int,
    flow: np.ndarray,
    corners: np.ndarray,
    guesses: np.ndarray,
    strengths: np.ndarray,
    blanks: np.ndarray,
) -> int:
    """List each cell as a corner, with where the flow takes it, or as a blank. Count the corners."""
    h, w = cornerness.shape
    count = blank = 0
    for top in range(0, h, cell):
        for left in range(0, w, cell):
            best, at_x, at_y = np.float32(0), 0, 0
            for y in range(max(top, 2), min(top + cell, h - 2)):
                for x in range(max(left, 2), min(left + cell, w - 2)):
                    if cornerness[y, x] > best:
                        best, at_x, at_y = cornerness[y, x], 2 * x, 2 * y
            strength = best * (255 / 4) ** 2
            if strength > _MIN_STRENGTH:
                corners[count, 0], corners[count, 1], strengths[count] = at_x, at_y, strength
                guesses[count, 0], guesses[count, 1] = at_x + flow[at_y, at_x, 0], at_y + flow[at_y, at_x, 1]
                count += 1
            else:
                blanks[blank, 0] = min(2 * left + cell, flow.shape[1] - 1)
                blanks[blank, 1] = min(2 * top + cell, flow.shape[0] - 1)
                blank += 1
    return count


@kernel
def _grade(
    grey: np.ndarray,
    corners: np.ndarray,
    found: np.ndarray,
    tracked: np.ndarray,
    error: np.ndarray,
    points: np.ndarray,
    steps: np.ndarray,
    quality: np.ndarray,
) -> int:
    """List the corners found inside the frame, and return how many. `quality` starts as their strengths."""
    h, w = grey.shape
    kept = 0
    for i in range(len(found)):
        if tracked[i] and 3 < found[i, 0] < w - 3 and 3 < found[i, 1] < h - 3:
            roundness = _roundness(grey, int(corners[i, 0]), int(corners[i, 1]))
            quality[kept] = quality[i] / (quality[i] + error[i] ** 2 + 1) * min(roundness / _ROUND, 1.0)
            for c in range(2):
                points[kept, c], steps[kept, c] = corners[i, c], found[i, c] - corners[i, c]
            kept += 1
    return kept


@kernel
def _roundness(grey: np.ndarray, at_x: int, at_y: int) -> float:
    """Foerstner's measure of a window's gradients: 1 when they point every way, 0 along a line."""
    h, w = grey.shape
    xx, xy, yy = 0, 0, 0
    for y in range(max(at_y - 3, 1), min(at_y + 4, h - 1)):
        for x in range(max(at_x - 3, 1), min(at_x + 4, w - 1)):
            gx, gy = np.int64(grey[y, x + 1]) - grey[y, x - 1], np.int64(grey[y + 1, x]) - grey[y - 1, x]
            xx, xy, yy = xx + gx * gx, xy + gx * gy, yy + gy * gy
    return 4 * (xx * yy - xy * xy) / ((xx + yy) ** 2 + 1)
