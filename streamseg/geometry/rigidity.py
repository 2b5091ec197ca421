"""Cues that a superpixel moves although the camera travels: what a still world could not do.

Each is (K,) and dimensionless. The limits on still things follow Klappstein, Stein and Franke (IV 2006).
"""

import numpy as np

from .._support.jit import kernel
from .egomotion import Egomotion
from .estimator import Motion
from .ground import Ground
from .lines import Lines, split_steps
from .steps import Steps

CUES: tuple[str, ...] = ("across", "behind", "nearer", "misfit", "driving")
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

    `misfit` (0..4) is the logarithm of the best fit's. `driving` (0..1) is the same everywhere.
    """
    driving = egomotion.driving
    # A rolling shutter bends the lines. The uncalibrated fit follows that, and this one does not.
    rigid = min((motion.parallax.noise + 0.02) / egomotion.noise, 1.0)
    table, off_line = np.zeros((6, len(step)), np.float32), steps.across
    if driving < 0.5 or rigid < _RIGID:
        still = motion.parallax.nearest_still(centres, step.astype(np.float64)).astype(np.float32)
        off_line = off_line - split_steps(egomotion, centres, still).across
    _across(off_line, steps.slack, steps.quality_across, table[0])
    if driving:
        least = table[5] if ground is None else ground.along
        _behind(steps.along, steps.quality, least, egomotion.noise, driving, table[1])
    if driving < 1:
        field = split_steps(egomotion, centres, motion.camera.at(centres).astype(np.float32)).along
        _nearer(
            lines.y,
            lines.lever,
            steps.along,
            field,
            off_line,
            egomotion.noise,
            (1 - driving) * rigid**2,
            table[2],
        )
    np.minimum(np.log(steps.misfit), 4, out=table[3])
    table[4] = driving
    return dict.fromkeys(CUES, table[5]) | dict(zip(CUES, table, strict=False))


def height(inverse_depth: np.ndarray, ground: Ground) -> np.ndarray:
    """-1..3: 1 - the plane's inverse depth / its own. This is a still thing's height, in camera heights."""
    return np.minimum(np.maximum(1 - ground.inverse_depth / np.maximum(inverse_depth, 1e-4), -1), 3)


@kernel
def _across(off_line: np.ndarray, slack: np.ndarray, quality: np.ndarray, cue: np.ndarray) -> None:
    """0..3: quality * ln(0.5 + distance from the epipolar line / slack), where that is positive."""
    for k in range(len(cue)):
        excess = abs(off_line[k]) / (slack[k] + np.float32(0.1)) + np.float32(0.5)
        if excess > 1:
            cue[k] = quality[k] * np.log(min(excess, np.float32(20)))


@kernel
def _behind(
    along: np.ndarray, quality: np.ndarray, ground: np.ndarray, noise: float, gain: float, cue: np.ndarray
) -> None:
    """0..2: quality * (least step - step) / (0.4 least step + 0.6 pixels), where that is positive.

    If still, it would lie under the ground or behind the camera. Traffic that goes our way does this.
    """
    for k in range(len(cue)):
        least = _LEAST_RATE * ground[k] - 0.2 - noise
        cue[k] = gain * quality[k] * min(max((least - along[k]) / (0.4 * max(least, 0.0) + 0.6), 0.0), 2.0)


@kernel
def _nearer(
    y: np.ndarray,
    lever: np.ndarray,
    along: np.ndarray,
    field: np.ndarray,
    off_line: np.ndarray,
    noise: float,
    gain: float,
    cue: np.ndarray,
) -> None:
    """-1..1: how well depth explains its step, when the camera travels sideways or circles.

    The scene is nearer at the bottom of the picture, which tells which way near things slide from the
    camera's `field`. The cue is positive for a slide that way along the line, and negative the other way.
    """
    count, noise = len(cue), noise + 0.05
    sum_y = sum_yy = sum_s = sum_sy = sum_lever = 0.0
    for k in range(count):
        s = field[k] / lever[k]
        sum_y, sum_yy, sum_lever = sum_y + y[k], sum_yy + y[k] * y[k], sum_lever + lever[k]
        sum_s, sum_sy = sum_s + s, sum_sy + s * y[k]
    slope = (sum_sy - sum_s * sum_y / count) / (sum_yy - sum_y * sum_y / count + 1e-6) * sum_lever / count
    gain *= slope * abs(slope) / (slope**2 + (_SLOPE * noise) ** 2)
    for k in range(count):
        slide = along[k] - field[k]
        cue[k] = gain * slide * abs(slide) / (slide**2 + (4 * off_line[k]) ** 2 + (2 * noise) ** 2)
