"""Each pixel's cues against the background model, and how that model learns.

Colours are Y, Co and Cg, which all scale with the light. With I the picture, B the model's mean and s^2 its
variance plus the picture's noise, the cues are stored as bytes, four to a pixel in each of three images:

- change: the root of the Mahalanobis distance |I - B| / s.
- novelty: the root of the distance to the nearest past samples, over its usual value at this pixel.
- hue_change, texture_change: as `change`, for the chroma and the gradient, after scaling B to I's
  brightness. A shadow or a pool of light changes neither.
- shade: the signed root of (I - B) / (I + B) in brightness.
- pattern: the cosine between the gradients of I and B, or 0 where either is faint. Light keeps it near 1.
- edge_gain: (|grad I| - |grad B|) / (|grad I| + |grad B|). A thing brings its outline, and a ghost lacks one.
- difference: the root of the difference from the previous frame, over the noise.
- contrast: the root of |I - B| over the picture's contrast.
- restless: how often this pixel has lately differed from the frame before.
- standing: for how long it has been unchanged on an object that has arrived.
- known: high where the model has seen many frames, and they varied little.
"""

from typing import NamedTuple

import numpy as np

from ..._support.jit import kernel

NAMES = (
    ("change", "novelty", "hue_change", "texture_change"),
    ("shade", "pattern", "edge_gain", "difference"),
    ("contrast", "restless", "standing", "known"),
)
UNKNOWN = np.array([(0, 0, 0, 0), (128, 128, 128, 0), (0, 0, 0, 0)], np.uint8)
"""The cues of a pixel that the model has not seen."""
STANDING = 0.3
"""Seconds after which the cue `standing` is full."""
_F = np.float32
_CHANGED = 110
"""The cue `change` at about 3.4 standard deviations, where the root is 1.85."""
_RESTLESS = 0.25
"""The share of frames with a difference from which a pixel counts as never at rest."""
_GLIMPSE = 2.5
"""With fewer frames than this, what the model holds under a moving thing may be that thing."""
_DARKEST = 0.33
"""No shadow leaves less than this share of the light. What is darker still counts as a change of hue."""
_ROOT = _F(60)
"""Bytes per unit of a cue that is a root."""


class Planes(NamedTuple):
    """The model. Each is float32 (h, w), and `mean` is (3, h, w)."""

    mean: np.ndarray
    luma_variance: np.ndarray
    chroma_variance: np.ndarray
    sample_distance: np.ndarray
    """The usual distance to the nearest samples."""
    restless: np.ndarray
    standing: np.ndarray
    frames: np.ndarray
    """The weight of what the mean holds."""


@kernel
def to_planes(
    bgr: np.ndarray, gains: np.ndarray, tint: np.ndarray, view: np.ndarray, rounded: np.ndarray
) -> None:
    """Fill float32 (3, N) `view` with Y, Co and Cg of (3 N,) `bgr` in the model's light, and its bytes."""
    y, co, cg, orange, green = view[0], view[1], view[2], tint[0], tint[1]
    for i in range(len(gains)):
        b, g, r = _F(bgr[3 * i]), _F(bgr[3 * i + 1]), _F(bgr[3 * i + 2])
        y[i] = gains[i] * _F(0.25) * (b + g + g + r)
        co[i] = gains[i] * _F(0.5) * (r - b) - orange
        cg[i] = gains[i] * _F(0.25) * (g + g - r - b) - green
    for c in range(3):
        source, into = view[c], rounded[c]
        scale, offset = (_F(1.5), _F(128.5)) if c else (_F(0.8), _F(0.5))
        for i in range(len(source)):
            into[i] = _byte(source[i] * scale + offset)


@kernel
def _byte(value: np.float32) -> np.uint32:
    return np.uint32(np.int32(min(max(value, _F(0)), _F(255))))


@kernel
def _pack(a: np.float32, b: np.float32, c: np.float32, d: np.float32) -> np.uint32:
    return np.uint32(_byte(a) | _byte(b) << 8 | _byte(c) << 16 | _byte(d) << 24)


@kernel
def _root(squared: np.float32) -> np.float32:
    return _ROOT * np.sqrt(np.sqrt(squared))


