"""Superpixels laid onto the previous frame at given places on their epipolar lines, and how well they fit."""

from typing import NamedTuple

import cv2
import numpy as np

from .._support.jit import kernel
from ..superpixels.graph import Superpixels
from .egomotion import Egomotion
from .lines import Lines

_SAMPLES = 16
"""The most pixels of a superpixel that are compared. They fill one vector."""
_USUAL_SAMPLES = 14
"""The lattice of pixels is spaced so that a superpixel has about this many."""
_BRIGHTNESS = 0.95
"""This share of a difference in mean brightness is forgiven."""
_NOISE = 1.0
"""Grey levels: the difference that a perfect fit leaves on a blank surface."""
_SLIP = 0.1
"""Working pixels: on texture, it leaves as much again as a shift by this would."""
_LOST = 0.5
"""Working pixels between two fits from which they are rivals."""
_UNTRIED = 1e6
"""The misfit of a superpixel that was not aligned."""
_UNBOUNDED = 1e4


class Guess(NamedTuple):
    """Where to look for K superpixels, in working pixels. All are float32 (K,)."""

    along: np.ndarray
    across: np.ndarray
    low: np.ndarray
    high: np.ndarray
    """The least and the most `along`."""
    aside: np.ndarray
    """How far `across` may change. A superpixel is left out where this is 0."""

    @classmethod
    def free(cls, along: np.ndarray, across: np.ndarray) -> Guess:
        """A guess without limits, on copies of the arrays."""
        table = np.full((5, len(along)), _UNBOUNDED, np.float32)
        table[0], table[1], table[2] = along, across, -_UNBOUNDED
        return cls(*table)


class Fit(NamedTuple):
    """Where K superpixels fit best near a guess. All are float32 (K,)."""

    along: np.ndarray
    """The step back along the epipolar line, with the rotation undone, in working pixels."""
    across: np.ndarray
    """The step at right angles to the line."""
    misfit: np.ndarray
    """The mean squared difference of grey levels, plus that of a perfect fit, over the latter. At least 1."""

    def take_better(self, other: Fit, margin: float) -> None:
        """Become `other` where its misfit is smaller: by the factor `margin`, if its step is another."""
        _take_better(self, other, margin)


class Aligner:
    """Inverse compositional Lucas-Kanade (Baker and Matthews 2004) on K superpixels of one frame."""

    def __init__(
        self,
        superpixels: Superpixels,
        grey: np.ndarray,
        previous: np.ndarray,
        egomotion: Egomotion,
        lines: Lines,
    ) -> None:
        """`grey` and `previous` are the two uint8 (h, w) pictures, slightly blurred."""
        count = len(superpixels)
        quads = np.empty((len(previous) - 1, previous.shape[1] - 1), np.uint32)
        _pack(previous, quads)
        samples, tensors = np.zeros((count, 6 * _SAMPLES), np.float32), np.empty((6, count), np.float32)
        spacing = max(round((grey.size / count / _USUAL_SAMPLES) ** 0.5), 1)
        _gather(superpixels.labels, superpixels.centre, grey, spacing, np.zeros(count, np.int32), samples)
        _measure_texture(samples, lines.dx, lines.dy, tensors)
        back = cv2.invert(egomotion.rotation)[1].astype(np.float32)
        self._inputs = samples, tensors, lines, quads, back, egomotion.forwards
        self.sharpness = tensors[4:]
        """float32 (2, K): by how much `misfit` rises for a pixel's step along the line, and across it."""

    def fit(self, guess: Guess, *, slope: float = 0.0, rounds: int = 2) -> Fit:
        """Refine a guess, which may be off by about a pixel for each of the `rounds`.

        Superpixels face the camera, unless `slope` says how much their inverse depth grows per unit of y.
        """
        count = len(guess.along)
        table = np.empty((4, count), np.float32)
        _align(*self._inputs, guess, slope, rounds, np.empty(count, np.uint32), table)
        return Fit(table[0], table[1], table[2])


