"""A drive along a street, with true depth. Units are metres; x is to the right and z along the street."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from .raycast import GROUND, SKY, cast

_BUMP_HERTZ = np.array([1.3, 2.9, 4.3])
_TICK = 0.005
"""Seconds between the points at which the path is summed."""
_FINE = 2
"""Rays per pixel along each side."""


@dataclass(frozen=True)
class Block:
    """A box that stands on the ground: a house, a wall, a car or a walker."""

    at: tuple[float, float]
    """The x of its middle and the z of its near face, at time 0."""
    size: tuple[float, float, float] = (1.8, 1.5, 4.2)
    """Width, height and length. The default is a car's."""
    velocity: tuple[float, float] = (0.0, 0.0)
    """Per second, along x and z."""
    texture: str = "coffee"
    """As for a `Thing`."""

    def corners(self, time: float) -> tuple[tuple[float, ...], tuple[float, ...]]:
        """Its least and its greatest (x, y, z), with y down from the ground."""
        x, z = (start + speed * time for start, speed in zip(self.at, self.velocity, strict=True))
        width, height, length = self.size
        return (x - width / 2, -height, z), (x + width / 2, 0.0, z + length)


HOUSES = tuple(
    Block((side * (13 + row % 3), 16 * row - 20 + 3 * side), (10, 6 + 2 * (row % 2), 14), texture=texture)
    for row, pair in enumerate([("brick", "tissue"), ("cat", "brick"), ("grass", "astronaut")] * 2)
    for side, texture in zip((-1, 1), pair, strict=True)
)
"""Two rows of houses, which end 75 metres ahead."""


@dataclass(frozen=True, eq=False)
class DriveFrame:
    """One picture and the truth about it. Arrays are (H, W)."""

    timestamp: float
    frame: np.ndarray
    """uint8 (H, W, 3), BGR."""
    depth: np.ndarray
    """float32: metres from the camera's plane. inf for the sky, and NaN for the bonnet."""
    time_to_contact: np.ndarray
    """float32: `depth` over the speed at which it shrinks, turning aside. inf if it does not."""
    ground: np.ndarray
    """bool."""
    labels: np.ndarray
    """int32: the place in `blocks`, counted from 1, of the block that is seen, else 0."""
    mask: np.ndarray
    """bool: the blocks that move."""
    heading: tuple[float, float] | None
    """The (x, y) that the camera travels towards, if it travels forwards."""