@kernel
def compare(
    view: np.ndarray,
    previous: np.ndarray,
    model: Planes,
    nearest: np.ndarray,
    noise: np.float32,
    slack: np.float32,
    contrast: np.float32,
    width: int,
    cues: np.ndarray,
) -> None:
    """Fill uint32 (3, N) `cues`, but for the first and last row. All planes are flat.

    `noise` is a variance, and `slack` the squared error in position that edges are allowed, in pixels.
    """
    y, co, cg = view[0], view[1], view[2]
    mean_y, mean_co, mean_cg = model.mean[0], model.mean[1], model.mean[2]
    one, w, step = _F(1), np.uint64(width), np.uint64(1)
    usual = _F(0.06) * contrast * contrast + _F(4) * noise
    first, second, third = cues[0], cues[1], cues[2]
    for n in range(len(y) - 2 * width):
        i = np.uint64(n) + w
        gx, gy = y[i + step] - y[i - step], y[i + w] - y[i - w]
        bx, by = mean_y[i + step] - mean_y[i - step], mean_y[i + w] - mean_y[i - w]
        edge = bx * bx + by * by
        luma = model.luma_variance[i] + noise + _F(0.25) * slack * edge
        chroma = one / (model.chroma_variance[i] + _F(0.5) * noise + _F(0.02) * slack * edge)
        dy, dco, dcg = y[i] - mean_y[i], co[i] - mean_co[i], cg[i] - mean_cg[i]
        ratio = (y[i] + _F(8)) / (mean_y[i] + _F(8))
        blacker = max(_F(_DARKEST) - ratio, _F(0)) * (mean_y[i] + _F(8))
        ratio = min(max(ratio, _F(_DARKEST)), _F(4))
        hue = (co[i] - ratio * mean_co[i]) ** 2 + (cg[i] - ratio * mean_cg[i]) ** 2 + blacker**2
        texture = (gx - ratio * bx) ** 2 + (gy - ratio * by) ** 2
        to_mean = _F(0.8) * abs(dy) + _F(1.5) * (abs(dco) + abs(dcg))
        distance = min(_F(0.5) * (_F(nearest[0, i]) + _F(nearest[1, i])), to_mean)
        seen = min(_F(4) * model.frames[i], one)
        first[i] = _pack(
            seen * _root(dy * dy / luma + (dco * dco + dcg * dcg) * chroma),
            seen * _ROOT * np.sqrt(distance / (model.sample_distance[i] + _F(0.7) * np.sqrt(noise))),
            seen * _root(hue * chroma),
            seen * _root(texture / (luma + luma + _F(0.03) * edge)),
        )
    for n in range(len(y) - 2 * width):
        i = np.uint64(n) + w
        gx, gy = y[i + step] - y[i - step], y[i + w] - y[i - w]
        bx, by = mean_y[i + step] - mean_y[i - step], mean_y[i + w] - mean_y[i - w]
        now, before = np.sqrt(gx * gx + gy * gy), np.sqrt(bx * bx + by * by)
        seen = min(_F(4) * model.frames[i], one)
        dy = y[i] - mean_y[i]
        shade = seen * _F(127) * np.sqrt(abs(dy) / (y[i] + mean_y[i] + _F(16)))
        moved = (y[i] - previous[0, i]) ** 2 + (co[i] - previous[1, i]) ** 2 + (cg[i] - previous[2, i]) ** 2
        second[i] = _pack(
            _F(128) + (shade if dy > 0 else -shade),
            _F(128) + seen * _F(127) * (gx * bx + gy * by) / (now * before + _F(3) * noise),
            _F(128) + seen * _F(127) * (now - before) / (now + before + _F(0.4) * contrast),
            _root(moved / (noise + noise + _F(0.25) * slack * now * now)),
        )
    for n in range(len(y) - 2 * width):
        i = np.uint64(n) + w
        apart = abs(y[i] - mean_y[i]) + _F(2) * (abs(co[i] - mean_co[i]) + abs(cg[i] - mean_cg[i]))
        frames = model.frames[i]
        third[i] = _pack(
            min(_F(4) * frames, one) * _F(110) * np.sqrt(apart / contrast),
            _F(255) * np.sqrt(model.restless[i]),
            _F(255 / STANDING) * model.standing[i] * _F(second[i] >> 24 < _CHANGED),
            _F(255) * np.sqrt(frames / (frames + _F(20)) * usual / (usual + model.luma_variance[i])),
        )


