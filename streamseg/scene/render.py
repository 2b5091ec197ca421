"""Renders a scene at any instant. Every surface is a plane, so each is one exact perspective warp."""

import functools
import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from . import textures
from .camera import FOCAL, WALL_DEPTH, Camera, focal_and_centre
from .things import CAST, PROPS, Thing

_STROLL = Camera(pan=0.07, shake=0.003, period=14.0)
_BACKDROP_DEPTH = 60.0
_NEAREST_GROUND = 1.5
_WALL_TOP = 0.0
_INSTANT = 1e-4
"""Seconds over which velocities are measured."""


@dataclass(frozen=True, eq=False)
class SceneFrame:
    """One picture and the truth about it. A thing's id is its place in `things`, counted from 1."""

    timestamp: float
    frame: np.ndarray
    """uint8 (H, W, 3), BGR."""
    labels: np.ndarray
    """int32 (H, W): the id of the thing seen at each pixel if it ever moves, else 0."""
    velocities: dict[int, tuple[float, float]]
    """Of each such thing's centre, in pixels per second in the image."""
    scene_velocities: dict[int, tuple[float, float]]
    """The same, had the camera stood still at this instant."""
    camera: np.ndarray
    """float64 (3, 3): maps the previous frame's pixels to this one's: the wall's, or all without parallax."""

    @property
    def mask(self) -> np.ndarray:
        """bool (H, W): the pixels that have a label."""
        return self.labels > 0


class Scene:
    """A park: ground, a wall, far hills, trees and moving things. The defaults give the demo.

    Iterating yields `duration * fps` frames, or endless ones if `duration` is None. `props` adds trees and
    signs, and `noise` is the sensor noise's standard deviation in grey levels.
    """

    def __init__(
        self,
        size: tuple[int, int] = (854, 480),
        *,
        fps: float = 30.0,
        duration: float | None = 6.0,
        seed: int = 0,
        camera: Camera = _STROLL,
        things: Sequence[Thing] = CAST,
        props: bool = True,
        noise: float = 1.5,
    ) -> None:
        self.size, self.fps, self.duration, self.seed = size, fps, duration, seed
        self.camera, self.things = camera, tuple(things)
        self._focal, self._centre = focal_and_centre(size)
        rng = np.random.default_rng(seed)
        self._planes = _paint_planes(size[1], seed)
        cast = [(index if thing.moves else 0, thing) for index, thing in enumerate(self.things, 1)]
        cast += [(0, thing) for thing in PROPS if props]
        cast.sort(key=lambda entry: -entry[1].distance)
        paint = functools.cache(_paint_thing)
        self._cast = [
            (
                label,
                thing,
                paint(thing.shape, thing.texture, max(round(thing.size * size[1]), 2), thing.aspect),
            )
            for label, thing in cast
        ]
        self._noise = np.rint(noise * rng.standard_normal(size[0] * size[1] * 6, np.float32)).astype(np.int16)

    def __iter__(self) -> Iterator[SceneFrame]:
        indices = itertools.count() if self.duration is None else range(round(self.duration * self.fps))
        return (self.at(index / self.fps) for index in indices)

    def frames(self) -> Iterator[np.ndarray]:
        """The pictures alone."""
        return (shot.frame for shot in self)

    def at(self, time: float, previous: float | None = None) -> SceneFrame:
        """The frame at `time`. Its `camera` starts from `previous`, by default one frame earlier."""
        width, height = self.size
        view = self._view(time)
        frame = _draw_planes([(texture, view @ placement) for texture, placement in self._planes], self.size)
        labels = np.zeros((height, width), np.int32)
        later_view = self._view(time + _INSTANT)
        velocities, scene_velocities = {}, {}
        for label, thing, sprite in self._cast:
            placement = self._place(thing, sprite, time)
            _draw_sprite(frame, labels, sprite, view @ placement, label)
            if label:
                middle = np.array([(sprite.shape[1] - 1) / 2, (sprite.shape[0] - 1) / 2, 1])
                now, later = placement @ middle, self._place(thing, sprite, time + _INSTANT) @ middle
                velocities[label] = _velocity(view @ now, later_view @ later)
                scene_velocities[label] = _velocity(view @ now, view @ later)
        start = np.random.default_rng([self.seed, abs(round(time * 1e6))]).integers(frame.size)
        frame = cv2.add(frame, self._noise[start : start + frame.size].reshape(frame.shape), dtype=cv2.CV_8U)
        wall = self._planes[1][1]
        before = self._view(time - 1 / self.fps if previous is None else previous)
        camera = view @ wall @ np.linalg.inv(before @ wall)
        return SceneFrame(time, frame, labels, velocities, scene_velocities, camera / camera[2, 2])

    def _view(self, time: float) -> np.ndarray:
        return self.camera.projection(time, self.size, self.seed)

    def _place(self, thing: Thing, sprite: np.ndarray, time: float) -> np.ndarray:
        centre, angle = thing.pose(time)
        step = thing.distance / self._focal
        across = step * np.array([math.cos(angle), math.sin(angle), 0])
        down = step * np.array([-math.sin(angle), math.cos(angle), 0])
        middle = np.append((centre * self.size - 0.5 - self._centre) * step, thing.distance)
        corner = middle - across * (sprite.shape[1] - 1) / 2 - down * (sprite.shape[0] - 1) / 2
        return _placement(across, down, corner)


