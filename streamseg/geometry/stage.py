"""The geometry of each frame: egomotion, then depth and ground, then the cues that follow from them."""

import math

import cv2
import numpy as np

from .._support.jit import kernel
from ..frames.picture import Picture
from ..motion.matches import read_at
from ..superpixels.graph import Superpixels
from .alignment import Aligner
from .bonnet import Bonnet
from .closing import Closing
from .columns import column_cues
from .depth import Depth, pool, speed_up
from .egomotion import Egomotion, EgomotionFilter
from .estimator import Motion
from .ground import Votes, lay_flat, vote
from .ground_memory import GroundMemory
from .lines import split_steps
from .neighbours import Neighbours
from .plane import GroundPlane
from .result import Geometry
from .rigidity import height, line_cues
from .steps import Steps, find_steps

_IS_GROUND = 0.27
"""The belief from which a superpixel is ground."""


class GeometryEstimator:
    """Keeps the camera's course and the ground from frame to frame."""

    def __init__(self) -> None:
        self._egomotion = EgomotionFilter()
        self._plane = GroundPlane()
        self._history: tuple[np.ndarray, np.ndarray] | None = None
        """The last labels, and rows of their Depth, their Votes and the inverse depth of their Steps."""
        self._blurred: tuple[np.ndarray, np.ndarray] | None = None
        """The last picture that was aligned, and its blurred grey."""
        self._memory = GroundMemory()
        self.bonnet = Bonnet()

    def update(
        self, picture: Picture, superpixels: Superpixels, step: np.ndarray, motion: Motion, moving: np.ndarray
    ) -> Geometry:
        """`step` is float32 (K, 2): each superpixel's mean flow. `moving` is the last frame's soft mask."""
        if motion.at_rest:
            self._egomotion, self._history = EgomotionFilter(), None
            return Geometry(ground=self._memory.mask, closing=math.nan if motion.blind else 0.0)
        egomotion = self._egomotion.update(motion, moving)
        if egomotion is None or not egomotion.travel:
            self._history = None
            rate = math.nan if egomotion is None else 0.0
            self._memory.follow(motion.homography, 0.0)
            return Geometry(egomotion=egomotion, ground=self._memory.mask, closing=rate)
        return self._travel(picture, superpixels, step, motion, egomotion)

    def _travel(
        self,
        picture: Picture,
        superpixels: Superpixels,
        step: np.ndarray,
        motion: Motion,
        egomotion: Egomotion,
    ) -> Geometry:
        depth, votes, inverse_depth, inside = self._look_back(superpixels, step, motion)
        barrel, centres = self._plane.barrel, superpixels.centre
        lines = split_steps(egomotion, centres, step, barrel)
        pictures = self._blur(picture, motion)
        aligner = Aligner(superpixels, *pictures, egomotion, lines)
        expected = inverse_depth * lines.lever if egomotion.driving > 0.5 else None
        fit = find_steps(aligner, lines, superpixels.edges, expected)
        steps = Steps.of(fit, aligner, lines, inside, egomotion)
        faster = speed_up(lines, steps, depth)

        ground = None
        if (plane := self._plane.update(lines, steps, egomotion, faster)) is not None:
            ground, fit = lay_flat(plane, aligner, lines, steps, egomotion)
            steps = Steps.of(fit, aligner, lines, inside, egomotion)
        neighbours = Neighbours(superpixels)
        road = None if ground is None else (ground.inverse_depth, votes.like_road(ground))
        depth = pool(lines, steps, neighbours, road, depth, faster, egomotion.forwards)
        cues = line_cues(centres, step, motion, egomotion, lines, steps, ground)

        if plane is None or ground is None:
            self._memory.follow(motion.homography, egomotion.travel)
        else:
            sharpness, noise = aligner.sharpness, egomotion.noise
            votes = vote(superpixels, plane, ground, lines, steps, sharpness, depth, noise, inside, votes)
            belief = cues["ground"] = votes.belief(ground, neighbours)
            self._see_ground(picture, superpixels.paint(belief) > _IS_GROUND, plane, egomotion)
            # Upright things fill columns only if the camera is about level.
            if upright := egomotion.driving * egomotion.level:
                cues["height"] = upright * height(depth.inverse_depth, ground)
                surface = plane, ground, belief, votes.like_road(ground)
                columns = column_cues(superpixels, *surface, depth.inverse_depth, lines.lever, cues["behind"])
                cues["floating"], cues["surrounded"], cues["sunken"] = upright * columns
        self._history = superpixels.labels, np.array([*depth, *votes, steps.inverse_depth])

        closing = Closing(superpixels, depth, egomotion, motion.dt, plane, barrel, pictures, self.bonnet.mask)
        return Geometry(cues, egomotion, *_course(picture, egomotion, motion.dt), self._memory.mask, closing)

    def _see_ground(
        self, picture: Picture, mask: np.ndarray, plane: np.ndarray, egomotion: Egomotion
    ) -> None:
        if egomotion.driving:
            _, down, centre = plane.tolist()
            horizon = (len(mask) - 1) / 2 - egomotion.unit * centre / down
            self.bonnet.update(picture.bgr, horizon, down / egomotion.unit)
        self._memory.see(mask, self.bonnet.mask)

    def _blur(self, picture: Picture, motion: Motion) -> tuple[np.ndarray, np.ndarray]:
        """This picture and the previous one, grey and slightly blurred."""
        last, now = self._blurred, cv2.GaussianBlur(picture.grey, (3, 3), 0)
        self._blurred = picture.bgr, now
        if last is not None and last[0] is motion.previous:
            return now, last[1]
        return now, cv2.GaussianBlur(cv2.cvtColor(motion.previous, cv2.COLOR_BGR2GRAY), (3, 3), 0)

    def _look_back(
        self, superpixels: Superpixels, step: np.ndarray, motion: Motion
    ) -> tuple[Depth, Votes, np.ndarray, np.ndarray]:
        """The history where each superpixel was, and whether that was in view and it is watched."""
        rows, inside = np.zeros((6, len(step)), np.float32), np.empty(len(step), bool)
        labels, history = self._history or (superpixels.labels, rows)
        _fetch(labels, history, superpixels.centre + step, rows, inside)
        if motion.watched is not None:
            inside &= read_at(motion.watched, superpixels.centre)
        return Depth(*rows[:2]), Votes(*rows[2:5]), rows[5], inside


