"""Paints the scene's surfaces from the public-domain and CC0 photographs that scikit-image bundles.

Pictures are float32 BGR in 0..255 while they are painted.
"""

import functools

import cv2
import numpy as np
from skimage import data

from ..errors import ConfigError

_PHOTOS = {
    "astronaut": "astronaut",
    "face": "astronaut",
    "suit": "astronaut",
    "cat": "chelsea",
    "coffee": "coffee",
    "rocket": "rocket",
    "tissue": "immunohistochemistry",
    "brick": "brick",
    "grass": "grass",
    "gravel": "gravel",
}
_CROPS = {"face": np.s_[25:185, 160:290], "suit": np.s_[215:, 40:370]}
_TINTS = {"brick": (88, 112, 172), "grass": (66, 142, 98), "gravel": (140, 160, 172)}


@functools.cache
def _load(name: str) -> np.ndarray:
    if name not in _PHOTOS:
        raise ConfigError(f"unknown texture {name!r}: choose {', '.join(_PHOTOS)}")
    image = getattr(data, _PHOTOS[name])()[_CROPS.get(name, np.s_[:])].astype(np.float32)
    if name not in _TINTS:
        return np.ascontiguousarray(image[..., ::-1])
    relief = 1 + 0.24 * (image - image.mean()) / image.std()
    return (np.rot90(relief)[..., None] * _TINTS[name]).astype(np.float32)


def photo(name: str, width: int, height: int) -> np.ndarray:
    """The middle of a photograph, scaled to cover this size."""
    image = _load(name)
    scale = min(image.shape[1] / width, image.shape[0] / height)
    columns, rows = max(round(width * scale), 1), max(round(height * scale), 1)
    left, top = (image.shape[1] - columns) // 2, (image.shape[0] - rows) // 2
    return cv2.resize(
        image[top : top + rows, left : left + columns], (width, height), interpolation=cv2.INTER_AREA
    )


def _tiled(name: str, width: int, height: int, tile: float) -> np.ndarray:
    side = max(round(tile), 2)
    image = photo(name, side, side)
    padding = (max(height - side, 0), 0, max(width - side, 0))
    return cv2.copyMakeBorder(image, 0, *padding, cv2.BORDER_REFLECT)[:height, :width]


def _clouds(rng: np.random.Generator, width: int, height: int, columns: int, rows: int) -> np.ndarray:
    """Fractal noise (height, width, 1) of about unit spread, with this many coarse cells."""
    total = np.zeros((height, width), np.float32)
    for octave in range(5):
        cells = rng.standard_normal((rows << octave, columns << octave), np.float32)
        total += cv2.resize(cells, (width, height), interpolation=cv2.INTER_CUBIC) * 0.55**octave
    return total[..., None]


def _mix(under: np.ndarray, over: np.ndarray | tuple[int, int, int], share: np.ndarray) -> np.ndarray:
    return (under + (np.asarray(over, np.float32) - under) * share.clip(0, 1)).astype(np.float32)


def backdrop(rng: np.random.Generator, width: int, height: int) -> np.ndarray:
    """Sky above three ranges of hills."""
    down = np.linspace(0, 1, height, dtype=np.float32)[:, None, None]
    image = _mix(np.full((height, width, 3), (214, 140, 70), np.float32), (244, 222, 190), down * 1.3)
    image = _mix(image, (252, 250, 248), 0.42 * _clouds(rng, width, height, 10, 7) + 0.05)
    rock = _tiled("gravel", width, height, height / 2).mean(axis=2, keepdims=True) / 157
    for level, colour in ((0.6, (186, 160, 134)), (0.7, (140, 142, 100)), (0.79, (92, 128, 78))):
        ridge = level + 0.035 * _clouds(rng, width, 1, 9, 1)
        shade = 0.7 + 0.3 * rock + 0.05 * _clouds(rng, width, height, 30, 10)
        image = _mix(image, shade * np.array(colour, np.float32), (down - ridge) * height)
    return image


