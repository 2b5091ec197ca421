"""From motion and colour to each pixel's log-odds of belonging to something that moves."""

import math
from dataclasses import dataclass

import numpy as np

from ..config import Config
from ..frames.picture import Picture
from ..geometry.estimator import Motion
from ..motion.matches import read_at
from ..prepared import Tiling
from ..superpixels.graph import Superpixels
from ..superpixels.smoothing import Smoother
from .cues import weights
from .cues.background import Background
from .cues.motion_cues import MotionCues
from .cues.palette import colour_bins
from .cues.residuals import Residuals, measure
from .cues.shape_cues import ShapeCues
from .edges import CERTAIN, sharpen, soften
from .odds import Cues, probability, weigh

_SENSITIVITY_RANGE = 4.0
"""Log-odds between the least and the greatest sensitivity."""
_FLASH = 2.5
"""When most colours change this many times more than a frame ago, the light did it, and the flow is false."""
_PROTECTION = 0.98
"""The background model learns this much more slowly under something that moves."""


@dataclass(frozen=True, eq=False)
class Evidence:
    """What one frame says about what moves."""

    odds: np.ndarray
    """float32 (h, w): log-odds for each pixel."""
    residuals: Residuals
    cues: Cues
    """(K,) for each superpixel; none without `motion_cues`."""


class Masker:
    """Decides in three steps: what is seen to move, what belongs with that, and where its edge lies."""

    def __init__(self, config: Config, shape: tuple[int, int]) -> None:
        self.config = config
        self._motion_cues = MotionCues()
        self._shape_cues = ShapeCues(config.feedback)
        self._background = Background(shape) if config.motion_cues and config.background_model else None
        self._energy = None
        if config.boundary_prior or config.mixtures or config.graph_cut:
            from .energy.labelling import Energy  # SciPy and PyMaxflow are slow to import

            self._energy = Energy(config)
        self._labels = np.zeros(shape, np.int32)
        self._kept = np.zeros((1, MotionCues.COLUMNS + ShapeCues.COLUMNS + 1), np.float32)
        self._steady = 0.0
        self._disturbance = math.inf
        self._blank = np.zeros(shape, np.float32)

    def update(
        self, picture: Picture, tiling: Tiling, step: np.ndarray, smooth_flow: np.ndarray, motion: Motion
    ) -> Evidence:
        """Weigh the next frame."""
        config, lab, superpixels = self.config, tiling.lab, tiling.superpixels
        residuals = measure(superpixels, picture, step, motion, rigidity=config.rigidity)
        cues: Cues = {}
        change = known = colour = self._blank
        odds = np.full(len(superpixels), self._eagerness, np.float32)
        if self._background is not None:
            change, known = self._background.compare(lab, motion.homography)
            cues = self._change_cues(superpixels, change, known)
        if config.motion_cues:
            bins = colour_bins(lab, config.lightness_weight) if config.colour_model else None
            odds = self._weigh(cues, superpixels, tiling.smooth, motion, residuals, bins)
            colour = colour if bins is None else self._shape_cues.palette.paint(bins)
        if self._energy is not None:
            labels = self._energy.update(picture, superpixels, motion.flow, smooth_flow, motion.dt, odds)
            odds = np.where(labels, CERTAIN, -CERTAIN).astype(np.float32)
        pixels = soften(superpixels, odds, lab if config.guided_filter else None)
        if config.motion_cues:
            pixels = sharpen(pixels, colour, change, known, self._eagerness / 2)
        if motion.watched is not None:
            pixels[~motion.watched] = -CERTAIN
        return Evidence(pixels, residuals, cues)

    def settle(
        self,
        superpixels: Superpixels,
        evidence: Evidence,
        cover: np.ndarray,
        stale: np.ndarray | None,
        motion: Motion,
    ) -> None:
        """Teach the background model the frame, but not what moves. It forgets bool (h, w) `stale` pixels.

        A young model is shielded by motion alone, or it would only repeat the mask back. A steady one is
        also shielded by the mask, which is where uint8 (h, w) `cover` is above 127.
        """
        if self._background is not None:
            moving = superpixels.paint(_PROTECTION * probability(weigh(evidence.cues, weights.SHIELD)))
            if self._steady:
                np.maximum(moving, (cover > 127) * np.float32(_PROTECTION * self._steady), out=moving)
            if motion.watched is not None:
                stale = ~motion.watched if stale is None else stale | ~motion.watched
            self._background.learn(moving, stale, motion.dt)

    @property
    def _eagerness(self) -> float:
        return _SENSITIVITY_RANGE * (self.config.sensitivity - 0.5)

    def _change_cues(self, superpixels: Superpixels, change: np.ndarray, known: np.ndarray) -> Cues:
        cues = {"change": superpixels.sample(change), "known": superpixels.sample(known)}
        self._steady = min(max(5 * (float(cues["known"].mean()) - 0.15), 0.0), 1.0)
        return cues | {
            "steady": np.full_like(cues["known"], self._steady),
            "steady_change": cues["change"] * self._steady,
        }

    def _weigh(
        self,
        cues: Cues,
        superpixels: Superpixels,
        smooth: Smoother,
        motion: Motion,
        residuals: Residuals,
        bins: np.ndarray | None,
    ) -> np.ndarray:
        """Add the cues of motion and then of shape to `cues`, and return the (K,) log-odds."""
        carried = residuals.origin.carry(self._labels, self._kept)
        motion_sums, shape_sums, before = (
            carried[:, : MotionCues.COLUMNS],
            carried[:, MotionCues.COLUMNS : -1],
            carried[:, -1],
        )
        watched = True if motion.watched is None else read_at(motion.watched, superpixels.centre)
        disturbance = float(np.partition(residuals.disturbance, len(superpixels) // 3)[len(superpixels) // 3])
        if disturbance > _FLASH * (self._disturbance + 1):
            residuals = residuals.only_where(before)
        self._disturbance = disturbance
        found, motion_sums = self._motion_cues.update(superpixels, residuals, smooth, motion, motion_sums)
        cues |= found
        moving = probability(weigh(cues, weights.MOTION) + self._eagerness) * watched
        depth = float(cues["parallax"][0])
        found, shape_sums = self._shape_cues.update(
            superpixels, residuals, smooth, bins, moving, before, shape_sums, depth, motion.dt
        )
        cues |= found
        cues["inertia"] = before * cues["rest"]
        odds = weigh(cues, weights.SHAPE)
        belief = probability(odds) * watched
        self._labels, self._kept = (
            superpixels.labels,
            np.column_stack([motion_sums, shape_sums, belief]),
        )
        return odds
