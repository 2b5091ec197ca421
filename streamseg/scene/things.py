"""The things that stand or move in a scene."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from .camera import FOCAL, HORIZON, WALL_DEPTH


@dataclass(frozen=True)
class Thing:
    """A flat cut-out facing the camera. Without a velocity or path it is scenery, and can hide others.

    Places are (x, y) in shares of the picture's width and height, as the camera at rest sees them.
    """

    shape: str = "ball"
    """One of ball, box, bus, balloon, person, tree and sign."""
    size: float = 0.25
    """Height, as a share of the picture's."""
    at: tuple[float, float] = (0.5, 0.7)
    """Its centre at time 0."""
    velocity: tuple[float, float] = (0.0, 0.0)
    """Per second."""
    path: Callable[[float], tuple[float, float]] | None = None
    """A further offset as a function of time."""
    start: float = 0.0
    """It rests until this time."""
    stop: float = math.inf
    """It rests from this time on."""
    spin: float = 0.0
    """Degrees per second, clockwise."""
    aspect: float | None = None
    """Width over height, if not the shape's own."""
    texture: str | None = None
    """One of astronaut, face, suit, cat, coffee, rocket, tissue, brick, grass and gravel."""
    depth: float | None = None
    """Distance in camera heights. By default it starts on the ground, or else just before the wall."""

    @property
    def moves(self) -> bool:
        """Whether it ever moves."""
        return any(self.velocity) or self.path is not None or self.spin != 0

    @property
    def distance(self) -> float:
        """`depth`, or its default."""
        below_horizon = self.at[1] + self.size / 2 - HORIZON
        return self.depth or FOCAL / max(below_horizon, FOCAL / (0.95 * WALL_DEPTH))

    def pose(self, time: float) -> tuple[np.ndarray, float]:
        """Its centre, and its angle in radians."""
        elapsed = max(min(time, self.stop) - self.start, 0.0)
        offset = self.path(elapsed) if self.path else (0.0, 0.0)
        return np.add(self.at, offset) + np.multiply(self.velocity, elapsed), math.radians(
            self.spin * elapsed
        )


def _drive(time: float) -> tuple[float, float]:
    # Jumps back to its start while far outside the picture.
    return 1.5 - (0.17 * time + 1.5) % 2.7, 0.0


def _float(time: float) -> tuple[float, float]:
    return -0.2 * math.cos(0.75 * time), 0.08 * math.sin(1.5 * time + 0.6)


def _bounce(time: float) -> tuple[float, float]:
    return 0.3 * math.sin(0.7 * time - 1.0), -0.16 * abs(math.sin(2.1 * time))


CAST = (
    Thing("bus", 0.2, (0.8, 0.6), path=_drive),
    Thing("balloon", 0.28, (0.45, 0.25), path=_float),
    Thing("ball", 0.2, (0.5, 0.84), path=_bounce, spin=50),
)
"""The demo's moving things."""

PROPS = tuple(
    Thing(shape, size, (x + repeat, foot - size / 2))
    for repeat in (-1.9, 0.0, 1.9, 3.8)
    for shape, size, x, foot in (
        ("tree", 0.5, 0.1, 0.66),
        ("sign", 0.2, 0.56, 0.65),
        ("tree", 0.42, 0.9, 0.63),
        ("tree", 0.56, 1.4, 0.68),
    )
)
"""Scenery that stands on the ground before the wall."""
