"""The cues that a superpixel moves, averaged along its path and smoothed within colour edges.

The residual r is the flow less what the camera's motion explains, in working pixels per frame.
"""

import math

import numpy as np

from ..._support.quantile import percentile
from ...geometry.estimator import Motion
from ...superpixels.graph import Superpixels
from ...superpixels.smoothing import Smoother
from ...superpixels.spreading import barrier, geodesic, local_peak
from ..perceptron import Cues
from ..residuals import Residuals
from .memory import Memory

_SHORT, _MEDIUM, _LONG = 0.22, 0.6, 1.5
"""Seconds over which the running means fade."""
_FLOOR = 0.015 / 320
"""Picture sizes per frame that count as noise however steady the background is."""
_HALF_REST = 0.13
"""Working pixels per frame of camera motion that count as half at rest."""
_PEAK_REACH = 0.43
"""Share of the picture over which a fast thing makes slower motion look like its blur."""


class MotionCues:
    """Keeps the few running means that belong to the whole picture."""

    def __init__(self) -> None:
        self._camera = np.zeros(4)
        self._frames = 0

    def update(
        self,
        superpixels: Superpixels,
        residuals: Residuals,
        texture: np.ndarray,
        smooth: Smoother,
        motion: Motion,
        memory: Memory,
    ) -> Cues:
        """This frame's cues. `texture` (K,) is the mean gradient in grey levels per pixel."""
        h, w = superpixels.labels.shape
        count, floor = len(superpixels), _FLOOR * (h * w) ** 0.5
        mismatch, disturbance = residuals.origin.flow_error, residuals.origin.field_error
        usual_mismatch, usual_disturbance = percentile(mismatch, 0.5) + 1, percentile(disturbance, 0.33) + 1
        now = (
            float(np.abs(motion.camera.coefficients[:3]).max()),
            motion.camera.shear,
            parallax(motion),
            math.log(usual_disturbance),
        )
        flash = max(now[3] - self._camera[3], 0.0) if self._frames else 0.0
        self._frames += 1
        self._camera += (now - self._camera) * max(1 / self._frames, 1 - math.exp(-memory.dt / 0.3))
        pace, shear, depth, _ = self._camera.tolist()
        rest = 1 / (1 + (pace / _HALF_REST) ** 2)

        u, v = residuals.unexplained.T * residuals.inside
        gated_u, gated_v = u * residuals.gate, v * residuals.gate
        jerk = np.hypot(u - memory["last_u"], v - memory["last_v"])
        memory["last_u"][:], memory["last_v"][:] = u, v
        short_u, short_v = memory.mean("u", u, _SHORT), memory.mean("v", v, _SHORT)
        gated = np.hypot(memory.mean("gated_u", gated_u, _MEDIUM), memory.mean("gated_v", gated_v, _MEDIUM))
        drift = np.hypot(memory.mean("long_u", u, _LONG), memory.mean("long_v", v, _LONG))
        signals = {
            "root_speed": np.sqrt(gated),  # Roots keep one fast limb from outweighing the body.
            "u": short_u,
            "v": short_v,
            "gated_u": gated_u,
            "gated_v": gated_v,
            "drift": drift,
            "path": memory.mean("path", np.hypot(u, v), _LONG),
            "jerk": memory.mean("jerk", jerk, _LONG),
            "corners": memory.mean("corners", residuals.corners, _SHORT),
            "outliers": memory.mean("outliers", residuals.outliers, _SHORT),
            "gate": residuals.gate,
            "lasting_gate": memory.mean("gate", residuals.gate, _MEDIUM),
            "inconstancy": memory.mean(
                "inconstancy", inconstancy(mismatch, texture, usual_mismatch), _MEDIUM
            ),
            "flow_gain": memory.mean("flow_gain", flow_gain(mismatch, disturbance), _SHORT),
            "off_line": memory.mean("off_line", residuals.off_line, _SHORT),
        }
        mean = dict(zip(signals, smooth(list(signals.values()), residuals.trust), strict=True))

        x, y = superpixels.centre.T
        margin = np.minimum(np.minimum(x, w - x), np.minimum(y, h - y)) / (h * w) ** 0.5
        rim = np.minimum(np.minimum(x, w - x) / w, y / h) < 0.12
        noise = percentile(np.hypot(short_u[rim], short_v[rim]), 0.6) + floor

        def usual(values: np.ndarray) -> float:
            """What the background scores. A subject close to a camera at rest lifts even a low quantile."""
            level = percentile(values, 0.4) + floor
            return level * min(noise / level, 1) ** rest

        speed = mean["root_speed"] ** 2
        lasting = barrier(superpixels, np.column_stack([mean["u"], mean["v"]]), rest)
        instant = barrier(superpixels, np.column_stack([mean["gated_u"], mean["gated_v"]]), max(rest, 0.3))
        constants = {"rest": rest, "parallax": depth, "travel": abs(motion.parallax.travel), "flash": flash}
        constants["interval"] = interval(motion.dt)
        return {
            "speed": above(speed, usual(speed)),
            "relative_speed": np.sqrt(
                speed / (local_peak(superpixels, speed, _PEAK_REACH) + 2 * usual(speed))
            ),
            "drift": above(mean["drift"], usual(mean["drift"])),
            "motion_barrier": above(lasting, usual(lasting)),
            "motion_barrier_now": above(instant, usual(instant)),
            "relative_barrier": lasting / (float(lasting.max()) + 4 * floor),
            "straightness": mean["drift"] / (mean["path"] + floor),
            "jerk": mean["jerk"] / (mean["jerk"] + mean["path"] + floor),
            "gate": mean["gate"],
            "own_gate": residuals.gate,
            "lasting_gate": mean["lasting_gate"],
            "flow_gain": mean["flow_gain"],
            "inconstancy": mean["inconstancy"],
            "disturbance": above(disturbance, usual_disturbance),
            "outliers": mean["outliers"] / (mean["corners"] + 0.02),
            "off_line": np.sqrt(mean["off_line"] / (mean["corners"] + 0.02)),
            "rigid": (1 - rest) * rigid(mean["off_line"], mean["corners"]),
            "corners": np.sqrt(mean["corners"]),
            "texture": np.log((texture + 0.5) / (float(texture.mean()) + 0.5)),
            "ground_slide": ground_slide(mean["u"], mean["v"], shear * (1 - y / h), 4 * floor),
            "followed": followed(residuals, 20 * floor),
            "seen": memory.mean("seen", residuals.inside, _MEDIUM),
            "border": np.exp(-16 * margin),
            "colour_barrier": colour_barrier(superpixels),
        } | {name: np.full(count, value, np.float32) for name, value in constants.items()}


