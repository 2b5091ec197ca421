"""One region followed through time, which becomes an object once its evidence holds up."""

import math
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from .regions import Region

LONGEST_STEP = 0.2
"""Seconds. Evidence comes by the frame, so a slower stream's frames count for this long each."""
_VELOCITY_MEMORY, _DRIFT_MEMORY, _EVIDENCE_MEMORY, _SIZE_MEMORY = 0.08, 0.5, 0.5, 0.7
"""Seconds over which these running means forget."""
_PATH_MEMORY = 1.5
_STOPPED = 0.3
"""A thing that has slowed to this share of its speed has stopped, even if part of it is hidden."""


class Stray(NamedTuple):
    """A blob of a track, beside the track's largest."""

    offset: complex
    """From the largest blob's centre to its own."""
    ratio: float
    """Its area over that blob's, as it was `seconds` ago and has been since."""
    seconds: float
    way: complex
    """How far it has moved through the scene in that time."""


@dataclass(eq=False)
class Track:
    """The running state of a region."""

    key: int
    region: Region
    id: int = 0
    """0 until confirmed."""
    age: float = 0.0
    frames: int = 0
    """Frames in which it was on the mask."""
    clear: float = 0.0
    """Seconds of those in which it clearly moved, counted in steps of up to LONGEST_STEP."""
    absent: float = 0.0
    """Seconds since it was last on the mask, counted in the same way."""
    doubted: float = 0.0
    """The same since it was last accepted."""
    idle: float = 0.0
    """Seconds since it was last seen to move."""
    idle_frames: int = 0
    divided: float = 0.0
    """Seconds for which its pieces have moved as two bodies."""
    strays: list[Stray] = field(default_factory=list)
    """Its larger blobs, other than the largest."""
    joined: float = 0.0
    """Seconds for which it has moved as one with a larger track that it touches."""
    velocity: complex = 0j
    scene_velocity: complex = 0j
    drift: complex = 0j
    """Its scene velocity over a longer time, in which a shake cancels and a creep does not."""
    cruise: complex = 0j
    """Its scene velocity over the time in which it was in full view."""
    size: float = 0.0
    """Its largest recent area."""
    size_alone: float = 0.0
    """That size when it last shared no blob."""
    lab: np.ndarray = field(default_factory=lambda: np.zeros(3))
    """Its colour while it was in full view."""
    travel: complex = 0j
    """How far it has moved through the scene."""
    progress: complex = 0j
    """The same by its centroid, of late. The flow does not see a small thing move."""
    path: float = 0.0
    """The length of that centroid's path."""
    pace: float = 0.0
    """Its mean speed in the picture."""
    cues: np.ndarray = field(default_factory=lambda: np.zeros(1, np.float32))
    """Running means of its region's cues."""
    odds: float = 0.0
    """Log-odds that it is a moving thing."""
    proof: float = 0.0
    """Those log-odds above the bar, summed over the frames since that sum was last 0, up to a limit."""
    confidence: float = 1.0
    """The probability that most of its pixels are on one."""
    crowded: bool = False
    """Whether it shares a blob, so that its region may hold parts of another."""
    parted: bool = False
    """Whether it came from a split, and so may share a blob before it has an id."""
    offcut: bool = False
    """Whether it began on another track's pixels and has shown no outline, like a ghost or a shadow."""
    accepted: bool = False
    """Whether it is on the reported mask."""
    arrived: bool = False
    """Whether it has moved clearly enough to be held when it stops."""
    _weight: float = 0.0

    @property
    def radius(self) -> float:
        return math.sqrt(self.size / math.pi)

    def twin(self, region: Region) -> Track:
        """The track of a part that has left. It may be a mere shadow, so it is judged by its own cues."""
        twin = replace(self, id=0, region=region, strays=[], clear=0.0, travel=0j, _weight=0.0)
        twin.accepted = twin.arrived = False
        return twin

    def see(self, region: Region, dt: float) -> None:
        """Take in this frame's region."""
        step = min(dt, LONGEST_STEP)
        moved = region.centre - self.region.centre - (region.velocity - region.scene_velocity) * dt
        fade = math.exp(-step / _PATH_MEMORY) * (self.frames > 0)
        self.progress, self.path = fade * (self.progress + moved), fade * (self.path + abs(moved))
        self.pace += max(step / _PATH_MEMORY, 1 / (self.frames + 1)) * (abs(region.velocity) - self.pace)
        self.region, self.absent = region, 0.0
        self.frames += 1
        rate = max(1 - math.exp(-step / _VELOCITY_MEMORY), 1 / self.frames)
        self.velocity += rate * (region.velocity - self.velocity)
        self.scene_velocity += rate * (region.scene_velocity - self.scene_velocity)
        self.drift += max(step / _DRIFT_MEMORY, 1 / self.frames) * (region.scene_velocity - self.drift)
        self.travel += region.scene_velocity * dt
        if self.crowded and self.size:
            self.size += (region.area - self.size) * step / (2 * _SIZE_MEMORY)
        else:
            self.size = self.size_alone = max(region.area, self.size * math.exp(-step / _SIZE_MEMORY))
        whole = max(
            (0.05 if self.crowded else 0.3) * rate * min(region.area / self.size, 1) ** 4, 1 / self.frames**2
        )
        stopped = abs(self.scene_velocity) < _STOPPED * abs(self.cruise)
        self.cruise += (rate if stopped and self.crowded else whole) * (region.scene_velocity - self.cruise)
        self.lab = self.lab + whole * (region.lab - self.lab)

    def note(self, cues: np.ndarray, dt: float, *, moving: bool) -> None:
        """Take in this frame's cues, unless it has arrived and stopped, which is no evidence against it."""
        step = min(dt, LONGEST_STEP)
        self.idle, self.idle_frames = (0.0, 0) if moving else (self.idle + dt, self.idle_frames + 1)
        if moving or not self.arrived:
            self._weight = self._weight * math.exp(-step / _EVIDENCE_MEMORY) + 1
            self.cues = self.cues + (cues - self.cues) / self._weight

    def miss(self, dt: float, camera_velocity: complex) -> None:
        """Coast for a frame in which it is hidden."""
        self.absent += min(dt, LONGEST_STEP)
        self.region = self.region._replace(centre=self.region.centre + (self.cruise + camera_velocity) * dt)
