"""Cues that a superpixel moves although the camera travels: what a still world could not do.

Each is (K,) and dimensionless. The limits on still things follow Klappstein, Stein and Franke (IV 2006).
"""

import math

import numpy as np

from ..superpixels.graph import Superpixels
from .columns import Columns
from .depth import Steps
from .egomotion import PARALLAX, Egomotion
from .estimator import Motion
from .ground import Ground

CUES: tuple[str, ...] = (
    "across",
    "behind",
    "nearer",
    "misfit",
    "ground",
    "height",
    "floating",
    "clearance",
    "sunken",
)
CUES += ("driving", "travel")
_RIGID = 0.67
"""The uncalibrated fit's lines are used where it errs by less than this share of the egomotion's error."""
_SLOPE = 4.0
"""The scene's slope in depth counts half where it makes steps differ by this many times the noise."""
_LEAST_RATE = 0.75
"""A still thing steps at least this share of what the ground behind it would."""


def rigidity_cues(
    superpixels: Superpixels,
    step: np.ndarray,
    motion: Motion,
    egomotion: Egomotion,
    steps: Steps,
    nearness: np.ndarray,
    ground: Ground | None,
    belief: np.ndarray,
) -> dict[str, np.ndarray]:
    """float32 (K,) for each of CUES, zero where it does not apply.

    `misfit` (0..4) is the logarithm of the best fit's, and `ground` the belief in that. `driving` (0..1) and
    `travel` (0..3, the logarithm of the parallax over the least that counts) are the same everywhere.
    """
    driving = egomotion.driving
    zeros = np.zeros(len(step), np.float32)
    cues = dict.fromkeys(CUES, zeros)
    # A rolling shutter bends the lines. The uncalibrated fit follows that, and this one does not.
    rigid = min((motion.parallax.noise + 0.02) / egomotion.noise, 1.0)
    line = zeros
    if driving < 0.5 or rigid < _RIGID:
        still = motion.parallax.nearest_still(superpixels.centre, step.astype(np.float64))
        line = steps.aligner.split(still.astype(np.float32))[1]
    if driving < 1:
        field = steps.aligner.split(motion.camera.at(superpixels.centre).astype(np.float32))[0]
        cues["nearer"] = (1 - driving) * rigid**2 * nearer(steps, field, line)
    cues["across"] = across(steps, line)
    cues["behind"] = driving * behind(steps, ground)
    cues["misfit"] = np.minimum(np.log(steps.fit.misfit), 4)
    cues["driving"] = zeros + driving
    cues["travel"] = zeros + math.log(min(egomotion.parallax, 50) / PARALLAX[0])
    if ground is None:
        return cues
    cues["ground"] = belief
    # Upright things fill columns only if the camera is about level.
    if upright := driving * egomotion.level:
        columns = Columns(superpixels, steps, nearness, ground, belief)
        cues["height"] = upright * height(nearness, ground)
        cues["floating"] = upright * columns.floating()
        cues["clearance"] = upright * columns.clearance()
        cues["sunken"] = upright * columns.sunken(cues["behind"])
    return cues


def across(steps: Steps, line: np.ndarray | float) -> np.ndarray:
    """0..3: quality * ln(0.5 + distance from the epipolar `line` / slack), where that is positive."""
    excess = np.abs(steps.fit.across - line) / (steps.slack + 0.1) + 0.5
    return steps.quality_of(steps.aligner.sharpness_across) * np.log(np.clip(excess, 1, 20))


def behind(steps: Steps, ground: Ground | None) -> np.ndarray:
    """0..2: quality * (least step - step) / (0.4 least step + 0.6 pixels), where that is positive.

    If still, it would lie under the ground or behind the camera. Traffic that goes our way does this.
    """
    least = (0.0 if ground is None else _LEAST_RATE * ground.along) - 0.2 - steps.noise
    return steps.quality * np.clip(
        (least - steps.fit.along) / (0.4 * np.maximum(least, 0, dtype=np.float32) + 0.6), 0, 2
    )


def height(nearness: np.ndarray, ground: Ground) -> np.ndarray:
    """-1..3: 1 - the plane's nearness / its own. This is a still thing's height, in camera heights."""
    return np.clip(1 - ground.nearness / np.maximum(nearness, 1e-4), -1, 3)


def nearer(steps: Steps, field: np.ndarray, line: np.ndarray) -> np.ndarray:
    """-1..1: how well depth explains its step, when the camera travels sideways or circles.

    The scene is nearer at the bottom of the picture, which tells which way near things slide from the
    camera's `field`. The cue is positive for a slide that way along the `line`, and negative the other way.
    """
    fit, y = steps.fit, steps.aligner.y
    y = y - y.mean()
    slope = float(y @ (field / steps.aligner.lever) / (y @ y + 1e-6) * steps.aligner.lever.mean())
    slide, noise = fit.along - field, steps.noise + 0.05
    on_line = slide * np.abs(slide) / (slide**2 + (4 * (fit.across - line)) ** 2 + (2 * noise) ** 2)
    return on_line * (slope * abs(slope) / (slope**2 + (_SLOPE * noise) ** 2))