def wall(rng: np.random.Generator, width: int, height: int) -> np.ndarray:
    """Weathered bricks with posters on them."""
    image = _tiled("brick", width, height, height * 1.3) * (1 + 0.07 * _clouds(rng, width, height, 24, 2))
    image[: height // 12] = 1.15 * _tiled("gravel", width, height, height)[: height // 12]
    names = rng.permutation(["rocket", "coffee", "astronaut", "cat", "tissue"])
    top, rows, columns, rim = height // 4, height // 2, height * 3 // 4, max(height // 40, 1)
    for slot, name in enumerate(names):
        left = round((slot + rng.uniform(0.15, 0.55)) * width / len(names))
        image[top - rim : top + rows + rim, left - rim : left + columns + rim] = 232
        image[top : top + rows, left : left + columns] = photo(name, columns, rows)
    return image


def ground(
    rng: np.random.Generator, width: int, depths: np.ndarray, density: float, focal: float
) -> np.ndarray:
    """Grass and a gravel road from above: a row for each of `depths`, `density` texels to a camera height."""
    height, depth = len(depths), depths[:, None, None]
    grass = _tiled("grass", width, height, 2.2 * density)
    grass = _mix(grass, grass * (1.0, 1.15, 1.5), 0.3 + 0.3 * _clouds(rng, width, height, 10, 8))
    verge = 0.75 + 0.06 * _clouds(rng, width, height, 16, 4)
    image = _mix(grass, _tiled("gravel", width, height, 2.2 * density), (verge - abs(depth - 5.5)) * 12)
    image *= 1 + 0.07 * _clouds(rng, width, height, 24, 10)
    # Blur each band to the patch of ground that a pixel covers there, or the distance would shimmer.
    sharp = image.copy()
    for rows in np.array_split(np.arange(height), 12):
        distance = float(depths[rows].mean())
        across = 0.45 * distance * density / focal
        margin = round(3 * across * distance)
        first = max(rows[0] - margin, 0)
        band = cv2.GaussianBlur(
            sharp[first : rows[-1] + margin + 1], (0, 0), across, sigmaY=across * distance
        )
        image[rows] = band[rows - first]
    return image


# Each shape's width over height, its photograph, and its parts from back to front. A part is an outline, its
# box in shares of the whole, and its paint: a colour, a texture's name, or None for the thing's photograph.
_Part = tuple[str, tuple[float, float, float, float], tuple[int, int, int] | str | None]
_SHAPES: dict[str, tuple[float, str, list[_Part]]] = {
    "ball": (1.0, "coffee", [("oval", (0, 0, 1, 1), None)]),
    "box": (1.0, "astronaut", [("box", (0, 0, 1, 1), None)]),
    "bus": (2.3, "rocket", [
        ("box", (0, 0, 1, 0.86), (40, 190, 244)),
        ("box", (0, 0.66, 1, 0.73), (48, 56, 196)),
        ("box", (0.03, 0.12, 0.2, 0.52), (96, 72, 48)),
        ("box", (0.24, 0.12, 0.58, 0.58), None),
        ("box", (0.62, 0.12, 0.96, 0.58), "cat"),
        *(("oval", (x, 0.68, x + 0.14, 1), (40, 38, 38)) for x in (0.13, 0.72)),
        *(("oval", (x, 0.77, x + 0.06, 0.91), (200, 200, 200)) for x in (0.17, 0.76)),
    ]),
    "balloon": (0.78, "astronaut", [
        ("box", (0.39, 0.7, 0.61, 1), "brick"),
        ("oval", (0.24, 0.4, 0.76, 0.87), (48, 56, 206)),
        ("oval", (0, 0, 1, 0.78), None),
    ]),
    "person": (1.15, "suit", [
        ("oval", (0, 0.42, 1, 1.4), None),
        ("oval", (0.29, 0, 0.71, 0.58), "face"),
    ]),
    "tree": (0.62, "grass", [
        ("box", (0.44, 0.5, 0.56, 1), "bark"),
        ("oval", (0, 0.26, 0.58, 0.64), None),
        ("oval", (0.42, 0.24, 1, 0.66), None),
        ("oval", (0.14, 0, 0.86, 0.5), None),
    ]),
    "sign": (0.7, "tissue", [
        ("box", (0.43, 0.5, 0.57, 1), "bark"),
        ("box", (0, 0, 1, 0.58), (236, 236, 236)),
        ("box", (0.06, 0.04, 0.94, 0.54), None),
    ]),
}  # fmt: skip


def cut_out(shape: str, texture: str | None, height: int, aspect: float | None) -> np.ndarray:
    """A thing's picture (height, width, 4), with colours premultiplied by the fourth channel."""
    if shape not in _SHAPES:
        raise ConfigError(f"unknown shape {shape!r}: choose {', '.join(_SHAPES)}")
    own_aspect, own_texture, parts = _SHAPES[shape]
    width = max(round(height * (aspect or own_aspect)), 2)
    image = np.zeros((height, width, 4), np.float32)
    for outline, box, paint in parts:
        left, top, right, bottom = np.rint(np.multiply(box, (width, height) * 2)).astype(int)
        columns, rows = max(right - left, 1), max(bottom - top, 1)
        layer = np.full((rows, columns, 4), 255, np.float32)
        if paint == "bark":
            layer[..., :3] = _tiled("gravel", columns, rows, rows) * (0.35, 0.45, 0.6)
        elif isinstance(paint, tuple):
            layer[..., :3] = paint
        else:
            layer[..., :3] = photo(paint or texture or own_texture, columns, rows)
        cover = np.ones((rows, columns, 1))
        if outline == "oval":
            y, x = ((np.arange(count) + 0.5) * 2 / count - 1 for count in (rows, columns))
            cover = ((1 - np.hypot(x, y[:, None])) * min(rows, columns) / 2 + 0.5)[..., None]
            layer[..., :3] *= (1.12 - 0.22 * np.hypot(x + 0.35, y[:, None] + 0.45) ** 2)[..., None]
        target = image[top : top + rows, left : left + columns]
        inside = np.s_[: target.shape[0], : target.shape[1]]
        target[:] = _mix(target, layer[inside], cover[inside])
    return image
