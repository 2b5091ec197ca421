"""Superpixels laid onto the previous frame at given places on their epipolar lines, and how well they fit."""

from typing import NamedTuple

import cv2
import numpy as np

from .._support.jit import kernel
from ..superpixels.graph import Superpixels
from .egomotion import Egomotion

_SAMPLES = 32
"""The most pixels of a superpixel that are compared. Every second pixel of every second row is taken."""
_BRIGHTNESS = 0.95
"""This share of a difference in mean brightness is forgiven."""
_NOISE = 1.0
"""Grey levels: the difference that a perfect fit leaves on a blank surface."""
_SLIP = 0.1
"""Working pixels: on texture, it leaves as much again as a shift by this would."""
_UNTRIED = 1e6


class Fit(NamedTuple):
    """Where N superpixels fit best near a guess. All are float32 (N,)."""

    along: np.ndarray
    """The step back along the epipolar line, with the rotation undone, in working pixels."""
    across: np.ndarray
    """The step at right angles to the line."""
    misfit: np.ndarray
    """The mean squared difference of grey levels, plus that of a perfect fit, over the latter. At least 1."""

    def or_better(self, other: "Fit", margin: np.ndarray | float) -> "Fit":
        """This fit, but `other` where its misfit is smaller by the factor `margin`."""
        return Fit(*np.where(other.misfit * margin < self.misfit, other, self))


