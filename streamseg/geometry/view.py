"""Whether the view stays the same, as it does under a fixed camera that shakes."""

import math

import cv2
import numpy as np

from .camera import Camera

_HALF_REST = 0.13
"""Working pixels per frame of camera motion that count as half at rest."""
_HALF_STEADY = 0.012
"""So does a view that moves by this share of its width in about a second, however it shakes."""


class View:
    """Sums the camera's steps over about a second, in which a shake cancels and a pan does not."""

    def __init__(self) -> None:
        self._steps, self._seconds = np.zeros((3, 2)), 0.0
        self._pace = self._roaming = 0.0
        self._frames = 0

    def update(self, camera: Camera, dt: float, *, travelling: bool, blurred: bool) -> tuple[float, float]:
        """`Motion.roamed` and `Motion.steady`. A `blurred` step may be far greater than it seems."""
        if blurred:
            self._pace, self._roaming = max(self._pace, 1), max(self._roaming, 2 * _HALF_STEADY)
        step, fade = camera.coefficients[:3], math.exp(-dt)
        self._steps, self._seconds = self._steps * fade + step, self._seconds * fade + 1 - fade
        roamed = cv2.norm(self._steps, cv2.NORM_INF) / camera.shape[1] / self._seconds
        self._frames += 1
        rate = max(1 / self._frames, 1 - math.exp(-dt / 0.3))
        self._pace += rate * (cv2.norm(step, cv2.NORM_INF) + travelling - self._pace)
        excess = roamed + 4 * _HALF_STEADY * travelling - self._roaming
        self._roaming += excess * (
            rate if excess > 0 else max(1 / self._frames, 1 - fade)
        )  # A hand may pause.
        return roamed, 1 / (1 + min((self._pace / _HALF_REST) ** 2, (self._roaming / _HALF_STEADY) ** 4))
