"""A view of the results as H.264, or as raw video in NUT."""

import math
import os
import sys
from fractions import Fraction

import av
import cv2
import numpy as np

from ..drawing import VIEWS, draw
from ..errors import OutputError
from ..result import Result
from .base import OutputFile, Target

_TICKS = 90_000
"""Timestamps per second."""
_USUAL_FPS = 30
_KEYFRAME_SECONDS = 2
_PIXELS_PER_THREAD = 2_500_000
_LARGE = 1280 * 720
"""Pixels above which encoding time matters more than the size of the file."""
_BT601, _LIMITED_RANGE = 6, 1
"""FFmpeg's tags for the YUV that OpenCV makes."""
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


class VideoSink:
    """Keeps each frame's timestamp, and the first frame's size and display aspect.

    `fps` is the nominal rate for the header. Without it, the first frame is held until the second shows it.
    A recording that is `endless`, as a live source's always is, gets no index.
    """

    def __init__(
        self,
        target: Target,
        *,
        view: str = "overlay",
        lossless: bool = False,
        fps: float | None = None,
        endless: bool = False,
        overwrite: bool = False,
    ) -> None:
        self._view, self._lossless, self._fps = view.replace("-", ""), lossless, fps
        self._endless = endless
        if self._view not in VIEWS:
            raise OutputError(f"unknown view {view!r}: choose {', '.join(VIEWS)}")
        self._file = OutputFile(target, overwrite=overwrite)
        self.name = self._file.name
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
        self._encoder: _Encoder | None = None

    def write(self, result: Result) -> None:
        if self._encoder is None and self._fps is None:
            if self._held is None:
                self._held = result
                return
            step = result.timestamp - self._held.timestamp
            self._fps = (
                (result.index - self._held.index + result.dropped) / step if step > 1e-3 else _USUAL_FPS
            )
            self._release_held()
        self._encode(result)

    def close(self) -> None:
        try:
            self._release_held()
            if encoder := self._encoder:
                self._encoder = None
                encoder.close()
        finally:
            self._file.close()

    def _release_held(self) -> None:
        if held := self._held:
            self._held = None
            self._encode(held)

    def _encode(self, result: Result) -> None:
        grey = self._lossless and self._view == "mask"
        image = result.mask.view(np.uint8) * np.uint8(255) if grey else draw(result, self._view)
        if self._encoder is None:
            endless = self._endless or result.age is not None
            fps = self._fps or _USUAL_FPS
            self._encoder = _Encoder(
                self._file, self._format, endless, self._lossless, image, result.pixel_aspect, fps
            )
        self._encoder.write(image, result.pixel_aspect, result.timestamp)


