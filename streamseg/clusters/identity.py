"""Cluster ids that last from frame to frame."""

import numpy as np

from .._support.jit import kernel
from ..superpixels.graph import Superpixels


class Identities:
    """Hands each of the previous frame's ids to the group that most of its area flowed into."""

    def __init__(self) -> None:
        self._next_id = 1
        self.restart()

    def restart(self) -> None:
        """Forget the previous frame. Its ids are not used again."""
        self._labels = np.zeros((0, 0), np.uint16)
        self._groups = np.zeros(0, np.int32)
        self._ids = np.zeros(0, np.int32)

    def origins(self, superpixels: Superpixels, flow: np.ndarray) -> np.ndarray:
        """int32 (K,): the previous frame's group that each superpixel came from, or -1 without one."""
        origins = np.full(len(superpixels), -1, np.int32)
        if self._labels.shape == superpixels.labels.shape:
            _look_back(superpixels.centre, flow, self._labels, self._groups, origins)
        return origins

    def update(self, superpixels: Superpixels, groups: np.ndarray, origins: np.ndarray) -> np.ndarray:
        """Return the int32 (G,) ids of this frame's groups, largest overlaps served first."""
        before = len(self._ids) + 1
        overlap = np.bincount(groups * before + origins + 1, superpixels.size)
        pairs = np.flatnonzero(overlap)
        ids, free = [0] * (groups.max() + 1), [0, *self._ids.tolist()]
        for pair in pairs[np.argsort(-overlap[pairs], kind="stable")].tolist():
            group, origin = divmod(pair, before)
            if not ids[group]:
                ids[group], free[origin] = free[origin], 0
        for group, known in enumerate(ids):
            if not known:
                ids[group] = self._next_id
                self._next_id = self._next_id % (2**31 - 1) + 1
        self._labels, self._groups, self._ids = (
            superpixels.labels.astype(np.uint16),
            groups,
            np.array(ids, np.int32),
        )
        return self._ids


@kernel
def _look_back(
    centres: np.ndarray, flow: np.ndarray, labels: np.ndarray, groups: np.ndarray, origins: np.ndarray
) -> None:
    h, w = labels.shape
    for k in range(len(centres)):
        x, y = centres[k, 0] + 0.5, centres[k, 1] + 0.5
        u, v = flow[int(y), int(x), 0], flow[int(y), int(x), 1]
        origins[k] = groups[labels[min(max(int(y + v), 0), h - 1), min(max(int(x + u), 0), w - 1)]]
