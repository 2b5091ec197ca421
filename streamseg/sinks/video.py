"""A view of the results as H.264, or as raw video in NUT, with the source's sound."""

import sys

import numpy as np

from ..drawing import VIEWS, draw
from ..errors import OutputError
from ..result import Result
from ..sources import PacketTap
from .base import FileSink, OutputFile, Target
from .encoding import USUAL_FPS, Encoder, VideoClock
from .muxing import Muxer
from .relay import hurry
from .sound import Sound

_H264_CONTAINERS = {
    "": "mp4",
    ".mp4": "mp4",
    ".m4v": "mp4",
    ".mov": "mov",
    ".mkv": "matroska",
    ".ts": "mpegts",
    ".nut": "nut",
}
_RAW_CONTAINERS = {"": "nut", ".nut": "nut"}


def checked_view(view: str) -> str:
    """The view's name as `draw` knows it."""
    if view.replace("-", "") not in VIEWS:
        raise OutputError(f"unknown view {view!r}: choose {', '.join(VIEWS)}")
    return view.replace("-", "")


class VideoSink(FileSink):
    """Keeps each frame's timestamp, and the first frame's size and display aspect.

    `fps` is the nominal rate for the header. Without it, the first frame is held until the second shows it.
    A recording that is `endless`, as a live source's always is, gets no index. The sound comes from `tap`.
    """

    def __init__(
        self,
        target: Target,
        *,
        view: str = "overlay",
        lossless: bool = False,
        fps: float | None = None,
        endless: bool = False,
        tap: PacketTap | None = None,
        overwrite: bool = False,
    ) -> None:
        self._view, self._lossless, self._fps = checked_view(view), lossless, fps
        self._endless, self._tap = endless, tap
        super().__init__(target, overwrite=overwrite)
        containers = _RAW_CONTAINERS if lossless else _H264_CONTAINERS
        suffix = self._file.path.suffix.lower() if self._file.path else ""
        if suffix not in containers:
            kind = "lossless" if lossless else "H.264"
            raise OutputError(
                f"cannot write {self.name}: {kind} video goes in {', '.join(filter(None, containers))}"
            )
        if self._file.path is None and sys.stdout.isatty():
            raise OutputError("stdout is a terminal: pipe the video to a player or a file")
        self._format = containers[suffix]
        self._held: Result | None = None
        self._recording: Recording | None = None

    def write(self, result: Result) -> None:
        if self._fps is None:
            if self._held is None:
                self._held = result
                return
            step = (result.timestamp - self._held.timestamp) / VideoClock(self._held.timestamp).unit
            self._fps = (1 + result.dropped) / step if step > 1e-3 else USUAL_FPS
            self._release_held()
        self._encode(result)

    def close(self) -> None:
        try:
            self._release_held()
            if recording := self._recording:
                self._recording = None
                recording.close()
        finally:
            super().close()

    def _release_held(self) -> None:
        if held := self._held:
            self._held = None
            self._encode(held)

    def _encode(self, result: Result) -> None:
        grey = self._lossless and self._view == "mask"
        image = result.mask.view(np.uint8) * np.uint8(255) if grey else draw(result, self._view)
        self._recording = self._recording or Recording(
            self._file,
            self._format,
            result,
            image,
            fps=self._fps,
            tap=self._tap,
            raw=self._lossless,
            endless=self._endless or result.age is not None,
        )
        self._recording.write(result, image)


class Recording:
    """Pictures and sound in one container, shaped after the first result and its picture."""

    def __init__(
        self,
        file: OutputFile,
        muxer: str,
        first: Result,
        image: np.ndarray,
        *,
        fps: float | None,
        tap: PacketTap | None,
        endless: bool,
        raw: bool = False,
        broadcast: bool = False,
    ) -> None:
        """A `broadcast` counts time from zero, and has a keyframe every second for viewers who join."""
        fps, track = fps or USUAL_FPS, tap.audio if tap else None
        # A camera may announce sound and never send any.
        self._muxer = Muxer(file, muxer, endless=endless, eager=endless and track is not None)
        container = self._muxer.container
        self._encoder = Encoder(
            container, image, first.pixel_aspect, fps, raw=raw, keyframe_seconds=1 if broadcast else 2
        )
        self._tap, self._sound = tap, track and Sound(container, track, copy_mp3=not broadcast)
        self._clock, self._step = VideoClock(first.timestamp, from_zero=broadcast), 1 / fps
        self._broadcast = broadcast
        self._began, self._timestamp = first.timestamp - self._clock.origin, first.timestamp

    def write(self, result: Result, image: np.ndarray) -> None:
        seconds, self._timestamp = self._clock(result.timestamp, self._step), result.timestamp
        self._mux_sound(until=result.timestamp + self._step)
        packets = self._encoder.encode(image, result.pixel_aspect, seconds)
        for packet in packets if self._broadcast and self._sound else ():
            hurry(packet)
        self._muxer.mux(packets)

    def close(self) -> None:
        try:
            self._mux_sound(until=self._timestamp + self._step)
            if self._sound:
                self._muxer.mux(self._sound.flush())
        finally:
            self._muxer.close()

    def _mux_sound(self, until: float) -> None:
        packets = self._tap.take(until) if self._tap else []
        if self._sound:
            self._muxer.mux(self._sound.convert(packets, self._clock.origin, self._began))
