"""Settings of the masks and objects."""

from typing import Any

from pydantic import Field

from .base import Settings


class MaskSettings(Settings):
    """Settings of the masks and objects."""

    sensitivity: float = Field(0.5, ge=0, le=1)
    """Higher finds fainter motion, and more false objects."""
    min_size: float = Field(0.0003, ge=0, le=1)
    """Smallest object, as a share of the picture's area."""
    hold_time: float = Field(2.0, ge=0, le=3600)
    """Seconds for which an object that stops is still reported."""


PRESETS: dict[str, dict[str, Any]] = {"fast": {}, "paper": {}}
