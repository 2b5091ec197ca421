"""Settings of the tracked points and their clusters."""

from typing import Any

from pydantic import Field

from .base import Settings


class ClusterSettings(Settings):
    """Settings of the tracked points and their clusters."""

    history: int = Field(3, ge=1, le=30)
    """T_f: frames of motion kept for each point."""


PRESETS: dict[str, dict[str, Any]] = {"fast": {}, "paper": {}}
