"""The cues that a superpixel is part of a moving thing, whether or not it is seen to move now."""

import numpy as np

from ..._support.jit import kernel
from ..._support.quantile import percentile
from ...superpixels.spreading import local_peak
from ...superpixels.tiling import Tiling
from ..perceptron import Cues
from ..residuals import Residuals
from .memory import Memory
from .neighbourhood import AROUND, CLOSE, blur
from .palette import Palette

_FEEDBACK = 0.35
"""The last frame's belief's share in the seeds."""
_SECONDS = np.array([0.3, 1.2])
"""The times over which the first perceptron's probability is averaged."""
_PEAK_REACH, _TOP_REACH = 1.1, 0.5
"""Picture sizes over which the strongest seed, and the highest odds, set the scale for the others."""
_FAINT = 0.11
"""Belief that is taken for an object's when there is none stronger about."""
_USUAL_TOP, _USUAL_BASE = 3.0, -5.0
_FOLLOWS_TOP, _FOLLOWS_DRIVING, _FOLLOWS_BASE = 0.4, 0.25, 0.3
"""The picture's usual highest and median log-odds, and the shares of any excess that the cut follows."""
_FIXED = 0.4
"""The cut under a fixed camera. At 0, soft shadows join things that pass close to each other."""
_SMOOTHED = ("colour", "prominence", "recent", "moving")
_LOGARITHMS = ("lately", "long_ago", "close", "around", "smooth_moving")
_F = np.float32


class ContextCues:
    """Turns belief from motion into seeds, and asks which superpixels lie near them or resemble them."""

    def __init__(self) -> None:
        self.palette = Palette()

    def update(
        self,
        tiling: Tiling,
        residuals: Residuals,
        bins: np.ndarray,
        odds: np.ndarray,
        moving: np.ndarray,
        memory: Memory,
    ) -> Cues:
        """This frame's cues. (K,) `odds` and `moving` are the first perceptron's, and its probability."""
        superpixels, count = tiling.superpixels, len(odds)
        signals, seeds = np.empty((len(_SMOOTHED), count), _F), np.empty((2, count), _F)
        signals[3] = moving
        means = memory.means("moving", signals[[3, 3]], _SECONDS)
        base = percentile(odds, 0.5)
        _sow(odds, _F(base), means, memory.rows("belief", 1)[0], signals, seeds)
        (close, lead), (around,) = blur(superpixels, seeds, CLOSE), blur(superpixels, seeds[:1], AROUND)
        peak, top = local_peak(superpixels, close, _PEAK_REACH), local_peak(superpixels, lead, _TOP_REACH)

        relative, weights = np.empty(count, _F), np.empty((2, count), _F)
        _weigh(seeds[0], around, peak, odds, _F(base), top, relative, signals[1], weights)
        self.palette.update(bins, superpixels.labels, weights, memory.dt, signals[0])
        smooth = tiling.smooth(signals, residuals.trust)

        logarithms = np.log(np.array([*means, close, around, smooth[3]]) + _F(0.01))
        return {
            **dict(zip(_SMOOTHED[:2], signals, strict=False)),
            **{f"smooth_{name}": values for name, values in zip(_SMOOTHED[:3], smooth, strict=False)},
            **dict(zip(_LOGARITHMS, logarithms, strict=True)),
            "peak": peak,
            "relative_seed": relative,
            "base": np.full(count, max(base, -10), _F),
            "top": top,
        }


def adapted_threshold(cues: Cues) -> float:
    """The log-odds at which to cut this picture.

    Under a moving camera a faint subject is cut lower and, unless it drives, one before water or smoke
    higher. The fit learns this poorly, as each clip is one example of it. A lower cut under a fixed camera
    would make an object of a clock or of spray.
    """
    base, rest, driving = (cues[name].item(0) for name in ("base", "rest", "driving"))
    peak = min(max(base + float(cues["top"].max()) - _USUAL_TOP, -2), 2)
    roaming = _FOLLOWS_TOP * peak + _FOLLOWS_BASE * max(base - _USUAL_BASE, 0)
    return rest * _FIXED + (1 - rest) * ((1 - driving) * roaming + driving * _FOLLOWS_DRIVING * min(peak, 0))


@kernel
def prominence(odds: _F, base: _F, top: _F) -> _F:
    """-1..1.5: how far the log-odds lie above the picture's median, where the highest nearby count as 1."""
    return min(max((odds - base) / (top + _F(1)), _F(-1)), _F(1.5))


@kernel
def _sow(
    odds: np.ndarray, base: _F, means: np.ndarray, belief: np.ndarray, signals: np.ndarray, seeds: np.ndarray
) -> None:
    """Fill the signal `recent`, and `seeds` with the seeds and the odds' lead over `base`."""
    for k in range(len(odds)):
        recent = signals[2, k] = (signals[3, k] + means[0, k] + means[1, k]) / _F(3)
        seeds[0, k], seeds[1, k] = (
            recent + _F(_FEEDBACK) * (belief[k] - recent),
            max(odds[k] - base, _F(0)),
        )


@kernel
def _weigh(
    seeds: np.ndarray,
    around: np.ndarray,
    peak: np.ndarray,
    odds: np.ndarray,
    base: _F,
    top: np.ndarray,
    relative: np.ndarray,
    prominent: np.ndarray,
    weights: np.ndarray,
) -> None:
    """Fill in each seed over the strongest nearby, and its weights as an example of moving and of still."""
    for k in range(len(seeds)):
        share = relative[k] = min(seeds[k] / (peak[k] + _F(_FAINT)), _F(1))
        prominent[k] = prominence(odds[k], base, top[k])
        weights[0, k] = share * share * seeds[k] + _F(1e-9)
        weights[1, k] = (_F(1) - share) ** 2 * (around[k] + _F(0.02))
