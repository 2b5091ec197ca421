"""Groups of pieces summed up as regions."""

import numpy as np

from .._support.jit import kernel
from .pieces import Pieces
from .track import Region


def describe(pieces: Pieces, groups: list[np.ndarray], scores: np.ndarray, dt: float) -> list[Region]:
    """A Region for each group of piece indices. `scores` (P, 3) are activity, support and merit."""
    if not groups:
        return []
    plain = np.column_stack([pieces.centre, pieces.lab, scores, pieces.area]).astype(np.float32)
    steps = np.column_stack([pieces.step / -dt, pieces.own / -dt, pieces.reliance]).astype(np.float32)
    means = np.zeros((len(groups), 18))
    _summarise(np.concatenate(groups), np.cumsum([len(group) for group in groups]), plain, steps, means)
    return [_region(row) for row in means.tolist()]


def _region(row: list[float]) -> Region:
    x, y, lightness, a, b, active, odds, merit, area, u, v, su, sv, _, x0, y0, x1, y1 = row
    velocities = complex(u, v), complex(su, sv)
    return Region(area, complex(x, y), (x0, y0, x1, y1), (lightness, a, b), *velocities, active, odds, merit)


@kernel
def _summarise(
    members: np.ndarray, ends: np.ndarray, plain: np.ndarray, steps: np.ndarray, means: np.ndarray
) -> None:
    """Each table's last column weighs its others. A row of `means` is both tables' rows, then a box."""
    for g in range(len(ends)):
        row = means[g]
        row[14], row[15] = 1e9, 1e9
        for i in range(ends[g - 1] if g else 0, ends[g]):
            p = members[i]
            for c in range(8):
                row[c] += plain[p, c] * plain[p, 8]
            for c in range(4):
                row[9 + c] += steps[p, c] * steps[p, 4]
            row[8] += plain[p, 8]
            row[13] += steps[p, 4]
            reach = np.sqrt(plain[p, 8]) / 2
            for c in range(2):
                row[14 + c], row[16 + c] = (
                    min(row[14 + c], plain[p, c] - reach),
                    max(row[16 + c], plain[p, c] + reach),
                )
        for c in range(8):
            row[c] /= row[8]
        for c in range(4):
            row[9 + c] /= row[13]
