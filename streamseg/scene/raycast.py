"""Casts rays at a flat ground and upright boxes. Axes: x right, y down from the ground, z forward."""

import functools

import cv2
import numpy as np

from .._support.jit import kernel
from . import textures

SKY, GROUND = -2, -1
"""What a ray may meet instead of a box."""
_SIDE, _LEVELS = 256, 7
_TILE = 3.0
"""Metres that a texture covers before it repeats, mirrored."""


@functools.lru_cache(maxsize=2)
def _atlas(*names: str) -> np.ndarray:
    """uint8: each texture at _LEVELS degrees of blur, each twice as wide as the last."""
    images = [textures.photo(name, _SIDE, _SIDE).clip(0, 255).astype(np.uint8) for name in names]
    return np.array(
        [[cv2.GaussianBlur(image, (0, 0), 0.5 * 2**level) for level in range(_LEVELS)] for image in images]
    )


def cast(
    rays: np.ndarray, place: np.ndarray, boxes: np.ndarray, names: list[str], blur: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Follow float32 (H, W, 3) `rays` from `place`. Return colours, the rays' lengths, and what they meet.

    float64 (N, 2, 3) `boxes` holds each one's least and greatest corner, and `names` its texture. `blur` is
    the angle that a pixel covers. A length is in multiples of its ray.
    """
    kinds, paints = np.unique(["gravel", *names], return_inverse=True)
    atlas = _atlas(*kinds.tolist())
    colours, lengths, met = (
        np.empty_like(rays),
        np.empty(rays.shape[:2], np.float32),
        np.empty(rays.shape[:2], np.int32),
    )
    _cast(
        rays.reshape(-1, 3),
        place,
        boxes,
        atlas,
        paints,
        blur,
        colours.reshape(-1, 3),
        lengths.reshape(-1),
        met.reshape(-1),
    )
    return colours, lengths, met


@kernel
def _cast(
    rays: np.ndarray,
    place: np.ndarray,
    boxes: np.ndarray,
    atlas: np.ndarray,
    paints: np.ndarray,
    blur: float,
    colours: np.ndarray,
    lengths: np.ndarray,
    met: np.ndarray,
) -> None:
    inverse, faces = np.empty((3, len(rays)), np.float32), np.empty(len(rays), np.int32)
    for i in range(len(rays)):
        for axis in range(3):
            inverse[axis, i] = 1 / (rays[i, axis] + 1e-9)
        lengths[i], met[i], faces[i] = (
            (-place[1] * inverse[1, i], GROUND, 1) if rays[i, 1] > 1e-3 else (1e9, SKY, 1)
        )
    for box in range(len(boxes)):
        _intersect(inverse, (boxes[box] - place).astype(np.float32), box, lengths, met, faces)
    for i in range(len(rays)):
        which, face = met[i], faces[i]
        if which == SKY:
            colours[i, 0], colours[i, 1], colours[i, 2] = 240, 220 + 50 * rays[i, 1], 195 + 90 * rays[i, 1]
            continue
        x, y, z = (
            place[0] + lengths[i] * rays[i, 0],
            place[1] + lengths[i] * rays[i, 1],
            place[2] + lengths[i] * rays[i, 2],
        )
        if which != GROUND:
            x, y, z = x - boxes[which, 0, 0], y - boxes[which, 0, 1], z - boxes[which, 0, 2]
        # A slanted surface is blurred for the mean of a pixel's length and breadth on it.
        footprint = blur * lengths[i] / np.sqrt(abs(rays[i, face]) + 1e-3)
        blue, green, red = _sample(
            atlas, paints[which + 1], z if face == 0 else x, z if face == 1 else y, footprint
        )
        if which == GROUND:
            blue = green = red = 0.55 * green + 120 * _marked(x, z) / (1 + (2 * footprint) ** 4)
        shade = (0.75, 1.0, 0.9)[face]
        colours[i, 0], colours[i, 1], colours[i, 2] = shade * blue, shade * green, shade * red


@kernel
def _intersect(
    inverse: np.ndarray,
    corners: np.ndarray,
    box: int,
    lengths: np.ndarray,
    met: np.ndarray,
    faces: np.ndarray,
) -> None:
    """Where a ray enters this box sooner than `lengths`, note that and the face's axis (slab method)."""
    x0, y0, z0, x1, y1, z1 = (
        corners[0, 0],
        corners[0, 1],
        corners[0, 2],
        corners[1, 0],
        corners[1, 1],
        corners[1, 2],
    )
    for i in range(len(lengths)):
        x, y, z = inverse[0, i], inverse[1, i], inverse[2, i]
        side, top, front = min(x0 * x, x1 * x), min(y0 * y, y1 * y), min(z0 * z, z1 * z)
        enters = max(side, top, front)
        if (enters > 0) & (
            enters < min(max(x0 * x, x1 * x), max(y0 * y, y1 * y), max(z0 * z, z1 * z), lengths[i])
        ):
            lengths[i], met[i], faces[i] = enters, box, 0 if enters == side else 1 if enters == top else 2


@kernel
def _marked(x: float, z: float) -> bool:
    """Whether the road is painted here: dashes between lanes, and a zebra crossing every 20 metres."""
    dash = abs(abs(x) - 1.8) < 0.08 and _fraction(z / 6) < 0.5
    return dash or (abs(x) < 5 and 0.6 < _fraction(z / 20) < 0.75 and _fraction(x) < 0.5)


@kernel
def _fraction(value: float) -> float:
    return value - np.floor(value)


@kernel
def _sample(
    atlas: np.ndarray, paint: int, u: float, v: float, footprint: float
) -> tuple[float, float, float]:
    """A texture at (u, v) metres, between its texels and between two of its levels of blur."""
    x = abs(2 * _fraction(u / (2 * _TILE) + 0.5) - 1) * (_SIDE - 1.001)
    y = abs(2 * _fraction(v / (2 * _TILE) + 0.5) - 1) * (_SIDE - 1.001)
    level = min(np.log2(max(footprint * _SIDE / _TILE, 1.0)), _LEVELS - 1.001)
    blue = green = red = 0.0
    for corner in range(8):
        k, row, column = int(level) + (corner >> 2), int(y) + (corner >> 1 & 1), int(x) + (corner & 1)
        weight = (1 - abs(level - k)) * (1 - abs(y - row)) * (1 - abs(x - column))
        blue += weight * atlas[paint, k, row, column, 0]
        green += weight * atlas[paint, k, row, column, 1]
        red += weight * atlas[paint, k, row, column, 2]
    return blue, green, red
