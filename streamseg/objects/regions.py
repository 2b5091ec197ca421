"""Groups of pieces summed up as regions."""

import numpy as np

from ..jit import kernel
from .pieces import Pieces
from .track import Region


def describe(
    pieces: Pieces, groups: list[np.ndarray], activity: np.ndarray, support: np.ndarray, dt: float
) -> list[Region]:
    """A Region for each group of piece indices. `activity` and `support` are (P,)."""
    if not groups:
        return []
    plain = np.column_stack([pieces.centre, pieces.lab, activity, support, pieces.area]).astype(np.float32)
    steps = np.column_stack([pieces.step / -dt, pieces.own / -dt, pieces.reliance]).astype(np.float32)
    means = np.zeros((len(groups), 17))
    _summarise(np.concatenate(groups), np.cumsum([len(group) for group in groups]), plain, steps, means)
    return [
        Region(
            area,
            complex(x, y),
            (x0, y0, x1, y1),
            (lightness, a, b),
            complex(u, v),
            complex(su, sv),
            active,
            odds,
        )
        for x, y, lightness, a, b, active, odds, area, u, v, su, sv, _, x0, y0, x1, y1 in means.tolist()
    ]


@kernel
def _summarise(
    members: np.ndarray, ends: np.ndarray, plain: np.ndarray, steps: np.ndarray, means: np.ndarray
) -> None:
    """Each table's last column weighs its others. A row of `means` is the two tables' rows and then a box."""
    for g in range(len(ends)):
        row = means[g]
        row[13], row[14] = 1e9, 1e9
        for i in range(ends[g - 1] if g else 0, ends[g]):
            p = members[i]
            for c in range(7):
                row[c] += plain[p, c] * plain[p, 7]
            for c in range(4):
                row[8 + c] += steps[p, c] * steps[p, 4]
            row[7] += plain[p, 7]
            row[12] += steps[p, 4]
            reach = np.sqrt(plain[p, 7]) / 2
            for c in range(2):
                row[13 + c], row[15 + c] = (
                    min(row[13 + c], plain[p, c] - reach),
                    max(row[15 + c], plain[p, c] + reach),
                )
        for c in range(7):
            row[c] /= row[7]
        for c in range(4):
            row[8 + c] /= row[12]
