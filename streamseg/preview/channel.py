"""One stream as the page sees it: its newest result, its figures and its settings."""

import time
from collections import deque
from pathlib import Path
from typing import TYPE_CHECKING, Any

import tomlkit

from ..drawing import jpeg
from ..drawing.canvas import colour_of
from ..result import Result

if TYPE_CHECKING:
    from ..stream import Stream

_RATE_FRAMES = 30
"""The frame rate is the mean over this many frames."""
_LISTED = 50
"""Only this many of the largest objects are listed."""


class Channel:
    """The sink of one stream. Writing only keeps the result; all work is done when a viewer asks."""

    def __init__(self, stream: "Stream") -> None:
        self.stream = stream
        self.result: Result | None = None
        self._times: deque[float] = deque(maxlen=_RATE_FRAMES)
        self._dropped = 0
        self._closed = False
        self._encoded: tuple[Any, bytes] = None, b""

    def write(self, result: Result) -> None:
        self._times.append(time.monotonic())
        self._dropped += result.dropped
        self.result = result

    def close(self) -> None:
        self._closed = True

    def figures(self) -> dict[str, Any]:
        """The stream's health now."""
        now, times = time.monotonic(), self._times.copy()
        return {
            "state": "ended" if self._closed and not self.stream.finished else self.stream.state,
            # Measured up to now, so that the rate falls when frames stop.
            "fps": (len(times) - 1) / max(now - times[0], 1e-3) if times else 0,
            "silence": now - times[-1] if times else None,
            "dropped": self._dropped,
        }

    def picture(self, result: Result, view: str, width: int, mirror: bool) -> bytes:
        """A JPEG about `width` pixels wide. Viewers that ask for the same one share it."""
        key = (result, view, width, mirror)
        if self._encoded[0] != key:
            self._encoded = key, jpeg(result, view, width=width, mirror=mirror)
        return self._encoded[1]

    def toml(self) -> str:
        """The stream's settings as a config file."""
        values = self.stream.segmenter.config.overrides()
        # A config file's paths count from its own folder, and a download may be saved anywhere.
        if "ignore_mask" in values:
            values["ignore_mask"] = str(Path(values["ignore_mask"]).absolute())
        return tomlkit.dumps(values)


def describe(result: Result) -> dict[str, Any]:
    """What the page says about one frame."""
    height, width = result.frame.shape[:2]
    largest = sorted(result.objects, key=lambda found: -found.area)[:_LISTED]
    return {
        "index": result.index,
        "size": (width, height),
        "aspect": width * result.pixel_aspect / height,
        "status": result.status,
        "known": result.status.known,
        "age": result.age,
        "count": len(result.objects),
        "objects": [
            {
                "id": found.id,
                "colour": "#" + bytes(colour_of(found.id)[::-1]).hex(),
                "share": float(found.area / (width * height)),
                "velocity": [float(part) for part in found.velocity],
                "age": float(found.age),
                "confidence": float(found.confidence),
            }
            for found in sorted(largest, key=lambda found: found.id)
        ],
    }
