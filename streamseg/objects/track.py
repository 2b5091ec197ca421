"""One region followed through time, which becomes an object once its evidence holds up."""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

_VELOCITY_MEMORY = 0.08
_EVIDENCE_MEMORY = 0.4
_SIZE_MEMORY = 0.7
"""Seconds over which these running means forget."""


class Region(NamedTuple):
    """One frame's view of a track, in working pixels and seconds. Points and vectors are complex: x + iy."""

    area: float
    centre: complex
    box: tuple[float, float, float, float]
    lab: tuple[float, float, float]
    velocity: complex
    scene_velocity: complex
    activity: float
    """The share of it that the flow explains better than the camera's motion does."""
    support: float
    """Log-odds that it is a moving object, from this frame's cues."""
    merit: float
    """Log-odds that, given that, most of its pixels are the object's."""


@dataclass(eq=False)
class Track:
    """The running state of a region."""

    key: int
    region: Region
    id: int = 0
    """0 until confirmed."""
    age: float = 0.0
    frames: int = 0
    """Frames in which it was seen to move."""
    absent: float = 0.0
    """Seconds since it was last in the mask."""
    idle: float = 0.0
    """Seconds since it was last seen to move."""
    divided: float = 0.0
    """Seconds for which it has moved as two parts."""
    joined: float = 0.0
    """Seconds for which it has moved as one with a larger track that it touches."""
    velocity: complex = 0j
    scene_velocity: complex = 0j
    activity: float = 0.0
    support: float = 0.0
    merit: float = 0.0
    size: float = 0.0
    """Its largest recent area."""
    travel: complex = 0j
    """How far it has moved through the scene."""
    cruise: complex = 0j
    """Its scene velocity over the time in which it was in full view."""
    rival: bool = False
    """Whether it came from a split, and so may share a blob before it has an id."""
    accepted: bool = False
    silhouette: np.ndarray | None = field(default=None, repr=False)
    """While it stands still: bool pixels, whose top left corner is at `corner`."""
    corner: complex = 0j
    _weight: float = 0.0

    @property
    def radius(self) -> float:
        return math.sqrt(self.size / math.pi)

    def see(self, region: Region, dt: float, *, moving: bool) -> None:
        """Take in this frame's region."""
        self.region, self.absent = region, 0.0
        rate = 1 - math.exp(-dt / _VELOCITY_MEMORY) if self._weight else 1.0
        self.velocity += rate * (region.velocity - self.velocity)
        self.scene_velocity += rate * (region.scene_velocity - self.scene_velocity)
        self.travel += region.scene_velocity * dt
        self.size = max(region.area, self.size * math.exp(-dt / _SIZE_MEMORY))
        self.cruise += (rate if rate == 1 else 0.3 * rate * (region.area / self.size) ** 4) * (
            region.scene_velocity - self.cruise
        )
        self.idle = 0.0 if moving else self.idle + dt
        self.frames += moving
        if self.silhouette is None:
            self._weight = self._weight * math.exp(-dt / _EVIDENCE_MEMORY) + dt
            self.support += dt / self._weight * (region.support - self.support)
            self.merit += dt / self._weight * (region.merit - self.merit)
            self.activity += dt / self._weight * (region.activity - self.activity)

    def miss(self, dt: float, camera_velocity: complex) -> None:
        """Coast for a frame in which it is hidden."""
        self.absent += dt
        centre = self.region.centre + (self.cruise + camera_velocity) * dt
        self.region, self.silhouette = self.region._replace(centre=centre), None
