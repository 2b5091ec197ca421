"""The geometry of each frame: egomotion, then nearness and ground, then the cues that follow from them."""

import math
from dataclasses import replace
from typing import NamedTuple

import cv2
import numpy as np

from .._support.quantile import quantile
from ..frames.picture import Picture
from ..motion.matches import read_at
from ..superpixels.graph import Superpixels
from .alignment import Aligner
from .depth import Steps
from .egomotion import Egomotion, EgomotionFilter
from .estimator import Motion
from .ground import find_ground
from .neighbours import Neighbours
from .plane import GroundPlane
from .result import Closing, Geometry
from .rigidity import rigidity_cues

_IS_GROUND = 0.42
"""The belief from which a superpixel is ground."""
_KNOWN = 0.002
"""The weight of evidence from which a nearness is known."""


class _History(NamedTuple):
    """What K superpixels hand on to those that follow them. Each is float32 (K,)."""

    nearness: np.ndarray
    nearness_weights: np.ndarray
    ground_votes: np.ndarray
    ground_weights: np.ndarray


class GeometryEstimator:
    """Keeps the camera's course and the ground from frame to frame."""

    def __init__(self) -> None:
        self._egomotion = EgomotionFilter()
        self._plane = GroundPlane()
        self._history: tuple[np.ndarray, _History] | None = None
        """With the labels that it belongs to."""
        self._ground: np.ndarray | None = None
        """The ground as last seen while travelling."""
        self._since = np.eye(3)
        """Maps this picture's pixels to that one's."""

    def update(
        self, picture: Picture, superpixels: Superpixels, step: np.ndarray, motion: Motion
    ) -> Geometry:
        """`step` is float32 (K, 2): each superpixel's mean flow."""
        if motion.at_rest:
            self._egomotion, self._history = EgomotionFilter(), None
            return Geometry(ground=self._remembered(motion), closing=math.nan if motion.blind else 0.0)
        egomotion = self._egomotion.update(motion)
        if egomotion is None or not egomotion.travel:
            self._history = None
            rate = math.nan if egomotion is None else 0.0
            return Geometry(egomotion=egomotion, ground=self._remembered(motion), closing=rate)

        before, inside = self._look_back(superpixels, step, motion)
        previous = cv2.cvtColor(motion.previous, cv2.COLOR_BGR2GRAY)
        aligner, neighbours = Aligner(superpixels, picture.grey, previous, egomotion), Neighbours(superpixels)
        steps = Steps.measure(aligner, neighbours, step, inside, egomotion.noise)
        speed_up = _speed_up(steps, before.nearness)

        plane, ground = self._plane.update(steps, egomotion, speed_up), None
        if plane is not None:
            ground = find_ground(
                superpixels.lab, steps, neighbours, plane, before.ground_votes, before.ground_weights
            )
            steps = replace(steps, fit=steps.fit.or_better(ground.fit, 0.8))
            self._ground, self._since = superpixels.paint(ground.belief) > _IS_GROUND, np.eye(3)
        elif egomotion.driving == 1:
            self._ground = None
        nearness, weights = steps.pooled_nearness(
            neighbours, before.nearness * speed_up, before.nearness_weights
        )
        votes = (0 * weights, 0 * weights) if ground is None else (ground.votes, ground.weights)
        self._history = superpixels.labels, _History(nearness, weights, *votes)

        per_second = float(egomotion.epipole[2]) / motion.dt
        rates = np.where(weights > _KNOWN, nearness * per_second, np.nan)
        return Geometry(
            rigidity_cues(superpixels, step, motion, egomotion, steps, nearness, ground),
            egomotion,
            _heading(picture, egomotion),
            self._remembered(motion) if ground is None else self._ground,
            Closing(superpixels, rates, _in_pixels(plane, egomotion, per_second)),
        )

    def _look_back(
        self, superpixels: Superpixels, step: np.ndarray, motion: Motion
    ) -> tuple[_History, np.ndarray]:
        """The history where each superpixel was, and whether that was in view and it is watched."""
        origins = superpixels.centre + step
        last = np.array(superpixels.labels.shape[::-1], np.float32) - 2
        clipped = np.minimum(np.maximum(origins, 1), last)
        inside = (origins[:, 0] == clipped[:, 0]) & (origins[:, 1] == clipped[:, 1])
        if motion.watched is not None:
            inside &= read_at(motion.watched, superpixels.centre)
        if self._history is None:
            return _History(*np.zeros((4, len(step)), np.float32)), inside
        labels, history = self._history
        return _History(*np.take(history, read_at(labels, clipped + 0.5), axis=1)), inside

    def _remembered(self, motion: Motion) -> np.ndarray | None:
        """The last ground, moved with the picture."""
        if self._ground is None:
            return None
        self._since = self._since @ motion.homography
        flags = cv2.INTER_NEAREST | cv2.WARP_INVERSE_MAP
        image = self._ground.view(np.uint8)
        moved = cv2.warpPerspective(image, self._since, image.shape[::-1], flags=flags)
        return moved.view(bool)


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
