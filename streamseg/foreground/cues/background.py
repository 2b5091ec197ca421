"""A per-pixel model of the still scene, which follows the camera and the light."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from ..._support.jit import kernel
from ..._support.quantile import percentile
from ...geometry.estimator import Motion
from ...motion.warping import pull
from . import change
from .light import STEP, Light
from .registration import Registration
from .samples import Samples

_MEMORY = 8.0
"""Seconds over which the model forgets."""
_SLACK = 0.035
"""The view may turn or zoom by this share of its width before the model is resampled, which blurs it."""
_KEPT_ON_RESAMPLING = 0.85
"""Share of its frames that a resampled model keeps, so that it relearns faster than it blurs."""
_NOISE_FLOOR = 0.25
"""Even a steady picture is allowed this share of its texture as noise, from 0.5 to 1.3 grey levels."""
_POSITION_ERROR = {True: 0.1, False: 0.35}
"""Pixels by which an edge may be misplaced, under a camera at rest and under a moving one."""
_UPSET = 0.45
"""When this share of the scene changes in one frame, the light has changed and the model starts again."""
_SAMPLE = np.s_[STEP // 2 :: STEP, STEP // 2 :: STEP]
_ROAMS, _STAYS, _SETTLING = 0.08, 0.03, 1.0
"""The model is halved in size once the view has moved by the first share of its width in about a second. It
is at full size once the view has stayed within the second share for that many seconds."""
_VIEW, _MEAN, _VARIANCE, _FRAMES = np.s_[:3], np.s_[3:6], 6, -1
"""The planes are the last view, and then those of `change.Planes`."""
_F = np.float32


@dataclass(frozen=True, eq=False)
class Comparison:
    """The cues of `change.NAMES`, in the model's coordinates."""

    images: np.ndarray
    """uint8 (3, rows, columns, 4)."""
    near: np.ndarray
    """The first of those, averaged over 3x3 pixels."""
    places: np.ndarray
    """int32 (h, w): the flat index into an image for each of the picture's pixels."""
    maturity: float
    """0..1: for how long the view has stayed the same."""


