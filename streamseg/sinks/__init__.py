"""Where results go. A sink has `write(result)` and `close()`."""

import cv2  # noqa: F401  Loaded before av; see `streamseg.sources`.

from .base import Sink
from .clips import ClipSink
from .events import EventSink
from .jsonl import JsonLinesSink
from .masks import MaskSink
from .publishing import PublishSink
from .tracks import TrackSink
from .video import VideoSink

__all__ = [
    "ClipSink",
    "EventSink",
    "JsonLinesSink",
    "MaskSink",
    "PublishSink",
    "Sink",
    "TrackSink",
    "VideoSink",
]
