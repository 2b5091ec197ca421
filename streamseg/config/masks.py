"""Settings of the masks and objects."""

from typing import Any

from pydantic import Field

from .base import Settings


class MaskSettings(Settings):
    """Settings of the masks and objects."""

    sensitivity: float = Field(0.5, ge=0, le=1)
    """Higher finds fainter motion, and more false objects."""
    min_size: float = Field(0.0002, ge=0, le=1)
    """Smallest object, as a share of the picture's area."""
    hold_time: float = Field(2.0, ge=0, le=3600)
    """Seconds for which an object that stops is still reported. Needs `motion_cues`."""
    motion_cues: bool = True
    """Weigh each superpixel's motion against the camera's. The next four settings need this one."""
    rigidity: bool = True
    """Discount the motion that parallax in a still scene explains."""
    background_model: bool = True
    """Compare each pixel with a model of the still scene that follows the camera."""
    colour_model: bool = True
    """Complete objects by the colours that have been seen to move."""
    feedback: float = Field(0.3, ge=0, le=0.9)
    """The previous frame's belief's share in where objects are expected."""
    guided_filter: bool = False
    """Move the mask's edges onto the picture's. When off, they are only rounded."""
    verification: bool = True
    """Report a region only while its evidence over time is that of a moving object."""


PRESETS: dict[str, dict[str, Any]] = {"fast": {}, "paper": {"motion_cues": False, "guided_filter": True}}
