"""From superpixels' log-odds to each pixel's."""

import cv2
import numpy as np

from .._support.jit import kernel
from ..superpixels.graph import Superpixels
from .cues.weights import PIXEL, STEADY
from .energy.guided import guided_filter

CERTAIN = 5.0
"""Log-odds are clipped here before they are filtered, so that a sure region does not swell."""
_GUIDE_RADIUS = 1 / 80
"""The guided filter's radius, as a share of the picture's size."""
_GUIDE_FLATNESS = 6.0
"""Its epsilon, in squared L'ab units."""
_WIDE = 0.0095
"""Radius of the wider mean of change, as a share of the picture's size."""
_CUES = ("belief", "colour", "change", "wide_change")
_KNOWN_FROM, _KNOWN_BY = 0.3, 0.72
"""As the background model's knowledge of a pixel grows between these, the model takes over the decision."""


def soften(superpixels: Superpixels, odds: np.ndarray, guide: np.ndarray | None) -> np.ndarray:
    """Paint (K,) `odds` and smooth the steps between superpixels, along the edges of `guide` if given."""
    image = superpixels.paint(np.clip(odds, -CERTAIN, CERTAIN))
    radius = max(2, round(_GUIDE_RADIUS * image.size**0.5))
    if guide is None:
        return cv2.blur(image, (radius - 1 | 1,) * 2)
    return guided_filter(guide, image, radius, _GUIDE_FLATNESS)


def sharpen(
    odds: np.ndarray, colour: np.ndarray, change: np.ndarray, known: np.ndarray, lift: float
) -> np.ndarray:
    """Add each pixel's own evidence, and `lift`, to `odds`; all arrays are float32 (h, w).

    Where the background is well known, change from it draws a finer outline than any superpixel.
    """
    wide = 2 * round(_WIDE * odds.size**0.5) + 1
    planes = (odds, cv2.blur(colour, (3, 3)), cv2.blur(change, (3, 3)), cv2.blur(change, (wide, wide)), known)
    weights = np.array(
        [[table.get(name, 0) for name in (*_CUES, "bias")] for table in (PIXEL, STEADY)], np.float32
    )
    weights[:, -1] += lift
    result = np.empty_like(odds)
    _blend(tuple(plane.reshape(-1) for plane in planes), weights, result.reshape(-1))
    return result


@kernel
def _blend(planes: tuple[np.ndarray, ...], weights: np.ndarray, result: np.ndarray) -> None:
    a, b, c, d, known = planes
    a0, b0, c0, d0, bias0 = weights[0]
    a1, b1, c1, d1, bias1 = weights[1]
    for i in range(len(result)):
        share = (known[i] - np.float32(_KNOWN_FROM)) * np.float32(1 / (_KNOWN_BY - _KNOWN_FROM))
        share = min(max(share, np.float32(0)), np.float32(1))
        unknown = a0 * a[i] + b0 * b[i] + c0 * c[i] + d0 * d[i] + bias0
        steady = a1 * a[i] + b1 * b[i] + c1 * c[i] + d1 * d[i] + bias1
        result[i] = unknown + share * (steady - unknown)
