"""Inverse compositional Lucas-Kanade (Baker and Matthews 2004) for one 8x8 patch, inside kernels."""

import numpy as np

from .._support.patches import SIDE, Patch, inlined, load, total

_PER_PIXEL = np.float32(1 / SIDE**2)


@inlined
def sample(image: np.ndarray, y: np.float32, x: np.float32) -> Patch:
    """The patch whose top left lies at (x, y), interpolated linearly, and moved into the image if need be."""
    y = min(max(y, np.float32(0)), np.float32(image.shape[0] - SIDE - 0.01))
    x = min(max(x, np.float32(0)), np.float32(image.shape[1] - SIDE - 0.01))
    top, left = np.int32(y), np.int32(x)
    down, across = y - np.float32(top), x - np.float32(left)
    upper, lower = load(image, top, left), load(image, top + 1, left)
    upper = upper + across * (load(image, top, left + 1) - upper)
    lower = lower + across * (load(image, top + 1, left + 1) - lower)
    return upper + down * (lower - upper)


@inlined
def centred(patch: Patch) -> Patch:
    """A patch less its mean."""
    return patch - total(patch) * _PER_PIXEL


@inlined
def mismatch(difference: Patch) -> np.float32:
    """The sum of squares of a difference less its mean, so that a change of brightness does not count."""
    return total(difference * difference) - total(difference) ** 2 * _PER_PIXEL


@inlined
def correction(
    difference: Patch, gx: Patch, gy: Patch, xx: np.float32, xy: np.float32, yy: np.float32
) -> tuple[np.float32, np.float32]:
    """The Gauss-Newton step -H^-1 sum(g difference), for gradients g and H = [[xx, xy], [xy, yy]]."""
    ex, ey, inverse = total(difference * gx), total(difference * gy), np.float32(1) / (xx * yy - xy * xy)
    return (xy * ey - yy * ex) * inverse, (xy * ex - xx * ey) * inverse
