"""Settings of the boundary-aware flow paper's stages."""

from typing import Any, Literal

from pydantic import Field

from .base import Settings


class EnergySettings(Settings):
    """Settings of the boundary-aware flow paper's stages."""

    smoothing_colours: Literal["lab", "rgb"] = "lab"
    """The colours that Eq. 1 compares: weighted L'ab in hundreds, or the paper's RGB in 0..1."""
    smoothing_contrast: float = Field(120.0, ge=0, le=1000)
    """Theta 1 of Eq. 1: how strongly a colour edge stops the flow smoothing."""
    smoothing_reach: float = Field(0.997, gt=0, lt=1)
    """Theta 2 of Eq. 2: how far the flow smoothing spreads."""
    boundary_prior: bool = True
    """Favour places that motion boundaries have enclosed: Eq. 4 and the location term of Eq. 5."""
    boundary_sharpness: float = Field(0.7, gt=0, le=100)
    """Theta 3 of Eq. 4. Higher takes smaller jumps in the flow for boundaries."""
    location_memory: float = Field(0.145, gt=0, le=60)
    """Seconds in which the location prior's evidence falls by a factor of e."""
    mixtures: bool = True
    """Learn Gaussian mixtures of foreground and background colour: the appearance term of Eq. 5."""
    graph_cut: bool = True
    """Label by a minimum cut with Eq. 5's smoothness terms. When off, each superpixel decides alone."""
    guided_filter: bool = True
    """Move the mask's edges onto the picture's."""
    location_weight: float = Field(0.5, ge=0, le=1000)
    """Alpha 1 of Eq. 5: the weight of the location prior."""
    spatial_weight: float = Field(2.5, ge=0, le=1000)
    """Alpha 2 of Eq. 5: the cost of parting neighbouring superpixels of like colour."""
    temporal_weight: float = Field(1.0, ge=0, le=1000)
    """Alpha 3 of Eq. 5: the cost of changing a label from the previous frame."""


PRESETS: dict[str, dict[str, Any]] = {
    "fast": {},
    "paper": {
        "smoothing_colours": "rgb",
        "smoothing_contrast": 60.0,
        "smoothing_reach": 0.99,
    },
}
