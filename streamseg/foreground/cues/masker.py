"""The masks of `default` and `fast`: from motion, change and colour to each pixel's log-odds."""

import math

import cv2
import numpy as np

from ..._support.jit import kernel
from ...config import Config
from ...frames.picture import Picture
from ...geometry.estimator import Motion
from ...motion.matches import read_at
from ...superpixels.tiling import Tiling
from ..evidence import LEVELS_PER_ODDS, Evidence, Verdict, probability
from ..perceptron import Cues, Model, tabulate
from ..residuals import Residuals
from .background import Background
from .clutter import Clutter
from .context import ContextCues, adapted_threshold
from .memory import Memory
from .motion import motion_cues
from .novelty import change_cues
from .palette import colour_bins
from .pixels import pixel_cues

_SENSITIVITY_RANGE = 3.0
"""Log-odds between the least and the greatest sensitivity."""
_STANDING = 4.0
"""Log-odds added where an object that has arrived stands unchanged."""
_OUTVOTED = 3.0
"""The most log-odds added to a pixel that is `outvoted`, while the view is steady."""
_SURE = 128 + 2 * LEVELS_PER_ODDS
_SHIELDS = (
    np.minimum(640 * probability((np.arange(256) - 128) / LEVELS_PER_ODDS) - 12, 240).clip(0).astype(np.uint8)
)
_SUSPICION = {False: _SHIELDS, True: _SHIELDS // 3}
"""The shield for each level of the superpixels' soft mask, under a moving camera and at rest."""
_MARGIN = np.ones((5, 5), np.uint8)
"""Widens that shield."""
_LONGEST_STEP = 0.25
"""Seconds. A background is learnt from frames, so a slow stream counts as four a second."""
_LESSON = 0.055
"""At rest, a mature background learns only once in this many seconds."""
_RIGIDITY = ("across", "behind", "floating", "surrounded", "sunken")
_PLACE = ("nearer", "ground", "height", "misfit")
_RIGIDITY_SECONDS = np.full(len(_RIGIDITY + _PLACE), 0.25)
"""The time over which those cues of `geometry.rigidity` are averaged."""
_CHANGE = (
    *("change", "novelty", "hue_change", "texture_change"),
    *("pattern", "edge_gain", "difference", "lasting_change"),
)
_SMOOTHED = {f"smooth_{name}": name for name in _CHANGE + _RIGIDITY}


class CueMasker:
    """Decides in three steps: what is seen to move, what belongs with that, and where its edge lies."""

    def __init__(self, model: Model, shape: tuple[int, int], roamed: float) -> None:
        self._model = model
        self._background, self._memory = Background(shape, roamed), Memory(shape)
        self._context_cues, self._clutter = ContextCues(), Clutter()
        self._before: np.ndarray = np.zeros(shape, np.uint8)
        self._suspected: np.ndarray = self._before
        self._untravelled, self._unlearnt = math.inf, 0.0
        self._mature = False

    def update(
        self, picture: Picture, tiling: Tiling, residuals: Residuals, motion: Motion, config: Config
    ) -> Evidence:
        """Weigh the next frame."""
        superpixels, memory, model = tiling.superpixels, self._memory, self._model
        count, eagerness = len(superpixels), np.float32(_SENSITIVITY_RANGE * (config.sensitivity - 0.5))
        watched = True if motion.watched is None else read_at(motion.watched, superpixels.centre)
        memory.advance(superpixels.labels, residuals.origin, motion.dt)
        texture = superpixels.texture(picture.grey)
        comparison = self._background.compare(
            picture.bgr, motion, cv2.mean(texture)[0], min(motion.dt, _LONGEST_STEP)
        )

        self._mature = comparison.maturity == 1
        cues = motion_cues(tiling, residuals, texture, motion, memory)
        cues |= change_cues(superpixels, comparison, memory) | self._rigidity_cues(residuals.rigidity, count)
        cues.update(zip(_SMOOTHED, tiling.smooth(tabulate(cues, _SMOOTHED.values())), strict=True))
        odds = cues["motion"] = model.motion(cues) + eagerness

        bins, moving = colour_bins(tiling.lab, config.lightness_weight), probability(odds) * watched
        cues |= self._context_cues.update(tiling, residuals, bins, odds, moving, memory)
        raised = np.float32(adapted_threshold(cues))
        cues["context"] = model.context(cues) - raised
        memory.rows("belief", 1)[0] = probability(cues["context"]) * watched

        colours, last = (bins, self._context_cues.palette.odds), (residuals.shift, self._before)
        soft_mask, pixels, own = pixel_cues(
            superpixels, cues, *colours, *last, comparison, fixed=motion.fixed
        )
        self._suspected = cv2.LUT(soft_mask, _SUSPICION[motion.fixed])
        odds = model.pixel(own) + (eagerness / 3 - raised / 2)
        if motion.fixed:
            self._clutter.update(comparison, soft_mask, memory.dt)
            odds += np.float32(_OUTVOTED * motion.steady) * self._clutter.outvoted(own)
        _decide(pixels, odds, own["standing"], soft_mask)
        return Evidence(soft_mask, residuals, cues, (comparison.images, comparison.places), pixels, own)

    def settle(self, tiling: Tiling, evidence: Evidence, verdict: Verdict, motion: Motion) -> None:
        """Teach the background model the frame, but not the objects on it."""
        shield, released = verdict
        self._before = evidence.soft_mask
        if released is not None:
            self._before = self._before & ~released
            self._memory.rows("belief", 1)[0, read_at(released, tiling.superpixels.centre) > 0] = 0
        self._unlearnt += min(motion.dt, _LONGEST_STEP)
        if self._mature and motion.at_rest and released is None and self._unlearnt < _LESSON:
            return
        if motion.watched is not None:
            ignored = ~motion.watched * np.uint8(255)
            released = ignored if released is None else released | ignored
        inner = shield * (evidence.soft_mask > _SURE)
        # Were only the mask shielded, the model would learn the parts that it missed, and confirm it.
        suspected = cv2.max(shield, self._suspected * (evidence.soft_mask < 128))
        self._background.learn(cv2.dilate(suspected, _MARGIN), inner, released, self._unlearnt)
        self._unlearnt = 0.0

    def _rigidity_cues(self, rigidity: Cues, count: int) -> Cues:
        """All are 0 once the camera has not travelled for a second."""
        self._untravelled = 0.0 if rigidity else self._untravelled + self._memory.dt
        blank, names = np.zeros(count, np.float32), _RIGIDITY + _PLACE
        cues = dict.fromkeys(names, blank)
        if self._untravelled < 1:
            means = self._memory.means("rigidity", tabulate(cues | rigidity, names), _RIGIDITY_SECONDS)
            cues = dict(zip(names, means, strict=True))
        return cues | {"driving": rigidity.get("driving", blank)}


@kernel
def _decide(pixels: np.ndarray, odds: np.ndarray, standing: np.ndarray, soft_mask: np.ndarray) -> None:
    f, levels = np.float32, soft_mask.reshape(-1)
    for n in range(len(pixels)):
        total = odds[n] + f(_STANDING) * f(standing[n] > 250)
        odds[n] = min(max(total * f(LEVELS_PER_ODDS) + f(128), f(0)), f(255))
    for n in range(len(pixels)):
        levels[np.uint32(pixels[n])] = np.int32(odds[n])
