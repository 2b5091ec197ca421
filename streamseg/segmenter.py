"""The whole algorithm: one frame in, one result out."""

import os
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import cv2
import numpy as np

from ._support.clocks import thread_time
from .clusters.clusterer import Clusterer
from .clusters.result import Clusters
from .config import Config, load_config
from .errors import ConfigError
from .events.detector import EventDetector
from .foreground.cues.masker import CueMasker
from .foreground.evidence import Evidence
from .foreground.perceptron import load_model
from .foreground.residuals import Residuals, measure
from .frames.deferred import DeferredFrame
from .frames.depth import DepthWindow
from .frames.ignore import Zones
from .frames.picture import Picture
from .frames.quiet import Quiet
from .frames.timeline import Timeline
from .geometry.approach import Approach
from .geometry.estimator import Motion, MotionEstimator
from .geometry.result import Geometry
from .geometry.stage import GeometryEstimator
from .objects.result import Foreground
from .objects.tracker import ObjectTracker
from .prepared import Prepared
from .result import Layers, Result, Status
from .superpixels.tiling import Grain, Tiling

if TYPE_CHECKING:
    from .foreground.energy.masker import EnergyMasker

_LIVE_SETTINGS = (
    "sensitivity",
    "min_size",
    "hold_time",
    "watch",
    "ignore",
    "ignore_mask",
    "zones",
    "lines",
    "episode_gap",
)
"""What `configure` can change in the middle of a stream."""
_WARM = 3
"""Frames of motion after which an empty mask means that nothing moves."""
_LEAST_WATCHED = 0.01
"""With less of the picture watched than this, an empty mask promises nothing."""
_SMOOTH = 8
"""Frames for which an object must be followed to show that the stream is no time-lapse."""


