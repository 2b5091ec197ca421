"""The stages in order, from a working picture to its masks, objects, geometry and clusters."""

from dataclasses import replace
from typing import TYPE_CHECKING

import cv2
import numpy as np

from ._support.clocks import Laps
from ._support.quantile import percentile
from .clusters.clusterer import Clusterer
from .clusters.result import Clusters
from .config import Config
from .foreground.cues.masker import CueMasker
from .foreground.evidence import Evidence
from .foreground.perceptron import Model
from .foreground.residuals import Residuals, measure
from .frames.picture import Picture
from .geometry.approach import Approach
from .geometry.estimator import Motion, MotionEstimator
from .geometry.result import Geometry
from .geometry.stage import GeometryEstimator
from .objects.calm import moves_little
from .objects.result import Foreground
from .objects.tracker import ObjectTracker
from .result import Layers, Result, Status
from .superpixels.tiling import Grain, Tiling

if TYPE_CHECKING:
    from .foreground.energy.masker import EnergyMasker

_WARM = 3
"""Frames of motion after which an empty mask means that nothing moves."""
_LEAST_WATCHED = 0.01
"""With less of the picture watched than this, an empty mask promises nothing."""
_SETTLED = Status.MOVING, Status.STILL, Status.UNCERTAIN, Status.MASKS_OFF
"""An interim frame may follow a keyframe with one of these."""


