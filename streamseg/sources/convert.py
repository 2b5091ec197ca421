"""A decoded frame as the upright, progressive BGR picture that a player shows."""

import functools

import av
import cv2
import numpy as np
from av.video.reformatter import VideoReformatter

from ..errors import SourceError
from ..frames.picture import check_size
from .planes import Planes, ToBgr, is_deferrable

_BOTTOM_FIRST = (3, 5)
"""FFmpeg's field orders BB and BT."""
_UNSPECIFIED = 2
_CONVERTIBLE = (1, 2, 4, 5, 6, 7, 9)
"""The YUV matrices that swscale takes. Files also carry reserved and exotic tags."""


class Converter:
    """Converts the frames of one track."""

    def __init__(self, track: av.VideoStream) -> None:
        self._decoder = track.codec_context
        stated = track.sample_aspect_ratio
        self._container_aspect = stated if stated != self._decoder.sample_aspect_ratio else None
        self._reformatter = VideoReformatter()
        self._to_bgr = ToBgr(), ToBgr()
        self._matrix: np.ndarray | None = None
        self._woven: np.ndarray | None = None

    def __call__(self, frame: av.VideoFrame) -> tuple[np.ndarray | Planes, float]:
        """Return the contiguous picture, and its pixels' width over height.

        It is uint8 (H, W, 3), except that a sensor's raw values keep their depth, and are (H, W) if grey.
        A large frame that needs only its colours converted is left in its planes.
        """
        check_size(frame.width, frame.height)
        if self._matrix is None:
            self._matrix = _display_matrix(frame)
        if frame.colorspace not in _CONVERTIBLE and not frame.format.is_rgb:
            frame.colorspace = _UNSPECIFIED
        aspect = float(self._container_aspect or self._decoder.sample_aspect_ratio or 1)
        (a, b), (c, d) = self._matrix
        # Raw video may lie in a camera's own buffers, which must be given back.
        if a > abs(b) and d > 0 and self._decoder.name != "rawvideo" and is_deferrable(frame):
            return Planes(frame, *self._to_bgr), aspect
        wanted, spare_bits = _target_format(frame.format.name)
        try:
            converted = self._reformatter.reformat(frame, format=wanted, threads=1)
        except av.FFmpegError as error:
            raise SourceError(f"cannot convert its {frame.format.name} pictures: {error.strerror}") from None
        # Unconverted pixels still belong to the decoder, which may build the next frame on them.
        pixels: np.ndarray = converted.to_ndarray()
        image = pixels.copy() if converted is frame else np.ascontiguousarray(pixels)
        if spare_bits:
            image >>= spare_bits
        if frame.interlaced_frame and frame.height > 1:
            first_row = int(self._decoder.field_order in _BOTTOM_FIRST)
            image, self._woven = _deinterlaced(image, self._woven, first_row), image
        if abs(b) > abs(a):
            image, aspect, a, d = cv2.transpose(image), 1 / aspect, c, b
        if a < 0 or d < 0:
            cv2.flip(image, -1 if a < 0 and d < 0 else int(a < 0), image)
        return image, aspect


@functools.cache
def _target_format(name: str) -> tuple[str, int]:
    """The format to convert this one to, and the low bits that converting adds.

    YUV of 10 or 12 bits is finished video. Deep grey, RGB and Bayer data may use any part of its range.
    """
    given = av.VideoFormat(name)
    bits = given.bits_per_pixel if given.is_bayer else given.components[0].bits
    grey = len(given.components) < 3 and not given.has_palette
    if bits <= 8 or not (grey or given.is_rgb or bits >= 16):
        return "bgr24", 0
    if grey and name.startswith("grayf"):
        return "grayf32le", 0
    return "gray16le" if grey else "bgr48le", max(16 - bits, 0)


def _display_matrix(frame: av.VideoFrame) -> np.ndarray:
    """float (2, 2), up to scale: a stored pixel (x, y) is shown at (x, y) @ matrix."""
    data = frame.side_data.get("DISPLAYMATRIX")
    return (
        np.eye(2)
        if data is None
        else np.frombuffer(bytes(data), np.int32).reshape(3, 3)[:2, :2].astype(float)
    )


def _deinterlaced(woven: np.ndarray, previous: np.ndarray | None, first_row: int) -> np.ndarray:
    """Redraw the later field's rows from their neighbours, where the picture moves.

    FFmpeg's deinterlacers read the next frame, which would delay a camera and let a result see the future.
    """
    later = slice(1 - first_row, None, 2)
    between = cv2.sepFilter2D(woven, -1, np.ones(1), np.array([0.5, 0, 0.5]))
    drawn = between[later]
    if previous is not None and previous.shape == woven.shape:
        change = cv2.dilate(cv2.absdiff(woven, previous), np.ones((3, 3), np.uint8))
        # Motion that repeats every frame shows no change, but zigzags over more rows than a thin line.
        combing = cv2.morphologyEx(cv2.absdiff(woven, between), cv2.MORPH_OPEN, np.ones((5, 1), np.uint8))
        leeway = cv2.max(change[later], combing[later])
        drawn = np.clip(drawn, cv2.subtract(woven[later], leeway), cv2.add(woven[later], leeway))
    image = woven.copy()
    image[later] = drawn
    return image
