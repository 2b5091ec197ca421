"""Settings of the boundary-aware flow paper's stages."""

from typing import Any

from pydantic import Field

from .base import Settings


class EnergySettings(Settings):
    """Settings of the boundary-aware flow paper's stages."""

    smoothing_contrast: float = Field(60.0, ge=0, le=1000)
    """Theta 1 of Eq. 1: how strongly a colour edge stops the flow smoothing."""
    smoothing_reach: float = Field(0.99, gt=0, lt=1)
    """Theta 2 of Eq. 2: how far the flow smoothing spreads."""


PRESETS: dict[str, dict[str, Any]] = {"fast": {}, "paper": {}}
