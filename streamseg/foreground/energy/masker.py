"""The masks of `paper`: the labels of least energy, with their edges moved onto the picture's."""

import cv2
import numpy as np

from ...config import Config
from ...frames.picture import Picture
from ...geometry.estimator import Motion
from ...superpixels.tiling import Tiling
from ..evidence import CERTAIN, LEVELS_PER_ODDS, Evidence, Verdict
from ..residuals import Residuals
from .guided import guided_filter
from .labelling import Energy

_SENSITIVITY_RANGE = 4.0
"""Log-odds between the least and the greatest sensitivity."""
_GUIDE_RADIUS = 1 / 80
"""The guided filter's radius, as a share of the picture's size."""
_GUIDE_FLATNESS = 6.0
"""Its epsilon, in squared L'ab units."""


class EnergyMasker:
    """The boundary-aware flow paper's method, a frame at a time."""

    def __init__(self, config: Config) -> None:
        self._energy = Energy(config)

    def update(
        self, picture: Picture, tiling: Tiling, residuals: Residuals, motion: Motion, config: Config
    ) -> Evidence:
        """Label the next frame."""
        superpixels = tiling.superpixels
        bias = np.full(len(superpixels), _SENSITIVITY_RANGE * (config.sensitivity - 0.5), np.float32)
        smooth_flow = tiling.smooth(residuals.step.T).T.copy()
        labels = self._energy.update(picture, superpixels, motion.flow, smooth_flow, motion.dt, bias)
        odds = superpixels.paint(np.where(labels, CERTAIN, -CERTAIN).astype(np.float32))
        if config.guided_filter:
            radius = max(2, round(_GUIDE_RADIUS * odds.size**0.5))
            odds = guided_filter(tiling.lab, odds, radius, _GUIDE_FLATNESS)
        return Evidence(cv2.addWeighted(odds, LEVELS_PER_ODDS, odds, 0, 127.5, dtype=cv2.CV_8U), residuals)

    def settle(self, tiling: Tiling, evidence: Evidence, verdict: Verdict, motion: Motion) -> None:
        """This method learns nothing from the objects."""
