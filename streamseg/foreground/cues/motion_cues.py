"""The evidence that a superpixel moves, gathered along its path and smoothed within colour edges."""

import math

import numpy as np

from ...geometry.estimator import Motion
from ...superpixels.graph import Superpixels
from ...superpixels.smoothing import Smoother
from ...superpixels.spreading import barrier, local_peak
from ..odds import Cues
from .residuals import Residuals, length

_MEMORIES = np.array([0.6, 0.6, 0.22, 0.22, 0.18, 0.18])
"""Seconds for which gated motion (x, y), ungated motion (x, y) and corners (all, strays) are summed."""
_FLOOR = 0.0014
"""Picture sizes per second that count as noise however steady the background is."""
_AT_REST = 4.0
"""Working pixels per second of camera motion that count as half at rest."""
_CREEP = 0.08
"""Picture sizes per second. Slower motion with a clear outline counts, however fast other things are."""
_RIGID = 0.2
"""Corners that stray less than this on average speak for a still thing."""
_PEAK_REACH = 0.43
"""Share of the picture over which a fast thing makes slower motion look like its blur."""


class MotionCues:
    """Sums motion over time, so that noise cancels and slow things add up."""

    COLUMNS = len(_MEMORIES)

    def __init__(self) -> None:
        self._shear = self._pace = 0.0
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
        gated = residuals.unexplained * residuals.gate[:, None]
        sums = carried * keep + np.hstack(
            [gated, residuals.unexplained * residuals.inside[:, None], residuals.corners]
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
        depth = min(max(math.log(parallax.spread / max(parallax.noise, 0.04) / 2.5 + 1e-6), 0), 2.5)
        h, w = superpixels.labels.shape
        floor = _FLOOR * (h * w) ** 0.5
        x, y = superpixels.centre.T
        # A near, still thing slides the way that the nearest ground does, and no faster.
        self._shear = self._shear * float(keep[2]) + motion.camera.shear
        ground = self._shear / self._seconds[2] * (1 - y / h)
        u, v = smoothed[:, 1], smoothed[:, 2]
        whole, unexplained = (
            np.hypot(u, v),
            np.hypot(u - np.clip(u, np.minimum(ground, 0), np.maximum(ground, 0)), v),
        )
        margin = np.minimum(np.minimum(x, w - x), np.minimum(y, h - y)) / (h * w) ** 0.5
        # Under a camera at rest, flow that runs off the picture's border is not the ground's.
        self._pace = self._pace * float(keep[0]) + float(np.abs(motion.camera.coefficients[:3]).max())
        rest = 1 / (1 + (self._pace / self._seconds[0] / _AT_REST) ** 2)
        frame = np.minimum(np.minimum(x, w - x) / w, y / h) < 0.12
        noise = _quantile(length(rates[frame, 2:]), 0.6)
        outline, outline_now = (
            np.minimum(np.log1p(costs / _usual(costs, noise, floor, rest)), 3.5)
            for costs in (
                barrier(superpixels, smoothed[:, 1:3], rest),
                barrier(superpixels, smoothed[:, 3:5], max(rest, 0.3)),
            )
        )
        gate = smoothed[:, 7]
        slow = max(1 - depth, 0) / (1 + (whole / (_CREEP * (h * w) ** 0.5)) ** 2)
        cues = {
            "speed": np.sqrt(
                speed / (local_peak(superpixels, speed, _PEAK_REACH) + 2 * _usual(speed, noise, floor, rest))
            ),
            "outline": outline,
            "outline_now": outline_now,
            "gate": gate,
            "creep": slow * np.clip(outline - 1.3, 0, 1) * np.clip(4 * gate - 2, 0, 1),
            "strays": strays,
            "rigid": (1 - rest) * np.exp(-strays / _RIGID),
            "parallax": np.full(len(speed), depth, np.float32),
            "strays_in_parallax": depth * strays,
            "rest": np.full(len(speed), rest, np.float32),
            "nearer": (whole - unexplained) / (whole + 4 * floor),
            "border": np.exp(-16 * margin),
        }
        return cues, sums


def _usual(values: np.ndarray, noise: float, floor: float, rest: float) -> float:
    """What the background scores: a low quantile of all the values.

    A subject close to a camera at `rest` (0..1) lifts even that, so the flow's `noise` then limits it.
    """
    usual = _quantile(values, 0.4) + floor
    return usual * min((noise + floor) / usual, 1) ** rest


def _quantile(values: np.ndarray, share: float) -> float:
    rank = int(len(values) * share)
    return float(np.partition(values, rank)[rank]) if len(values) else 0.0
