"""How a region's pieces move against each other, and against the ground at its foot."""

import numpy as np

from .._support.jit import kernel
from .pieces import Pieces

_FOOT = 0.3
"""The share of a region's height that is its foot."""
_BELOW = 12
"""Working pixels below a region at which its flow no longer bleeds into the ground's."""


def kinematics(
    pieces: Pieces, members: np.ndarray, labels: np.ndarray, steps: np.ndarray
) -> tuple[float, float, float]:
    """The cues `bend`, `stretch` and `slip`, given the superpixels' `labels` and (K, 2) `steps`.

    With r the region's mean residual flow, the first two are d / (d + 0.3 |r|), for its pieces' mean
    deviation d across r and along it. Depth can stretch a still thing's flow, but only limbs bend it.
    `slip` in -1..1 is its foot's step less the ground's, along r and over |r|. A still thing's is 0, and so
    is that of a foot out of view.
    """
    own = pieces.area, pieces.centre, pieces.step, pieces.residual
    return _measure(members, *own, labels, steps)


@kernel
def _measure(
    members: np.ndarray,
    area: np.ndarray,
    centre: np.ndarray,
    step: np.ndarray,
    residual: np.ndarray,
    labels: np.ndarray,
    steps: np.ndarray,
) -> tuple[float, float, float]:
    total, mean, top, bottom = 0.0, 0j, 1e9, 0.0
    for p in members:
        total, mean = total + area[p], mean + area[p] * complex(residual[p, 0], residual[p, 1])
        top, bottom = min(top, centre[p, 1]), max(bottom, centre[p, 1] + np.sqrt(area[p]) / 2)
    mean *= 1 / total
    speed, row = abs(mean), min(int(bottom) + _BELOW, len(labels) - 1)
    turn = mean.conjugate() * (1 / (speed + 1e-6))
    along = across = slip = foot = 0.0
    for p in members:
        apart = (complex(residual[p, 0], residual[p, 1]) - mean) * turn
        along, across = along + area[p] * abs(apart.real), across + area[p] * abs(apart.imag)
        if row > bottom + _BELOW / 2 and centre[p, 1] > bottom - _FOOT * (bottom - top):
            k = labels[row, int(centre[p, 0])]
            slip += area[p] * (complex(step[p, 0] - steps[k, 0], step[p, 1] - steps[k, 1]) * turn).real
            foot += area[p]
    scale = total * (0.3 * speed + 0.02)
    slip /= foot * (speed + 0.02) + 1e-6
    return across / (across + scale), along / (along + scale), min(max(slip, -1.0), 1.0)
