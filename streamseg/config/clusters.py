"""Settings of the tracked points and their clusters."""

from typing import Any, Literal

from pydantic import Field

from .base import Settings


class ClusterSettings(Settings):
    """Settings of the tracked points and their clusters."""

    history: int = Field(3, ge=1, le=30)
    """T_f: frames of motion kept for each point."""
    hoof_bins: int = Field(30, ge=2, le=360)
    """B: directions in a histogram of oriented flow."""
    detector: Literal["shi-tomasi", "sdpf"] = "shi-tomasi"
    """Where new points are put: on corners, or on salient dither patterns."""
    point_threshold: float = Field(0.25, gt=0, le=255)
    """Contrast that a new point needs, in grey levels."""
    point_cells: int = Field(600, ge=1, le=20_000)
    """Cells of the grid that spreads the points. An empty cell gets a new point, and none holds over two."""
    tracking: Literal["flow", "lucas-kanade"] = "flow"
    """How points move: along the dense flow, or by pyramidal Lucas-Kanade."""
    merging: Literal["best-first", "six-steps"] = "best-first"
    """Merge the fine superpixels best pair first, or coarse ones by the clustering paper's six steps."""

    merge_limit: float = Field(0.23, gt=0, le=100)
    """Best-first: the highest cost at which two regions merge. Lower gives more, smaller clusters."""
    merge_texture: float = Field(2.0, ge=0, le=100)
    """Best-first: weight of a difference in how strongly two regions are textured."""
    merge_grain: float = Field(6.5, ge=0, le=100)
    """Best-first: weight of a difference in the orientation of their texture."""
    merge_boundary: float = Field(0.12, ge=0, le=100)
    """Best-first: weight of the colour step along their boundary."""
    merge_motion: float = Field(6.5, ge=0, le=100)
    """Best-first: weight of the jump in flow along their boundary."""
    merge_hoof: float = Field(4.0, ge=0, le=100)
    """Best-first: weight of a difference in their HOOF histories."""
    merge_memory: float = Field(1.8, ge=0, le=100)
    """Best-first: weight of the clusters so far. Higher is steadier, and slower to change."""
    merge_tidying: int = Field(3, ge=0, le=20)
    """Best-first: rounds in which a superpixel at a cluster's edge may change sides."""

    coarse_superpixels: int = Field(50, ge=2, le=2000)
    """Six steps: K, about how many superpixels the merging starts from."""
    coarse_compactness: float = Field(10.0, gt=0, le=100)
    """Six steps: SLIC's N_c."""
    coarse_lightness_weight: float = Field(0.5, gt=0, le=4)
    """Six steps: m of Eq. 1, the weight of L against a and b."""
    hoof_threshold: float = Field(1.0, ge=0, le=10)
    """Six steps: T_h. Neighbours whose HOOF similarity is above it merge."""
    colour_threshold: float = Field(15.0, ge=0, le=500)
    """Six steps: T_c. Neighbours whose L'ab distance is below it merge."""


PRESETS: dict[str, dict[str, Any]] = {
    "fast": {"point_cells": 200, "merge_limit": 0.3, "merge_tidying": 1},
    "paper": {
        "detector": "sdpf",
        "point_threshold": 5.0,
        "point_cells": 1200,
        "tracking": "lucas-kanade",
        "merging": "six-steps",
    },
}
