"""The masks of `default` and `fast`: from motion, change and colour to each pixel's log-odds."""

import cv2
import numpy as np

from ..._support.quantile import percentile
from ...config import Config
from ...frames.picture import Picture
from ...geometry.estimator import Motion
from ...motion.matches import read_at
from ...superpixels.tiling import Tiling
from ..evidence import LEVELS_PER_ODDS, Evidence, Verdict, probability
from ..perceptron import Cues, Model
from ..residuals import Residuals
from .background import Background, Comparison
from .context import ContextCues
from .memory import Memory
from .motion import MotionCues
from .palette import colour_bins
from .persistence import Persistence
from .pixels import is_speck, pixel_cues

_SENSITIVITY_RANGE = 3.0
"""Log-odds between the least and the greatest sensitivity."""
_STANDING = 4.0
"""Log-odds added where an object that has arrived stands unchanged."""
_SPECK = 2.5
"""And where a small thing is plainly new, as it is too small for the superpixels to speak for it."""
_SURE = 128 + 2 * LEVELS_PER_ODDS
_SUSPICION = (
    np.minimum(640 * probability((np.arange(256) - 128) / LEVELS_PER_ODDS) - 12, 240).clip(0).astype(np.uint8)
)
"""The shield for each level of the superpixels' soft mask."""
_MARGIN = np.ones((5, 5), np.uint8)
"""Widens that shield."""
_LONGEST_STEP = 0.25
"""Seconds. A background is learnt from frames, so a slow stream counts as four a second."""
_RIGIDITY = ("across", "behind", "nearer", "floating", "clearance", "sunken")
_RIGIDITY_MEMORY = 0.25
"""Seconds over which those cues of `geometry.rigidity` are averaged."""
_SMOOTHED = (
    "change",
    "novelty",
    "hue_change",
    "texture_change",
    "edge_gain",
    "difference",
    "restless",
    "dissolving",
)


class CueMasker:
    """Decides in three steps: what is seen to move, what belongs with that, and where its edge lies."""

    def __init__(self, model: Model, shape: tuple[int, int]) -> None:
        self._model = model
        self._background, self._memory = Background(shape), Memory(shape)
        self._motion_cues, self._context_cues = MotionCues(), ContextCues()
        self._persistence = Persistence(shape)
        self._before: np.ndarray = np.zeros(shape, np.uint8)
        self._suspected: np.ndarray = self._before

    def update(
        self, picture: Picture, tiling: Tiling, residuals: Residuals, motion: Motion, config: Config
    ) -> Evidence:
        """Weigh the next frame."""
        superpixels, smooth, memory, model = tiling.superpixels, tiling.smooth, self._memory, self._model
        eagerness = np.float32(_SENSITIVITY_RANGE * (config.sensitivity - 0.5))
        watched = True if motion.watched is None else read_at(motion.watched, superpixels.centre)
        memory.advance(superpixels.labels, residuals.origin, motion.dt)
        texture = superpixels.texture(picture.grey)
        comparison = self._background.compare(
            picture.bgr, motion, float(texture.mean()), min(motion.dt, _LONGEST_STEP)
        )

        cues = self._motion_cues.update(superpixels, residuals, texture, smooth, motion, memory)
        dissolving = self._persistence.update(superpixels, picture.grey, motion.flow)
        cues |= self._change_cues(tiling, comparison, residuals.rigidity, dissolving)
        cues["motion"] = model.motion(cues) + eagerness

        bins, palette = colour_bins(tiling.lab, config.lightness_weight), self._context_cues.palette
        moving = probability(cues["motion"]) * watched
        cues |= self._context_cues.update(superpixels, residuals, texture, smooth, bins, moving, memory)
        behind = self._background.colours(superpixels.centre, comparison.places)
        cues["colour_behind"] = palette.odds_of(behind, config.lightness_weight) * cues["known"]
        cues["context"] = model.context(cues)
        memory["belief"][:] = probability(cues["context"]) * watched

        odds = cues["context"], cues["motion"]
        soft_mask, pixels, own = pixel_cues(
            superpixels, *odds, residuals.shift, bins, palette.odds, self._before, comparison
        )
        own |= {name: np.full(len(pixels), 255 * cues[name][0], np.uint8) for name in ("rest", "interval")}
        self._suspected = cv2.LUT(soft_mask, _SUSPICION // 3 if motion.at_rest else _SUSPICION)
        singles = model.pixel(own) + (own["standing"] > 250) * np.float32(_STANDING) + eagerness / 3
        if motion.at_rest:
            singles += is_speck(own) * np.float32(_SPECK)
        soft_mask.ravel()[pixels] = np.clip(singles * LEVELS_PER_ODDS + 128, 0, 255)
        return Evidence(soft_mask, residuals, cues, pixels, own)

    def settle(self, tiling: Tiling, evidence: Evidence, verdict: Verdict, motion: Motion) -> None:
        """Teach the background model the frame, but not the objects on it."""
        shield, released = verdict
        self._before = evidence.soft_mask
        if released is not None:
            self._before = self._before & ~released
            self._memory["belief"][read_at(released, tiling.superpixels.centre) > 0] = 0
        if motion.watched is not None:
            ignored = ~motion.watched * np.uint8(255)
            released = ignored if released is None else released | ignored
        inner = shield * (evidence.soft_mask > _SURE)
        # Were only the mask shielded, the model would learn the parts that it missed, and confirm it.
        suspected = cv2.max(shield, self._suspected * (evidence.soft_mask < 128))
        self._background.learn(cv2.dilate(suspected, _MARGIN), inner, released, min(motion.dt, _LONGEST_STEP))

    def _change_cues(
        self, tiling: Tiling, comparison: Comparison, rigidity: Cues, dissolving: np.ndarray
    ) -> Cues:
        cues = comparison.means(tiling.superpixels) | {"dissolving": dissolving}
        cues["lasting_change"] = self._memory.mean("change", cues["change"], 0.4)
        blank = np.zeros_like(cues["change"])
        cues |= {
            name: self._memory.mean(name, rigidity.get(name, blank), _RIGIDITY_MEMORY)
            for name in (*_RIGIDITY, "ground", "height", "misfit")
        }
        cues |= {"driving": rigidity.get("driving", blank), "translation": rigidity.get("travel", blank)}
        names = (*_SMOOTHED, "lasting_change", *_RIGIDITY)
        smoothed = tiling.smooth([cues[name] for name in names])
        cues |= {f"smooth_{name}": values for name, values in zip(names, smoothed, strict=True)}
        # Where the model fits the whole picture badly, a change says little.
        cues["usual_change"] = np.full_like(cues["change"], percentile(cues["change"], 0.25))
        cues["maturity"] = np.full_like(cues["change"], self._background.maturity)
        return cues
