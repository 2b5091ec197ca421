"""The whole algorithm: one frame in, one result out."""

import os
from dataclasses import replace
from typing import Any

import numpy as np

from ._support.clocks import Laps
from .config import Config, load_config
from .errors import ConfigError
from .events.detector import EventDetector
from .foreground.perceptron import load_model
from .frames.deferred import DeferredFrame
from .frames.depth import DepthWindow
from .frames.ignore import Zones
from .frames.quiet import Quiet
from .frames.timeline import Timeline
from .pipeline import Pipeline
from .prepared import Prepared
from .result import Result, Status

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
        self._zones, self._laps = Zones(self.config), Laps()
        self._model = load_model(self.config.model)
        self._ahead = True
        """Whether the next frame is likely to need superpixels, so that `prepare` makes them."""
        self.reset()

    @property
    def stage_seconds(self) -> dict[str, float]:
        """Processor time that each stage of the last `update` took on the calling thread."""
        return self._laps.seconds

    def configure(self, **settings: Any) -> None:
        """Change a threshold like `sensitivity`, or areas like `ignore` and `zones`, keeping the objects."""
        config = load_config(self.config, **settings)
        if fixed := [key for key in settings if key not in _LIVE_SETTINGS]:
            raise ConfigError(
                f"setting {fixed[0]} needs a new Segmenter; only {', '.join(_LIVE_SETTINGS)} can change"
            )
        self._zones = Zones(config)
        self.config = self._pipeline.config = config
        self._quiet = Quiet()

    def reset(self) -> None:
        """Start again as a new Segmenter would."""
        self._timeline = Timeline(self.config.fps)
        self._depth = DepthWindow()
        self._pipeline = Pipeline(self.config, self._model, self._laps)
        self._events = EventDetector()
        self.restart()

    def restart(self) -> None:
        """Forget the scene, as after a gap in the stream. Indices go on, and ids are not reused."""
        self._quiet, self._stirred = Quiet(), False
        self._pipeline.restart()

    def prepare(self, frame: np.ndarray | DeferredFrame) -> Prepared:
        """Do the part of `update` that needs no earlier frame, and return what to give it instead.

        Another thread may call this for the next frame while `update` runs. The array must stay unchanged.
        """
        frame, grain = self._depth.narrow(frame), self._pipeline.grain
        return Prepared.from_frame(frame, self.config, copy=False, ahead=self._ahead, grain=grain)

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
        self._laps.start()
        if not isinstance(frame, Prepared):
            frame = Prepared.from_frame(self._depth.narrow(frame), self.config, copy=copy, ahead=False)
        elif frame.config is not self.config:  # Settings have changed since, or are another Segmenter's.
            frame = Prepared.from_frame(frame.frame, self.config, copy=False, ahead=False)
        timeline, pipeline, picture = self._timeline, self._pipeline, frame.picture
        timeline.advance(timestamp)
        if pipeline.last is not None and pipeline.last.foreground.shape != picture.input_shape:
            self.restart()
        last, dt = pipeline.last, 0.0
        repeats = timeline.repeats(picture.grey, allowed=last is not None and last.camera is not None)
        if not repeats:
            dt = timeline.take_step()
            still = last is not None and last.status is Status.STILL and not last.geometry.travelling
            quiet = self._quiet.holds(picture.grey, dt, still=still, stirred=self._stirred)
            repeats = quiet and last is pipeline.keyframe
        self._ahead = not (repeats or pipeline.alternates(dt))
        self._laps("resize")
        if last is None or not repeats:
            last = pipeline.update(picture, frame.tiling, dt, self._zones.watched(picture.grey.shape))
            self._stirred |= last.status in (Status.MOVING, Status.UNCERTAIN)
            if any(seen.moving and seen.age > _SMOOTH * dt for seen in last.foreground.sightings):
                timeline.check_unit()
        # The result gets its own arrays, so that nothing the caller does to it reaches the next one.
        camera = np.eye(3) if repeats else None if last.camera is None else last.camera.copy()
        parts = last.clusters.copy(), replace(last.foreground), last.layers.read_only(), last.geometry
        pixels: Any = frame.frame
        result = Result(timeline.index, timeline.timestamp, pixels, last.status, camera, *parts)
        events, counts = self._events.update(
            result.objects, result.timestamp, picture.input_shape, self.config, known=result.status.known
        )
        return result.replaced(events=events, counts=counts)
