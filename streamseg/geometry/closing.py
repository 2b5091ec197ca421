"""How fast a travelling camera closes on what it sees. A rate is one over a time to contact."""

import math
from dataclasses import dataclass

import numpy as np

from ..motion.matches import read_at
from ..superpixels.graph import Superpixels
from .depth import Depth
from .detail import sharpen
from .egomotion import Egomotion

_KNOWN = 0.03
"""The weight of evidence from which an inverse depth is known."""
_STANDS_OUT = 1.2
"""A pixel of the ground keeps its own inverse depth from this many times the plane's: it is a thin thing."""


@dataclass(frozen=True, eq=False)
class Closing:
    """One frame's inverse depth, which becomes rates only when they are read."""

    superpixels: Superpixels
    depth: Depth
    egomotion: Egomotion
    dt: float
    plane: np.ndarray | None
    barrel: float
    """The ground and the lens's distortion: see `GroundPlane`."""
    pictures: tuple[np.ndarray, np.ndarray]
    """This frame and the previous one, as `sharpen` takes them."""
    bonnet: np.ndarray | None

    def paint(self, ground: np.ndarray | None) -> np.ndarray:
        """float32 (h, w): each pixel's rate, or NaN. That of bool (h, w) `ground` is mostly the plane's."""
        inverse_depth = self.superpixels.paint(self.depth.inverse_depth)
        unknown = self.superpixels.paint(self.depth.weights) <= _KNOWN
        h, w = inverse_depth.shape
        x, y = self.egomotion.centred(np.arange(w, dtype=np.float32), np.arange(h, dtype=np.float32)[:, None])
        across, down, centre = (0.0, 0.0, 0.0) if self.plane is None else self.plane.tolist()
        plane = across * x + (down * y + centre)
        flat = ground if ground is not None and self.plane is not None else np.zeros((h, w), bool)
        np.copyto(inverse_depth, plane, where=flat)
        if self.egomotion.driving > 0.5:
            sharpen(inverse_depth, *self.pictures, self.egomotion, self.barrel)
            np.copyto(inverse_depth, plane, where=flat & (inverse_depth < _STANDS_OUT * plane))
        rates = self._rates(inverse_depth, x, y)
        rates[unknown & ~flat] = np.nan
        if self.bonnet is not None:
            rates[self.bonnet] = 0
        return rates

    def at(self, points: np.ndarray) -> np.ndarray:
        """(N,): the rates of the superpixels at (N, 2) working pixels, or NaN."""
        homes = read_at(self.superpixels.labels, points)
        inverse_depth = np.where(self.depth.weights[homes] > _KNOWN, self.depth.inverse_depth[homes], np.nan)
        return self._rates(inverse_depth, *self.egomotion.centred(*points.T))

    def of_ground(self, x: float, y: float) -> float:
        """The ground's rate at a working pixel. NaN above the horizon, and without a ground."""
        x, y = self.egomotion.centred(x, y)
        inverse_depth = 0.0 if self.plane is None else float(self.plane @ (x, y, 1))
        return float(self._rates(inverse_depth, x, y)) if inverse_depth > 0 else math.nan

    def _rates[Values: (float, np.ndarray)](self, inverse_depth: Values, x: Values, y: Values) -> Values:
        rates = inverse_depth * (self.egomotion.forwards / self.dt)
        return rates / np.maximum(1 - self.barrel * (x * x + y * y), 0.3) if self.barrel else rates
