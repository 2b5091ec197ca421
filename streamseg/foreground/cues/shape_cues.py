"""The evidence that a superpixel is part of a moving thing, whether or not it is seen to move now."""

import numpy as np

from ...superpixels.graph import Superpixels
from ...superpixels.smoothing import Smoother
from ...superpixels.spreading import Neighbourhood, local_peak
from ..odds import Cues
from .palette import Palette
from .residuals import Residuals

_MEMORIES = np.array([0.3, 0.3, 1.0, 1.0])
"""Seconds for which belief and the count of frames are summed: a short pair and a long one."""
_TIGHT, _CLOSE, _AROUND = 0.012, 0.031, 0.094
"""Sigmas, in picture sizes, of a superpixel's neighbours, an object's extent and its surroundings."""
_PEAK_REACH = 1.1
_FAINT = 0.11
"""Belief that is taken for an object's when there is none stronger about."""


class ShapeCues:
    """Turns belief from motion into a place and a palette, and asks which superpixels fit them."""

    COLUMNS = len(_MEMORIES)

    def __init__(self, feedback: float) -> None:
        self._feedback = feedback
        self.palette = Palette()

    def update(
        self,
        superpixels: Superpixels,
        residuals: Residuals,
        smooth: Smoother,
        bins: np.ndarray | None,
        moving: np.ndarray,
        before: np.ndarray,
        carried: np.ndarray,
        parallax: float,
        dt: float,
    ) -> tuple[Cues, np.ndarray]:
        """Return the cues, and the (K, COLUMNS) sums to carry to the next frame.

        `moving` (K,) is this frame's belief from motion alone, and `before` the last frame's final belief.
        """
        sums = carried * np.exp(-dt / _MEMORIES).astype(np.float32)
        sums[:, ::2] += moving[:, None]
        sums[:, 1::2] += 1
        lately = (moving + sums[:, 0] / sums[:, 1] + sums[:, 2] / sums[:, 3]) / 3
        seed = lately + self._feedback * (before - lately)
        blur = Neighbourhood(superpixels)
        close, around = blur(seed, _CLOSE), blur(seed, _AROUND)
        cues = {"place": np.log(close + 0.02)}
        if parallax:
            # Depth edges leave false seeds all about, and only a tight cluster of seeds is an object.
            # It leaves the feedback out, which would otherwise let a false region sustain itself.
            cues["spot_in_parallax"] = parallax * np.log(blur(lately, _TIGHT) + 0.02)
        if bins is not None:
            relative = np.minimum(seed / (local_peak(superpixels, close, _PEAK_REACH) + _FAINT), 1)
            weights = relative**2 * seed, (1 - relative) ** 2 * (around + 0.02)
            colour = self.palette.update(bins[::2, ::2].flatten(), residuals.origin.owners, *weights, dt)
            cues["colour"] = smooth(colour, residuals.trust)
            cues["colour_in_parallax"] = parallax * cues["colour"]
            cues["colour_nearby"] = colour * np.sqrt(around)
        return cues, sums
