"""Where results go. A sink has `write(result)` and `close()`."""

from .base import Sink
from .video import VideoSink

__all__ = ["Sink", "VideoSink"]
