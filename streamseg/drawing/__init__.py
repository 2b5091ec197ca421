"""Pictures of a result, for video outputs, the preview and notebooks."""

from collections.abc import Callable

import numpy as np

from ..errors import ConfigError
from ..result import Result
from . import layers, objects
from .canvas import Canvas

_PAINTERS: dict[str, Callable[[Result, Canvas], np.ndarray]] = {
    "overlay": objects.overlay,
    "mask": objects.mask,
    "cutout": objects.cutout,
    "clusters": layers.clusters,
    "flow": layers.flow,
    "superpixels": layers.superpixels,
    "evidence": layers.evidence,
}
VIEWS = tuple(_PAINTERS)


def draw(result: Result, view: str = "overlay", *, scale: float = 1.0, mirror: bool = False) -> np.ndarray:
    """Paint one of `VIEWS` as a new uint8 BGR array, `scale` times the frame's size.

    `mirror` swaps left and right, and keeps text readable.
    """
    if view not in _PAINTERS:
        raise ConfigError(f"unknown view {view!r}: choose {', '.join(VIEWS)}")
    return _PAINTERS[view](result, Canvas(result.frame.shape[:2], scale, mirror))
