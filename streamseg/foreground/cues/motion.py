"""The cues that a superpixel moves, averaged along its path and smoothed within colour edges.

The residual r = (u, v) is the flow less what the camera's motion explains, in working pixels per frame.
"""

import math

import cv2
import numpy as np

from ..._support.jit import kernel
from ..._support.quantile import percentile
from ...geometry.estimator import Motion
from ...superpixels.spreading import barrier, geodesic, local_peak
from ...superpixels.tiling import Tiling
from ..perceptron import Cues, constants
from ..residuals import Residuals
from .memory import Memory

_SHORT, _MEDIUM, _LONG = 0.22, 0.6, 1.5
_SECONDS = np.array([*[_SHORT] * 4, *[_MEDIUM] * 5, *[_LONG] * 4])
"""The time over which each row of `_measure` is averaged."""
_FLOOR = 0.015 / 320
"""Picture sizes per frame that count as noise however steady the background is."""
_PEAK_REACH = 0.43
"""Share of the picture over which a fast thing makes slower motion look like its blur."""
_RIM = 0.12
"""The share of the picture at its top and sides that is likeliest to be background."""
_RATIOS = (
    "speed",
    "drift",
    "motion_barrier",
    "motion_barrier_now",
    "disturbance",
    "colour_barrier",
    "texture",
)
"""These cues are ln(1 + value / the background's value), up to 4.5."""
_SHARES = (
    *("relative_speed", "relative_barrier", "straightness", "jerk"),
    *("corners", "followed", "border"),
)
_F = np.float32