@kernel
def _take_better(fit: Fit, other: Fit, margin: float) -> None:
    for k in range(len(fit.along)):
        if other.misfit[k] * (margin if abs(other.along[k] - fit.along[k]) > _LOST else 1.0) < fit.misfit[k]:
            fit.along[k], fit.across[k], fit.misfit[k] = other.along[k], other.across[k], other.misfit[k]


@kernel
def _pack(grey: np.ndarray, quads: np.ndarray) -> None:
    """Put each pixel in one word with those to its right and below, so that one load serves a sample."""
    for y in range(len(quads)):
        for x in range(quads.shape[1]):
            upper = np.uint32(grey[y, x]) | np.uint32(grey[y, x + 1]) << 8
            quads[y, x] = upper | np.uint32(grey[y + 1, x]) << 16 | np.uint32(grey[y + 1, x + 1]) << 24


@kernel
def _gather(
    labels: np.ndarray,
    centres: np.ndarray,
    grey: np.ndarray,
    spacing: int,
    counts: np.ndarray,
    samples: np.ndarray,
) -> None:
    """Fill each row of `samples` with six runs: x and y from the centre, grey, the gradient, and 1."""
    f, n = np.float32, _SAMPLES
    h, w = grey.shape
    for y in range(1, h - 1, spacing):
        above, row, below = grey[y - 1], grey[y], grey[y + 1]
        for left in range(0, w - 2, spacing):
            x = np.uint32(left + 1)
            k = np.uint32(labels[y, x])
            # This order scatters the samples that a large superpixel overwrites.
            i = np.uint32(counts[k] * (1 if counts[k] < n else 7) & (n - 1))
            counts[k] += 1
            samples[k, i], samples[k, n + i] = f(x) - centres[k, 0], f(y) - centres[k, 1]
            samples[k, 2 * n + i], samples[k, 5 * n + i] = row[x], 1
            samples[k, 3 * n + i] = f(0.5) * (f(row[np.uint32(left + 2)]) - f(row[np.uint32(left)]))
            samples[k, 4 * n + i] = f(0.5) * (f(below[x]) - f(above[x]))


@kernel
def _measure_texture(samples: np.ndarray, dx: np.ndarray, dy: np.ndarray, tensors: np.ndarray) -> None:
    """Fill `tensors` with the structure tensor in the line's axes, what a perfect fit leaves, and sharpness.

    The samples' gradients are turned to the line too, and lose the mean that brightness would explain.
    Their last run becomes the root of a weight that sums to 1.
    """
    f, n = np.float32, _SAMPLES
    for k in range(len(samples)):
        count = sum_x = sum_y = f(0)
        for i in range(n):
            count += samples[k, 5 * n + i]
            sum_x += samples[k, 3 * n + i]
            sum_y += samples[k, 4 * n + i]
        root = f(1) / np.sqrt(max(count, f(1)))
        mean_x, mean_y = f(_BRIGHTNESS) * sum_x * root * root, f(_BRIGHTNESS) * sum_y * root * root
        ux, uy = dx[k], dy[k]
        aa = ac = cc = f(0)
        for i in range(n):
            gx, gy, weight = samples[k, 3 * n + i], samples[k, 4 * n + i], samples[k, 5 * n + i] * root
            a = ((gx - mean_x) * ux + (gy - mean_y) * uy) * weight
            c = ((gy - mean_y) * ux - (gx - mean_x) * uy) * weight
            aa += a * (gx * ux + gy * uy) * weight
            ac += a * (gy * ux - gx * uy) * weight
            cc += c * (gy * ux - gx * uy) * weight
            samples[k, 3 * n + i], samples[k, 4 * n + i], samples[k, 5 * n + i] = a, c, weight
        floor = f(_NOISE**2) + f(_SLIP**2) * (aa + cc)
        tensors[0, k], tensors[1, k], tensors[2, k], tensors[3, k] = aa, ac, cc, floor
        tensors[4, k], tensors[5, k] = aa / floor, (cc - ac * ac / (aa + floor)) / floor