@dataclass(frozen=True)
class Drive:
    """Iterating yields `duration * fps` frames from a camera that starts at (0, 0) and looks along z."""

    blocks: Sequence[Block] = ()
    speed: float | Callable[[float], float] = 6.0
    """Metres per second, or that as a function of time. It is negative in reverse."""
    turn: float = 0.0
    """Degrees per second to the right."""
    bumps: float = 0.0
    """Degrees by which the road typically makes the camera pitch and roll."""
    height: float = 1.4
    pitch: float = 0.0
    """Degrees by which the camera looks down."""
    field_of_view: float = 70.0
    """Degrees across the picture's width."""
    fisheye: bool = False
    """Make distance from the picture's centre proportional to the angle, as a wide lens does."""
    bonnet: float = 0.0
    """The share of the picture's height that a glossy bonnet covers."""
    scenery: Sequence[Block] = HOUSES
    size: tuple[int, int] = (854, 480)
    fps: float = 15.0
    duration: float = 2.0
    noise: float = 1.5
    """The sensor noise's standard deviation, in grey levels."""

    def __iter__(self) -> Iterator[DriveFrame]:
        return (self.at(index / self.fps) for index in range(round(self.duration * self.fps)))

    def frames(self) -> Iterator[np.ndarray]:
        """The pictures alone."""
        return (shot.frame for shot in self)

    def at(self, time: float) -> DriveFrame:
        """The frame at `time`."""
        place, velocity, rotation = self._pose(time)
        blocks = [*self.blocks, *self.scenery]
        boxes = np.array([block.corners(time) for block in blocks], float).reshape(-1, 2, 3)
        rays, names = cv2.transform(self._rays, rotation), [block.texture for block in blocks]
        colours, lengths, met = cast(rays, place, boxes, names, 1 / self._focal)
        met, lengths = met[::_FINE, ::_FINE], lengths[::_FINE, ::_FINE]
        depth = np.where(met == SKY, np.inf, lengths * self._rays[::_FINE, ::_FINE, 2])
        picture = cv2.resize(colours, self.size, interpolation=cv2.INTER_AREA)
        self._add_bonnet(picture, depth, met)
        picture = picture + self.noise * np.random.default_rng(abs(round(time * 1e6))).standard_normal(
            picture.shape, np.float32
        )

        # GROUND and SKY are negative, so they read the two rows at the end.
        velocities = np.array(
            [*((block.velocity[0], 0, block.velocity[1]) for block in blocks), (0, 0, 0), (0, 0, 0)]
        )
        closing = ((velocity - velocities) @ rotation[:, 2]).astype(np.float32)[met]
        seconds = np.divide(
            depth, closing, out=np.full_like(depth, np.inf), where=(closing > 1e-6) & (met != SKY)
        )
        labels = np.where((met >= 0) & (met < len(self.blocks)), met + 1, 0)
        frame, moving = np.rint(picture.clip(0, 255)).astype(np.uint8), velocities[met].any(axis=2)
        return DriveFrame(
            time, frame, depth, seconds, met == GROUND, labels, moving, self._heading(velocity @ rotation)
        )

    @cached_property
    def _focal(self) -> float:
        half = math.radians(self.field_of_view) / 2
        return self.size[0] / 2 / (half if self.fisheye else math.tan(half))

    @cached_property
    def _rays(self) -> np.ndarray:
        """float32 (2 H, 2 W, 3): directions in the camera's axes."""
        x, y = np.meshgrid(
            *(((np.arange(_FINE * side) + 0.5) / _FINE - side / 2) / self._focal for side in self.size)
        )
        if not self.fisheye:
            return np.dstack([x, y, np.ones_like(x)]).astype(np.float32)
        angle = np.hypot(x, y)
        return np.dstack([x * np.sin(angle) / angle, y * np.sin(angle) / angle, np.cos(angle)]).astype(
            np.float32
        )

    def _pose(self, time: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The camera's place and velocity, and the rotation from its axes to the world's."""
        ticks = max(round(time / _TICK), 1)
        times = np.append((np.arange(ticks) + 0.5) * time / ticks, time)
        speeds = [self.speed(each) if callable(self.speed) else self.speed for each in times.tolist()]
        yaws = math.radians(self.turn) * times
        velocities = (np.array([np.sin(yaws), 0 * yaws, np.cos(yaws)]) * speeds).T
        place = velocities[:-1].mean(axis=0) * time - (0, self.height, 0)
        pitch, roll = self.bumps * np.sin(math.tau * _BUMP_HERTZ * time + [[0], [2]]) @ (1.0, 0.6, 0.3)
        turns = (0, yaws[-1], 0), (-math.radians(self.pitch + pitch), 0, math.radians(roll))
        yaw, tilt = (cv2.Rodrigues(np.array(turn))[0] for turn in turns)
        return place, velocities[-1], yaw @ tilt

    def _heading(self, velocity: np.ndarray) -> tuple[float, float] | None:
        """Where a direction in the camera's axes is seen."""
        if velocity[2] <= 0:
            return None
        aside = math.hypot(*velocity[:2]) + 1e-12
        radius = math.atan2(aside, velocity[2]) if self.fisheye else aside / velocity[2]
        x, y = velocity[:2] / aside * radius * self._focal + np.divide(self.size, 2) - 0.5
        return float(x), float(y)

    def _add_bonnet(self, picture: np.ndarray, depth: np.ndarray, met: np.ndarray) -> None:
        """Paint a curved bonnet with a seam, which mirrors the top of the picture faintly."""
        if not self.bonnet:
            return
        width, height = self.size
        edge = height * (1 - self.bonnet * (1 - 0.4 * np.linspace(-1, 1, width) ** 2))
        below = np.arange(height)[:, None] - edge
        paint = 0.12 * cv2.blur(picture[::-1], (9, 9)) + (50, 40, 130)
        paint[np.abs(below - 0.4 * self.bonnet * height) < 1] *= 0.4
        picture[below > 0], depth[below > 0], met[below > 0] = paint[below > 0], np.nan, SKY