def above(values: np.ndarray, usual: float) -> np.ndarray:
    """ln(1 + value / usual), up to 4.5."""
    return np.minimum(np.log1p(values / np.float32(usual)), 4.5)


def interval(dt: float) -> float:
    """0 up to 0.13 s between frames, and 1 from 0.5 s, where a thing seen once may be no flicker."""
    return min(max(math.log(dt / 0.13) / math.log(0.5 / 0.13), 0), 1)


def parallax(motion: Motion) -> float:
    """How much depth the scene shows: ln(the slide along epipolar lines / 2.5 times the noise), in 0..2.5."""
    ratio = motion.parallax.spread / max(motion.parallax.noise, 0.04) / 2.5
    return min(math.log(max(ratio, 1)), 2.5)


def inconstancy(mismatch: np.ndarray, texture: np.ndarray, usual: float) -> np.ndarray:
    """e / (e + texture + usual e), for the colour error e along the flow. Spray and smoke score high."""
    return mismatch / (mismatch + texture + usual)


def flow_gain(mismatch: np.ndarray, disturbance: np.ndarray) -> np.ndarray:
    """(c - f) / (c + f) in -1..1, for the colour errors along the camera's field and along the flow."""
    return (disturbance - mismatch) / (disturbance + mismatch + 3)


def rigid(off_line: np.ndarray, corners: np.ndarray) -> np.ndarray:
    """0..1: high where there are corners, and they keep to their epipolar lines."""
    return np.exp(-5 * off_line / (corners + 0.02)) * corners / (corners + 0.02)


def ground_slide(u: np.ndarray, v: np.ndarray, ground: np.ndarray, floor: float) -> np.ndarray:
    """The share of r that a near, still thing could have: it slides as the nearest ground does, or slower."""
    whole = np.hypot(u, v)
    rest = np.hypot(u - np.clip(u, np.minimum(ground, 0), np.maximum(ground, 0)), v)
    return (whole - rest) / (whole + floor)


def followed(residuals: Residuals, floor: float) -> np.ndarray:
    """(|camera's step| - |flow|) / their sum: 1 for a thing that the camera keeps in place."""
    flow, camera = np.hypot(*residuals.step.T), np.hypot(*(residuals.step - residuals.residual).T)
    return (camera - flow) / (camera + flow + floor)


def colour_barrier(superpixels: Superpixels) -> np.ndarray:
    """ln(1 + d), for the geodesic distance d to the border over colour steps above the mean one.

    Scenery joins the border and things seldom do (Wei et al., ECCV 2012).
    """
    ends = superpixels.lab.take(superpixels.edges.T, axis=0)
    steps = np.sqrt(np.einsum("ij,ij->i", ends[0] - ends[1], ends[0] - ends[1]))
    return above(
        geodesic(superpixels, np.maximum(steps / (float(steps.sum()) / max(len(steps), 1) + 0.3) - 0.5, 0)),
        1.0,
    )
