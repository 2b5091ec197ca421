"""Dense optical flow from the current frame back to the previous one."""

import math

import cv2
import numpy as np

from .._support.jit import kernel
from .._support.patches import SIDE, load, store, total
from ..frames.picture import halved
from .descent import centred, correction, mismatch, sample

_COARSEST = 32
"""About the long side, in pixels, of the pyramid's smallest picture."""
_MARGIN = 4
"""Pixels by which that picture is extended on each side."""
_SAME_STEP = np.float32(0.2)
"""Pixels of a level within which a guess is not tried, and a descent has ended."""
_DESCENTS = 3
_NOISE = np.float32(30)
"""The mismatch of two patches that differ by noise alone."""
_DAMPING = np.float32(0.06)
"""Share of a patch's squared gradients and mismatch that holds back its descent along an edge."""
_SMOOTHNESS, _JUMP = np.float32(600), np.float32(0.35)
"""The pull between neighbouring patches, and the difference in pixels at which it has fallen to a quarter."""
_U, _V, _ERROR, _XX, _XY, _YY, _PULL_U, _PULL_V = range(8)
"""What is kept of each patch: its step, its mismatch, its structure tensor H, and H times its step."""


class OpticalFlow:
    """Dense inverse search (Kroeger et al. 2016) on half-size pictures.

    It also tries each place's last step, which keeps hold of small, fast things that coarse levels miss, and
    lets neighbours settle what a patch cannot tell. OpenCV's version takes four times as long.
    """

    def __init__(self, stride: int, refinement: int) -> None:
        self._stride, self._refinement = stride, refinement
        self._last: tuple[np.ndarray, float] | None = None
        self._kept: tuple[np.ndarray | None, list[np.ndarray]] = None, []

    def update(self, grey: np.ndarray, previous: np.ndarray, dt: float, *, keep: bool = True) -> np.ndarray:
        """float32 (h, w, 2): where each pixel of `grey` was in `previous`, as a step.

        `keep` says that the next call's `previous` will be `grey`, rather than the same again.
        """
        now, before = _pyramid(grey), self._kept[1] if self._kept[0] is previous else _pyramid(previous)
        self._kept = (grey, now) if keep else (previous, before)
        h, w = grey.shape[0] // 2, grey.shape[1] // 2
        last, span = self._last or (np.zeros((h, w, 2), np.float32), dt)
        flow, stride = np.zeros((h, w, 2), np.float32), self._stride
        for level in reversed(range(len(now))):
            margin, rows, columns = _MARGIN << (len(now) - 1 - level), -(-h >> level), -(-w >> level)
            patches = np.empty((1 - (SIDE - rows) // stride, 1 - (SIDE - columns) // stride, 8), np.float32)
            pair = now[level], before[level], margin, rows, columns, stride
            _search(*pair, flow, last, level, np.float32(min(dt / span, 8) / 2**level), patches)
            _regularise(patches)
            flow = np.empty((rows, columns, 2), np.float32)
            _densify(*pair, patches, np.zeros((3, rows, columns), np.float32), flow)
            if self._refinement:
                inner = np.s_[margin : margin + rows, margin : margin + columns]
                refiner = cv2.VariationalRefinement.create()
                refiner.setFixedPointIterations(self._refinement)
                refiner.setEpsilon(0.01)  # as in OpenCV's own search
                refiner.calc(now[level][inner].copy(), before[level][inner].copy(), flow)
        self._last = flow, dt
        return cv2.resize(flow + flow, grey.shape[::-1])

    def forget(self) -> None:
        """Drop the last steps, as after a cut."""
        self._last = None


def _pyramid(grey: np.ndarray) -> list[np.ndarray]:
    """float32 pictures of half the size, a quarter and so on, each with a margin that repeats its border."""
    half = halved(grey)
    h, w = half.shape
    top = max(min(round(math.log2(max(h, w) / _COARSEST)), int(math.log2(min(h, w) / SIDE))), 0)
    margin, unit = _MARGIN << top, 1 << top
    margins = margin, margin + -h % unit, margin, margin + -w % unit
    levels = [cv2.copyMakeBorder(half, *margins, cv2.BORDER_REPLICATE).astype(np.float32)]
    for _ in range(top):
        levels.append(halved(levels[-1]))
    return levels


@kernel
def _search(
    now: np.ndarray,
    before: np.ndarray,
    margin: int,
    h: int,
    w: int,
    stride: int,
    coarser: np.ndarray,
    last: np.ndarray,
    level: int,
    pace: np.float32,
    patches: np.ndarray,
) -> None:
    """Give each patch the best of four guesses, and descend from there; then go back, trying two more.

    The guesses are the steps of the two neighbours just visited, the `coarser` level's, and `pace` times the
    `last` frame's.
    """
    rows, columns, half = patches.shape[0], patches.shape[1], np.float32(0.5)
    for back in range(2):
        for row in range(rows):
            for column in range(columns):
                i, j = (rows - 1 - row, columns - 1 - column) if back else (row, column)
                y, x = min(i * stride, h - SIDE) + SIDE // 2, min(j * stride, w - SIDE) + SIDE // 2
                top, left = y - SIDE // 2 + margin, x - SIDE // 2 + margin
                template = difference = load(now, top, left)
                u = v = least = np.float32(1e20)
                if back:
                    u, v, least = patches[i, j, _U], patches[i, j, _V], patches[i, j, _ERROR]
                improved = False
                for guess in range(2 * back, 4):
                    if guess == 0:
                        a, b = coarser[y >> 1, x >> 1, 0] / half, coarser[y >> 1, x >> 1, 1] / half
                    elif guess == 1:
                        a, b = pace * last[y << level, x << level, 0], pace * last[y << level, x << level, 1]
                    elif guess == 2 and column:
                        a, b = patches[i, j - 1 + 2 * back, _U], patches[i, j - 1 + 2 * back, _V]
                    elif guess == 3 and row:
                        a, b = patches[i - 1 + 2 * back, j, _U], patches[i - 1 + 2 * back, j, _V]
                    else:
                        continue
                    if abs(a - u) + abs(b - v) > _SAME_STEP:
                        tried = sample(before, np.float32(top) + b, np.float32(left) + a) - template
                        error = mismatch(tried)
                        if error < least:
                            u, v, least, difference, improved = a, b, error, tried, True
                if not improved:
                    continue
                gx = half * centred(load(now, top, left + 1) - load(now, top, left - 1))
                gy = half * centred(load(now, top + 1, left) - load(now, top - 1, left))
                xx, xy, yy = total(gx * gx), total(gx * gy), total(gy * gy)
                damping = _NOISE + _DAMPING * (xx + yy + least)
                for _ in range(_DESCENTS):
                    a, b = correction(difference, gx, gy, xx + damping, xy, yy + damping)
                    if abs(a) + abs(b) < _SAME_STEP:
                        u, v = u + a, v + b
                        break
                    difference = sample(before, np.float32(top) + v + b, np.float32(left) + u + a) - template
                    error = mismatch(difference)
                    if error >= least:
                        break
                    u, v, least = u + a, v + b, error
                patches[i, j, _U], patches[i, j, _V], patches[i, j, _ERROR] = u, v, least
                patches[i, j, _XX], patches[i, j, _XY], patches[i, j, _YY] = xx, xy, yy
                patches[i, j, _PULL_U], patches[i, j, _PULL_V] = xx * u + xy * v, xy * u + yy * v


@kernel
def _regularise(patches: np.ndarray) -> None:
    """Two red-black sweeps of (H + sum w) f = H f0 + sum w f', over the steps f' of the four neighbours.

    w = smoothness / (1 + |f' - f|^2 / jump^2)^2, so a patch yields where it is plain or along an edge, but
    not across a jump in the flow. It must not yield for fitting badly: that is how a tiny thing shows.
    """
    rows, columns = patches.shape[0], patches.shape[1]
    for sweep in range(4):
        for i in range(rows):
            for j in range((i + sweep) & 1, columns, 2):
                u, v = patches[i, j, _U], patches[i, j, _V]
                weights = np.float32(1e-4) * (_SMOOTHNESS + patches[i, j, _XX] + patches[i, j, _YY])
                a, b = patches[i, j, _PULL_U] + weights * u, patches[i, j, _PULL_V] + weights * v
                for side in range(4):
                    y = min(max(i + (side == 0) - (side == 1), 0), rows - 1)
                    x = min(max(j + (side == 2) - (side == 3), 0), columns - 1)
                    p, q = patches[y, x, _U], patches[y, x, _V]
                    weight = _SMOOTHNESS * (_JUMP**2 / (_JUMP**2 + (p - u) ** 2 + (q - v) ** 2)) ** 2
                    weights, a, b = weights + weight, a + weight * p, b + weight * q
                xx, xy, yy = patches[i, j, _XX] + weights, patches[i, j, _XY], patches[i, j, _YY] + weights
                inverse = np.float32(1) / (xx * yy - xy * xy)
                patches[i, j, _U], patches[i, j, _V] = (
                    (yy * a - xy * b) * inverse,
                    (xx * b - xy * a) * inverse,
                )


@kernel
def _densify(
    now: np.ndarray,
    before: np.ndarray,
    margin: int,
    h: int,
    w: int,
    stride: int,
    patches: np.ndarray,
    sums: np.ndarray,
    flow: np.ndarray,
) -> None:
    """A pixel's flow is its patches' mean step, weighted by 1 / (2 + the patch's RMS error + its own^2)."""
    us, vs, weights = sums[0], sums[1], sums[2]
    for j in range(patches.shape[1]):
        for i in range(patches.shape[0]):
            y, x = min(i * stride, h - SIDE), min(j * stride, w - SIDE)
            u, v = patches[i, j, _U], patches[i, j, _V]
            seen = sample(before, np.float32(y + margin) + v, np.float32(x + margin) + u)
            error = seen - load(now, y + margin, x + margin)
            weight = 1 / (2 + np.sqrt(abs(patches[i, j, _ERROR])) / SIDE + error * error)
            store(us, y, x, load(us, y, x) + u * weight)
            store(vs, y, x, load(vs, y, x) + v * weight)
            store(weights, y, x, load(weights, y, x) + weight)
    steps = flow.reshape(-1)
    for y in range(h):
        for x in range(w):
            at = np.uint64(2 * (y * w + x))
            steps[at], steps[at + np.uint64(1)] = us[y, x] / weights[y, x], vs[y, x] / weights[y, x]