@kernel
def _align(
    samples: np.ndarray,
    tensors: np.ndarray,
    lines: Lines,
    quads: np.ndarray,
    back: np.ndarray,
    forwards: float,
    guess: Guess,
    slope: float,
    rounds: int,
    active: np.ndarray,
    table: np.ndarray,
) -> None:
    """Fill `table` with the Fit, and the last difference that was measured.

    Each round measures the difference and takes one damped step, whose gain is predicted. A superpixel
    stays `active` while that gain is worth another round.
    """
    f, n = np.float32, _SAMPLES
    flat, columns = quads.reshape(-1), f(quads.shape[1])
    right, bottom = columns - f(0.01), f(len(quads) - 0.01)
    unit = f(max(len(quads), quads.shape[1]) + 1) / f(2)
    count = 0
    for j in range(len(samples)):
        table[0, j], table[1, j] = min(max(guess.along[j], guess.low[j]), guess.high[j]), guess.across[j]
        table[2, j], table[3, j], active[count] = _UNTRIED, 1e9, j
        count += guess.aside[j] > 0
    for _ in range(rounds):
        listed, count = count, 0
        for j in range(listed):
            k = active[j]
            along, across, dx, dy = table[0, k], table[1, k], lines.dx[k], lines.dy[k]
            scale = min(max(f(1) - along / lines.lever[k] * f(forwards), f(0.6)), f(1.15))
            shear = f(slope) * lines.lever[k] / unit * scale * scale
            u = lines.x[k] + (along * dx - across * dy) / unit
            v = lines.y[k] + (along * dy + across * dx) / unit
            inverse = unit / max(back[2, 0] * u + back[2, 1] * v + back[2, 2], f(0.1))
            at_x = (back[0, 0] * u + back[0, 1] * v + back[0, 2]) * inverse + f(0.5) * columns
            at_y = (back[1, 0] * u + back[1, 1] * v + back[1, 2]) * inverse + f(0.5) * f(len(quads))
            mean = squares = pull_along = pull_across = f(0)
            for i in range(n):
                x = min(max(at_x + scale * samples[k, i] + shear * dx * samples[k, n + i], f(0)), right)
                y = min(max(at_y + (scale + shear * dy) * samples[k, n + i], f(0)), bottom)
                column, row = np.floor(x), np.floor(y)
                quad = flat[np.uint32(np.int32(row * columns + column))]
                upper, lower = f(np.uint8(quad)), f(np.uint8(quad >> 16))
                upper += (x - column) * (f(np.uint8(quad >> 8)) - upper)
                lower += (x - column) * (f(np.uint8(quad >> 24)) - lower)
                error = (samples[k, 2 * n + i] - upper - (y - row) * (lower - upper)) * samples[k, 5 * n + i]
                mean, squares = mean + error * samples[k, 5 * n + i], squares + error * error
                pull_along += error * samples[k, 3 * n + i]
                pull_across += error * samples[k, 4 * n + i]
            cost, floor = squares - f(_BRIGHTNESS) * mean * mean, tensors[3, k]
            if cost > table[3, k] + floor:
                continue
            damping = f(0.25) * (floor + cost)
            aa, ac, cc = tensors[0, k] + damping, tensors[1, k], tensors[2, k] + damping
            aside = across + (aa * pull_across - ac * pull_along) / (aa * cc - ac * ac)
            aside = (
                min(max(aside, guess.across[k] - guess.aside[k]), guess.across[k] + guess.aside[k]) - across
            )
            ahead = min(max(along + (pull_along - ac * aside) / aa, guess.low[k]), guess.high[k]) - along
            gain = ahead * (f(2) * (pull_along - ac * aside) - aa * ahead)
            gain += aside * (f(2) * pull_across - cc * aside)
            table[0, k], table[1, k] = along + ahead, across + aside
            table[2, k], table[3, k] = f(1) + max(cost - gain, f(0)) / floor, cost
            active[count] = k
            count += gain > f(0.3) * floor
