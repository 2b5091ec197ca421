"""The light on the scene, so that a change in it is not taken for a change of the scene."""

import math

import cv2
import numpy as np

from ..._support.jit import kernel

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
_UNUSABLE = 9.0
"""An error that sorts after all real ones."""
_F = np.float32


class Light:
    """The gain that brings a picture to the background model's light.

    It is the product of a smooth field, for exposure and cloud, and a factor for each row, for mains flicker
    under a rolling shutter. The field is kept as a logarithm.
    """

    def __init__(self, shape: tuple[int, int]) -> None:
        self._field: np.ndarray = np.zeros([-(-side // (3 * STEP)) for side in shape], _F)

    def reset(self) -> None:
        """Take the present light for the model's."""
        self._field[:] = 0

    def update(self, bgr: np.ndarray, model: np.ndarray, usable: np.ndarray, dt: float) -> np.ndarray:
        """float32 (h, w) gains, given the model's luma, and bool `usable` at every STEP-th pixel."""
        field, grid = self._field * _F(math.exp(-dt / _MEMORY)), usable.shape[::-1]
        errors = cv2.resize(field, grid)
        _measure(bgr, model, usable, errors)
        whole = np.sort(errors[::2, ::2], axis=None)
        rows, drift = np.empty((len(errors), 1), _F), np.empty_like(field)
        exposure = float(_explain(errors, whole, np.sort(errors), rows, drift))
        self._field = cv2.addWeighted(field, 1, cv2.medianBlur(cv2.medianBlur(drift, 5), 5), 0.6, exposure)
        return cv2.resize(np.exp(cv2.resize(self._field, grid) + rows), model.shape[::-1])


@kernel
def _measure(bgr: np.ndarray, model: np.ndarray, usable: np.ndarray, errors: np.ndarray) -> None:
    """Replace the field in `errors` by ln(the model's brightness / the picture's), less the field."""
    for row in range(usable.shape[0]):
        for column in range(usable.shape[1]):
            y, x = STEP * row + STEP // 2, STEP * column + STEP // 2
            grey = _F(0.25) * (_F(bgr[y, x, 0]) + _F(2) * _F(bgr[y, x, 1]) + _F(bgr[y, x, 2]))
            error = np.log((model[y, x] + _F(_DARK)) / (grey + _F(_DARK))) - errors[row, column]
            errors[row, column] = error if usable[row, column] else _F(_UNUSABLE)


@kernel
def _shared(ordered: np.ndarray, less: _F) -> _F:
    """The median of sorted errors, `less` a number, as far as nearly all usable ones have that sign."""
    count = 0
    for i in range(len(ordered)):
        count += ordered[i] < _UNUSABLE
    if count <= len(ordered) / 4:
        return _F(0)
    low, high = ordered[int(count * _SHARED)] - less, ordered[int(count * (1 - _SHARED))] - less
    return min(max(ordered[count // 2] - less, min(high + high, _F(0))), max(low + low, _F(0)))


@kernel
def _explain(
    errors: np.ndarray, whole: np.ndarray, by_row: np.ndarray, rows: np.ndarray, drift: np.ndarray
) -> _F:
    """Return the error that the `whole` picture shares. Fill in what rows share, and what is then left."""
    exposure = _shared(whole, _F(0))
    for row in range(len(rows)):
        rows[row, 0] = _shared(by_row[row], exposure)
    for y in range(drift.shape[0]):
        for x in range(drift.shape[1]):
            row, column = y * len(rows) // drift.shape[0], x * errors.shape[1] // drift.shape[1]
            left = min(max(errors[row, column] - exposure - rows[row, 0], -_DRIFT), _DRIFT)
            drift[y, x] = left * (errors[row, column] < _UNUSABLE)
    return exposure
