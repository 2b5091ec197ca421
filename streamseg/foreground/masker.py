"""From motion and colour to each pixel's log-odds of belonging to something that moves."""

from dataclasses import dataclass

import cv2
import numpy as np

from ..config import Config
from ..motion.estimator import Motion
from ..picture import Picture
from ..superpixels.graph import Superpixels
from . import weights
from .background import Background
from .energy import Energy
from .guided import guided_filter
from .motion_cues import MotionCues
from .odds import Cues, probability, weigh
from .palette import colour_bins
from .residuals import Residuals, measure
from .shape_cues import ShapeCues
from .smoothing import Smoother

_SENSITIVITY_RANGE = 4.0
"""Log-odds between the least and the greatest sensitivity."""
_CERTAIN = 5.0
"""Log-odds are clipped here before they are filtered, so that a sure region does not swell."""
_GUIDE_RADIUS = 1 / 80
"""The guided filter's radius, as a share of the picture's size."""
_GUIDE_FLATNESS = 6.0
"""Its epsilon, in squared L'ab units."""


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
        self._energy = (
            Energy(config) if config.boundary_prior or config.mixtures or config.graph_cut else None
        )
        self._labels = np.zeros(shape, np.int32)
        self._kept = np.zeros((1, MotionCues.COLUMNS + ShapeCues.COLUMNS + 1), np.float32)
        self._protected = np.zeros(1, np.float32)

    def update(
        self,
        picture: Picture,
        lab: np.ndarray,
        superpixels: Superpixels,
        smooth: Smoother,
        smooth_flow: np.ndarray,
        motion: Motion,
        watched: np.ndarray,
    ) -> Evidence:
        """Weigh the next frame. Nothing moves where bool (h, w) `watched` is false."""
        config = self.config
        residuals = measure(superpixels, picture.bgr, motion, rigidity=config.rigidity)
        cues: Cues = {}
        pixel_cues: Cues = {}
        odds = np.zeros(len(superpixels), np.float32)
        if config.motion_cues:
            odds = self._weigh_cues(lab, superpixels, smooth, motion, residuals, watched, cues, pixel_cues)
        if self._energy is not None:
            labels = self._energy.update(picture, superpixels, motion.flow, smooth_flow, motion.dt, odds)
            odds = np.where(labels, _CERTAIN, -_CERTAIN).astype(np.float32)
        radius = max(2, round(_GUIDE_RADIUS * watched.size**0.5))
        pixels = guided_filter(
            lab, superpixels.paint(np.clip(odds, -_CERTAIN, _CERTAIN)), radius, _GUIDE_FLATNESS
        )
        if config.motion_cues:
            self.pixel_cues = pixel_cues | {"belief": pixels}
            pixels = weigh(self.pixel_cues, weights.PIXEL)
        pixels[~watched] = -_CERTAIN
        return Evidence(pixels, residuals, cues)

    def settle(self, superpixels: Superpixels, held: np.ndarray, stale: np.ndarray | None, dt: float) -> None:
        """Learn from the verdict: bool (h, w) `held` pixels are objects, and `stale` ones proved not to be."""
        if self._background is not None:
            moving = np.maximum(superpixels.paint(self._protected), held * np.float32(0.98 * self._known))
            self._background.learn(moving, stale, dt)

    def _weigh_cues(
        self,
        lab: np.ndarray,
        superpixels: Superpixels,
        smooth: Smoother,
        motion: Motion,
        residuals: Residuals,
        watched: np.ndarray,
        cues: Cues,
        pixel_cues: Cues,
    ) -> np.ndarray:
        config, dt = self.config, motion.dt
        carried = residuals.origin.carry(self._labels, self._kept)
        found, motion_sums = self._motion_cues.update(
            superpixels, residuals, smooth, motion.parallax, carried[:, : MotionCues.COLUMNS], dt
        )
        cues |= found
        self._protected = probability(
            weigh(
                cues,
                {
                    "speed": 4,
                    "outline": 0.8,
                    "outline_now": 0.5,
                    "gate": 2.4,
                    "parallax": -0.85,
                    "strays_in_parallax": 0.9,
                    "bias": -7.5,
                },
            )
        ) * np.float32(0.98)
        if self._background is not None:
            change, known = self._background.compare(lab, motion.homography)
            cues["change"], cues["known"] = superpixels.mean(change), superpixels.mean(known)
            cues["known_change"] = cues["change"] * cues["known"]
            cues["change_s"] = smooth(cues["change"], residuals.trust)
            cues["known_change_s"] = cues["change_s"] * cues["known"]
            self._known = min(1.0, max(0.0, 3 * (float(np.median(cues["known"])) - 0.25)))
            cues["steady"] = np.full(len(superpixels), self._known, np.float32)
            near = cv2.blur(change, (3, 3))
            pixel_cues |= {
                "change": near,
                "known": known,
                "known_change": near * known,
                "wide_change": cv2.blur(change, (7, 7)) * np.float32(self._known),
                "steady": np.full_like(near, self._known),
                "steady_change": near * np.float32(self._known),
            }
        cues["texture"] = np.log(superpixels.mean(cv2.absdiff(lab[0], cv2.blur(lab[0], (3, 3)))) + 0.1)
        cues["motion"] = np.clip(
            weigh(cues, weights.MOTION) + _SENSITIVITY_RANGE * (config.sensitivity - 0.5), -6, 6
        )
        x, y = superpixels.centre.T.astype(np.intp)
        cues["moving"] = moving = probability(cues["motion"]) * watched[y, x]
        bins = colour_bins(lab, config.lightness_weight) if config.colour_model else None
        found, shape_sums = self._shape_cues.update(
            superpixels,
            residuals,
            smooth,
            bins,
            moving,
            carried[:, -1],
            carried[:, MotionCues.COLUMNS : -1],
            dt,
        )
        cues |= found
        if bins is not None:
            pixel_cues["colour"] = cv2.blur(self._shape_cues.palette.odds.take(bins), (3, 3))
        odds = weigh(cues, weights.SHAPE)
        cues["belief"] = probability(odds) * watched[y, x]
        self._labels, self._kept = (
            superpixels.labels,
            np.column_stack([motion_sums, shape_sums, cues["belief"]]),
        )
        return odds
