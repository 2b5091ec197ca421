"""The guided filter (He, Sun and Tang 2013), which moves a mask's edges onto the picture's."""

import cv2
import numpy as np

from ..._support.jit import kernel

_PAIRS = ((0, 0), (0, 1), (0, 2), (1, 1), (1, 2), (2, 2))
"""The upper triangle of a colour covariance."""


def guided_filter(guide: np.ndarray, image: np.ndarray, radius: int, epsilon: float) -> np.ndarray:
    """Smooth (h, w) `image` along the edges of `guide`, (h, w) grey or (3, h, w) colour, to float32.

    Each window of `radius` pixels fits `image` as a linear function of `guide`. `epsilon`, in the guide's
    units squared, is the variance below which a window counts as flat. From a radius of 2 the windows
    are made of 2x2 blocks, which quarters the work and rounds the radius down to an even number.
    """
    h, w = image.shape
    planes = np.ascontiguousarray(guide, np.float32).reshape(-1, h, w)
    image = np.ascontiguousarray(image, np.float32)
    block = 2 if radius >= 2 and min(h, w) >= 2 else 1
    window = (2 * (radius // block) + 1,) * 2
    factors = [(plane, None) for plane in (*planes, image)] + [(plane, image) for plane in planes]
    factors += [(planes[a], planes[b]) for a, b in _PAIRS if b < len(planes)]

    moments = np.empty((len(factors), -(-h // block), -(-w // block)), np.float32)
    padded = np.empty((moments.shape[1] * block, moments.shape[2] * block), np.float32)
    for (first, second), moment in zip(factors, moments, strict=True):
        _multiply(first, first if second is None else second, second is None, padded)
        cv2.resize(padded, moment.shape[::-1], moment, interpolation=cv2.INTER_AREA)
        cv2.blur(moment, window, moment)
    fit = _fit_grey if len(planes) == 1 else _fit_colour
    fit(moments.reshape(len(moments), -1), np.float32(epsilon))

    result = np.zeros((h, w), np.float32)
    for index, coefficient in enumerate(moments[: len(planes) + 1]):
        cv2.resize(cv2.blur(coefficient, window), padded.shape[::-1], padded)
        if index < len(planes):
            cv2.accumulateProduct(padded[:h, :w], planes[index], result)
        else:
            result += padded[:h, :w]
    return result


@kernel
def _multiply(first: np.ndarray, second: np.ndarray, alone: bool, padded: np.ndarray) -> None:
    """Fill `padded` with the product, or with `first` alone, repeating the last row and column."""
    h, w = first.shape
    for y in range(padded.shape[0]):
        a, b, into = first[min(y, h - 1)], second[min(y, h - 1)], padded[y]
        for x in range(w):
            into[x] = a[x] if alone else a[x] * b[x]
        into[-1] = into[w - 1]


@kernel
def _fit_grey(m: np.ndarray, epsilon: np.float32) -> None:
    """Turn the means of (I, p, I p, I I) into the slope and the offset, in place."""
    for i in range(m.shape[1]):
        mean = m[0, i]
        slope = (m[2, i] - mean * m[1, i]) / (max(m[3, i] - mean * mean, np.float32(0)) + epsilon)
        m[0, i] = slope
        m[1, i] -= slope * mean


@kernel
def _fit_colour(m: np.ndarray, epsilon: np.float32) -> None:
    """The same for three planes, by an LDL' solve whose pivots rounding cannot bring below `epsilon`."""
    xs, ys, zs, ps = m[0], m[1], m[2], m[3]
    xp, yp, zp, xx, xy, xz, yy, yz, zz = m[4], m[5], m[6], m[7], m[8], m[9], m[10], m[11], m[12]
    for i in range(m.shape[1]):
        x, y, z, p = xs[i], ys[i], zs[i], ps[i]
        cxy, cxz = xy[i] - x * y, xz[i] - x * z
        d0 = np.float32(1) / (max(xx[i] - x * x, np.float32(0)) + epsilon)
        l10, l20 = cxy * d0, cxz * d0
        d1 = np.float32(1) / (max(yy[i] - y * y - l10 * cxy, np.float32(0)) + epsilon)
        cyz = yz[i] - y * z - l20 * cxy
        l21 = cyz * d1
        d2 = np.float32(1) / (max(zz[i] - z * z - l20 * cxz - l21 * cyz, np.float32(0)) + epsilon)
        r0 = xp[i] - x * p
        r1 = yp[i] - y * p - l10 * r0
        c = (zp[i] - z * p - l20 * r0 - l21 * r1) * d2
        b = r1 * d1 - l21 * c
        a = r0 * d0 - l10 * b - l20 * c
        xs[i], ys[i], zs[i], ps[i] = a, b, c, p - a * x - b * y - c * z
