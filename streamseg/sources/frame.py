"""What a source hands over, and what it says about itself."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Any

import numpy as np

from ..frames.deferred import DeferredFrame, in_full


@dataclass(eq=False)
class Frame:
    """One picture and its place in the stream."""

    pixels: np.ndarray | DeferredFrame
    """uint8 BGR once a reader hands it over, unless it is the caller's own."""
    timestamp: float | None
    arrival: float = 0.0
    """`time.monotonic()` when its last packet was received."""
    pixel_aspect: float = 1.0
    serial: int = 0
    """Counts every frame of the source, so that a jump shows drops."""
    gaps: int = 0
    """Counts the outages before this frame."""
    lost: int = 0
    """Counts the frames of a recording that damage has cost before this one."""
    prepared: Any = None
    """What the reader's `prepare` made of the image, if it was called."""

    @property
    def image(self) -> np.ndarray:
        return in_full(self.pixels)


class State(StrEnum):
    """Where a source stands. Only a live one stalls or reconnects."""

    CONNECTING = "connecting"
    STREAMING = "streaming"
    STALLED = "stalled"
    RECONNECTING = "reconnecting"
    ENDED = "ended"
    FAILED = "failed"


@dataclass(frozen=True)
class Mode:
    """The form in which a source delivers its first frame."""

    width: int
    height: int
    fps: float | None
    codec: str

    def __str__(self) -> str:
        return f"{self.width}x{self.height} {self.codec}" + (
            f" at {self.fps:.4g} frames/s" if self.fps else ""
        )


@dataclass
class Health:
    """What is known of a source so far."""

    mode: Mode | None = None
    expected_frames: int | None = None
    """The length that a file declares; it may be a little off."""
    damaged: int = 0
    """Packets or images that could not be decoded whole."""
    truncated: bool = False
    reconnections: int = 0
    fault: str | None = None
    """Why a live source is down; None while it works."""
