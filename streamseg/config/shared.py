"""Settings of the stages that masks and clusters share."""

from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field

from .base import Settings

_Relative = Annotated[float, Field(ge=0, le=1)]
Polygon = Annotated[tuple[tuple[_Relative, _Relative], ...], Field(min_length=3, max_length=1000)]


class SharedSettings(Settings):
    """Time, working size, flow and superpixels."""

    masks: bool = True
    """Find moving objects. When off, masks are empty and cost nothing."""
    clusters: bool = True
    """Cluster the scene. When off, there are no points and they cost nothing."""
    fps: float = Field(30.0, ge=1e-4, le=10_000)
    """Frames per second assumed when frames come without timestamps."""
    ignore: tuple[Polygon, ...] = Field((), max_length=1000)
    """Polygons of (x, y) corners in 0..1. Nothing inside is an object or steers the camera fit."""
    watch: tuple[Polygon, ...] = Field((), max_length=1000)
    """Polygons like those of `ignore`. If there are any, everything outside them is ignored."""
    ignore_mask: Path | None = None
    """An image of any size whose non-black pixels are ignored in the same way."""
    working_size: int = Field(256, ge=64, le=2048)
    """Larger frames are shrunk to the area of a square with this side, in pixels."""
    interim_frames: Literal["never", "calm", "always"] = "calm"
    """When every second frame only moves the last result along the flow. "calm" is while all moves slowly."""
    alternate_fps: float = Field(18.0, ge=0, le=10_000)
    """At this frame rate or less, there are no interim frames."""
    flow_stride: int = Field(5, ge=1, le=7)
    """Spacing of the optical flow's 8x8 patches at half the working size. Smaller is finer and slower."""
    flow_refinement: int = Field(0, ge=0, le=20)
    """Rounds of variational refinement after the optical flow's patch search."""
    superpixels: int = Field(1200, ge=16, le=20_000)
    """About how many superpixels cover a frame."""
    slic_rounds: int = Field(1, ge=1, le=20)
    """Rounds of SLIC for the superpixels."""
    lightness_weight: float = Field(0.5, gt=0, le=4)
    """Weight m of L against a and b in the superpixels."""
    compactness: float = Field(8.0, gt=0, le=100)
    """SLIC's N_c for the superpixels: the colour distance that equals one grid step."""


PRESETS: dict[str, dict[str, Any]] = {
    "fast": {"working_size": 170, "superpixels": 520, "flow_stride": 6, "interim_frames": "always"},
    "paper": {
        "working_size": 320,
        "interim_frames": "never",
        "superpixels": 2000,
        "flow_stride": 4,
        "flow_refinement": 5,
        "slic_rounds": 5,
        "lightness_weight": 1.0,
        "compactness": 10.0,
    },
}
