"""When the clusters are merged afresh, and when carrying them along is enough."""

import math

import numpy as np

_INTERVAL, _RESTING_INTERVAL = 0.15, 1.0
"""Seconds between merges while the scene moves, and while it is at rest."""
_RESTING_MEMORY = 4.0
"""How much more the clusters so far count at rest, where carrying them is exact."""
_SLOWEST = 0.1
"""Working pixels per frame under which flow is noise."""
_STIRRING = 0.003
"""Without masks to find what moves, the scene rests only while less than this share of it has flow."""
_FRESH_FRAMES = 2
"""Frames at the start that are merged without memory, the second being the first with flow."""


class Pace:
    """The state of one scene, from its first frame on."""

    def __init__(self, *, masks: bool) -> None:
        self._masks = masks
        self._frames, self._since_merge = 0, math.inf
        self.at_rest = False
        """Whether the camera stands still."""
        self.resting = False
        """Whether the scene stands still, apart from the moving objects."""
        self.stirring: np.ndarray | bool = False
        """bool (K,): what moves before a camera at rest, if there are no masks to tell."""
        self.due = True
        """Whether this frame is merged."""

    def advance(self, flow: np.ndarray, dt: float, *, at_rest: bool) -> None:
        """Take the next frame's (K, 2) flow, and whether the camera is at rest."""
        self.at_rest = at_rest
        self._frames += 1
        self._since_merge += dt or math.inf
        self.stirring = np.hypot(*flow.T) > _SLOWEST if at_rest and not self._masks else False
        self.resting = at_rest and int(np.count_nonzero(self.stirring)) < _STIRRING * len(flow)
        # Without masks, only merging can follow the things that move.
        interval = _RESTING_INTERVAL if self.resting else _INTERVAL * self._masks
        self.due = self._frames <= _FRESH_FRAMES or self._since_merge >= interval
        if self.due:
            self._since_merge = 0.0

    def memory(self, trust: float) -> float:
        """How much the clusters so far count, given the `trust` in the flow that carried them."""
        if self._frames <= _FRESH_FRAMES:
            return 0.0
        return _RESTING_MEMORY if self.resting else trust
