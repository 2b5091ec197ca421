"""A per-pixel model of the still scene, which follows the camera."""

import cv2
import numpy as np

from ..._support.jit import kernel
from ...geometry.camera import solve

_PLANES = 6
"""Mean L', a and b; variance of L'; variance of a and b; frames seen."""
_MEMORY = 5.0
"""Seconds over which a steady camera's model forgets."""
_SLACK = 0.02
"""The view may drift by this share of its width before the model is resampled, which blurs it."""
_KEPT_ON_RESAMPLING = 0.85
"""Share of its frames that a resampled model keeps, so that it relearns faster than it blurs."""
_LIGHTNESS_FLOOR, _CHROMA_FLOOR = 0.5, 1.3
"""Variances that even a perfectly steady pixel is allowed."""
_FIRST_VARIANCE = 4.0
_ALIGNED = 0.15
"""Working pixels of drift that are not worth a warp."""
_MATURE = 30.0
"""Frames after which a pixel's model is half trusted."""
_LOCAL_RATE, _LOCAL_LIMIT = 0.75, 2.0
"""Each frame undoes this share of a wide, smooth change in light, of up to this many L'ab units."""
_MARGIN = 5
"""Side, in working pixels, of the square that widens the shield around a moving thing."""
_YOUNG = 12.0
"""Up to this many frames, the running mean follows the light quickly enough by itself."""
_SAMPLE = np.s_[4::8, 4::8]
_UPSET = 0.4
"""When this share of the still pixels changes at once, the light has changed and the model starts again."""


