"""The geometry of each frame: egomotion, then nearness and ground, then the cues that follow from them."""

import math

import cv2
import numpy as np

from .._support.quantile import quantile
from ..frames.picture import Picture
from ..motion.matches import read_at
from ..superpixels.graph import Superpixels
from .alignment import Aligner
from .bonnet import Bonnet
from .depth import Depth, Steps
from .egomotion import Egomotion, EgomotionFilter
from .estimator import Motion
from .ground import Ground, GroundMemory, Votes, vote
from .neighbours import Neighbours
from .plane import GroundPlane
from .result import Closing, Geometry
from .rigidity import rigidity_cues

_IS_GROUND = 0.27
"""The belief from which a superpixel is ground."""
_STREAMS = 2.0
"""Working pixels that the nearest ground must step for a bonnet to stand out."""
_KNOWN = 0.03
"""The weight of evidence from which a nearness is known."""


class GeometryEstimator:
    """Keeps the camera's course and the ground from frame to frame."""

    def __init__(self) -> None:
        self._egomotion = EgomotionFilter()
        self._plane = GroundPlane()
        self._history: tuple[np.ndarray, np.ndarray] | None = None
        """The last labels, and their Depth and Votes as four rows."""
        self._memory = GroundMemory()
        self.bonnet = Bonnet()

    def update(
        self, picture: Picture, superpixels: Superpixels, step: np.ndarray, motion: Motion
    ) -> Geometry:
        """`step` is float32 (K, 2): each superpixel's mean flow."""
        if motion.at_rest:
            self._egomotion, self._history = EgomotionFilter(), None
            return Geometry(ground=self._memory.mask, closing=math.nan if motion.blind else 0.0)
        egomotion = self._egomotion.update(motion)
        if egomotion is None or not egomotion.travel:
            self._history = None
            rate = math.nan if egomotion is None else 0.0
            self._memory.follow(motion.homography, 0.0)
            return Geometry(egomotion=egomotion, ground=self._memory.mask, closing=rate)

        depth, votes, inside = self._look_back(superpixels, step, motion)
        barrel = self._plane.barrel
        previous = cv2.cvtColor(motion.previous, cv2.COLOR_BGR2GRAY)
        aligner, neighbours = (
            Aligner(superpixels, picture.grey, previous, egomotion, barrel),
            Neighbours(superpixels),
        )
        steps = Steps.measure(aligner, neighbours, step, inside, egomotion.noise)
        speed_up = _speed_up(steps, depth.nearness)

        plane = self._plane.update(steps, egomotion, speed_up)
        ground = None if plane is None else Ground.test(steps, plane)
        steps = steps if ground is None else ground.mended(steps)
        depth, belief = steps.pooled(neighbours, depth, speed_up), np.zeros(len(step), np.float32)
        if ground is not None:
            votes = vote(ground, steps, depth, superpixels, votes)
            belief = votes.belief(ground, neighbours)
            if egomotion.driving and ground.along.max() > _STREAMS:
                self.bonnet.update(picture.bgr)
            self._memory.see(superpixels.paint(belief) > _IS_GROUND, self.bonnet.mask)
        else:
            self._memory.follow(motion.homography, egomotion.travel)
        self._history = superpixels.labels, np.array([*depth, *votes])

        per_second = float(egomotion.epipole[2]) / motion.dt
        rates = np.where(depth.weights > _KNOWN, steps.sharpened(depth) * per_second, np.nan)
        if self.bonnet.mask is not None:
            rates[read_at(self.bonnet.mask, superpixels.centre)] = 0
        return Geometry(
            rigidity_cues(superpixels, step, motion, egomotion, steps, depth.nearness, ground, belief),
            egomotion,
            _heading(picture, egomotion),
            self._memory.mask,
            Closing(superpixels, rates, _in_pixels(plane, egomotion, per_second), barrel),
        )

    def _look_back(
        self, superpixels: Superpixels, step: np.ndarray, motion: Motion
    ) -> tuple[Depth, Votes, np.ndarray]:
        """The history where each superpixel was, and whether that was in view and it is watched."""
        origins = superpixels.centre + step
        last = np.array(superpixels.labels.shape[::-1], np.float32) - 2
        clipped = np.minimum(np.maximum(origins, 1), last)
        inside = (origins[:, 0] == clipped[:, 0]) & (origins[:, 1] == clipped[:, 1])
        if motion.watched is not None:
            inside &= read_at(motion.watched, superpixels.centre)
        rows = np.zeros((4, len(step)), np.float32)
        if self._history is not None:
            rows = self._history[1].take(read_at(self._history[0], clipped + 0.5), axis=1)
        return Depth(*rows[:2]), Votes(*rows[2:]), inside


def _speed_up(steps: Steps, before: np.ndarray) -> float:
    """The distance travelled over the last frame's, from how nearness has changed."""
    weights = steps.quality * ((steps.fit.along > 0.5) & (before * steps.aligner.lever > 0.3))
    if weights.sum() < 3:
        return 1.0
    ratios = steps.fit.along / (steps.aligner.lever * np.maximum(before, 1e-6))
    return quantile(ratios.astype(np.float64), weights.astype(np.float64), 0.5)


def _heading(picture: Picture, egomotion: Egomotion) -> tuple[float, float] | None:
    """The epipole in input pixels, if the camera travels forwards."""
    x, y, z = egomotion.epipole.tolist()
    if z <= 0 or egomotion.driving < 0.2:
        return None
    h, w = egomotion.shape
    across, down = picture.to_input(
        np.array([x, y]) * egomotion.unit / z + ((w - 1) / 2, (h - 1) / 2)
    ).tolist()
    return across, down


def _in_pixels(plane: np.ndarray | None, egomotion: Egomotion, factor: float) -> tuple[float, float, float]:
    """`factor` times a plane over u, as one over working pixels."""
    if plane is None:
        return 0.0, 0.0, 0.0
    across, down, centre = (plane * factor).tolist()
    x, y = egomotion.centred(np.zeros(2)).tolist()
    return across / egomotion.unit, down / egomotion.unit, centre + across * x + down * y
