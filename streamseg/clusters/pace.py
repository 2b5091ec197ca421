"""When the clusters are merged afresh, and when carrying them along is enough."""

import math

import cv2
import numpy as np

from ..superpixels.graph import Superpixels

_INTERVAL, _RESTING_INTERVAL = 0.3, 1.0
"""Seconds between merges while the scene moves, and while it is at rest."""
_TIDYING_INTERVAL = 0.12
"""Seconds between corrections of the clusters' edges while the scene moves."""
_RESTING_MEMORY = 4.0
"""How much more the clusters so far count at rest, where carrying them is exact."""
_SLOWEST = 0.1
"""Working pixels per frame under which flow is noise."""
_NOISE = 3.0
"""So it is before a camera at rest where the picture changed by fewer grey levels, as flow spreads."""
_STIRRING = 0.003
"""Without masks to find what moves, the scene rests only while less than this share of it has flow."""
_FRESH_FRAMES = 2
"""Frames at the start that are merged without memory, the second being the first with flow."""


class Pace:
    """The state of one scene, from its first frame on."""

    def __init__(self, *, masks: bool) -> None:
        self._masks = masks
        self._frames, self._since_merge, self._since_tidying = 0, math.inf, 0.0
        self._grey: np.ndarray | None = None
        self.at_rest = False
        """Whether the camera stands still."""
        self.resting = False
        """Whether the scene stands still, apart from the moving objects."""
        self.stirring: np.ndarray | bool = False
        """bool (K,): what moves before a camera at rest, if there are no masks to tell."""
        self.due = True
        """Whether this frame is merged."""
        self.tidying = True
        """Whether it is, or its clusters' edges are corrected."""

    def advance(
        self, grey: np.ndarray, superpixels: Superpixels, flow: np.ndarray, dt: float, *, at_rest: bool
    ) -> None:
        """Take the next frame with its (K, 2) flow, and whether the camera is at rest."""
        self.at_rest = at_rest
        self._frames += 1
        self._since_merge += dt or math.inf
        self.stirring, before, self._grey = False, self._grey, grey
        if at_rest and not self._masks and before is not None:
            change = superpixels.sample(cv2.absdiff(grey, before).astype(np.float32))
            self.stirring = (np.hypot(*flow.T) > _SLOWEST) & (change > _NOISE)
        rested, self.resting = (
            self.resting,
            at_rest and int(np.count_nonzero(self.stirring)) < _STIRRING * len(flow),
        )
        # Without masks, only merging can follow the things that move, and clear up after them.
        interval = _RESTING_INTERVAL if self.resting else _INTERVAL * self._masks
        settles = self.resting and not (rested or self._masks)
        self.due = self._frames <= _FRESH_FRAMES or self._since_merge >= interval or settles
        self._since_tidying += dt
        self.tidying = self.due or (not self.resting and self._since_tidying >= _TIDYING_INTERVAL)
        if self.tidying:
            self._since_tidying = 0.0
        if self.due:
            self._since_merge = 0.0

    def believed(self, flow: np.ndarray) -> np.ndarray:
        """The (K, 2) flow, but zero on what stands still before a camera at rest."""
        if not self.at_rest:
            return flow
        return flow * np.reshape(self.stirring & (not self.resting), (-1, 1))

    def memory(self, trust: float) -> float:
        """How much the clusters so far count, given the `trust` in the flow that carried them."""
        if self._frames <= _FRESH_FRAMES:
            return 0.0
        return _RESTING_MEMORY if self.resting else trust