class Segmenter:
    """Segments one stream, a frame at a time, from that frame and earlier ones only.

    Parameters
    ----------
    preset
        "default", "fast" or "paper".
    config
        A Config, or the path of a TOML file of settings.
    **settings
        Any setting of Config. These win over the file, which wins over the preset.
    """

    def __init__(
        self,
        preset: str | None = None,
        *,
        config: Config | str | os.PathLike[str] | None = None,
        **settings: Any,
    ) -> None:
        self.config = load_config(config, preset=preset, **settings)
        self.stage_seconds: dict[str, float] = {}
        """Processor time that each stage of the last `update` took on the calling thread."""
        self._zones = Zones(self.config)
        self._lap_start = 0.0
        self._model = load_model(self.config.model)
        self._masker: CueMasker | EnergyMasker | None = None
        self._evidence: Evidence | None = None
        self._frames_followed = 0
        self._repeating, self._grain = False, Grain.USUAL
        self.reset()

    def configure(self, **settings: Any) -> None:
        """Change a threshold like `sensitivity`, or areas like `ignore` and `zones`, keeping the objects."""
        config = load_config(self.config, **settings)
        if fixed := [key for key in settings if key not in _LIVE_SETTINGS]:
            raise ConfigError(
                f"setting {fixed[0]} needs a new Segmenter; only {', '.join(_LIVE_SETTINGS)} can change"
            )
        self._zones = Zones(config)
        self.config, self._quiet = config, Quiet()

    def reset(self) -> None:
        """Start again as a new Segmenter would."""
        self._timeline = Timeline(self.config.fps)
        self._depth = DepthWindow()
        self._objects = ObjectTracker(self._model if self.config.masking == "cues" else None)
        self._clusterer = Clusterer(self.config)
        self._events = EventDetector()
        self.restart()

    def restart(self) -> None:
        """Forget the scene, as after a gap in the stream. Indices go on, and ids are not reused."""
        self._estimator = MotionEstimator(self.config)
        self._quiet, self._stirred = Quiet(), False
        self._last: Result | None = None
        self._forget_scene()

    def prepare(self, frame: np.ndarray | DeferredFrame) -> Prepared:
        """Do the part of `update` that needs no earlier frame, and return what to give it instead.

        Another thread may call this for the next frame while `update` runs. The array must stay unchanged.
        """
        return Prepared.from_frame(
            self._depth.narrow(frame), self.config, copy=False, ahead=not self._repeating, grain=self._grain
        )

    def update(
        self,
        frame: np.ndarray | DeferredFrame | Prepared,
        timestamp: float | None = None,
        *,
        copy: bool = True,
    ) -> Result:
        """Segment the next frame: uint8 or uint16, (H, W, 3) in BGR order or (H, W) grey.

        `timestamp` is in seconds; without it, time is the index over the `fps` setting. With `copy=False`
        the result keeps the caller's array, which must then stay unchanged.
        """
        self.stage_seconds, self._lap_start = {}, thread_time()
        if not isinstance(frame, Prepared):
            frame = Prepared.from_frame(self._depth.narrow(frame), self.config, copy=copy, ahead=False)
        elif frame.config is not self.config:  # Settings have changed since, or are another Segmenter's.
            frame = Prepared.from_frame(frame.frame, self.config, copy=False, ahead=False)
        timeline, picture = self._timeline, frame.picture
        timeline.advance(timestamp)
        if self._last is not None and self._last.foreground.shape != picture.input_shape:
            self.restart()
        last = self._last
        repeats = timeline.repeats(picture.grey, allowed=last is not None and last.camera is not None)
        if not repeats:
            dt = timeline.take_step()
            still = last is not None and last.status is Status.STILL and not last.geometry.travelling
            repeats = self._quiet.holds(picture.grey, dt, still=still, stirred=self._stirred)
        self._repeating = repeats
        self._lap("resize")
        if last is None or not repeats:
            last = self._last = self._segment(picture, frame.tiling, dt)
        camera = np.eye(3) if repeats else last.camera
        # The result gets its own arrays, so that nothing the caller does to it reaches the next one.
        parts = last.clusters.copy(), replace(last.foreground), last.layers.read_only(), last.geometry
        pixels: Any = frame.frame
        result = Result(timeline.index, timeline.timestamp, pixels, last.status, camera, *parts)
        events, counts = self._events.update(
            result.objects, result.timestamp, picture.input_shape, self.config, known=result.status.known
        )
        return result.replaced(events=events, counts=counts)

    def _segment(self, picture: Picture, tiling: Tiling | None, dt: float) -> Result:
        config, shape = self.config, picture.grey.shape
        watched = self._zones.watched(shape)
        if (bonnet := self._geometry.bonnet.mask) is not None:
            watched = watched & ~bonnet
        moving = np.zeros(shape, np.uint8) if self._last is None else self._last.foreground.soft_mask
        motion = self._estimator.update(picture, dt, moving, watched)
        if motion is None and self._last is not None and self._last.camera is not None:
            self._forget_scene()
        self._frames_followed += motion is not None
        self._lap("motion")

        self._grain = self._grain_for(motion)
        if tiling is None or tiling.grain is not self._grain:
            tiling = Tiling.cut(picture, config, self._grain)
        superpixels = tiling.superpixels
        self._lap("superpixels")

        flow = np.zeros((*shape, 2), np.float32) if motion is None else motion.flow
        step = superpixels.sample(flow)
        smooth_flow = tiling.smooth(step.T).T.copy()
        self._lap("smoothing")

        geometry = Geometry() if motion is None else self._geometry.update(picture, superpixels, step, motion)
        self._lap("geometry")

        if config.masks and motion is not None:
            residuals = measure(superpixels, picture, step, motion, geometry.cues)
            foreground, odds = self._find_objects(picture, tiling, residuals, motion)
        else:
            foreground = Foreground.empty(picture.input_shape, shape)
            odds = foreground.soft_mask

        status = self._status(motion, foreground)
        self._stirred |= status in (Status.MOVING, Status.UNCERTAIN)
        if motion is not None:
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
        egomotion = self._last and self._last.geometry.egomotion
        return (
            Grain.FINE if motion.parallax.travel or (egomotion and egomotion.driving > 0.5) else Grain.USUAL
        )

    def _find_objects(
        self, picture: Picture, tiling: Tiling, residuals: Residuals, motion: Motion
    ) -> tuple[Foreground, np.ndarray]:
        """The objects, and the soft mask from before they were verified."""
        self._masker = masker = self._masker or self._new_masker(picture.grey.shape, motion)
        self._evidence = evidence = masker.update(picture, tiling, residuals, motion, self.config)
        self._lap("masks")
        foreground, verdict = self._objects.update(picture, tiling.superpixels, evidence, motion, self.config)
        if any(seen.moving and seen.age > _SMOOTH * motion.dt for seen in foreground.sightings):
            self._timeline.check_unit()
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
        if self._last is None:
            return Status.WARMING_UP
        if motion is None:
            return Status.SCENE_CUT if self._estimator.cut else Status.NO_TEXTURE
        if foreground.occupied:
            return Status.MOVING
        if motion.blind:
            return Status.NO_TEXTURE
        if self._objects.doubtful or (motion.watched is not None and motion.watched.mean() < _LEAST_WATCHED):
            return Status.UNCERTAIN
        return Status.STILL if self._frames_followed > _WARM else Status.WARMING_UP

    def _forget_scene(self) -> None:
        self._masker = self._evidence = None
        self._geometry, self._approach = GeometryEstimator(), Approach()
        self._frames_followed = 0
        self._objects.restart()
        self._clusterer.restart()

    def _lap(self, stage: str) -> None:
        now = thread_time()
        self.stage_seconds[stage] = self.stage_seconds.get(stage, 0.0) + now - self._lap_start
        self._lap_start = now
