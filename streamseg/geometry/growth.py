"""By how much each object's texture has grown since the previous frame.

An outline may grow for many reasons, so only the pixels well inside it count.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np

from .._support.jit import kernel
from .camera import solve

_SAMPLES = 500
"""About the most pixels of an object that are compared."""
_STRETCH = 0.004
"""By about this share an object widens more than it heightens in one frame, as it turns or strides."""
_ALIKE = 6.0
"""This many neighbouring pixels err alike, and so count as one measurement."""
_ROUNDS = 3, 5
"""Rounds of the fit to the dense flow, and then of that to the grey levels."""
_MARGIN = 4
"""Working pixels around an object, and around where the flow takes it, that are blurred with it."""


class Growth(NamedTuple):
    """One object's measurement, in working pixels."""

    points: np.ndarray
    """float32 (N, 2): the pixels that were compared."""
    centre: tuple[float, float]
    foot: int
    """The object's last row."""
    scale: float
    """How much taller it is than in the previous frame."""
    variance: float


def measure_growth(
    grey: np.ndarray, previous: np.ndarray, flow: np.ndarray, owners: np.ndarray, count: int
) -> Iterator[Growth | None]:
    """One Growth for each of the `owners` 1..`count`, or None without inner pixels. `previous` is BGR."""
    boxes, system = np.zeros((count + 1, 5), np.int64), np.empty((5, 7))
    _find_boxes(owners, boxes)
    for owner, (area, left, top, right, bottom) in enumerate(boxes[1:].tolist(), 1):
        samples, reach = np.empty((13, 2 * _SAMPLES), np.float32), np.empty(6, np.float32)
        window, corner = _window(left, top, right, bottom)
        stride, rim = int(math.sqrt(area / _SAMPLES)) + 1, 2 if area > 150 else 1
        now = cv2.GaussianBlur(grey[window], (3, 3), 0)
        found = _sample(owners, owner, now, *corner, stride, rim, flow, samples, reach)
        if not found:
            yield None
            continue
        x, y, *before = reach.tolist()
        window, corner = _window(*before)
        then = cv2.GaussianBlur(cv2.cvtColor(previous[window], cv2.COLOR_BGR2GRAY), (3, 3), 0)
        scale, variance = _fit_scale(samples, found, x, y, then, x - corner[0], y - corner[1], system)
        yield Growth(samples[:2, :found].T, (x, y), bottom - 1, scale, variance)


def _window(
    left: float, top: float, right: float, bottom: float
) -> tuple[tuple[slice, slice], tuple[int, int]]:
    """The rows and columns of a box inside the picture and its margin, and their first x and y."""
    x, y = max(int(left) - _MARGIN, 0), max(int(top) - _MARGIN, 0)
    return np.s_[y : int(bottom) + _MARGIN, x : int(right) + _MARGIN], (x, y)


@kernel
def _find_boxes(owners: np.ndarray, boxes: np.ndarray) -> None:
    """Fill each owner's row with its area and its half-open x0, y0, x1, y1."""
    for y in range(owners.shape[0]):
        row, start, anything = owners[y], 0, np.uint16(0)
        for x in range(len(row)):
            anything |= row[x]
        for end in range(1, (len(row) + 1) * (anything > 0)):
            owner = row[np.uint32(start)]
            if end == len(row) or row[np.uint32(end)] != owner:
                if not boxes[owner, 0]:
                    boxes[owner, 1], boxes[owner, 2] = start, y
                boxes[owner, 0] += end - start
                boxes[owner, 1], boxes[owner, 3] = min(boxes[owner, 1], start), max(boxes[owner, 3], end)
                boxes[owner, 4], start = y + 1, end


