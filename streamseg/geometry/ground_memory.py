"""The ground as it was last seen, for the frames in which it cannot be measured."""

import cv2
import numpy as np

from ..motion.warping import pull

_STALE = 3.0
"""Frames of travel without a ground after which the last one is forgotten."""


class GroundMemory:
    """Moves the ground with the picture while the camera waits or turns."""

    def __init__(self) -> None:
        self.mask: np.ndarray | None = None
        """bool (h, w), or None. It is replaced, never changed."""
        self._seen, self._since, self._travel = np.zeros((0, 0), np.uint8), np.eye(3), 0.0

    def see(self, ground: np.ndarray, bonnet: np.ndarray | None) -> None:
        """Take bool (h, w) `ground`, less the `bonnet`."""
        self.mask = ground if bonnet is None else ground & ~bonnet
        self._seen, self._since, self._travel = self.mask.view(np.uint8), np.eye(3), 0.0

    def follow(self, homography: np.ndarray, travel: float) -> None:
        """Move back by the 3x3 `homography` to the last picture. After some `travel`, it is another place."""
        self._travel += travel
        if self.mask is None or self._travel > _STALE:
            self.mask = None
        else:
            self._since = self._since @ homography
            self.mask = pull(self._seen, self._since, cv2.BORDER_CONSTANT, cv2.INTER_NEAREST).view(bool)
