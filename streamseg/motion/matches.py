"""Corners matched to the previous frame to a small fraction of a pixel, for fitting the camera's motion."""

from dataclasses import dataclass

import cv2
import numpy as np

from ..jit import kernel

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


def match_corners(grey: np.ndarray, previous: np.ndarray, flow: np.ndarray, density: float = 1.0) -> Matches:
    """Refine `flow` by Lucas-Kanade at each grid cell's strongest corner. `density` scales their number."""
    h, w = grey.shape
    half = cv2.resize(grey[: h // 2 * 2, : w // 2 * 2], (w // 2, h // 2), interpolation=cv2.INTER_AREA)
    # OpenCV scales gradients by 2 / 255 per half-size pixel and averages over the block.
    strength = cv2.cornerMinEigenVal(half, 3) * np.float32((255 / 4) ** 2)
    cell = max(2, round((half.size / (density * _CELLS * (h * w) ** 0.5 / 320)) ** 0.5))
    best = np.zeros((-(-half.shape[0] // cell), -(-half.shape[1] // cell), 3), np.float32)
    _strongest_per_cell(strength, cell, best)
    corners = best[best[..., 2] > _MIN_STRENGTH]
    blanks = np.minimum(
        (np.argwhere(best[..., 2] <= _MIN_STRENGTH)[:, ::-1] + 0.5) * 2 * cell, (w - 1, h - 1)
    )
    if not len(corners):
        return Matches(np.zeros((0, 2)), np.zeros((0, 2)), np.zeros(0), blanks)
    points = corners[:, :2] * 2
    guess = points + read_at(flow, points)
    found, tracked, error = cv2.calcOpticalFlowPyrLK(
        grey,
        previous,
        points,
        guess,
        winSize=(_WINDOW, _WINDOW),
        maxLevel=0,
        criteria=(cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 8, 0.02),
        flags=cv2.OPTFLOW_USE_INITIAL_FLOW,
    )
    keep = (tracked.ravel() > 0) & (np.abs(found - (w / 2, h / 2)) < (w / 2 - 3, h / 2 - 3)).all(axis=1)
    contrast = corners[keep, 2].astype(np.float64)
    roundness = np.empty(len(points))
    _roundness(grey, points.astype(np.int32), roundness)
    quality = contrast / (contrast + error.ravel()[keep] ** 2 + 1) * np.minimum(roundness[keep] / _ROUND, 1)
    return Matches(
        points[keep].astype(np.float64), (found - points)[keep].astype(np.float64), quality, blanks
    )


@kernel
def _strongest_per_cell(strength: np.ndarray, cell: int, best: np.ndarray) -> None:
    h, w = strength.shape
    for y in range(2, h - 2):
        row = best[y // cell]
        for column in range(best.shape[1]):
            for x in range(max(column * cell, 2), min((column + 1) * cell, w - 2)):
                if strength[y, x] > row[column, 2]:
                    row[column, 0], row[column, 1], row[column, 2] = x, y, strength[y, x]


@kernel
def _roundness(grey: np.ndarray, points: np.ndarray, result: np.ndarray) -> None:
    """Foerstner's measure of each window's gradients: 1 when they point every way, 0 along a line."""
    h, w = grey.shape
    for i in range(len(points)):
        xx, xy, yy = 0, 0, 0
        for y in range(max(points[i, 1] - 3, 1), min(points[i, 1] + 4, h - 1)):
            for x in range(max(points[i, 0] - 3, 1), min(points[i, 0] + 4, w - 1)):
                gx, gy = np.int64(grey[y, x + 1]) - grey[y, x - 1], np.int64(grey[y + 1, x]) - grey[y - 1, x]
                xx, xy, yy = xx + gx * gx, xy + gx * gy, yy + gy * gy
        result[i] = 4 * (xx * yy - xy * xy) / ((xx + yy) ** 2 + 1)
