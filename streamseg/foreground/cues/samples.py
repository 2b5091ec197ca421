"""Past colours of each pixel, for a background with several looks, such as leaves or water.

After ViBe (Barnich and Van Droogenbroeck 2011), but a whole picture is stored at a time.
"""

import numpy as np

from ..._support.jit import kernel

_SLOTS = 12
_FIRST_INTERVAL, _INTERVAL = 0.06, 0.3
"""Seconds between stored pictures, while there are free slots and afterwards."""
_SHIFTS = ((0, 0), (1, 0), (0, -1), (0, 0), (-1, 0), (0, 1), (1, 1), (0, 0), (-1, -1), (1, -1), (-1, 1))
"""Pictures are stored shifted by these rows and columns in turn, so that neighbours share their colours."""


class Samples:
    """Up to twelve uint8 (3, h, w) pictures. Half are replaced often and half seldom."""

    def __init__(self, shape: tuple[int, int]) -> None:
        self._pictures = np.zeros((_SLOTS, 3, shape[0] * shape[1]), np.uint8)
        self._shape = shape
        self.clear()

    def clear(self) -> None:
        """Forget all."""
        self._stored, self._waited = 0, 0.0

    @property
    def filled(self) -> float:
        """The share of the slots in use."""
        return min(self._stored / _SLOTS, 1.0)

    def distance(self, view: np.ndarray) -> np.ndarray:
        """uint8 (2, h, w): the L1 distances from uint8 (3, h, w) `view` to its two nearest samples."""
        nearest = np.full((2, *self._shape), 255, np.uint8)
        _two_nearest(self._pictures[: self._stored], view.reshape(3, -1), nearest.reshape(2, -1))
        return nearest

    def learn(self, view: np.ndarray, shield: np.ndarray, dt: float) -> None:
        """Store the picture if its turn has come, except where uint8 (h, w) `shield` is high."""
        self._waited += dt
        turn, half = self._stored, _SLOTS // 2
        if self._waited < (_FIRST_INTERVAL if turn < _SLOTS else _INTERVAL):
            return
        slot = turn if turn < _SLOTS else turn % half if turn % 5 else half + turn // 5 % half
        if turn < _SLOTS:  # A shielded pixel has no sample here. No real colour is near this one.
            self._pictures[slot] = 255
        rows, columns = _SHIFTS[turn % len(_SHIFTS)]
        _store(view.reshape(3, -1), shield.reshape(-1), rows * self._shape[1] + columns, self._pictures[slot])
        self._stored, self._waited = turn + 1, 0.0


@kernel
def _apart(a: np.uint8, b: np.uint8) -> np.uint8:
    return np.uint8(min(np.uint8(max(a, b) - min(a, b)), np.uint8(85)))


@kernel
def _two_nearest(pictures: np.ndarray, view: np.ndarray, nearest: np.ndarray) -> None:
    first, second = nearest[0], nearest[1]
    y, co, cg = view[0], view[1], view[2]
    for slot in range(len(pictures)):
        a, b, c = pictures[slot, 0], pictures[slot, 1], pictures[slot, 2]
        for i in range(len(y)):
            distance = np.uint8(_apart(y[i], a[i]) + _apart(co[i], b[i]) + _apart(cg[i], c[i]))
            best = first[i]
            second[i] = min(second[i], max(best, distance))
            first[i] = min(best, distance)


@kernel
def _store(view: np.ndarray, shield: np.ndarray, shift: int, picture: np.ndarray) -> None:
    start, end = max(shift, 0), len(shield) + min(shift, 0)
    for c in range(3):
        source, into, covered = view[c, start:end], picture[c, start - shift : end - shift], shield[start:end]
        for i in range(len(source)):
            new, old = source[i], into[i]
            into[i] = old if covered[i] > 100 else new