class Pipeline:
    """One stream's stages. A keyframe runs them all, and an interim frame only moves the last result."""

    def __init__(self, config: Config, model: Model, laps: Laps) -> None:
        self.config, self._model, self._lap = config, model, laps
        self.objects = ObjectTracker(model if config.masking == "cues" else None)
        self._clusterer = Clusterer(config)
        self._masker: CueMasker | EnergyMasker | None = None
        self.evidence: Evidence | None = None
        self.grain = Grain.USUAL
        """That of the last keyframe's superpixels."""
        self.restart()

    def restart(self) -> None:
        """Forget the scene. Ids are not reused."""
        self._estimator = MotionEstimator(self.config)
        self.keyframe: Result | None = None
        self.last: Result | None = None
        """The result of the `keyframe`, or of an interim frame after it."""
        self._forget_scene()

    def alternates(self, dt: float) -> bool:
        """Whether every second frame may be an interim one, if frames are `dt` seconds apart."""
        when, at_rest = self.config.interim_frames, self.grain is Grain.COARSE
        if when == "never" or dt * self.config.alternate_fps >= 1:
            return False
        return when == "always" or moves_little(self.objects.present, self._scene_speed, dt, at_rest=at_rest)

    def update(self, picture: Picture, tiling: Tiling | None, dt: float, watched: np.ndarray) -> Result:
        """The result for a picture `dt` seconds after the last. `watched` is false in ignore zones."""
        if (bonnet := self._geometry.bonnet.mask) is not None:
            watched = watched & ~bonnet
        if self.alternates(dt) and (interim := self._interim(picture, dt, watched)):
            self.last = interim
            return interim
        skipped, before = self._estimator.skipped, self.last.camera if self.last else None
        result = self._segment(picture, tiling, skipped + dt, watched)
        if skipped and result.camera is not None and before is not None:
            camera = result.camera @ cv2.invert(before)[1]
            result = result.replaced(camera=camera / camera[2, 2])
        self.keyframe = self.last = result
        return result

    def _interim(self, picture: Picture, dt: float, watched: np.ndarray) -> Result | None:
        """The keyframe's result moved along the flow, or None if this frame must be a keyframe too."""
        last = self.keyframe
        if last is None or last.status not in _SETTLED or last.camera is None:
            return None
        if not (glance := self._estimator.glance(picture, dt, last.foreground.soft_mask, watched)):
            return None
        self._lap("motion")
        foreground = last.foreground.moved(glance.flow, dt, watched)
        status = Status.UNCERTAIN if last.status is Status.MOVING and not foreground.occupied else last.status
        geometry = replace(last.geometry, owners=foreground.owners if foreground.sightings else None)
        geometry = geometry.with_mask(foreground.soft_mask, known=status.known)
        self._lap("objects")
        clusters = self._clusterer.glance(picture, glance.flow, dt)
        self._lap("clusters")
        camera = picture.matrix_to_input(cv2.invert(glance.homography)[1])
        layers = replace(last.layers, flow=glance.flow)
        return Result(0, 0.0, picture.bgr, status, camera, clusters, foreground, layers, geometry)

    def _segment(self, picture: Picture, tiling: Tiling | None, dt: float, watched: np.ndarray) -> Result:
        config, shape = self.config, picture.grey.shape
        moving = np.zeros(shape, np.uint8) if self.keyframe is None else self.keyframe.foreground.soft_mask
        motion = self._estimator.update(picture, dt, moving, watched)
        if motion is None and self.keyframe is not None and self.keyframe.camera is not None:
            self._forget_scene()
        self._frames_followed += motion is not None
        self._lap("motion")

        self.grain = self._grain_for(motion)
        if tiling is None or tiling.grain is not self.grain:
            tiling = Tiling.cut(picture, config, self.grain)
        superpixels = tiling.superpixels
        self._lap("superpixels")

        flow = np.zeros((*shape, 2), np.float32) if motion is None else motion.flow
        step = superpixels.sample(flow)
        smooth_flow = tiling.smooth(step.T).T.copy()
        self._lap("smoothing")

        geometry = Geometry()
        if motion is not None:
            geometry = self._geometry.update(picture, superpixels, step, motion, moving)
        self._lap("geometry")

        if config.masks and motion is not None:
            residuals = measure(superpixels, picture, step, motion, geometry.cues)
            foreground, odds = self._find_objects(picture, tiling, residuals, motion)
        else:
            foreground = Foreground.empty(picture.input_shape, shape)
            odds = foreground.soft_mask

        status = self._status(motion, foreground)
        if motion is not None:
            self._scene_speed = percentile(np.hypot(*step.T), 0.5) / dt
            geometry = geometry.with_mask(foreground.soft_mask, known=status.known)
            ids = [seen.id for seen in foreground.sightings]
            geometry = self._approach.update(picture, motion, geometry, foreground.owners, ids)
            foreground = foreground.timed(geometry.object_times)
            self._lap("geometry")

        clusters = Clusters.empty(picture.input_shape, config.history)
        if config.clusters:
            span, at_rest = (0.0, False) if motion is None else (dt, motion.at_rest)
            clusters = self._clusterer.update(
                picture, superpixels, flow, smooth_flow, foreground, span, geometry, at_rest
            )
            self._lap("clusters")

        camera = None if motion is None else picture.matrix_to_input(cv2.invert(motion.homography)[1])
        layers = Layers(flow, superpixels.labels, smooth_flow, odds)
        return Result(0, 0.0, picture.bgr, status, camera, clusters, foreground, layers, geometry)

    def _grain_for(self, motion: Motion | None) -> Grain:
        if motion is None or self.config.masking != "cues":
            return Grain.USUAL
        if motion.at_rest:
            return Grain.COARSE
        egomotion = self.keyframe and self.keyframe.geometry.egomotion
        return (
            Grain.FINE if motion.parallax.travel or (egomotion and egomotion.driving > 0.5) else Grain.USUAL
        )

    def _find_objects(
        self, picture: Picture, tiling: Tiling, residuals: Residuals, motion: Motion
    ) -> tuple[Foreground, np.ndarray]:
        """The objects, and the soft mask from before they were verified."""
        self._masker = masker = self._masker or self._new_masker(picture.grey.shape, motion)
        self.evidence = evidence = masker.update(picture, tiling, residuals, motion, self.config)
        self._lap("masks")
        foreground, verdict = self.objects.update(picture, tiling.superpixels, evidence, motion, self.config)
        self._lap("objects")
        masker.settle(tiling, evidence, verdict, motion)
        self._lap("masks")
        return foreground, evidence.soft_mask

    def _new_masker(self, shape: tuple[int, int], motion: Motion) -> CueMasker | EnergyMasker:
        if self.config.masking == "cues":
            return CueMasker(self._model, shape, motion.roamed)
        from .foreground.energy.masker import EnergyMasker  # SciPy and PyMaxflow are slow to import

        return EnergyMasker(self.config)

    def _status(self, motion: Motion | None, foreground: Foreground) -> Status:
        if not self.config.masks:
            return Status.MASKS_OFF
        if self.keyframe is None:
            return Status.WARMING_UP
        if motion is None:
            return Status.SCENE_CUT if self._estimator.cut else Status.NO_TEXTURE
        if foreground.occupied:
            return Status.MOVING
        if motion.blind:
            return Status.NO_TEXTURE
        if self.objects.doubtful or (motion.watched is not None and motion.watched.mean() < _LEAST_WATCHED):
            return Status.UNCERTAIN
        return Status.STILL if self._frames_followed > _WARM else Status.WARMING_UP

    def _forget_scene(self) -> None:
        self._masker = self.evidence = None
        self._geometry, self._approach = GeometryEstimator(), Approach()
        self._frames_followed = 0
        self._scene_speed = 0.0
        """The last keyframe's median flow, in working pixels a second."""
        self.objects.restart()
        self._clusterer.restart()
