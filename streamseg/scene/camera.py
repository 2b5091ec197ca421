"""A pinhole camera and its path. World axes: x right, y down, z forward; the unit is the camera's height."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

FOCAL = 1.6
"""Focal length in picture heights."""
HORIZON = 0.42
"""The horizon's row at rest, as a share of the picture's height."""
WALL_DEPTH = 9.0
"""Distance of the wall at which the ground ends."""

_SHAKE_HERTZ = np.array([[1.3, 2.9, 4.3], [1.7, 2.3, 3.7], [0.9, 2.1, 3.1]])


def focal_and_centre(size: tuple[int, int]) -> tuple[float, np.ndarray]:
    """The focal length and principal point of the camera at rest, in pixels."""
    return FOCAL * size[1], np.array([size[0] / 2 - 0.5, size[1] * HORIZON - 0.5])


@dataclass(frozen=True)
class Camera:
    """The camera's path. `Camera()` is fixed, and the motions add up."""

    pan: float = 0.0
    """Speed to the right, in picture widths per second as measured on the wall."""
    parallax: bool = True
    """Pan by travelling sideways, so that near things pass faster. If False, the whole picture shifts."""
    forward: float = 0.0
    """Speed towards the wall, in camera heights per second."""
    zoom: float = 0.0
    """Growth of the focal length's logarithm per second."""
    roll: float = 0.0
    """Degrees per second about the line of sight."""
    shake: float = 0.0
    """Typical offset from a hand's tremor, in picture heights."""
    period: float | None = None
    """Go back and forth with this period in seconds, at up to the speeds above, instead of on and on."""

    def progress(self, time: float) -> float:
        """How many seconds' worth of steady motion the camera is from rest."""
        if self.period is None:
            return time
        return math.sin(math.tau * time / self.period) * self.period / math.tau

    def projection(self, time: float, size: tuple[int, int], seed: int) -> np.ndarray:
        """The (3, 4) matrix from world points to pixels."""
        focal, centre = focal_and_centre(size)
        progress = self.progress(time)
        shift = self.pan * progress * size[0]
        place = np.array([shift * WALL_DEPTH / focal if self.parallax else 0.0, 0.0, self.forward * progress])
        phases = np.random.default_rng(seed).uniform(0, math.tau, _SHAKE_HERTZ.shape)
        tremor = np.sin(math.tau * _SHAKE_HERTZ * time + phases) @ [1.0, 0.6, 0.3] * self.shake / FOCAL
        rotation = cv2.Rodrigues(tremor)[0]
        lens = np.array(
            [[focal, 0, centre[0] - (0 if self.parallax else shift)], [0, focal, centre[1]], [0, 0, 1]]
        )
        middle = (size[0] / 2 - 0.5, size[1] / 2 - 0.5)
        turn = cv2.getRotationMatrix2D(middle, self.roll * progress, math.exp(self.zoom * progress))
        return np.vstack([turn, [0, 0, 1]]) @ lens @ np.column_stack([rotation, -rotation @ place])
