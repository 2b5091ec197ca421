"""A view of the results as H.264, or as raw video in NUT, with the source's sound."""

import sys

import numpy as np

from ..drawing import VIEWS, draw
from ..errors import OutputError
from ..result import Result
from ..sources import PacketTap
from .base import FileSink, Target
from .encoding import USUAL_FPS, VideoClock
from .recording import Recording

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
