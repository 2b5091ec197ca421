"""Whether the camera is at rest, judged over a baseline long enough to show a creep of any speed."""

import numpy as np

from .._support.jit import kernel
from .._support.patches import SIDE, load, total
from ..motion.descent import centred, correction
from ..motion.matches import Matches

_BASELINE = 1.0
"""Seconds after which the reference picture is renewed."""
_SHIFT = 0.4
"""Working pixels by which a corner may lie from its place in the reference, and still be in place."""
_FEW, _ENOUGH, _MOST = 0.1, 0.25, 0.55
"""Shares of the votes in place that mean rest: in a crowd with no common motion, beside something slow, and
whatever else moves."""
_ALL, _SPREAD = 0.9, 0.25
"""Unless that share is in place, those that are must lie this many picture sizes from their mean."""
_BRISK, _CREEP, _NONE = 1.0, 0.25, 0.04
"""Working pixels per frame of fitted motion that are the camera's, may be a ship's, and are noise."""
_NEWCOMER = 0.05
"""Share of its vote that a corner keeps which has come into a fixed camera's scene."""


class Rest:
    """A state that changes only on evidence. A slow ship can hold most corners, yet the shore stays put."""

    def __init__(self) -> None:
        self._reference: np.ndarray | None = None
        self._age = self._rested = 0.0
        self.at_rest = False

    def discount(self, previous: np.ndarray, matches: Matches, votes: np.ndarray) -> None:
        """Under a fixed camera, lower the `votes` of moving corners that were not in place a frame ago.

        They have come into the scene. When the camera moves, it is the scene's own corners that set off.
        """
        if self.settled and self._reference is not None:
            origins = matches.points + matches.steps
            _keep_in_place(previous, self._reference, origins, matches.steps, _CREEP, _NEWCOMER, votes)

    def update(
        self,
        grey: np.ndarray,
        previous: np.ndarray,
        matches: Matches,
        votes: np.ndarray,
        pace: float,
        dt: float,
    ) -> bool:
        """Judge by the corners with their `votes`, and by the `pace` of the motion that most agree on."""
        if self._reference is None:
            self._reference, self._age = previous, 0.0
        if pace > _BRISK and not self.at_rest:
            self._reference, self._age = grey, 0.0
            return False
        points, kept = matches.points, votes.copy()
        _keep_in_place(grey, self._reference, points, matches.steps, _NONE * self.settled, 0.0, kept)
        share = kept.sum() / (votes.sum() + 1e-9)
        if not self.settled and share < _ALL and _spread(points, kept) < _SPREAD * grey.size**0.5:
            share = 0.0  # They are on one thing, which the camera may be following.
        self._age += dt
        # A young reference cannot show a creep, so it can keep the state but hardly begin it.
        proven = self.at_rest or pace < _NONE or self._age > _BASELINE / 3
        holds = share > _MOST or (share > _ENOUGH and pace < _CREEP) or (share > _FEW and pace < _CREEP / 2)
        self.at_rest = bool(holds and proven and (pace < _CREEP or self.at_rest))
        if not holds or self._age > _BASELINE:
            self._reference, self._age = grey, 0.0
        self._rested = self._rested + dt if self.at_rest else 0.0
        return self.at_rest

    @property
    def settled(self) -> bool:
        """Whether it has been at rest for long enough to be taken for a fixed camera."""
        return self._rested > _BASELINE / 3


def _spread(points: np.ndarray, weights: np.ndarray) -> float:
    """The weighted RMS distance of (N, 2) points from their mean."""
    weights = weights / (weights.sum() + 1e-9)
    return float(weights @ ((points - weights @ points) ** 2).sum(axis=1)) ** 0.5


@kernel
def _keep_in_place(
    grey: np.ndarray,
    reference: np.ndarray,
    points: np.ndarray,
    steps: np.ndarray,
    least: float,
    share: float,
    votes: np.ndarray,
) -> None:
    """Cut to `share` the votes of points that step at least `least` and are not in place in the reference.

    A point is in place if its patch matches, but for its brightness, at a shift near 0.
    """
    h, w = grey.shape
    for i in range(len(points)):
        if steps[i, 0] ** 2 + steps[i, 1] ** 2 < least**2:
            continue
        x = min(max(int(points[i, 0] + 1.5) - SIDE // 2, 1), w - SIDE - 1)
        y = min(max(int(points[i, 1] + 1.5) - SIDE // 2, 1), h - SIDE - 1)
        gx = 0.5 * (load(grey, y, x + 1) - load(grey, y, x - 1))
        gy = 0.5 * (load(grey, y + 1, x) - load(grey, y - 1, x))
        change = centred(load(grey, y, x) - load(reference, y, x))
        xx, yy = total(gx * gx) + np.float32(1), total(gy * gy) + np.float32(1)
        u, v = correction(change, gx, gy, xx, total(gx * gy), yy)
        if u * u + v * v >= _SHIFT**2 or total(change * change) >= 0.3 * (xx + yy):
            votes[i] *= share