@kernel
def _fetch(
    labels: np.ndarray, history: np.ndarray, origins: np.ndarray, rows: np.ndarray, inside: np.ndarray
) -> None:
    h, w = labels.shape
    for k in range(len(origins)):
        x, y = min(max(origins[k, 0], 1), w - 2), min(max(origins[k, 1], 1), h - 2)
        inside[k], j = x == origins[k, 0] and y == origins[k, 1], labels[int(y + 0.5), int(x + 0.5)]
        for row in range(len(rows)):
            rows[row, k] = history[row, j]


def _course(picture: Picture, egomotion: Egomotion, dt: float) -> tuple[tuple[float, float] | None, float]:
    """`Geometry.heading` and `Geometry.turn`: the epipole, and how fast the scene sweeps past it."""
    ex, ey, ez = egomotion.epipole.tolist()
    if ez <= 0 or egomotion.driving < 0.2:
        return None, 0.0
    swept, _, depth = (egomotion.rotation @ egomotion.epipole).tolist()
    (h, w), unit = egomotion.shape, egomotion.unit
    places = np.array([(ex / ez, ey / ez), (swept / max(depth, 0.1), 0)]) * unit + ((w - 1) / 2, (h - 1) / 2)
    (x, y), (swept_x, _) = picture.to_input(places).tolist()
    return (x, y), (x - swept_x) / dt
