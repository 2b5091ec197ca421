"""Cues that a superpixel moves although the camera travels: what a still world could not do.

Each is (K,) and dimensionless. The limits on still things follow Klappstein, Stein and Franke (IV 2006).
"""

import math

import numpy as np

from .egomotion import PARALLAX, Egomotion
from .estimator import Motion
from .ground import Ground
from .lines import Lines, split_steps
from .steps import Steps

CUES: tuple[str, ...] = ("across", "behind", "nearer", "misfit", "driving", "travel")
CUES += ("ground", "height", "floating", "surrounded", "sunken")
_RIGID = 0.67
"""The uncalibrated fit's lines are used where it errs by less than this share of the egomotion's error."""
_SLOPE = 4.0
"""The scene's slope in depth counts half where it makes steps differ by this many times the noise."""
_LEAST_RATE = 0.75
"""A still thing steps at least this share of what the ground behind it would."""


def line_cues(
    centres: np.ndarray,
    step: np.ndarray,
    motion: Motion,
    egomotion: Egomotion,
    lines: Lines,
    steps: Steps,
    ground: Ground | None,
) -> dict[str, np.ndarray]:
    """float32 (K,) for each of CUES. Those that need a ground, or do not apply, are zero.

    `misfit` (0..4) is the logarithm of the best fit's. `driving` (0..1) and `travel` (0..3, the logarithm of
    the parallax over the least that counts) are the same everywhere.
    """
    driving = egomotion.driving
    zeros = np.zeros(len(step), np.float32)
    cues = dict.fromkeys(CUES, zeros)
    # A rolling shutter bends the lines. The uncalibrated fit follows that, and this one does not.
    rigid = min((motion.parallax.noise + 0.02) / egomotion.noise, 1.0)
    off_line = steps.across
    if driving < 0.5 or rigid < _RIGID:
        still = motion.parallax.nearest_still(centres, step.astype(np.float64)).astype(np.float32)
        off_line = off_line - split_steps(egomotion, centres, still).across
    if driving < 1:
        field = split_steps(egomotion, centres, motion.camera.at(centres).astype(np.float32)).along
        cues["nearer"] = (1 - driving) * rigid**2 * nearer(lines, steps, field, off_line, egomotion.noise)
    if driving:
        cues["behind"] = driving * behind(steps, ground, egomotion.noise)
    cues["across"] = across(steps, off_line)
    cues["misfit"] = np.minimum(np.log(steps.misfit), 4)
    cues["driving"] = zeros + driving
    cues["travel"] = zeros + math.log(min(egomotion.parallax, 50) / PARALLAX[0])
    return cues


def across(steps: Steps, off_line: np.ndarray) -> np.ndarray:
    """0..3: quality * ln(0.5 + distance from the epipolar line / slack), where that is positive."""
    excess = np.abs(off_line) / (steps.slack + 0.1) + 0.5
    return steps.quality_across * np.log(np.minimum(np.maximum(excess, 1), 20))


def behind(steps: Steps, ground: Ground | None, noise: float) -> np.ndarray:
    """0..2: quality * (least step - step) / (0.4 least step + 0.6 pixels), where that is positive.

    If still, it would lie under the ground or behind the camera. Traffic that goes our way does this.
    """
    least = (0.0 if ground is None else _LEAST_RATE * ground.along) - (0.2 + noise)
    shortfall = (least - steps.along) / (0.4 * np.maximum(least, 0, dtype=np.float32) + 0.6)
    return steps.quality * np.minimum(np.maximum(shortfall, 0), 2)


def height(nearness: np.ndarray, ground: Ground) -> np.ndarray:
    """-1..3: 1 - the plane's nearness / its own. This is a still thing's height, in camera heights."""
    return np.minimum(np.maximum(1 - ground.nearness / np.maximum(nearness, 1e-4), -1), 3)


def nearer(lines: Lines, steps: Steps, field: np.ndarray, off_line: np.ndarray, noise: float) -> np.ndarray:
    """-1..1: how well depth explains its step, when the camera travels sideways or circles.

    The scene is nearer at the bottom of the picture, which tells which way near things slide from the
    camera's `field`. The cue is positive for a slide that way along the line, and negative the other way.
    """
    y = lines.y - lines.y.sum() / len(field)
    slope = float(y @ (field / lines.lever) / (y @ y + 1e-6) * lines.lever.sum() / len(field))
    slide, noise = steps.along - field, noise + 0.05
    on_line = slide * np.abs(slide) / (slide**2 + 16 * off_line**2 + (2 * noise) ** 2)
    return on_line * (slope * abs(slope) / (slope**2 + (_SLOPE * noise) ** 2))