class Aligner:
    """Inverse compositional Lucas-Kanade (Baker and Matthews 2004) on K superpixels of one frame."""

    def __init__(
        self,
        superpixels: Superpixels,
        grey: np.ndarray,
        previous: np.ndarray,
        egomotion: Egomotion,
        barrel: float,
    ) -> None:
        """`barrel` is the lens's distortion: see `GroundPlane.barrel`."""
        count, unit = len(superpixels), egomotion.unit
        self._previous = cv2.GaussianBlur(previous, (3, 3), 0)
        self._back = cv2.invert(egomotion.rotation)[1]
        self._forwards = float(egomotion.epipole[2])
        self._rotation = egomotion.rotation
        self._samples = np.empty((count, _SAMPLES, 5), np.float32)
        self._counts = np.zeros(count, np.int32)
        self._table = np.empty((9, count), np.float32)
        self._table[:2] = egomotion.centred(superpixels.centre).T
        self.x, self.y, self._dx, self._dy, self.lever = self._table[:5]
        """`x` and `y` are the centres as u, and `lever` is the working pixels of step per unit of s."""
        self._dx[:], self._dy[:] = egomotion.epipole[:2, None] - self._forwards * self._table[:2]
        length = np.hypot(self._dx, self._dy) + np.float32(1e-4)
        self._table[2:4] /= length
        self.lever[:] = length * unit / (1 + barrel * (self.x**2 + self.y**2))
        self._unit = unit
        smooth = cv2.GaussianBlur(grey, (3, 3), 0)
        _gather(superpixels.labels, superpixels.centre, smooth, self._samples, self._counts, self._table)
        along, both, across = self._table[5:8] / self._table[8]
        self.sharpness = along
        """By how much `misfit` rises for a step of one pixel along the line."""
        self.sharpness_across = across - both * both / (along + 1)
        """The same across the line, with the step along it chosen freely."""

    def split(self, steps: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The parts of (K, 2) steps along and across the lines, with the rotation undone."""
        before = self._table[:2].T + steps / np.float32(self._unit)
        x, y = (cv2.perspectiveTransform(before[None], self._rotation)[0].T - self._table[:2]) * self._unit
        return x * self._dx + y * self._dy, y * self._dx - x * self._dy

    def along(self, nearness: np.ndarray) -> np.ndarray:
        """The step along the line that a still thing of this nearness makes."""
        return nearness * self.lever / np.maximum(1 + nearness * self._forwards, 0.5)

    def nearness(self, along: np.ndarray) -> np.ndarray:
        """The inverse of `along`."""
        return along / np.maximum(self.lever - along * self._forwards, 0.5 * self.lever)

    def fit(
        self,
        along: np.ndarray,
        across: np.ndarray | float,
        limits: tuple[np.ndarray | float, np.ndarray | float, np.ndarray | float] = (-1e4, 1e4, 1e4),
        *,
        slope: float = 0.0,
        rounds: int = 2,
        where: np.ndarray | bool = True,
    ) -> Fit:
        """Refine a (K,) guess, which may be off by about a pixel for each of the `rounds`.

        `limits` are the least and the most `along`, and how far `across` may change. Superpixels face the
        camera, unless `slope` says how much their nearness grows per unit of y. Those outside `where` keep
        the guess, with a huge misfit.
        """
        rows = np.empty((6, len(self.x)), np.float32)
        rows[0], rows[1], rows[2] = along, across, where
        rows[3], rows[4], rows[5] = limits
        settings = self._forwards, slope, self._unit
        _align(self._samples, self._counts, self._table, self._previous, self._back, settings, rounds, rows)
        return Fit(*rows[:3])


@kernel
def _gather(
    labels: np.ndarray,
    centres: np.ndarray,
    grey: np.ndarray,
    samples: np.ndarray,
    counts: np.ndarray,
    table: np.ndarray,
) -> None:
    """List each superpixel's samples: x and y from its centre, grey, and the gradient along and across.

    Rows 5 to 7 of `table` get the structure tensor, and row 8 the difference that a perfect fit leaves.
    """
    f = np.float32
    h, w = grey.shape
    for y in range(1, h - 1, 2):
        for x in range(1, w - 1, 2):
            k = np.uint32(labels[y, x])
            i = np.uint32(min(counts[k], _SAMPLES - 1))
            counts[k] = i + 1
            gx, gy = (
                f(0.5) * (f(grey[y, x + 1]) - f(grey[y, x - 1])),
                f(0.5) * (f(grey[y + 1, x]) - f(grey[y - 1, x])),
            )
            samples[k, i, 0], samples[k, i, 1] = f(x) - centres[k, 0], f(y) - centres[k, 1]
            samples[k, i, 2] = grey[y, x]
            samples[k, i, 3] = gx * table[2, k] + gy * table[3, k]
            samples[k, i, 4] = gy * table[2, k] - gx * table[3, k]
    for j in range(len(counts)):
        share = f(1) / f(max(counts[j], 1))
        a = c = aa = ac = cc = f(0)
        for n in range(counts[j]):
            ga, gc = samples[j, n, 3], samples[j, n, 4]
            a, c, aa, ac, cc = a + ga, c + gc, aa + ga * ga, ac + ga * gc, cc + gc * gc
        a, c = a * share, c * share
        table[5, j] = aa * share - f(_BRIGHTNESS) * a * a
        table[6, j] = ac * share - f(_BRIGHTNESS) * a * c
        table[7, j] = cc * share - f(_BRIGHTNESS) * c * c
        table[8, j] = f(_NOISE**2) + f(_SLIP**2) * (table[5, j] + table[7, j])


@kernel
def _align(
    samples: np.ndarray,
    counts: np.ndarray,
    table: np.ndarray,
    previous: np.ndarray,
    back: np.ndarray,
    settings: tuple[float, float, float],
    rounds: int,
    rows: np.ndarray,
) -> None:
    """Each round measures the difference and takes one damped step, whose gain is predicted."""
    f = np.float32
    forwards, slope, unit = settings
    h, w = previous.shape
    flat, right, bottom = previous.reshape(-1), f(w - 1.01), f(h - 1.01)
    for k in range(len(counts)):
        wanted, rows[2, k] = rows[2, k], _UNTRIED
        if not wanted:
            continue
        low, high, left, most = rows[3, k], rows[4, k], rows[1, k] - rows[5, k], rows[1, k] + rows[5, k]
        dx, dy, lever, floor = table[2, k], table[3, k], table[4, k], table[8, k]
        along, across, share = min(max(rows[0, k], low), high), rows[1, k], f(1) / f(max(counts[k], 1))
        scale = min(max(1 - along / lever * forwards, 0.7), 1.15)
        shear = slope * lever / unit * scale * scale
        xx, xy, yy = f(scale), f(shear * dx), f(scale + shear * dy)
        least = f(1e9)
        for _ in range(rounds):
            u = table[0, k] + (along * dx - across * dy) / unit
            v = table[1, k] + (along * dy + across * dx) / unit
            inverse = unit / max(back[2, 0] * u + back[2, 1] * v + back[2, 2], 0.1)
            at_x = f((back[0, 0] * u + back[0, 1] * v + back[0, 2]) * inverse + (w - 1) / 2)
            at_y = f((back[1, 0] * u + back[1, 1] * v + back[1, 2]) * inverse + (h - 1) / 2)
            total = squares = pull_along = pull_across = sum_along = sum_across = f(0)
            for i in range(counts[k]):
                x = min(max(at_x + xx * samples[k, i, 0] + xy * samples[k, i, 1], f(0)), right)
                y = min(max(at_y + yy * samples[k, i, 1], f(0)), bottom)
                column, row = np.int32(x), np.int32(y)
                x, y, at = x - f(column), y - f(row), np.uint32(row * w + column)
                below = np.uint32(at + w)
                upper = f(flat[at]) + x * (f(flat[at + np.uint32(1)]) - f(flat[at]))
                lower = f(flat[below]) + x * (f(flat[below + np.uint32(1)]) - f(flat[below]))
                error = samples[k, i, 2] - upper - y * (lower - upper)
                total, squares = total + error, squares + error * error
                pull_along += error * samples[k, i, 3]
                pull_across += error * samples[k, i, 4]
                sum_along, sum_across = sum_along + samples[k, i, 3], sum_across + samples[k, i, 4]
            forgiven = f(_BRIGHTNESS) * total * share
            cost = (squares - forgiven * total) * share
            if cost > least + floor:
                break
            least = cost
            pull_along = (pull_along - forgiven * sum_along) * share
            pull_across = (pull_across - forgiven * sum_across) * share
            damping = f(0.25) * (floor + cost)
            aa, ac, cc = table[5, k] + damping, table[6, k], table[7, k] + damping
            aside = (aa * pull_across - ac * pull_along) / (aa * cc - ac * ac)
            aside = min(max(across + aside, left), most) - across
            ahead = min(max(along + (pull_along - ac * aside) / aa, low), high) - along
            along, across = along + ahead, across + aside
            cost -= ahead * (f(2) * (pull_along - ac * aside) - aa * ahead) + aside * (
                f(2) * pull_across - cc * aside
            )
            rows[0, k], rows[1, k], rows[2, k] = along, across, f(1) + max(cost, f(0)) / floor
            if least - cost < f(0.3) * floor:
                break
