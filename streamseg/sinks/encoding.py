"""Pictures as H.264 or raw video, and the times that a container can hold."""

import math
from fractions import Fraction

import av
import cv2
import numpy as np
from av.container import OutputContainer

USUAL_FPS = 30.0
_TICKS = 90_000
"""Timestamps per second."""
_PIXELS_PER_THREAD = 2_500_000
_LARGE = 1280 * 720
"""Pixels above which encoding time matters more than the size of the file."""
_COMPACT = {"preset": "superfast", "crf": "23"}
_QUICK = {"preset": "ultrafast", "qp": "26"}
"""A constant quantiser spares the analysis for rate control, which is a fifth of this preset's time."""
_BT601, _LIMITED_RANGE = 6, 1
"""FFmpeg's tags for the YUV that OpenCV makes."""
_LATEST_START, _LATEST_DATE = 1e6, 1e11
"""Seconds. A first timestamp above the one is a date, and above the other a date in a finer unit."""
_LONGEST_STEP = 6 * 3600.0
"""Seconds: about the longest frame that MP4 holds."""


class VideoClock:
    """Turns timestamps into seconds that rise from zero or later. Ordinary ones pass unchanged."""

    def __init__(self, first: float, *, from_zero: bool = False) -> None:
        self.unit = 1.0
        """Timestamps per second: more than 1 if they count milli-, micro- or nanoseconds since 1970."""
        while abs(first) / self.unit > _LATEST_DATE:
            self.unit *= 1000
        self.origin = first if from_zero or not 0 <= first <= _LATEST_START else 0.0
        """The timestamp that is now written as zero."""
        self._last: float | None = None

    def __call__(self, timestamp: float, usual_step: float) -> float:
        """A timestamp that stalls, runs back or leaps counts as one usual step."""
        seconds = (timestamp - self.origin) / self.unit
        if self._last is not None and not 0 < seconds - self._last <= _LONGEST_STEP:
            seconds = self._last + usual_step
            self.origin = timestamp - seconds * self.unit
        self._last = seconds
        return seconds


class Encoder:
    """One video stream of a container, shaped after its first picture."""

    def __init__(
        self,
        container: OutputContainer,
        first: np.ndarray,
        pixel_aspect: float,
        fps: float,
        *,
        raw: bool = False,
        keyframe_seconds: float = 2.0,
    ) -> None:
        self._raw, self._shape, self._aspect = raw, first.shape, pixel_aspect
        rate = Fraction(max(fps, 0.01)).limit_denominator(1001)
        self.stream = container.add_stream("rawvideo" if raw else "libx264", rate)
        coder = self.stream.codec_context
        self.stream.time_base = coder.time_base = Fraction(1, _TICKS)
        # x264 and MP4 hold a ratio in 16 bits.
        coder.sample_aspect_ratio = Fraction(pixel_aspect).limit_denominator(2000)
        height, width = first.shape[:2]
        if raw:
            coder.width, coder.height, coder.pix_fmt = width, height, "gray" if first.ndim == 2 else "bgr24"
        else:
            coder.width, coder.height, coder.pix_fmt = width + width % 2, height + height % 2, "yuv420p"
            coder.colorspace, coder.color_range = _BT601, _LIMITED_RANGE
            coder.thread_count = 1 + width * height // _PIXELS_PER_THREAD
            coder.gop_size = max(round(keyframe_seconds * fps), 1)
            # zerolatency: x264 otherwise holds 41 frames back, from a player and from a killed recording.
            coder.options = {"tune": "zerolatency", **(_QUICK if width * height > _LARGE else _COMPACT)}
        self._step, self._pts = max(round(_TICKS / rate), 1), -1

    def encode(self, image: np.ndarray, pixel_aspect: float, seconds: float) -> list[av.Packet]:
        """The picture's packet; none is ever held back. A picture of another shape is fitted in."""
        if image.shape != self._shape:
            image = _fitted(image, pixel_aspect / self._aspect, self._shape)
        coder = self.stream.codec_context
        if not self._raw:
            if image.shape[:2] != (coder.height, coder.width):
                image = cv2.copyMakeBorder(
                    image, 0, image.shape[0] % 2, 0, image.shape[1] % 2, cv2.BORDER_REPLICATE
                )
            image = cv2.cvtColor(image, cv2.COLOR_BGR2YUV_I420)
        frame = av.VideoFrame.from_numpy_buffer(image, format=str(coder.pix_fmt))
        # Rounded down, so that a filter that pairs this with the source never takes the frame before.
        self._pts = max(math.floor(seconds * _TICKS + 1e-3), self._pts + 1)
        frame.pts, frame.time_base = self._pts, coder.time_base
        packets = self.stream.encode(frame)
        for packet in packets:
            packet.duration = self._step
        return packets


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
