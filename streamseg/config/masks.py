"""Settings of the masks and objects."""

from pathlib import Path
from typing import Any, Literal

from pydantic import Field

from .base import Settings


class MaskSettings(Settings):
    """Settings of the masks and objects."""

    sensitivity: float = Field(0.5, ge=0, le=1)
    """Higher finds fainter motion, and more false objects."""
    min_size: float = Field(0.0001, ge=0, le=1)
    """Smallest object, as a share of the picture's area."""
    hold_time: float = Field(60.0, ge=0, le=3600)
    """Seconds for which an object that has arrived and stopped is still reported."""
    masking: Literal["cues", "energy"] = "cues"
    """How masks are made: by fitted perceptrons over measured cues, or by the paper's energy."""
    model: Path | None = None
    """A file of weights from benchmarks/fit.py, in place of the packaged ones."""


PRESETS: dict[str, dict[str, Any]] = {"fast": {}, "paper": {"masking": "energy"}}