class Background:
    """One Gaussian per pixel. Its variance takes up noise, ripples and whatever parallax misaligns.

    The model keeps its own coordinates while the view stays near them, so shake does not blur it.
    """

    def __init__(self, shape: tuple[int, int]) -> None:
        self._model = np.zeros((_PLANES, *shape), np.float32)
        self._to_model = np.eye(3)
        self._aligned = True
        self._view = np.zeros((3, *shape), np.float32)
        self._distance = np.ones(shape, np.float32)
        self._still = np.zeros_like(self._distance[_SAMPLE])

    def compare(self, lab: np.ndarray, to_previous: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Follow the camera by the 3x3 `to_previous`, and compare the (3, h, w) picture with the model.

        Returns two float32 (h, w) maps: how far each pixel has changed, from 0 to about 3, and how well
        the model knows it, from 0 to 1.
        """
        _, h, w = lab.shape
        self._to_model = self._to_model @ to_previous
        corners = np.array([[(0, 0), (w, 0), (0, h), (w, h)]], np.float64)
        drift = np.abs(cv2.perspectiveTransform(corners, self._to_model) - corners).max()
        if not drift <= _SLACK * w:
            self._resample()
        self._aligned = not _ALIGNED < drift <= _SLACK * w
        self._view = lab if self._aligned else np.stack([self._into_model(plane) for plane in lab])
        self._match_light_and_position()
        seen, known = np.empty((2, h, w), np.float32)
        _compare(
            _flat(self._view),
            _flat(self._model),
            self._distance.reshape(-1),
            seen.reshape(-1),
            known.reshape(-1),
        )
        if (self._still * (self._distance[_SAMPLE] > 5)).sum() > _UPSET * self._still.sum():
            self._model[5] = seen[:] = known[:] = 0
        change = cv2.log(self._distance) * seen
        if not self._aligned:
            change = _warp(change, self._to_model, cv2.BORDER_REPLICATE)
        return change, known

    def learn(self, moving: np.ndarray, stale: np.ndarray | None, dt: float) -> None:
        """Take in the picture last compared, except where float32 (h, w) `moving` is near 1.

        The model starts again where bool (h, w) `stale` is set.
        """
        moving = cv2.dilate(moving, np.ones((_MARGIN, _MARGIN), np.uint8))
        moving = moving if self._aligned else self._into_model(moving)
        model = self._model
        self._still = still = (1 - moving[_SAMPLE]) * (model[5][_SAMPLE] > 1)
        if stale is not None:
            model[5][stale] = 0
        if model[5][_SAMPLE].mean() > _YOUNG:
            light = np.clip(
                (self._view[:, *_SAMPLE] - model[:3, *_SAMPLE]) * still, -_LOCAL_LIMIT, _LOCAL_LIMIT
            )
            for plane, shift in zip(model[:3], light * np.float32(_LOCAL_RATE), strict=True):
                plane += cv2.resize(cv2.medianBlur(cv2.medianBlur(shift, 5), 5), plane.shape[::-1])
        longest = np.float32(max(_MEMORY / dt, 4))
        _learn(_flat(self._view), _flat(model), self._distance.reshape(-1), moving.reshape(-1), longest)

    def _into_model(self, plane: np.ndarray) -> np.ndarray:
        return cv2.warpPerspective(plane, self._to_model, plane.shape[::-1], borderMode=cv2.BORDER_REPLICATE)

    def _resample(self) -> None:
        for plane in self._model[:-1]:
            plane[:] = _warp(plane, self._to_model, cv2.BORDER_REPLICATE)
        self._model[-1] = _warp(self._model[-1], self._to_model, cv2.BORDER_CONSTANT) * _KEPT_ON_RESAMPLING
        self._to_model = np.eye(3)

    def _match_light_and_position(self) -> None:
        """Regress what differs from the model on exposure and on a small affine shift, and undo both.

        The shift applies from the next frame. It stops the frame-to-frame fits' errors from adding up.
        """
        _, h, w = self._view.shape
        system = np.zeros((8, 9))
        tint = np.zeros(3)
        _alignment_equations(self._view, self._model, system, tint)
        if tint[2] < 1e-3:
            return
        solve(system, 1e-3 * system[1, 1])
        gain, offset, *shift = system[:, 8].tolist()
        self._model[:3] *= np.float32(1 + gain)
        self._model[:3] += np.array([offset, tint[0] / tint[2], tint[1] / tint[2]], np.float32)[:, None, None]
        step = np.eye(3)
        step[:2] += np.reshape(shift, (2, 3)) @ [[2 / w, 0, -1], [0, 2 / w, -h / w], [0, 0, 1]]
        self._to_model = step @ self._to_model


def _flat(planes: np.ndarray) -> np.ndarray:
    return planes.reshape(len(planes), -1)


def _warp(plane: np.ndarray, to_source: np.ndarray, border: int) -> np.ndarray:
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpPerspective(plane, to_source, plane.shape[::-1], flags=flags, borderMode=border)


@kernel
def _alignment_equations(view: np.ndarray, model: np.ndarray, system: np.ndarray, tint: np.ndarray) -> None:
    _, h, w = view.shape
    row = np.empty(9)
    for y in range(2, h - 2, 6):
        for x in range(2 + y % 5, w - 2, 6):
            error = view[0, y, x] - model[0, y, x]
            variance = model[3, y, x] + _LIGHTNESS_FLOOR
            weight = min(model[5, y, x], 1.0) * variance / (variance + error * error / 4) ** 2
            gx = (model[0, y, x + 1] - model[0, y, x - 1]) / 2
            gy = (model[0, y + 1, x] - model[0, y - 1, x]) / 2
            px, py = (2 * x - w) / w, (2 * y - h) / w
            row[0], row[1], row[8] = model[0, y, x], 1, error
            row[2], row[3], row[4], row[5], row[6], row[7] = gx * px, gx * py, gx, gy * px, gy * py, gy
            for a in range(8):
                for b in range(9):
                    system[a, b] += weight * row[a] * row[b]
            tint[0] += weight * (view[1, y, x] - model[1, y, x])
            tint[1] += weight * (view[2, y, x] - model[2, y, x])
            tint[2] += weight


@kernel
def _compare(
    view: np.ndarray, model: np.ndarray, distance: np.ndarray, seen: np.ndarray, known: np.ndarray
) -> None:
    """`distance` is 1 plus a quarter of the squared Mahalanobis distance, capped."""
    for i in range(len(distance)):
        dl, da, db = view[0, i] - model[0, i], view[1, i] - model[1, i], view[2, i] - model[2, i]
        lightness, chroma = (
            model[3, i] + np.float32(_LIGHTNESS_FLOOR),
            model[4, i] + np.float32(_CHROMA_FLOOR),
        )
        squared = min(dl * dl / lightness + (da * da + db * db) / chroma, np.float32(100))
        distance[i] = np.float32(1) + squared * np.float32(0.25)
    for i in range(len(distance)):
        frames = model[5, i]
        seen[i] = frames / (frames + np.float32(3))
        known[i] = (
            frames / (frames + np.float32(_MATURE)) / (np.float32(1) + model[3, i] * np.float32(1 / 30))
        )


@kernel
def _learn(
    view: np.ndarray, model: np.ndarray, distance: np.ndarray, moving: np.ndarray, longest: np.float32
) -> None:
    """Running means and variances, in which an outlier counts for little once the model is mature."""
    one = np.float32(1)
    rates, begun = np.empty(len(moving), np.float32), np.empty(len(moving), np.float32)
    frames = model[5]
    for i in range(len(moving)):
        excess = (distance[i] - one) ** 2
        odd = (
            np.float32(0.9)
            * excess
            / (excess + np.float32(12))
            * frames[i]
            / (frames[i] + np.float32(_MATURE))
        )
        weight = (one - moving[i]) * (one - odd)
        begun[i] = min(frames[i], one)
        frames[i] = min(frames[i] + weight, longest)
        rates[i] = weight / (frames[i] + np.float32(1e-6))
    for i in range(len(moving)):
        squared = (view[0, i] - model[0, i]) ** 2
        model[3, i] += rates[i] * (_spread(squared, model[3, i], begun[i]) - model[3, i])
    for i in range(len(moving)):
        squared = np.float32(0.5) * ((view[1, i] - model[1, i]) ** 2 + (view[2, i] - model[2, i]) ** 2)
        model[4, i] += rates[i] * (_spread(squared, model[4, i], begun[i]) - model[4, i])
    for c in range(3):
        for i in range(len(moving)):
            model[c, i] += rates[i] * (view[c, i] - model[c, i])


@kernel
def _spread(squared: np.float32, variance: np.float32, begun: np.float32) -> np.float32:
    """What a sample tells of the variance: capped, so that a passing object does not inflate it."""
    one = np.float32(1)
    return min(squared, np.float32(12) * (variance + one)) * begun + (one - begun) * np.float32(
        _FIRST_VARIANCE
    )
