"""What either mask method hands to the objects, and what it hears back."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from .perceptron import Cues
from .residuals import Residuals

CERTAIN = 6.0
"""Log-odds are clipped here before they are filtered, so that a sure region does not swell."""
LEVELS_PER_ODDS = 16
"""A soft mask is uint8: 127.5 plus this many times the log-odds."""


@dataclass(frozen=True, eq=False)
class Evidence:
    """What one frame says about what moves."""

    soft_mask: np.ndarray
    """uint8 (h, w): each pixel's log-odds, on the scale of LEVELS_PER_ODDS."""
    residuals: Residuals
    cues: Cues = field(default_factory=dict)
    """(K,) for each superpixel."""
    changes: tuple[np.ndarray, np.ndarray] | None = None
    """The `images` and `places` of a Comparison with the background model."""
    pixels: np.ndarray = field(default_factory=lambda: np.zeros(0, np.intp))
    """int (N,): the flat indices of the pixels that were decided singly."""
    pixel_cues: Cues = field(default_factory=dict)
    """(N,) for each of those."""


class Verdict(NamedTuple):
    """What became of the mask's pixels. Each is uint8 (h, w)."""

    shield: np.ndarray
    """How far the background model should look away: 255 on an object that has earned its `hold_time`."""
    released: np.ndarray | None
    """255 on a region that is scenery from now on; None without any."""


def probability(odds: np.ndarray) -> np.ndarray:
    """The logistic function, in a form that cannot overflow."""
    return np.float32(0.5) + np.float32(0.5) * np.tanh(np.float32(0.5) * odds)
