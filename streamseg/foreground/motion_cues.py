"""The evidence that a superpixel moves, gathered along its path and smoothed within colour edges."""

import math

import numpy as np

from ..motion.estimator import Motion
from ..superpixels.graph import Superpixels
from ..superpixels.spreading import barrier, local_peak
from .odds import Cues
from .residuals import Residuals, length
from .smoothing import Smoother

_MEMORIES = np.array([0.6, 0.6, 0.15, 0.15, 0.3, 0.3])
"""Seconds for which gated motion (x, y), ungated motion (x, y) and corners (all, strays) are summed."""
_FLOOR = 0.5
"""Working pixels per second that count as noise however steady the background is."""
_CREEP = 0.08
"""Picture sizes per second. Below this, corners that agree are better evidence than the dense flow."""
_PEAK_REACH = 0.43
"""Share of the picture over which a fast thing makes slower motion look like its blur."""


class MotionCues:
    """Sums motion over time, so that noise cancels and slow things add up."""

    COLUMNS = len(_MEMORIES)

    def __init__(self) -> None:
        self._shear = 0.0
        self._seconds = np.zeros(self.COLUMNS, np.float32)

    def update(
        self,
        superpixels: Superpixels,
        residuals: Residuals,
        smooth: Smoother,
        motion: Motion,
        carried: np.ndarray,
    ) -> tuple[Cues, np.ndarray]:
        """Return the cues, and the (K, COLUMNS) sums to carry to the next frame."""
        dt, parallax = motion.dt, motion.parallax
        keep = np.exp(-dt / _MEMORIES).astype(np.float32)
        self._seconds = self._seconds * keep + np.float32(dt)
        gated = residuals.own * residuals.gate[:, None]
        sums = carried * keep + np.hstack(
            [gated, residuals.own * residuals.inside[:, None], residuals.corners]
        )
        rates = sums[:, :4] / self._seconds[:4]
        # Roots keep one fast limb from outweighing the body that it is smoothed with.
        raw = np.column_stack(
            [
                np.sqrt(length(rates)),
                rates[:, 2:],
                gated / dt,
                sums[:, 4:],
                residuals.gate,
            ]
        )
        smoothed = smooth(raw, residuals.trust)
        speed = smoothed[:, 0] ** 2
        strays = smoothed[:, 6] / (smoothed[:, 5] + 0.1)
        depth = min(max(math.log(parallax.spread / parallax.noise / 2.5 + 1e-6), 0), 2.5)
        # A near, still thing slides the way that the near ground does, and no faster.
        self._shear = self._shear * float(keep[2]) + motion.camera.shear
        ground = self._shear / self._seconds[2]
        u, v = smoothed[:, 1], smoothed[:, 2]
        whole, rest = np.hypot(u, v), np.hypot(u - np.clip(u, min(ground, 0), max(ground, 0)), v)
        h, w = superpixels.labels.shape
        x, y = superpixels.centre.T
        margin = np.minimum(np.minimum(x, w - x), np.minimum(y, h - y)) / (h * w) ** 0.5
        cues = {
            "speed": np.sqrt(speed / (local_peak(superpixels, speed, _PEAK_REACH) + 2 * _usual(speed))),
            "outline": _above_usual(barrier(superpixels, smoothed[:, 1:3], 0.0)),
            "outline_now": _above_usual(barrier(superpixels, smoothed[:, 3:5], 0.3)),
            "gate": smoothed[:, 7],
            "strays": strays,
            "parallax": np.full(len(speed), depth, np.float32),
            "strays_in_parallax": depth * strays,
            "nearer": (whole - rest) / (whole + 4 * _FLOOR),
            "sure": np.clip(strays - 0.7, 0, 1)
            * max(1 - depth, 0)
            * np.minimum(whole / (speed + _FLOOR), 1)
            / (1 + (whole / (_CREEP * (h * w) ** 0.5)) ** 2),
            "border": np.exp(-16 * margin),
        }
        return cues, sums


def _usual(values: np.ndarray) -> float:
    """What the background scores: a quantile that an object filling half the picture leaves alone."""
    rank = len(values) * 2 // 5
    return float(np.partition(values, rank)[rank]) + _FLOOR


def _above_usual(values: np.ndarray) -> np.ndarray:
    return np.minimum(np.log1p(values / _usual(values)), 3.5)
