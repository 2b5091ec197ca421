"""The cues that a superpixel is part of a moving thing, whether or not it is seen to move now."""

import numpy as np

from ...superpixels.graph import Superpixels
from ...superpixels.smoothing import Smoother
from ...superpixels.spreading import Neighbourhood, local_peak
from ..perceptron import Cues
from ..residuals import Residuals
from .consensus import Consensus
from .memory import Memory
from .palette import Palette

_FEEDBACK = 0.35
"""The last frame's belief's share in the seeds."""
_TIGHT, _CLOSE, _AROUND = 0.012, 0.031, 0.094
"""Sigmas, in picture sizes, of a superpixel's neighbours, an object's extent and its surroundings."""
_PEAK_REACH = 1.1
_FAINT = 0.11
"""Belief that is taken for an object's when there is none stronger about."""
_LOOK_FRAMES = 5


class ContextCues:
    """Turns belief from motion into seeds, and asks which superpixels lie near them or resemble them."""

    def __init__(self) -> None:
        self.palette = Palette()
        self._looks, self._fates = Consensus(_LOOK_FRAMES), Consensus(1)

    def update(
        self,
        superpixels: Superpixels,
        residuals: Residuals,
        texture: np.ndarray,
        smooth: Smoother,
        bins: np.ndarray,
        moving: np.ndarray,
        memory: Memory,
    ) -> Cues:
        """This frame's cues. (K,) `moving` is the first perceptron's probability."""
        before = memory["belief"].copy()
        short, long = memory.mean("moving", moving, 0.3), memory.mean("long_moving", moving, 1.2)
        lately = (moving + short + long) / 3
        seeds = lately + _FEEDBACK * (before - lately)
        blur = Neighbourhood(superpixels)
        close, around = blur(seeds, _CLOSE), blur(seeds, _AROUND)
        peak = local_peak(superpixels, close, _PEAK_REACH)
        relative = np.minimum(seeds / (peak + _FAINT), 1)
        weights = relative**2 * seeds + np.float32(1e-9), (1 - relative) ** 2 * (around + 0.02)
        colour = self.palette.update(bins[::2, ::2].flatten(), residuals.origin.owners, *weights, memory.dt)
        place = superpixels.centre.T / np.float32(superpixels.labels.size**0.5)
        look = self._looks.update(_appearance(superpixels, texture, place), *weights)
        fate = self._fates.update(_velocity(residuals, weights[0], place), *weights)
        spread = smooth([moving, colour, look, fate, before, lately], residuals.trust)
        return {
            "lately": _log(short),
            "long_ago": _log(long),
            "before": before,
            "long_before": memory.mean("long_belief", before, 1.0),
            "neighbours": _log(blur(lately, _TIGHT)),
            "close": _log(close),
            "around": _log(around),
            "peak": peak,
            "relative_seed": relative,
            "colour": colour,
            "look": look,
            "common_fate": fate,
            "smooth_moving": _log(spread[0]),
            "smooth_colour": spread[1],
            "smooth_look": spread[2],
            "smooth_fate": spread[3],
            "smooth_before": spread[4],
            "smooth_lately": spread[5],
        }


def _log(probability: np.ndarray) -> np.ndarray:
    return np.log(probability + np.float32(0.01))


def _appearance(superpixels: Superpixels, texture: np.ndarray, place: np.ndarray) -> np.ndarray:
    """Colour, texture and place, scaled so that a distance of 1 means unlike."""
    lab = superpixels.lab.T
    spread = np.array([[0.45 * lab[0].std() + 0.5], *[[0.35 * lab[1:].std() + 3]] * 2], np.float32)
    return np.array([*lab / spread, np.log(texture + 1) * np.float32(0.9), *place * np.float32(3.5)])


def _velocity(residuals: Residuals, weights: np.ndarray, place: np.ndarray) -> np.ndarray:
    """The residual flow, over the seeds' mean speed, and the place."""
    residual = residuals.residual.T
    speed = float((np.hypot(*residual) * weights).sum() / weights.sum()) + 0.05
    blank = np.zeros_like(weights)
    return np.array([*residual * np.float32(1.3 / speed), blank, blank, *place * np.float32(4)])
