"""Inverse depth sharpened to single pixels, for things that are thinner than a superpixel.

One Lucas-Kanade step along the epipolar line, in a tall window, corrects each pixel's s (see `egomotion`).
"""

import cv2
import numpy as np

from .._support.jit import kernel
from .egomotion import Egomotion

_WINDOW = 5, 7
"""Working pixels across and down. Thin things stand upright."""
_CHANGE = 0.1, 1.0
"""Inverse depth may fall and rise by these shares. Background in a thing's superpixels makes it seem far."""
_DOUBT = 0.3, 0.002
"""The s that is to be corrected may be off by this share, plus this much."""
_CAUTION = 0.04
"""The correction counts half where that doubt would make this share of the squared difference."""
_NOISE = 2.0
"""Squared grey levels that are added to the difference."""


def sharpen(
    inverse_depth: np.ndarray, grey: np.ndarray, previous: np.ndarray, egomotion: Egomotion, barrel: float
) -> None:
    """Correct float32 (h, w) `inverse_depth` in place. The pictures are uint8 (h, w), a little blurred."""
    back = cv2.invert(egomotion.rotation)[1].astype(np.float32)
    sums = np.zeros((3, *grey.shape), np.float32)
    _compare(
        inverse_depth,
        grey,
        previous,
        back,
        egomotion.epipole,
        barrel,
        np.empty((6, grey.shape[1]), np.float32),
        sums,
    )
    for each in sums:
        cv2.blur(each, _WINDOW, each)
    _correct(sums.reshape(3, -1), egomotion.forwards, inverse_depth.reshape(-1))


@kernel
def _compare(
    inverse_depth: np.ndarray,
    grey: np.ndarray,
    previous: np.ndarray,
    back: np.ndarray,
    epipole: np.ndarray,
    barrel: float,
    line: np.ndarray,
    sums: np.ndarray,
) -> None:
    """Fill `sums` with g g, g (e + g s) and e e, for the difference e and its gradient g by s.

    `line` is work space for one row: where its pixels were, the step per unit of s, s, and the old grey.
    """
    f = np.float32
    h, w = grey.shape
    ex, ey, ez, unit = f(epipole[0]), f(epipole[1]), f(epipole[2]), f(max(h, w) / 2)
    middle_x, middle_y = f((w - 1) / 2), f((h - 1) / 2)
    a0, a1, a2, b0, b1, b2 = back[0, 0], back[0, 1], back[0, 2], back[1, 0], back[1, 1], back[1, 2]
    c0, c1, c2 = back[2, 0], back[2, 1], back[2, 2]
    for row in range(1, h - 1):
        y = (f(row) - middle_y) / unit
        for i in range(w):
            x = (f(i) - middle_x) / unit
            bent = f(1) / (f(1) + f(barrel) * (x * x + y * y))
            dx, dy = (ex - ez * x) * bent, (ey - ez * y) * bent
            s = inverse_depth[row, i] / max(f(1) + inverse_depth[row, i] * ez, f(0.5))
            u, v = x + s * dx, y + s * dy
            inverse = unit / max(c0 * u + c1 * v + c2, f(0.1))
            line[0, i] = min(max((a0 * u + a1 * v + a2) * inverse + middle_x, f(0)), f(w - 1.01))
            line[1, i] = min(max((b0 * u + b1 * v + b2) * inverse + middle_y, f(0)), f(h - 1.01))
            line[2, i], line[3, i], line[4, i] = dx * unit, dy * unit, s
        for i in range(w):
            left, top = np.uint32(np.int32(line[0, i])), np.uint32(np.int32(line[1, i]))
            right, down = line[0, i] - f(left), line[1, i] - f(top)
            upper, lower = f(previous[top, left]), f(previous[top + 1, left])
            upper += right * (f(previous[top, left + 1]) - upper)
            lower += right * (f(previous[top + 1, left + 1]) - lower)
            line[5, i] = upper + down * (lower - upper)
        for i in range(w - 2):
            gx = f(grey[row, i + 2]) - f(grey[row, i])
            gy = f(grey[row + 1, i + 1]) - f(grey[row - 1, i + 1])
            g, e = f(0.5) * (gx * line[2, i + 1] + gy * line[3, i + 1]), f(grey[row, i + 1]) - line[5, i + 1]
            sums[0, row, i + 1], sums[2, row, i + 1] = g * g, e * e
            sums[1, row, i + 1] = g * (e + g * line[4, i + 1])


@kernel
def _correct(sums: np.ndarray, forwards: float, inverse_depth: np.ndarray) -> None:
    f = np.float32
    for i in range(len(inverse_depth)):
        near = inverse_depth[i]
        stretch = max(f(1) + near * f(forwards), f(0.5))
        s = near / stretch
        doubt = (f(_DOUBT[0]) * abs(s) + f(_DOUBT[1])) ** 2
        change = (
            (sums[1, i] - sums[0, i] * s)
            * doubt
            / (sums[0, i] * doubt + f(_CAUTION) * (sums[2, i] + f(_NOISE)))
        )
        change *= stretch * stretch
        inverse_depth[i] += min(max(change, -f(_CHANGE[0]) * abs(near)), f(_CHANGE[1]) * abs(near))
