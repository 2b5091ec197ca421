"""Where the picture lies on the background model. That has its own coordinates, so shake cannot blur it."""

import cv2
import numpy as np

from ..._support.jit import kernel
from ...geometry.camera import solve
from .change import Planes

_LEAST_SHIFT = 6
_ALIGNED = 0.15
"""Working pixels of drift that are not worth a warp."""


class Registration:
    """The homography from the picture's pixels to the model's. A model's pixel is `scale` of those wide."""

    def __init__(self, shape: tuple[int, int], scale: int) -> None:
        self._picture, self.scale = shape, scale
        h, w = self.shape = shape[0] // scale, shape[1] // scale
        self._corners = np.array([[(0, 0), (w, 0), (0, h), (w, h)]], np.float64)
        self._identity = np.arange(h * w, dtype=np.int32).reshape(h, w)
        self._enlarge = np.array([[scale, 0, scale - 1], [0, scale, scale - 1], [0, 0, 1]], np.float64)
        self._shrink = cv2.invert(self._enlarge)[1]
        self.reset()

    def reset(self) -> None:
        """Lay the model on the picture."""
        self.matrix, self.drift = self._shrink, 0.0

    def follow(self, to_previous: np.ndarray) -> tuple[int, int]:
        """Add the camera's 3x3 step. Return the whole pixels (x, y) by which the model must now be shifted.

        A pan is followed by such shifts, which do not blur. `drift` becomes the furthest that a corner of
        the picture then lies from the model's, in the model's pixels.
        """
        self.matrix = self.matrix @ to_previous
        corners = cv2.perspectiveTransform(self._corners, self.matrix @ self._enlarge) - self._corners
        across, down = corners[0].T.tolist()
        x, y = round(sum(across) / 4), round(sum(down) / 4)
        if _LEAST_SHIFT / self.scale <= max(abs(x), abs(y)) < min(self.shape) / 2:
            self.matrix = np.array([[1, 0, -x], [0, 1, -y], [0, 0, 1]]) @ self.matrix
        else:
            x = y = 0
        self.drift = max(max(across) - x, x - min(across), max(down) - y, y - min(down))
        return x, y

    @property
    def aligned(self) -> bool:
        """Whether both have the same coordinates."""
        return self.scale == 1 and self.drift <= _ALIGNED

    def into_model(self, bgr: np.ndarray) -> np.ndarray:
        """The picture in the model's coordinates."""
        if self.aligned:
            return bgr
        smooth = bgr if self.scale == 1 else cv2.GaussianBlur(bgr, (3, 3), 0)
        return cv2.warpPerspective(smooth, self.matrix, self.shape[::-1], borderMode=cv2.BORDER_REPLICATE)

    def places(self, *, inverse: bool = False) -> np.ndarray:
        """int32: the flat index of the model's pixel under each of the picture's, or the `inverse`.

        It is 0 where there is none.
        """
        if self.aligned:
            return self._identity
        here, there = (self.shape, self._picture) if inverse else (self._picture, self.shape)
        places = np.empty(here, np.int32)
        _project((cv2.invert(self.matrix)[1] if inverse else self.matrix).astype(np.float32), *there, places)
        return places

    def from_model(self, other: Registration) -> np.ndarray:
        """The 3x3 map to this model's pixels from those of another, which lies on the picture."""
        return self.matrix @ other._enlarge

    def refine(self, luma: np.ndarray, model: Planes, noise: float) -> None:
        """One Lucas-Kanade step of an affine shift onto the model, so that errors do not add up."""
        h, w = self.shape
        system = np.zeros((6, 7))
        _affine_equations(luma, model, noise, h, w, system)
        solve(system, 0.01 * system[2, 2] + 1)
        step = np.eye(3)
        step[:2] += system[:, 6].reshape(2, 3) @ [[2 / w, 0, -1], [0, 2 / w, -h / w], [0, 0, 1]]
        self.matrix = step @ self.matrix


@kernel
def _project(matrix: np.ndarray, h: int, w: int, places: np.ndarray) -> None:
    a, b, c, d, e, f = matrix[0, 0], matrix[0, 1], matrix[0, 2], matrix[1, 0], matrix[1, 1], matrix[1, 2]
    g, i, j = matrix[2, 0], matrix[2, 1], matrix[2, 2]
    for y in range(places.shape[0]):
        row, at_y = places[y], np.float32(y)
        for x in range(len(row)):
            at_x = np.float32(np.int32(x))
            inverse = np.float32(1) / (g * at_x + i * at_y + j)
            u = (a * at_x + b * at_y + c) * inverse + np.float32(0.5)
            v = (d * at_x + e * at_y + f) * inverse + np.float32(0.5)
            inside = (u >= 0) & (v >= 0) & (u < np.float32(w)) & (v < np.float32(h))
            row[x] = np.int32(v) * np.int32(w) + np.int32(u) if inside else np.int32(0)


@kernel
def _affine_equations(
    luma: np.ndarray, model: Planes, noise: float, h: int, w: int, system: np.ndarray
) -> None:
    row, mean = np.empty(7), model.mean[0]
    stride = max(int((h * w / 600) ** 0.5), 1)
    for y in range(2, h - 2, stride):
        for x in range(2 + y % 5, w - 2, stride):
            i = y * w + x
            error, variance = luma[i] - mean[i], model.luma_variance[i] + 4 * noise
            weight = min(model.frames[i], 1.0) * variance / (variance + error * error / 4) ** 2
            gx, gy = (mean[i + 1] - mean[i - 1]) / 2, (mean[i + w] - mean[i - w]) / 2
            px, py = (2 * x - w) / w, (2 * y - h) / w
            row[0], row[1], row[2], row[3], row[4], row[5] = gx * px, gx * py, gx, gy * px, gy * py, gy
            row[6] = error
            for a in range(6):
                for b in range(7):
                    system[a, b] += weight * row[a] * row[b]