@kernel
def learn(
    view: np.ndarray,
    model: Planes,
    nearest: np.ndarray,
    cues: np.ndarray,
    shield: np.ndarray,
    inner: np.ndarray,
    rates: np.ndarray,
    noise: np.float32,
    longest: np.float32,
    pace: np.float32,
    dt: np.float32,
) -> None:
    """Take in the picture where uint8 `shield` is low, with running means over up to `longest` frames.

    uint8 `inner` is the shield well inside a tracked region, and else 0. `pace` is the rate
    at which `restless` is learnt, and `rates` is room for the pixels' own.
    """
    one, frames, standing, restless = _F(1), model.frames, model.standing, model.restless
    quickly, slowly = _F(np.exp(-dt / _F(0.3))), _F(np.exp(-dt / _F(0.7)))
    for i in range(len(frames)):
        change, steady = cues[0, i] & 255, cues[1, i] >> 24 < _CHANGED - 20
        # What never comes to rest is learnt despite the shield, or water would stay an object for good.
        weight = max(_F(255 - shield[i]) * _F(1 / 255), min(_F(3) * (restless[i] - _F(_RESTLESS)), _F(0.6)))
        # The model is wrong if it matches a moving thing, or lastingly differs from what is no thing.
        contaminated = (inner[i] > 0) & (change < _CHANGED - 30)
        outdated = (change > _CHANGED) & steady & (weight > 0.7)
        held = frames[i] * (quickly if contaminated else slowly if outdated else one)
        held *= _F((inner[i] == 0) | (held > _GLIMPSE) | (restless[i] > _F(_RESTLESS)))
        weight *= _F(0.15) if (change > _CHANGED) & (held > 5) else one
        frames[i] = min(held + weight, longest) + _F(1e-6)
        rates[i] = weight / frames[i]
    for i in range(len(frames)):
        steady = cues[1, i] >> 24 < _CHANGED
        differs = (cues[0, i] & 255 > _CHANGED - 30) | (frames[i] < 3)
        kept = steady & differs & (shield[i] == 255)
        standing[i] = min(standing[i] + dt * _F(inner[i] == 255), _F(STANDING)) * _F(kept)
    usual = model.sample_distance
    for i in range(len(frames)):
        counts = _F(0.15) if shield[i] == 255 else one  # Traffic does not make a road restless.
        restless[i] += counts * pace * (_F(cues[1, i] >> 24 > _CHANGED) + _F(1e-6) - restless[i])
        distance = min(_F(nearest[0, i]), _F(3) * usual[i] + _F(4))
        usual[i] += (
            min(_F(2) * rates[i], _F(0.2)) * _F(nearest[0, i] < 255) * (distance + _F(1e-3) - usual[i])
        )
    y, co, cg = view[0], view[1], view[2]
    mean_y, mean_co, mean_cg = model.mean[0], model.mean[1], model.mean[2]
    luma, chroma = model.luma_variance, model.chroma_variance
    for i in range(len(frames)):  # A sample's share is capped, so that a passing object does not inflate it.
        squared = min((y[i] - mean_y[i]) ** 2, _F(12) * (luma[i] + noise)) * (one - rates[i])
        luma[i] += rates[i] * (squared + _F(1e-3) - luma[i])
    for i in range(len(frames)):
        squared = _F(0.5) * ((co[i] - mean_co[i]) ** 2 + (cg[i] - mean_cg[i]) ** 2)
        squared = min(squared, _F(12) * (chroma[i] + _F(0.5) * noise)) * (one - rates[i])
        chroma[i] += rates[i] * (squared + _F(1e-3) - chroma[i])
    for c in range(3):
        mean, now = model.mean[c], view[c]
        for i in range(len(frames)):
            mean[i] += rates[i] * (now[i] + _F(1e-6) - mean[i])