@functools.lru_cache(maxsize=1)
def _paint_planes(height: int, seed: int) -> list[tuple[np.ndarray, np.ndarray]]:
    """The backdrop, wall and ground, each with the (4, 3) matrix from its texels to the world."""
    rng, width, focal = np.random.default_rng(seed), 4 * height, FOCAL * height
    step = _BACKDROP_DEPTH / focal
    rows = round(0.62 * height)
    backdrop = textures.backdrop(rng, width, rows)
    far = _placement((step, 0, 0), (0, step, 0), (-width / 2 * step, -0.9 * rows * step, _BACKDROP_DEPTH))
    step = WALL_DEPTH / focal
    wall = textures.wall(rng, width, math.ceil((1 - _WALL_TOP) / step) + 2)
    middle = _placement((step, 0, 0), (0, step, 0), (-width / 2 * step, _WALL_TOP, WALL_DEPTH))
    step = 4 / focal
    depths = np.arange(WALL_DEPTH, _NEAREST_GROUND, -step, dtype=np.float32)
    ground = textures.ground(rng, width, depths, 1 / step, focal)
    near = _placement((step, 0, 0), (0, 0, -step), (-width / 2 * step, 1, WALL_DEPTH))
    return [(_finish(backdrop), far), (_finish(wall), middle), (_finish(ground), near)]


def _placement(*across_down_corner: Sequence[float] | np.ndarray) -> np.ndarray:
    return np.vstack([np.array(across_down_corner).T, [0, 0, 1]])


def _finish(image: np.ndarray) -> np.ndarray:
    """Soften as a lens does, which also keeps detail from flickering as it crosses pixels."""
    return np.rint(cv2.GaussianBlur(image, (3, 3), 0.5).clip(0, 255)).astype(np.uint8)


def _paint_thing(shape: str, texture: str | None, height: int, aspect: float | None) -> np.ndarray:
    return _finish(np.pad(textures.cut_out(shape, texture, height, aspect), ((2, 2), (2, 2), (0, 0))))


def _velocity(now: np.ndarray, later: np.ndarray) -> tuple[float, float]:
    x, y = (later[:2] / later[2] - now[:2] / now[2]) / _INSTANT
    return float(x), float(y)


def _shifted(warp: np.ndarray, left: int, top: int) -> np.ndarray:
    return np.array([[1, 0, -left], [0, 1, -top], [0, 0, 1]]) @ warp


def _draw_planes(planes: list[tuple[np.ndarray, np.ndarray]], size: tuple[int, int]) -> np.ndarray:
    """Draw endlessly mirrored textures by their warps, each from the line of its first row to the next's."""
    width, height = size
    frame = np.zeros((height, width, 3), np.uint8)
    lines = [np.cross(warp[:, 0], warp[:, 2]) for _, warp in planes[1:]]
    edges = [np.full(width, -2.0), *(-(a * np.arange(width) + c) / b for a, b, c in lines)]
    ends = [edge.max() + 2 for edge in edges[1:]] + [height]
    for (texture, warp), edge, end in zip(planes, edges, ends, strict=True):
        top, solid, bottom = (int(np.clip(row, 0, height)) for row in (edge.min(), edge.max() + 2, end))
        if top >= bottom:
            continue
        rim = frame[top:solid].astype(np.float32)
        band = frame[top:bottom]
        cv2.warpPerspective(
            texture, _shifted(warp, 0, top), band.shape[1::-1], band, borderMode=cv2.BORDER_REFLECT
        )
        cover = (np.arange(top, solid)[:, None] - edge + 0.5).clip(0, 1).astype(np.float32)[..., None]
        frame[top:solid] = rim + (frame[top:solid] - rim) * cover + 0.5
    return frame


def _draw_sprite(
    frame: np.ndarray, labels: np.ndarray, sprite: np.ndarray, warp: np.ndarray, label: int
) -> None:
    rows, columns = sprite.shape[:2]
    corners = warp @ np.array([[0, columns, 0, columns], [0, 0, rows, rows], [1, 1, 1, 1]])
    if corners[2].min() < 0.1:
        return
    corners = corners[:2] / corners[2]
    left, top = np.maximum(np.floor(corners.min(axis=1)), 0).astype(int)
    right, bottom = np.minimum(np.ceil(corners.max(axis=1)), frame.shape[1::-1]).astype(int)
    if left >= right or top >= bottom:
        return
    patch = cv2.warpPerspective(sprite, _shifted(warp, left, top), (right - left, bottom - top))
    alpha = cv2.extractChannel(patch, 3)
    box = np.s_[top:bottom, left:right]
    behind = cv2.multiply(frame[box], cv2.cvtColor(255 - alpha, cv2.COLOR_GRAY2BGR), scale=1 / 255)
    frame[box] = cv2.add(behind, cv2.cvtColor(patch, cv2.COLOR_BGRA2BGR))
    labels[box][alpha > 127] = label
