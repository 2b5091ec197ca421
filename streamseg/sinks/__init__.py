"""Where results go. A sink has `write(result)` and `close()`."""

import cv2  # noqa: F401  Loaded before av; see `streamseg.sources`.

from .base import Sink
from .jsonl import JsonLinesSink
from .masks import MaskSink
from .video import VideoSink

__all__ = ["JsonLinesSink", "MaskSink", "Sink", "VideoSink"]