class _Encoder:
    """One video track in one container, shaped after its first picture."""

    def __init__(
        self,
        file: OutputFile,
        muxer: str,
        endless: bool,
        raw: bool,
        first: np.ndarray,
        pixel_aspect: float,
        fps: float,
    ) -> None:
        self._raw, self._shape, self._aspect = raw, first.shape, pixel_aspect
        self._bytes = _Bytes(file)
        options = _muxer_options(muxer, seekable=self._bytes.seekable(), endless=endless)
        self._container = av.open(self._bytes, "w", muxer, container_options=options, buffer_size=1 << 20)
        rate = Fraction(max(fps, 0.01)).limit_denominator(1001)
        self._track = track = self._container.add_stream("rawvideo" if raw else "libx264", rate)
        coder = track.codec_context
        track.time_base = coder.time_base = Fraction(1, _TICKS)
        # x264 and MP4 hold a ratio in 16 bits.
        coder.sample_aspect_ratio = Fraction(pixel_aspect).limit_denominator(2000)
        height, width = first.shape[:2]
        if raw:
            coder.width, coder.height, coder.pix_fmt = width, height, "gray" if first.ndim == 2 else "bgr24"
        else:
            coder.width, coder.height, coder.pix_fmt = width + width % 2, height + height % 2, "yuv420p"
            coder.colorspace, coder.color_range = _BT601, _LIMITED_RANGE
            coder.thread_count = 1 + width * height // _PIXELS_PER_THREAD
            coder.gop_size = max(round(_KEYFRAME_SECONDS * fps), 1)
            # zerolatency: x264 otherwise holds 41 frames back, from a player and from a killed recording.
            preset = "ultrafast" if width * height > _LARGE else "superfast"
            coder.options = {"preset": preset, "tune": "zerolatency", "crf": "23"}
        self._step = max(round(_TICKS / rate), 1)
        self._pts: int | None = None

    def write(self, image: np.ndarray, pixel_aspect: float, timestamp: float) -> None:
        if image.shape != self._shape:
            image = _fitted(image, pixel_aspect / self._aspect, self._shape)
        coder = self._track.codec_context
        if not self._raw:
            if image.shape[:2] != (coder.height, coder.width):
                image = cv2.copyMakeBorder(
                    image, 0, image.shape[0] % 2, 0, image.shape[1] % 2, cv2.BORDER_REPLICATE
                )
            image = cv2.cvtColor(image, cv2.COLOR_BGR2YUV_I420)
        # PyAV 17's from_numpy_buffer, which would save a copy, garbles heights that 4 does not divide.
        frame = av.VideoFrame.from_ndarray(image, format=str(coder.pix_fmt))
        # Rounded down, so that a filter that pairs this with the source never takes the frame before.
        pts = math.floor(timestamp * _TICKS + 1e-3)
        self._pts = max(pts, 0) if self._pts is None else pts if pts > self._pts else self._pts + self._step
        frame.pts, frame.time_base = self._pts, coder.time_base
        self._mux(frame)

    def close(self) -> None:
        try:
            self._mux(None)
        finally:
            self._container.close()
        self._bytes.check()

    def _mux(self, frame: av.VideoFrame | None) -> None:
        try:
            for packet in self._track.encode(frame):
                packet.duration = self._step
                self._container.mux(packet)
        except av.FFmpegError as error:
            raise OutputError(f"cannot encode {self._bytes.name}: {error.strerror}") from None
        self._bytes.check()


class _Bytes:
    """The file as FFmpeg writes it. A failure is kept for `check`, as PyAV prints repeated ones."""

    def __init__(self, file: OutputFile) -> None:
        self._file, self.name = file, file.name
        self._error: Exception | None = None

    def seekable(self) -> bool:
        return self._file.path is not None and self._file.open().seekable()

    def write(self, data: bytes) -> None:
        try:
            if self._error is None:
                self._file.write(data)
        except (OutputError, BrokenPipeError) as error:
            self._error = error

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        return offset if self._error else self._file.open().seek(offset, whence)

    def tell(self) -> int:
        return self._file.open().tell()

    def check(self) -> None:
        if self._error:
            raise self._error


def _muxer_options(muxer: str, *, seekable: bool, endless: bool) -> dict[str, str]:
    """Options with which what is written so far is playable."""
    indexed = seekable and not endless  # Until it is written, an index grows in memory with every frame.
    options = {"flush_packets": "1"}
    if muxer in ("mp4", "mov"):
        # A hybrid file is in fragments while it grows, and an ordinary one once it is closed.
        flags = "delay_moov+" + ("hybrid_fragmented" if indexed else "default_base_moof+skip_trailer")
        if seekable:
            return options | {"movflags": flags, "frag_duration": "250000"}
        return options | {"movflags": f"{flags}+frag_every_frame"}
    if muxer == "nut":
        return options | {"write_index": str(int(indexed))}
    return options | ({"cluster_time_limit": "250"} if muxer == "matroska" else {})


def _fitted(image: np.ndarray, stretch: float, shape: tuple[int, ...]) -> np.ndarray:
    """The picture, `stretch` times as wide, scaled to fit the shape and centred on black."""
    height, width = image.shape[0], image.shape[1] * stretch
    scale = min(shape[0] / height, shape[1] / width)
    h, w = max(round(height * scale), 1), max(round(width * scale), 1)
    top, left = (shape[0] - h) // 2, (shape[1] - w) // 2
    canvas = np.zeros(shape, np.uint8)
    method = cv2.INTER_NEAREST if image.ndim == 2 else cv2.INTER_LINEAR
    canvas[top : top + h, left : left + w] = cv2.resize(image, (w, h), interpolation=method)
    return canvas
