"""A caller's frame, checked and brought to the working size."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import cv2
import numpy as np

from ..errors import FrameError
from .cornerness import min_eigenvalue
from .deferred import DeferredFrame

MAX_PIXELS = 8192 * 4608
"""Largest frame accepted: a little above 8K."""
MAX_SIDE = 16384
_MIN_SIDE = 32
"""Shortest working side, in pixels. Optical flow needs a few patches across."""
_MAX_ASPECT = 12


@dataclass(frozen=True, eq=False)
class Picture:
    """One frame at the working size (h, w), in the forms that the stages read."""

    bgr: np.ndarray
    """uint8 (h, w, 3)."""
    grey: np.ndarray
    """uint8 (h, w)."""
    input_shape: tuple[int, int]

    @classmethod
    def from_frame(cls, frame: np.ndarray | DeferredFrame, working_size: int) -> Picture:
        """Shrink a BGR frame to at most `working_size` squared pixels."""
        height, width = frame.shape[:2]
        scale = min(1.0, working_size / (height * width) ** 0.5)
        h, w = (
            min(max(round(side * scale), _MIN_SIDE), round(working_size * _MAX_ASPECT**0.5))
            for side in (height, width)
        )
        # Linear sampling is quick, and does not alias when it shrinks by up to two. So halve in one step.
        if isinstance(frame, DeferredFrame):
            frame = frame.shrunk(2 * w, 2 * h) if width > 4 * w else frame.full()
        if frame.shape[1] > 4 * w:
            frame = cv2.resize(frame, (2 * w, 2 * h))
        elif frame.shape[1] > 2.2 * w:
            frame = cv2.resize(frame, (width // 2, max(height // 2, 1)))
        bgr = cv2.resize(frame, (w, h))
        return cls(bgr, cv2.cvtColor(bgr, cv2.COLOR_BGR2GRAY), (height, width))

    @property
    def scale(self) -> np.ndarray:
        """float64 (2,): input pixels per working pixel, along x and y."""
        return np.array([self.input_shape[axis] / self.grey.shape[axis] for axis in (1, 0)])

    @cached_property
    def cornerness(self) -> np.ndarray:
        """float32 (h // 2, w // 2): the mean squared gradient along its weakest direction, at half size.

        A gradient of one grey level per half-size pixel counts as 2 / 255.
        """
        return min_eigenvalue(halved(self.grey))

    def to_input(self, points: np.ndarray) -> np.ndarray:
        """Working-size (..., 2) points as float32 input pixels."""
        return ((points + 0.5) * self.scale - 0.5).astype(np.float32)

    def matrix_to_input(self, matrix: np.ndarray) -> np.ndarray:
        """A 3x3 map between working pixels as one between input pixels."""
        sx, sy = self.scale.tolist()
        enlarge = np.array([[sx, 0, (sx - 1) / 2], [0, sy, (sy - 1) / 2], [0, 0, 1]])
        matrix = enlarge @ matrix @ cv2.invert(enlarge)[1]
        return matrix / matrix[2, 2]


def halved(image: np.ndarray) -> np.ndarray:
    """The mean of each 2x2 block. An odd last row or column is left out."""
    h, w = image.shape[0] // 2, image.shape[1] // 2
    return cv2.resize(image[: 2 * h, : 2 * w], (w, h), interpolation=cv2.INTER_AREA)


def working_index(index: np.ndarray, size: int, working_size: int) -> np.ndarray:
    """The working row or column under the middle of each input row or column."""
    return (2 * index + 1) * working_size // (2 * size)


def checked_frame(frame: Any, *, copy: bool) -> np.ndarray:
    """Return a uint8 BGR or grey frame as contiguous BGR, or say what is wrong with it."""
    if not isinstance(frame, np.ndarray):
        raise FrameError(f"a frame must be a NumPy array, not {type(frame).__name__}")
    if frame.dtype != np.uint8:
        raise FrameError(f"a frame's dtype must be uint8 or uint16, not {frame.dtype}")
    check_shape(frame)
    if frame.shape[2:] != (3,):
        return cv2.cvtColor(np.ascontiguousarray(frame), cv2.COLOR_GRAY2BGR)
    return frame.copy() if copy else np.ascontiguousarray(frame)


def check_shape(frame: np.ndarray) -> None:
    """Refuse an array that is neither a BGR nor a grey picture."""
    if frame.ndim not in (2, 3) or frame.shape[2:] not in ((), (1,), (3,)) or frame.size == 0:
        raise FrameError(f"a frame's shape must be (H, W, 3) for BGR or (H, W) for grey, not {frame.shape}")
    check_size(frame.shape[1], frame.shape[0])


def check_size(width: int, height: int) -> None:
    """Refuse a frame beyond 8K."""
    if width * height > MAX_PIXELS or max(width, height) > MAX_SIDE:
        raise FrameError(f"a frame of {width}x{height} is too large: the limit is the area of 8192x4608")
