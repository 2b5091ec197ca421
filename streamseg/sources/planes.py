"""Large YUV frames that stay in the decoder's planes until their pixels are read."""

import threading
from typing import Any

import av
import cv2
import numpy as np
from av.video.reformatter import VideoReformatter

from ..frames.deferred import DeferredFrame

_FORMATS = {f"yuv{full_range}{chroma}p" for full_range in ("", "j") for chroma in (420, 422, 444)}
_LARGE = 1280 * 720
"""Pixels above which converting a frame costs much more than shrinking its planes."""


def is_deferrable(frame: av.VideoFrame) -> bool:
    return (
        frame.width * frame.height > _LARGE and frame.format.name in _FORMATS and not frame.interlaced_frame
    )


class ToBgr:
    """Converts frames of one size from any thread. It is kept, as setting a conversion up is slow."""

    def __init__(self) -> None:
        self.lock = threading.RLock()
        self._reformatter = VideoReformatter()

    def __call__(self, frame: av.VideoFrame) -> np.ndarray:
        with self.lock:
            converted = self._reformatter.reformat(frame, format="bgr24", threads=1)
        return np.ascontiguousarray(converted.to_ndarray())


class Planes(DeferredFrame):
    """Holds the decoder's frame, which takes half the memory of BGR, until `full` is called."""

    def __init__(self, frame: av.VideoFrame, at_full_size: ToBgr, at_small_size: ToBgr) -> None:
        self.shape = frame.height, frame.width, 3
        self._pixels: av.VideoFrame | np.ndarray = frame
        self._at_full_size, self._at_small_size = at_full_size, at_small_size

    def full(self) -> np.ndarray:
        with self._at_full_size.lock:
            if isinstance(self._pixels, av.VideoFrame):
                self._pixels = self._at_full_size(self._pixels)
            return self._pixels

    def shrunk(self, width: int, height: int) -> np.ndarray:
        frame = self._pixels
        if isinstance(frame, np.ndarray):
            return cv2.resize(frame, (width, height))
        small = av.VideoFrame(width, height, "yuvj420p" if "j" in frame.format.name else "yuv420p")
        small.colorspace, small.color_range = frame.colorspace, frame.color_range
        for plane, target in zip(_arrays(frame), _arrays(small), strict=True):
            cv2.resize(plane, target.shape[::-1], target)
        return self._at_small_size(small)


def _arrays(frame: av.VideoFrame) -> list[np.ndarray]:
    """uint8 (rows, columns) views of the planes, without their padding."""
    planes: Any = frame.planes
    return [np.frombuffer(each, np.uint8).reshape(each.height, -1)[:, : each.width] for each in planes]
