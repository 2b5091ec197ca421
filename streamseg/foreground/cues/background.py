"""A per-pixel model of the still scene, which follows the camera and the light."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from ..._support.jit import kernel
from ..._support.lanes import add_four
from ..._support.quantile import percentile
from ...geometry.estimator import Motion
from ...motion.warping import pull
from ...superpixels.graph import Superpixels
from ..perceptron import Cues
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


@dataclass(frozen=True, eq=False)
class Comparison:
    """The cues of `change.NAMES`, in the model's coordinates."""

    images: np.ndarray
    """uint8 (3, h, w, 4)."""
    places: np.ndarray
    """int32 (h, w): the flat index into an image for each of the picture's pixels."""

    def means(self, superpixels: Superpixels) -> Cues:
        """Each cue's mean over each superpixel, in 0..1."""
        sums = np.zeros((len(superpixels), 13), np.float32)
        _sum_cues(superpixels.labels, self.places, self.images, sums)
        columns = cv2.transpose(sums)
        means = columns[:12] / (255 * columns[12] + np.float32(1e-3))
        return dict(zip(sum(change.NAMES, ()), means, strict=True))


class Background:
    """One Gaussian and a few past samples for each pixel."""

    def __init__(self, shape: tuple[int, int]) -> None:
        self._planes = np.zeros((9, *shape), np.float32)
        self._samples, self._light, self._registration = Samples(shape), Light(shape), Registration(shape)
        self._view = np.zeros((3, *shape), np.float32)
        self._shield = np.zeros(shape, np.uint8)
        self._tint = np.zeros(2, np.float32)
        self._noise = self._changed = 0.0
        self._count = 0

    @property
    def maturity(self) -> float:
        """0..1: for how long the view has stayed the same."""
        return self._samples.filled

    def compare(self, bgr: np.ndarray, motion: Motion, texture: float, dt: float) -> Comparison:
        """Follow the camera and the light, and compare the uint8 (h, w, 3) picture with the model.

        `texture` is its mean gradient in grey levels per pixel.
        """
        h, w, _ = bgr.shape
        if not self._count:
            self._start(motion.previous)
        self._count += 1
        registration = self._registration
        if any(shift := registration.follow(motion.homography)):
            self._shift(*shift)
        if not registration.drift <= _SLACK * w or (motion.at_rest and registration.drift > 1):
            self._resample()
        previous, usable = self._view, (self._shield[_SAMPLE] < 64) & (self._planes[-1][_SAMPLE] > 0.9)
        self._look(registration.into_model(bgr), usable, dt)
        view, model = self._view, self._model
        self._measure_noise(np.abs(view[0][_SAMPLE] - previous[0][_SAMPLE]), texture)
        self._nearest = self._samples.distance(self._rounded).reshape(2, -1)
        self._cues = np.empty((3, h * w), np.uint32)
        contrast = 0.4 * float(view[0][_SAMPLE].std()) + 3 * texture + 1
        noise, slack, spread = map(np.float32, (self._noise, _POSITION_ERROR[motion.at_rest] ** 2, contrast))
        change.compare(
            _flat(view), _flat(previous), model, self._nearest, noise, slack, spread, w, self._cues
        )
        images = self._cues.view(np.uint8).reshape(3, h, w, 4)
        images[:, 0], images[:, -1] = images[:, 1], images[:, -2]
        images[:, 0, 0] = 0, 0, 0, 0  # What lies beyond the model reads this pixel.
        images[1, 0, 0, 2] = 128
        changed = np.count_nonzero(usable & (images[0, ..., 0][_SAMPLE] > 120)) / usable.size
        if changed - self._changed > _UPSET:
            self._start(bgr)
            return self.compare(bgr, replace(motion, homography=np.eye(3)), texture, dt)
        self._changed = changed
        places = registration.places()
        if not motion.at_rest or self._count % 8 == 0:
            registration.refine(view[0].reshape(-1), model, self._noise)
        return Comparison(images, places)

    def learn(self, shield: np.ndarray, inner: np.ndarray, forget: np.ndarray | None, dt: float) -> None:
        """Take in the picture last compared. All are uint8 (h, w); see `change.learn`.

        The model starts again where `forget` is set.
        """
        if not self._registration.aligned:
            places = self._registration.places(inverse=True).astype(np.intp)
            shield.flat[0], inner.flat[0] = 254, 0  # Little is learnt of what lies beyond the picture.
            shield, inner = shield.take(places), inner.take(places)
            forget = None if forget is None else forget.take(places)
        self._shield = shield
        if forget is not None:
            gone = forget > 0
            self._planes[-1][gone] = self._shield[gone] = 0
        levels = map(
            np.float32, (self._noise, _MEMORY / dt, max(2 * dt / _MEMORY, 1 / (self._count + 20)), dt)
        )
        images = self._nearest, self._cues, self._shield.reshape(-1), inner.reshape(-1)
        change.learn(_flat(self._view), self._model, *images, *levels)
        self._samples.learn(self._rounded, self._shield, dt)

    def colours(self, points: np.ndarray, places: np.ndarray) -> np.ndarray:
        """uint8 (N, 1, 3): the model's BGR at (N, 2) points of the picture."""
        x, y = points.T.astype(np.intp)
        luma, orange, green = _flat(self._planes[:3]).take(places[y, x], axis=1)
        return cv2.convertScaleAbs(
            cv2.merge([luma - green - orange, luma + green, luma - green + orange])
        ).reshape(-1, 1, 3)

    @property
    def _model(self) -> change.Planes:
        planes = _flat(self._planes)
        return change.Planes(planes[:3], *planes[3:])

    def _start(self, bgr: np.ndarray) -> None:
        """Forget all, and take this picture for the scene until another says otherwise."""
        for part in (self._registration, self._light):
            part.reset()
        self._samples.clear()
        self._planes[:] = self._tint[:] = self._changed = 0
        self._look(bgr, np.zeros_like(self._shield[_SAMPLE], bool), 0.0)
        self._planes[:3], self._planes[-1] = self._view, 1

    def _look(self, bgr: np.ndarray, usable: np.ndarray, dt: float) -> None:
        """Make `_view`: the picture in the model's light."""
        b, g, r = cv2.split(bgr[_SAMPLE].astype(np.float32))
        gains = self._light.update((b + 2 * g + r) / 4, self._planes[0][_SAMPLE], usable, dt)
        self._view, self._rounded = np.empty_like(self._view), np.empty(self._view.shape, np.uint8)
        change.to_planes(
            bgr.reshape(-1), gains.reshape(-1), self._tint, _flat(self._view), _flat(self._rounded)
        )
        errors = self._view[1:, 2::16, 2::16] - self._planes[1:3, 2::16, 2::16]
        self._tint += (np.clip(errors, -1, 1) * usable[::4, ::4]).mean(
            axis=(1, 2)
        ) - self._tint * dt / _MEMORY

    def _measure_noise(self, differences: np.ndarray, texture: float) -> None:
        """A third of the differences between frames are below 0.6 of a Gaussian noise's deviation."""
        low = percentile(differences, 1 / 3)
        floor = min(max(_NOISE_FLOOR * texture, 0.5), 1.3) ** 2
        self._noise += max(1 / self._count, 0.1) * ((low / 0.6) ** 2 + floor - self._noise)

    def _shift(self, x: int, y: int) -> None:
        """Move the model so that its pixel (x, y) comes to (0, 0). What comes in is unknown."""
        by = -y * self._shield.shape[1] - x
        self._planes, self._view = np.roll(self._planes, by), np.roll(self._view, by)
        self._shield = np.roll(self._shield, by)
        self._samples.clear()
        h, w = self._shield.shape
        for new in (
            np.s_[:, : max(-y, 0)],
            np.s_[:, h - max(y, 0) :],
            np.s_[..., : max(-x, 0)],
            np.s_[..., w - max(x, 0) :],
        ):
            self._planes[new] = self._view[new] = 0

    def _resample(self) -> None:
        matrix = self._registration.matrix()
        for planes in (self._planes[:-1], self._view):
            for plane in planes:
                plane[:] = pull(plane, matrix)
        self._planes[-1] = pull(self._planes[-1], matrix, cv2.BORDER_CONSTANT) * _KEPT_ON_RESAMPLING
        self._registration.reset()
        self._samples.clear()


def _flat(planes: np.ndarray) -> np.ndarray:
    return planes.reshape(len(planes), -1)


@kernel
def _sum_cues(labels: np.ndarray, places: np.ndarray, images: np.ndarray, sums: np.ndarray) -> None:
    """Sum the twelve cues, and count, over every second pixel of every second row."""
    size = labels.size
    for y in range(0, labels.shape[0], 2):
        for x in range((y >> 1) & 1, labels.shape[1], 2):
            k, place = np.uint32(labels[y, x]), places[y, x]
            for image in range(3):
                add_four(sums, k * 13 + 4 * image, images, 4 * (image * size + place), 1)
            sums[k, 12] += np.float32(1)
