"""Groups of pieces summed up as regions."""

from typing import NamedTuple

import numpy as np

from .._support.jit import kernel
from .pieces import Pieces


class Region(NamedTuple):
    """One frame's view of a track, in working pixels and seconds. Points and vectors are complex: x + iy."""

    area: float
    centre: complex
    box: tuple[float, float, float, float]
    lab: tuple[float, float, float]
    velocity: complex
    scene_velocity: complex


def describe(pieces: Pieces, groups: list[np.ndarray], dt: float) -> list[Region]:
    """A Region for each group of piece indices."""
    if not groups:
        return []
    plain = np.column_stack([pieces.centre, pieces.lab, pieces.area]).astype(np.float32)
    steps = np.column_stack([pieces.step / -dt, pieces.residual / -dt, pieces.reliance]).astype(np.float32)
    means = np.zeros((len(groups), 15))
    _summarise(np.concatenate(groups), np.cumsum([len(group) for group in groups]), plain, steps, means)
    return [_region(row) for row in means.tolist()]


def _region(row: list[float]) -> Region:
    x, y, lightness, a, b, area, u, v, su, sv, _, x0, y0, x1, y1 = row
    return Region(area, complex(x, y), (x0, y0, x1, y1), (lightness, a, b), complex(u, v), complex(su, sv))


@kernel
def _summarise(
    members: np.ndarray, ends: np.ndarray, plain: np.ndarray, steps: np.ndarray, means: np.ndarray
) -> None:
    """Each table's last column weighs its others. A row of `means` is both tables' rows, then a box."""
    for g in range(len(ends)):
        row = means[g]
        row[11], row[12] = 1e9, 1e9
        for i in range(ends[g - 1] if g else 0, ends[g]):
            p = members[i]
            for c in range(5):
                row[c] += plain[p, c] * plain[p, 5]
            for c in range(4):
                row[6 + c] += steps[p, c] * steps[p, 4]
            row[5] += plain[p, 5]
            row[10] += steps[p, 4]
            reach = np.sqrt(plain[p, 5]) / 2
            for c in range(2):
                row[11 + c] = min(row[11 + c], plain[p, c] - reach)
                row[13 + c] = max(row[13 + c], plain[p, c] + reach)
        for c in range(5):
            row[c] /= row[5]
        for c in range(4):
            row[6 + c] /= row[10] + 1e-12