class Background:
    """One Gaussian and a few past samples for each pixel.

    A view that roams cannot be registered to a pixel, so its model is at half size, and cheaper.
    """

    def __init__(self, shape: tuple[int, int], roamed: float) -> None:
        self._shape = shape
        self._allocate(Registration(shape, 1 if roamed < _STAYS else 2))
        self._tint = np.zeros(2, _F)
        self._noise = self._changed = self._stayed = 0.0
        self._count = 0

    def compare(self, bgr: np.ndarray, motion: Motion, texture: float, dt: float) -> Comparison:
        """Follow the camera and the light, and compare the uint8 (h, w, 3) picture with the model.

        `texture` is its mean gradient in grey levels per pixel.
        """
        if not self._count or (motion.blind and not motion.at_rest):  # A lost step would leave it askew.
            self._start(motion.previous)
        self._count += 1
        self._follow(motion, dt)
        registration, planes, model = self._registration, self._planes, self._model
        h, w = registration.shape
        usable = (self._shield[_SAMPLE] < 64) & (planes[_FRAMES][_SAMPLE] > 0.9)
        self._look(registration.into_model(bgr), usable, dt)
        differences = np.empty(usable.shape, _F)
        spread = _survey(self._view, planes, usable, _F(dt / _MEMORY), self._tint, differences)
        # A third of the differences between frames are below 0.6 of a Gaussian noise's deviation.
        noise = (percentile(differences, 1 / 3) / 0.6) ** 2 + min(max(_NOISE_FLOOR * texture, 0.5), 1.3) ** 2
        self._noise += max(1 / self._count, 0.1) * (noise - self._noise)
        view = _flat(self._view)
        self._nearest = self._samples.distance(self._rounded).reshape(2, -1)
        self._cues = np.empty((3, h * w), np.uint32)
        slack = (_POSITION_ERROR[motion.at_rest] / registration.scale**0.5) ** 2
        levels = _F(self._noise), _F(slack), _F(0.4 * spread + 3 * texture + 1)
        change.compare(view, _flat(planes[_VIEW]), model, self._nearest, *levels, w, self._cues)
        images = self._cues.view(np.uint8).reshape(3, h, w, 4)
        images[:, 0], images[:, -1] = images[:, 1], images[:, -2]
        images[:, 0, 0] = change.UNKNOWN  # What lies beyond the model reads this pixel.
        changed = np.count_nonzero(usable & (images[0, ..., 0][_SAMPLE] > 120)) / usable.size
        if changed - self._changed > _UPSET:
            self._start(bgr)
            return self.compare(bgr, replace(motion, homography=np.eye(3), blind=False), texture, dt)
        self._changed = changed
        planes[_VIEW] = self._view
        places = registration.places()
        if not motion.at_rest or motion.blind or self._count % 8 == 0:
            registration.refine(view[0], model, self._noise)
        return Comparison(images, cv2.blur(images[0], (3, 3)), places, self._samples.filled)

    def learn(self, shield: np.ndarray, inner: np.ndarray, forget: np.ndarray | None, dt: float) -> None:
        """Take in the picture last compared. All are uint8 (h, w); see `change.learn`.

        The model starts again where `forget` is set.
        """
        planes = self._planes
        if not self._registration.aligned:
            places = self._registration.places(inverse=True).astype(np.intp)
            shield.flat[0], inner.flat[0] = 254, 0  # Little is learnt of what lies beyond the picture.
            shield, inner = shield.take(places), inner.take(places)
            forget = None if forget is None else forget.take(places)
        self._shield = shield
        if forget is not None:
            gone = forget > 0
            planes[_FRAMES][gone] = shield[gone] = 0
        levels = map(_F, (self._noise, _MEMORY / dt, max(2 * dt / _MEMORY, 1 / (self._count + 20)), dt))
        images = self._nearest, self._cues, shield.reshape(-1), inner.reshape(-1), np.empty(shield.size, _F)
        change.learn(_flat(self._view), self._model, *images, *levels)
        self._samples.learn(self._rounded, shield, dt)

    def _allocate(self, registration: Registration) -> None:
        shape, self._registration = registration.shape, registration
        self._planes, self._view = np.zeros((12, *shape), _F), np.empty((3, *shape), _F)
        self._rounded, self._shield = np.empty((3, *shape), np.uint8), np.zeros(shape, np.uint8)
        self._samples, self._light = Samples(shape), Light(shape)

    @property
    def _model(self) -> change.Planes:
        planes = _flat(self._planes)
        return change.Planes(planes[_MEAN], *planes[_VARIANCE:])

    def _start(self, bgr: np.ndarray) -> None:
        """Forget all, and take this picture for the scene until another says otherwise."""
        for part in (self._registration, self._light):
            part.reset()
        self._samples.clear()
        planes = self._planes
        planes[:] = self._tint[:] = self._changed = 0
        self._look(self._registration.into_model(bgr), np.zeros_like(self._shield[_SAMPLE], bool), 0.0)
        planes[_VIEW] = planes[_MEAN] = self._view
        planes[_FRAMES] = 1

    def _look(self, bgr: np.ndarray, usable: np.ndarray, dt: float) -> None:
        """Make `_view`: the picture in the model's light."""
        gains = self._light.update(bgr, self._planes[_MEAN][0], usable, dt).reshape(-1)
        change.to_planes(bgr.reshape(-1), gains, self._tint, _flat(self._view), _flat(self._rounded))

    def _follow(self, motion: Motion, dt: float) -> None:
        """Shift or resample the model to lie under the picture, at the size that suits the camera."""
        registration = self._registration
        if any(shift := registration.follow(motion.homography)):
            self._shift(*shift)
        self._stayed = self._stayed + dt if motion.roamed < _STAYS else 0.0
        settled = motion.fixed or self._stayed > _SETTLING
        scale = 2 if motion.roamed > _ROAMS else 1 if settled else registration.scale
        if scale != registration.scale:
            self._resize(scale)
        elif not registration.drift <= _SLACK * registration.shape[1] or (
            motion.at_rest and registration.drift > 1
        ):
            self._resample(self._planes, registration.from_model(registration))

    def _shift(self, x: int, y: int) -> None:
        """Move the model so that its pixel (x, y) comes to (0, 0). What comes in is unknown."""
        h, w = self._shield.shape
        by = y * w + x
        for flat in (self._planes.reshape(-1), self._shield.reshape(-1)):
            flat[max(-by, 0) : len(flat) - max(by, 0)] = flat[max(by, 0) : len(flat) - max(-by, 0)]
        self._samples.clear()
        self._planes[:, h - y if y > 0 else 0 : h if y > 0 else -y] = 0
        self._planes[..., w - x if x > 0 else 0 : w if x > 0 else -x] = 0

    def _resize(self, scale: int) -> None:
        planes, registration = self._planes, self._registration
        self._allocate(Registration(self._shape, scale))
        self._resample(planes, registration.from_model(self._registration))
        # The detail differs, so the mean must be learnt again quickly, and is less certain meanwhile.
        np.minimum(self._planes[_FRAMES], 3, out=self._planes[_FRAMES])
        self._planes[_VARIANCE] += cv2.Laplacian(self._planes[_MEAN][0], cv2.CV_32F) ** 2 / 4

    def _resample(self, planes: np.ndarray, to_source: np.ndarray) -> None:
        shape = self._registration.shape
        for index, plane in enumerate(planes):
            fades = index - len(planes) == _FRAMES
            border = cv2.BORDER_CONSTANT if fades else cv2.BORDER_REPLICATE
            self._planes[index] = pull(plane, to_source, border, shape=shape)
        self._planes[_FRAMES] *= _KEPT_ON_RESAMPLING
        self._registration.reset()
        self._samples.clear()


def _flat(planes: np.ndarray) -> np.ndarray:
    return planes.reshape(len(planes), -1)


@kernel
def _survey(
    view: np.ndarray,
    planes: np.ndarray,
    usable: np.ndarray,
    fade: _F,
    tint: np.ndarray,
    differences: np.ndarray,
) -> float:
    """At every STEP-th pixel, find the differences from the last view, and follow the white balance.

    Return the luma's standard deviation.
    """
    total = squares = orange = green = 0.0
    for row in range(usable.shape[0]):
        for column in range(usable.shape[1]):
            y, x = STEP * row + STEP // 2, STEP * column + STEP // 2
            differences[row, column] = abs(view[0, y, x] - planes[0, y, x])
            total, squares = total + view[0, y, x], squares + view[0, y, x] ** 2
            orange += usable[row, column] * min(max(view[1, y, x] - planes[4, y, x], -1.0), 1.0)
            green += usable[row, column] * min(max(view[2, y, x] - planes[5, y, x], -1.0), 1.0)
    tint[0] += orange / usable.size - tint[0] * fade
    tint[1] += green / usable.size - tint[1] * fade
    return max(squares / usable.size - (total / usable.size) ** 2, 0.0) ** 0.5
