"""Groups of pieces summed up as regions."""

from typing import NamedTuple

import numpy as np

from .._support.jit import kernel
from .pieces import Pieces


class Region(NamedTuple):
    """Some pieces of one frame, in working pixels and seconds. Points and vectors are complex: x + iy."""

    members: np.ndarray
    """The pieces' indices."""
    blob: int
    """That of the first piece."""
    area: float
    odds: float
    """Its pixels' mean log-odds."""
    centre: complex
    box: tuple[float, float, float, float]
    lab: tuple[float, float, float]
    velocity: complex
    scene_velocity: complex


def describe(pieces: Pieces, members: np.ndarray, dt: float) -> Region:
    """The region of these pieces, `dt` seconds after the previous frame."""
    row = np.zeros(16)
    plain = pieces.area, pieces.odds, pieces.centre, pieces.lab
    _summarise(members, *plain, pieces.reliance, pieces.step, pieces.residual, pieces.box, row)
    area, odds, x, y, lightness, a, b, _, u, v, su, sv, x0, y0, x1, y1 = row.tolist()
    velocities = complex(u, v) / -dt, complex(su, sv) / -dt
    place = complex(x, y), (x0, y0, x1, y1)
    return Region(members, pieces.blob.item(members[0]), area, odds, *place, (lightness, a, b), *velocities)


def within(pieces: Pieces, first: Region, second: Region, distance: float) -> bool:
    """Whether the boxes of two of their pieces are less than `distance` apart."""
    a, b = first.box, second.box
    if max(a[0] - b[2], b[0] - a[2], a[1] - b[3], b[1] - a[3]) >= distance:
        return False
    return boxes_within(pieces.box, first.members, second.members, distance)


@kernel
def boxes_within(boxes: np.ndarray, first: np.ndarray, second: np.ndarray, distance: float) -> bool:
    """Whether any of the `first` boxes is less than `distance` from any of the `second`."""
    for a in first:
        for b in second:
            across = max(boxes[a, 0] - boxes[b, 2], boxes[b, 0] - boxes[a, 2], 0)
            down = max(boxes[a, 1] - boxes[b, 3], boxes[b, 1] - boxes[a, 3], 0)
            if across**2 + down**2 < distance**2:
                return True
    return False


@kernel
def _summarise(
    members: np.ndarray,
    area: np.ndarray,
    odds: np.ndarray,
    centre: np.ndarray,
    lab: np.ndarray,
    reliance: np.ndarray,
    step: np.ndarray,
    residual: np.ndarray,
    box: np.ndarray,
    row: np.ndarray,
) -> None:
    """Fill `row` in the arguments' order: area, the means that it weighs, reliance, its means, the box."""
    row[12], row[13] = 1e9, 1e9
    for p in members:
        row[0] += area[p]
        row[1] += area[p] * odds[p]
        row[7] += reliance[p]
        for c in range(3):
            row[4 + c] += area[p] * lab[p, c]
        for c in range(2):
            row[2 + c] += area[p] * centre[p, c]
            row[8 + c] += reliance[p] * step[p, c]
            row[10 + c] += reliance[p] * residual[p, c]
            row[12 + c], row[14 + c] = min(row[12 + c], box[p, c]), max(row[14 + c], box[p, 2 + c])
    for c in range(1, 7):
        row[c] /= row[0]
    for c in range(8, 12):
        row[c] /= row[7] + 1e-12