def motion_cues(
    tiling: Tiling, residuals: Residuals, texture: np.ndarray, motion: Motion, memory: Memory
) -> Cues:
    """This frame's cues. `texture` (K,) is the mean gradient in grey levels per pixel."""
    superpixels, origin = tiling.superpixels, residuals.origin
    (h, w), count = superpixels.labels.shape, len(superpixels)
    floor, rest = _FLOOR * (h * w) ** 0.5, motion.steady

    now, signals = np.empty((2, len(_SECONDS), count), _F)
    colours, mismatch = (
        (origin.flow_error, origin.field_error, texture),
        percentile(origin.flow_error, 0.5),
    )
    flow = residuals.unexplained, residuals.inside, residuals.gate
    _measure(*flow, residuals.corners, *colours, _F(mismatch + 1), memory.rows("residual", 2), now)
    means, rim = memory.means("motion", now, _SECONDS), np.empty(count, _F)
    rim = rim[: _select(now, means, residuals.gate, superpixels.centre, h, w, signals, rim)]
    smooth = tiling.smooth(signals, residuals.trust)

    table = np.empty((len(_RATIOS) + len(_SHARES), count), _F)
    ratios = table[: len(_RATIOS)]
    # Roots were smoothed, to keep one fast limb from outweighing the body.
    ratios[0], ratios[1] = smooth[5] ** 2, smooth[6]
    ratios[2] = barrier(superpixels, cv2.transpose(smooth[:2]), rest)
    ratios[3] = barrier(superpixels, cv2.transpose(smooth[11:]), max(rest, 0.3))
    ratios[4], ratios[5], ratios[6] = origin.field_error, geodesic(superpixels), texture
    *speeds, disturbance = np.partition(ratios[:5, ::3], count * 2 // 15)[:, count * 2 // 15].tolist()
    # A subject close to a camera at rest lifts even a low quantile, so the rim's speed caps it.
    noise = percentile(rim, 0.6) + floor
    usual = [(level + floor) * min(noise / (level + floor), 1) ** rest for level in speeds]
    levels = np.array([*usual, disturbance + 1, 1, cv2.mean(texture)[0] + 0.5, floor], _F)
    peaks = local_peak(superpixels, ratios[0], _PEAK_REACH)
    _describe(smooth, peaks, residuals.step, residuals.residual, superpixels.centre, h, w, levels, table)
    np.log(ratios, out=ratios)
    return dict(zip(_RATIOS + _SHARES, table, strict=True)) | {
        "flow_gain": smooth[3],
        "gate": smooth[4],
        "lasting_gate": smooth[7],
        "inconstancy": smooth[8],
        "own_gate": residuals.gate,
        "seen": means[8],
        **constants(count, rest=rest, interval=interval(motion.dt)),
    }


def interval(dt: float) -> float:
    """0 up to 0.13 s between frames, and 1 from 0.5 s, where a thing seen once may be no flicker."""
    return min(max(math.log(dt / 0.13) / math.log(0.5 / 0.13), 0), 1)


@kernel
def inconstancy(mismatch: _F, texture: _F, usual: _F) -> _F:
    """e / (e + texture + usual e), for the colour error e along the flow. Spray and smoke score high."""
    return mismatch / (mismatch + texture + usual)


@kernel
def flow_gain(mismatch: _F, disturbance: _F) -> _F:
    """(c - f) / (c + f) in -1..1, for the colour errors along the camera's field and along the flow."""
    return (disturbance - mismatch) / (disturbance + mismatch + _F(3))


@kernel
def followed(flow: _F, camera: _F, floor: _F) -> _F:
    """(|camera's step| - |flow|) / their sum: 1 for a thing that the camera keeps in place."""
    return (camera - flow) / (camera + flow + floor)


@kernel
def _length(u: _F, v: _F) -> _F:
    return np.sqrt(u * u + v * v)


@kernel
def _measure(
    unexplained: np.ndarray,
    inside: np.ndarray,
    gate: np.ndarray,
    corners: np.ndarray,
    mismatch: np.ndarray,
    disturbance: np.ndarray,
    texture: np.ndarray,
    usual_mismatch: _F,
    last: np.ndarray,
    now: np.ndarray,
) -> None:
    """Fill `now` with what is averaged over time, and make `last` this frame's r."""
    for k in range(len(gate)):
        u, v = unexplained[k, 0] * inside[k], unexplained[k, 1] * inside[k]
        now[0, k], now[1, k], now[2, k], now[3, k] = u, v, corners[k], flow_gain(mismatch[k], disturbance[k])
        now[4, k], now[5, k], now[6, k] = u * gate[k], v * gate[k], gate[k]
        now[7, k], now[8, k] = inconstancy(mismatch[k], texture[k], usual_mismatch), inside[k]
        now[9, k], now[10, k], now[11, k] = u, v, _length(u, v)
        now[12, k] = _length(u - last[0, k], v - last[1, k])
        last[0, k], last[1, k] = u, v


@kernel
def _select(
    now: np.ndarray,
    means: np.ndarray,
    gate: np.ndarray,
    centres: np.ndarray,
    h: int,
    w: int,
    signals: np.ndarray,
    rim: np.ndarray,
) -> int:
    """Fill `signals` with what is smoothed. List the speeds on the picture's rim, and count them."""
    count = 0
    for k in range(len(gate)):
        for c in range(4):
            signals[c, k] = means[c, k]
        signals[4, k], signals[5, k] = gate[k], np.sqrt(_length(means[4, k], means[5, k]))
        signals[6, k] = _length(means[9, k], means[10, k])
        signals[7, k], signals[8, k] = means[6, k], means[7, k]
        signals[9, k], signals[10, k] = means[11, k], means[12, k]
        signals[11, k], signals[12, k] = now[4, k], now[5, k]
        rim[count] = _length(means[0, k], means[1, k])
        count += (min(centres[k, 0], w - centres[k, 0]) < _RIM * w) | (centres[k, 1] < _RIM * h)
    return count


@kernel
def _describe(
    smooth: np.ndarray,
    peaks: np.ndarray,
    step: np.ndarray,
    residual: np.ndarray,
    centres: np.ndarray,
    h: int,
    w: int,
    levels: np.ndarray,
    table: np.ndarray,
) -> None:
    """Fill the table's rows of _SHARES, and bring those of _RATIOS to 1 + value / level."""
    floor, highest = levels[7], _F(0)
    for k in range(len(peaks)):
        highest = max(highest, table[2, k])
    for k in range(len(peaks)):
        x, y, path, jerk = centres[k, 0], centres[k, 1], smooth[9, k], smooth[10, k]
        camera = _length(step[k, 0] - residual[k, 0], step[k, 1] - residual[k, 1])
        table[7, k] = np.sqrt(table[0, k] / (peaks[k] + _F(2) * levels[0]))
        table[8, k] = table[2, k] / (highest + _F(4) * floor)
        table[9, k] = table[1, k] / (path + floor)
        table[10, k] = jerk / (jerk + path + floor)
        table[11, k] = np.sqrt(smooth[2, k])
        table[12, k] = followed(_length(step[k, 0], step[k, 1]), camera, _F(20) * floor)
        table[13, k] = max(_F(1) - min(min(x, _F(w) - x), min(y, _F(h) - y)) * _F(16 / (h + w)), _F(0)) ** 2
    for c in range(len(_RATIOS)):
        for k in range(len(peaks)):
            table[c, k] = min(_F(1) + table[c, k] / levels[c], _F(90))
