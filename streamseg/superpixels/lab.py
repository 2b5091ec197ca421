"""CIE L*a*b* of sRGB pictures. Polynomials stand for the powers, so that the loop vectorises."""

import numpy as np

from .._support.jit import kernel
from .._support.patches import inlined

_TO_XYZ = np.array(
    [[0.180423, 0.357580, 0.412453], [0.072169, 0.715160, 0.212671], [0.950227, 0.119193, 0.019334]]
)
_MIX = (_TO_XYZ / _TO_XYZ.sum(axis=1, keepdims=True)).astype(np.float32)
"""From linear B, G, R to X, Y, Z as shares of the D65 white."""
_DARK_LEVEL, _DARK_SHARE = np.float32(0.04045), np.float32(0.008856)
"""Below these, sRGB's gamma and CIE's cube root are straight lines."""


def _polynomial(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    return np.polyfit(x, y, 5, w=y**-0.7).astype(np.float32)


_LEVELS, _ROOTS = np.linspace(_DARK_LEVEL, 1, 64), np.linspace(_DARK_SHARE**0.5, 1, 64)
_GAMMA = _polynomial(_LEVELS, ((_LEVELS + 0.055) / 1.055) ** 2.4)
_CUBE_ROOT = _polynomial(_ROOTS, _ROOTS ** (2 / 3))
"""It takes the square root."""


def weighted_lab(bgr: np.ndarray, lightness_weight: float) -> np.ndarray:
    """Eq. 1 of the clustering paper: float32 (3, h, w) planes m * L, a, b, with L in 0..100.

    OpenCV's 8-bit conversion takes four times as long, and is less exact.
    """
    lab = np.empty((3, *bgr.shape[:2]), np.float32)
    _convert(bgr.ravel(), np.float32(lightness_weight), lab.reshape(3, -1))
    return lab


@inlined
def _evaluate(p: np.ndarray, x: np.float32) -> np.float32:
    return ((((p[0] * x + p[1]) * x + p[2]) * x + p[3]) * x + p[4]) * x + p[5]


@inlined
def _linear(byte: np.uint8) -> np.float32:
    level = np.float32(byte) * np.float32(1 / 255)
    return _evaluate(_GAMMA, level) if level > _DARK_LEVEL else level * np.float32(1 / 12.92)


@inlined
def _compressed(share: np.float32) -> np.float32:
    line = np.float32(7.787) * share + np.float32(16 / 116)
    return _evaluate(_CUBE_ROOT, np.sqrt(share)) if share > _DARK_SHARE else line


@kernel
def _convert(bgr: np.ndarray, weight: np.float32, lab: np.ndarray) -> None:
    for i in range(lab.shape[1]):
        b, g, r = _linear(bgr[3 * i]), _linear(bgr[3 * i + 1]), _linear(bgr[3 * i + 2])
        x = _compressed(_MIX[0, 0] * b + _MIX[0, 1] * g + _MIX[0, 2] * r)
        y = _compressed(_MIX[1, 0] * b + _MIX[1, 1] * g + _MIX[1, 2] * r)
        z = _compressed(_MIX[2, 0] * b + _MIX[2, 1] * g + _MIX[2, 2] * r)
        lab[0, i] = weight * min(max(np.float32(116) * y - np.float32(16), np.float32(0)), np.float32(100))
        lab[1, i], lab[2, i] = np.float32(500) * (x - y), np.float32(200) * (y - z)