@kernel
def _sample(
    owners: np.ndarray,
    owner: int,
    grey: np.ndarray,
    left: int,
    top: int,
    stride: int,
    rim: int,
    flow: np.ndarray,
    samples: np.ndarray,
    reach: np.ndarray,
) -> int:
    """List pixels that are `rim` inside an object in rows x, y, grey, gradient and flow, and count them.

    `grey` is the window from `left` and `top`. `reach` gets their mean, and the box that the flow leads to.
    """
    (h, w), count = owners.shape, 0
    reach[0], reach[1], reach[2], reach[3], reach[4], reach[5] = 0, 0, w - 1, h - 1, 0, 0
    for row in range(rim, grey.shape[0] - rim, stride):
        for column in range(rim, grey.shape[1] - rim, stride):
            x, y = left + column, top + row
            if owners[y, x] != owner or count == samples.shape[1]:
                continue
            if owners[y - rim, x] == owners[y + rim, x] == owners[y, x - rim] == owners[y, x + rim] == owner:
                samples[0, count], samples[1, count], samples[2, count] = x, y, grey[row, column]
                samples[3, count] = 0.5 * (np.float64(grey[row, column + 1]) - grey[row, column - 1])
                samples[4, count] = 0.5 * (np.float64(grey[row + 1, column]) - grey[row - 1, column])
                count += 1
                for axis in range(2):
                    step, place = flow[y, x, axis], samples[axis, count - 1]
                    samples[5 + axis, count - 1] = step
                    reach[axis] += (place - reach[axis]) / count
                    reach[2 + axis] = min(reach[2 + axis], place + step)
                    reach[4 + axis] = max(reach[4 + axis], place + step)
    return count


@kernel
def _fit_scale(
    samples: np.ndarray,
    count: int,
    centre_x: float,
    centre_y: float,
    previous: np.ndarray,
    origin_x: float,
    origin_y: float,
    system: np.ndarray,
) -> tuple[float, float]:
    """How much taller the samples are than in `previous`, where their centre is the origin, and the variance.

    The step back is a shift, a scale, a stretch in x and a roll. The first rounds fit it to the dense flow,
    and the others to the grey levels, each with Cauchy weights. The samples' last six rows are work space.
    """
    h, w = previous.shape
    u = v = scale = stretch = roll = 0.0
    noise = 1e3
    for turn in range(_ROUNDS[0] + _ROUNDS[1]):
        total, noise = 1e-9, 20.0 if turn == _ROUNDS[0] else noise
        for i in range(count):
            x, y, gx, gy = samples[0, i] - centre_x, samples[1, i] - centre_y, samples[3, i], samples[4, i]
            step_x, step_y = u + (scale + stretch) * x - roll * y, v + scale * y + roll * x
            at_x, at_y = origin_x + x + step_x, origin_y + y + step_y
            error, seen = 0.0, turn < _ROUNDS[0] or (0 <= at_x < w - 1 and 0 <= at_y < h - 1)
            if turn < _ROUNDS[0]:
                length = np.float32(1) / np.sqrt(gx * gx + gy * gy + np.float32(4))
                gx, gy = gx * length, gy * length
                error = gx * (samples[5, i] - step_x) + gy * (samples[6, i] - step_y)
            elif seen:
                column, row = np.uint32(at_x), np.uint32(at_y)
                right, down = at_x - column, at_y - row
                upper = (1 - right) * previous[row, column] + right * previous[row, column + 1]
                lower = (1 - right) * previous[row + 1, column] + right * previous[row + 1, column + 1]
                error = samples[2, i] - upper - down * (lower - upper)
            root = seen / np.sqrt(np.float32(1 + error * error / (4 * noise * noise)))
            total, gx, gy = total + root * root, np.float32(gx * root), np.float32(gy * root)
            samples[7, i], samples[8, i], samples[9, i] = gx, gy, gx * x + gy * y
            samples[10, i], samples[11, i], samples[12, i] = gx * x, gy * x - gx * y, error * root
        product = np.float32(0)
        for a in range(6):
            for b in range(a + 1):
                product = np.float32(0)
                for i in range(count):
                    product += samples[7 + a, i] * samples[7 + b, i]
                if b < 5:
                    system[b, a], system[b, 6] = product, b == 2
                if a < 5:
                    system[a, b] = product
        # The last product is the sum of the squared errors.
        noise = math.sqrt(product / total) + (0.05 if turn < _ROUNDS[0] else 0.5)
        # The prior gives way, as two bodies in one mask may part sideways without coming any nearer.
        give = _STRETCH + 0.3 * abs(scale) + 2 * abs(stretch)
        stiffness = (turn > 0) * _ALIKE * (min(noise, 10.0) / give) ** 2
        system[3, 3] += stiffness
        system[3, 5] -= stiffness * stretch
        solve(system, 1.0)
        u, v, scale = u + system[0, 5], v + system[1, 5], min(max(scale + system[2, 5], -0.5), 0.5)
        stretch, roll = stretch + system[3, 5], roll + system[4, 5]
        if turn > _ROUNDS[0] and system[2, 5] ** 2 < 0.1 * noise * noise * system[2, 6]:
            break
    return 1 / (1 + scale), _ALIKE * noise * noise * system[2, 6]
