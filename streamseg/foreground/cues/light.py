"""The light on the scene, so that a change in it is not taken for a change of the scene."""

import cv2
import numpy as np

STEP = 4
"""Pixels between the places at which the light is measured."""
_DARK = 8.0
"""Grey levels added before two brightnesses are divided, so that noise in the black does not count."""
_SHARED = 0.2
"""A sudden change is the light's if all but this share of the picture, or of a row, have it."""
_DRIFT = 0.015
"""The most by which the light in one part of the picture is followed in one frame."""
_MEMORY = 10.0
"""Seconds in which the gains return to 1, as the background model learns the new light."""


class Light:
    """The gain that brings a picture to the background model's light.

    It is the product of a smooth field, for exposure and cloud, and a factor for each row, for mains flicker
    under a rolling shutter.
    """

    def __init__(self, shape: tuple[int, int]) -> None:
        self._shape = shape
        self._field = np.zeros([-(-side // (3 * STEP)) for side in shape], np.float32)

    def reset(self) -> None:
        """Take the present light for the model's."""
        self._field[:] = 0

    def update(self, grey: np.ndarray, model: np.ndarray, usable: np.ndarray, dt: float) -> np.ndarray:
        """float32 (h, w) gains, from both brightnesses and bool `usable`, all at every STEP-th pixel."""
        field = self._field * np.float32(np.exp(-dt / _MEMORY))
        errors = np.log((model + _DARK) / (grey + _DARK)) - cv2.resize(field, grey.shape[::-1])
        exposure = _shared(errors[::2, ::2].reshape(1, -1), usable[::2, ::2].reshape(1, -1))
        errors -= exposure
        rows = _shared(errors, usable)
        drift = np.clip((errors - rows) * usable, -_DRIFT, _DRIFT)
        drift = cv2.medianBlur(cv2.resize(drift, field.shape[::-1], interpolation=cv2.INTER_NEAREST), 5)
        self._field = field + exposure + np.float32(0.6) * cv2.medianBlur(drift, 5)
        return cv2.resize(np.exp(cv2.resize(self._field, grey.shape[::-1]) + rows), self._shape[::-1])


def _shared(errors: np.ndarray, usable: np.ndarray) -> np.ndarray:
    """float32 (R, 1): each row's median error, as far as nearly all of its usable errors have that sign."""
    ordered = np.sort(np.where(usable, errors, np.float32(9)), axis=1)
    counts = usable.sum(axis=1, keepdims=True)
    ranks = (counts * (_SHARED, 0.5, 1 - _SHARED)).astype(np.intp)
    low, median, high = np.take_along_axis(ordered, ranks, axis=1).T[..., None]
    return np.clip(median, np.minimum(2 * high, 0), np.maximum(2 * low, 0)) * (counts > errors.shape[1] / 4)
