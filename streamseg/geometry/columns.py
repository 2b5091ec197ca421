"""Cues from what lies below a superpixel in its column: a still thing is as near as the ground it stands on.

Traffic that keeps to our course stays on its epipolar lines, so only this shows it. An oncoming car seems
nearer than its ground, and floats. One that goes our way seems further off, and sinks. Compare Mono-Stixels
(Brickwedde, Abraham and Mester 2018).
"""

import numpy as np

from .._support.jit import kernel
from ..superpixels.graph import Superpixels
from .ground import Ground

_CELL = 3
"""Working pixels between the rows and the columns that are visited."""
_GAP = 0.1, 0.4
"""A gap counts from the first of these shares of the camera's height, and fully from the second."""
_BESIDE = 0.4, 0.8, 1.3, 2.0
"""Camera heights to either side at which the ground is looked for."""
_ROOF = 1.3
"""Camera heights above its foot at which a part counts half, as road users are no taller."""
_TALLEST = 60
"""Working pixels below which a sunken part is not looked for."""


def column_cues(
    superpixels: Superpixels,
    plane: np.ndarray,
    ground: Ground,
    belief: np.ndarray,
    like_road: np.ndarray,
    inverse_depth: np.ndarray,
    lever: np.ndarray,
    behind: np.ndarray,
) -> np.ndarray:
    """float32 (3, K): the cues `floating`, `surrounded` and `sunken`.

    `floating` (0..1) is the gap, 1 - the plane's inverse depth / its own, at the first ground below it. There
    the ground's colour is enough, as the `belief` takes the road under an oncoming car for the car's base.
    It counts only for what is `surrounded`: eaves and branches overhang the ground too.

    `surrounded` (0..1) is the belief in ground on both sides of its foot. Walls and hedges have it on one.

    `sunken` (0..2) is the most of the cue `behind` that it reaches downwards through parts as near as
    itself. A rider's head is above the horizon, where no ground contradicts it. The wheels do.
    """
    cells = superpixels.labels[::_CELL, ::_CELL].copy()
    per_row = float(plane[1]) * 2 / max(superpixels.labels.shape)
    stops = np.maximum(0.7 * belief - 0.1, 0.6 * like_road)
    below = np.zeros((len(cells) + 1, 5, cells.shape[1]), np.float32)
    _sweep_up(cells, stops, belief, behind, below)
    cues = np.zeros((3, len(belief)), np.float32)
    _stand(
        cells, superpixels.centre, below, ground.inverse_depth, per_row, inverse_depth, lever, belief, cues
    )
    _sink(
        cells,
        superpixels.centre,
        below,
        ground.inverse_depth,
        per_row,
        inverse_depth,
        lever,
        belief,
        behind,
        cues,
    )
    return cues


@kernel
def _sweep_up(
    cells: np.ndarray, stops: np.ndarray, belief: np.ndarray, behind: np.ndarray, below: np.ndarray
) -> None:
    """Sum up what lies at and below each cell, in the five entries of `below`.

    A walk down ends at a cell with the chance `stops`. The first two entries are the chance that it ends at
    all, and that times its mean last row. The next two are the same for a walk that only a sure `belief`
    ends. The last is the most of `behind`.
    """
    f = np.float32
    for row in range(len(cells) - 1, -1, -1):
        own, under, y = below[row], below[row + 1], f(_CELL * row)
        for x in range(cells.shape[1]):
            k = np.uint32(cells[row, x])
            soon, sure = stops[k], max(belief[k] - f(0.3), f(0))
            own[0, x], own[1, x] = (
                under[0, x] + soon * (f(1) - under[0, x]),
                under[1, x] + soon * (y - under[1, x]),
            )
            own[2, x], own[3, x] = (
                under[2, x] + sure * (f(1) - under[2, x]),
                under[3, x] + sure * (y - under[3, x]),
            )
            own[4, x] = max(under[4, x], behind[k])


@kernel
def _stand(
    cells: np.ndarray,
    centres: np.ndarray,
    below: np.ndarray,
    plane: np.ndarray,
    per_row: float,
    inverse_depth: np.ndarray,
    lever: np.ndarray,
    belief: np.ndarray,
    cues: np.ndarray,
) -> None:
    """Fill in `floating` and `surrounded`. The `plane`'s inverse depth grows by `per_row` a pixel."""
    last_row, last_column = len(cells) - 1, cells.shape[1] - 1
    for k in range(len(plane)):
        x, y = centres[k, 0] / _CELL + 0.5, centres[k, 1]
        row, column = min(int(y / _CELL) + 1, last_row + 1), min(int(x), last_column)
        met = below[row, 2, column]
        foot = plane[k] + per_row * (below[row, 3, column] / max(met, 0.01) - y)
        if not (met > 0.3 and foot > 0 and plane[k] > -foot):
            continue
        level = min(max(int((y + (0.8 * foot - plane[k]) / per_row) / _CELL + 0.5), 0), last_row)
        left = right = 0.0
        for heights in _BESIDE:
            reach = heights * foot / per_row / _CELL
            left = max(left, belief[cells[level, int(max(x - reach, 0.0))]])
            right = max(right, belief[cells[level, int(min(x + reach, last_column))]])
        cues[1, k] = (1 - belief[k]) * met * min(left, right) / (1 + ((1 - plane[k] / foot) / _ROOF) ** 6)
        met, own = below[row, 0, column], inverse_depth[k]
        if own > 0 and plane[k] > -0.5 * own:
            foot = max(plane[k] + per_row * (below[row, 1, column] / met - y), 0.0)
            gap = min(max((1 - foot / own - _GAP[0]) / (_GAP[1] - _GAP[0]), 0.0), 1.0)
            raised = min(max((own - max(plane[k], 0.0)) * lever[k] / 1.5, 0.0), 1.0)
            cues[0, k] = met * gap * raised * min(2 * cues[1, k], 1.0)


@kernel
def _sink(
    cells: np.ndarray,
    centres: np.ndarray,
    below: np.ndarray,
    plane: np.ndarray,
    per_row: float,
    inverse_depth: np.ndarray,
    lever: np.ndarray,
    belief: np.ndarray,
    behind: np.ndarray,
    cues: np.ndarray,
) -> None:
    """Fill in `sunken`. The link on the way down weakens at ground and at each change of inverse depth."""
    for k in range(len(plane)):
        column, y = min(int(centres[k, 0] / _CELL + 0.5), cells.shape[1] - 1), centres[k, 1]
        first = y + min(max(-plane[k] * (7 / 3) / per_row, 0.0), _TALLEST)
        link, most = 1.0 - belief[k], 0.0
        for row in range(int(first / _CELL + 0.5), min(int((y + _TALLEST) / _CELL), len(cells))):
            if link < 0.1 or link * below[row, 4, column] <= most:
                break
            j, ground = cells[row, column], max(plane[k] + per_row * (_CELL * row - y), 1e-6)
            change = (inverse_depth[j] - inverse_depth[k]) / (0.3 * ground + 0.2 / (lever[j] + 1))
            link *= (1 - 0.5 * belief[j]) / (1 + 0.3 * change * change)
            most = max(most, link * behind[j] * min(1.5 + 2 * plane[k] / ground, 1.0))
        cues[2, k] = most
