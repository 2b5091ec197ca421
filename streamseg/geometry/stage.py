"""The geometry of each frame: egomotion, then nearness and ground, then the cues that follow from them."""

import math
from dataclasses import replace

import cv2
import numpy as np

from .._support.quantile import quantile
from ..frames.picture import Picture
from ..motion.matches import read_at
from ..superpixels.graph import Superpixels
from . import rigidity
from .alignment import Aligner
from .depth import Steps
from .egomotion import Egomotion, EgomotionFilter
from .estimator import Motion
from .ground import Ground, find_ground
from .neighbours import Neighbours
from .plane import GroundPlane
from .result import Closing, Geometry

_PARALLAX = 2.5, 7.0
"""From this `Egomotion.parallax` the camera may be travelling, and at this it surely is."""
_AHEAD = 0.5, 0.75
"""Between these sizes of the epipole's last entry, travel turns from sideways to along the view."""
_IS_GROUND = 0.4
"""The belief from which a superpixel is ground."""
_KNOWN = 0.002
"""The weight of evidence from which a nearness is known."""


class GeometryEstimator:
    """Keeps the camera's course and the ground from frame to frame."""

    def __init__(self) -> None:
        self._egomotion = EgomotionFilter()
        self._plane = GroundPlane()
        self._history: tuple[np.ndarray, np.ndarray] | None = None
        """The last labels, and rows of nearness, votes for ground and their weights."""
        self._ground: np.ndarray | None = None
        """The ground as last seen while travelling."""
        self._since = np.eye(3)
        """Maps this picture's pixels to that one's."""

    def update(
        self, picture: Picture, superpixels: Superpixels, step: np.ndarray, motion: Motion
    ) -> Geometry:
        """`step` is float32 (K, 2): each superpixel's mean flow."""
        egomotion = self._egomotion.update(motion)
        if egomotion is None or egomotion.parallax < _PARALLAX[0]:
            self._history = None
            rate = math.nan if egomotion is None else 0.0
            return Geometry(egomotion=egomotion, ground=self._remembered(motion), closing=rate)
        travel = _ramp(egomotion.parallax, _PARALLAX)
        driving = travel * _ramp(abs(egomotion.epipole[2]), _AHEAD)

        h, w = picture.grey.shape
        origins = superpixels.centre + step
        clipped = np.minimum(np.maximum(origins, 1), np.array([w - 2, h - 2], np.float32))
        inside = (origins[:, 0] == clipped[:, 0]) & (origins[:, 1] == clipped[:, 1])
        if motion.watched is not None:
            inside &= read_at(motion.watched, superpixels.centre)
        before = np.zeros((3, len(step)), np.float32)
        if self._history is not None:
            before = self._history[1].take(read_at(self._history[0], clipped + 0.5), axis=1)

        previous = cv2.cvtColor(motion.previous, cv2.COLOR_BGR2GRAY)
        aligner, neighbours = Aligner(superpixels, picture.grey, previous, egomotion), Neighbours(superpixels)
        steps = Steps.measure(aligner, neighbours, step, inside, egomotion.noise)
        plane = self._plane.update(steps, egomotion.epipole, _speed_up(steps, before[0]))
        ground = None if plane is None else find_ground(steps, neighbours, plane, before[1], before[2])
        if ground is not None:
            steps = replace(steps, fit=steps.fit.or_better(ground.fit, 0.8))
        nearness, weights = steps.pooled_nearness(neighbours)
        votes = (before[1] * 0, before[2] * 0) if ground is None else (ground.votes, ground.weights)
        self._history = superpixels.labels, np.array([nearness, *votes], np.float32)

        cues = _cues(superpixels, step, motion, steps, nearness, ground, driving)
        cues["travel"] = np.full(len(step), math.log(min(egomotion.parallax, 50) / _PARALLAX[0]), np.float32)
        if ground is not None:
            self._ground, self._since = superpixels.paint(ground.belief) > _IS_GROUND, np.eye(3)
        elif driving == 1:
            self._ground = None
        per_second = float(egomotion.epipole[2]) / motion.dt
        rates = np.where(weights > _KNOWN, nearness * per_second, np.nan)
        closing = Closing(superpixels, rates, _in_pixels(plane, egomotion, per_second))
        seen = self._ground if ground is not None else self._remembered(motion)
        return Geometry(
            cues, egomotion, _heading(picture, egomotion) if driving > 0.2 else None, seen, closing
        )

    def _remembered(self, motion: Motion) -> np.ndarray | None:
        """The last ground, moved with the picture."""
        if self._ground is None:
            return None
        self._since = self._since @ motion.homography
        flags = cv2.INTER_NEAREST | cv2.WARP_INVERSE_MAP
        image = self._ground.view(np.uint8)
        moved = cv2.warpPerspective(
            image, self._since, image.shape[::-1], flags=flags, borderMode=cv2.BORDER_REPLICATE
        )
        return moved.view(bool)


def _cues(
    superpixels: Superpixels,
    step: np.ndarray,
    motion: Motion,
    steps: Steps,
    nearness: np.ndarray,
    ground: Ground | None,
    driving: float,
) -> dict[str, np.ndarray]:
    zeros = np.zeros(len(step), np.float32)
    least = rigidity.least_step(steps, ground)
    if driving > 0.5:
        low, high, line = least, zeros + 1e4, zeros
    else:
        # Sideways travel looks much like turning, so depth has no sign. The camera's field is the measure.
        still = motion.parallax.nearest_still(superpixels.centre, step.astype(np.float64))
        along, line = steps.aligner.split(still.astype(np.float32))
        low, high = along - 1.5, along + 1.5
    cues = {
        "across": rigidity.across(steps, line),
        "behind": driving * rigidity.behind(steps, least),
        "nonrigid": rigidity.nonrigid(steps, ground, low, high, line),
        "floating": zeros,
        "height": zeros,
        "ground": zeros,
        "misfit": np.minimum(np.log(steps.fit.misfit), 4),
        "driving": zeros + driving,
    }
    if ground is not None:
        cues["floating"] = driving * rigidity.floating(superpixels, steps, nearness, ground)
        cues["height"] = driving * rigidity.height(nearness, ground)
        cues["ground"] = ground.belief
    return cues


def _ramp(value: float, ends: tuple[float, float]) -> float:
    return min(max(float(value - ends[0]) / (ends[1] - ends[0]), 0.0), 1.0)


def _speed_up(steps: Steps, before: np.ndarray) -> float:
    """The distance travelled over the last frame's, from how nearness has changed."""
    weights = steps.quality * ((steps.fit.along > 0.5) & (before > 0))
    if weights.sum() < 3:
        return 1.0
    ratios = steps.fit.along / (steps.aligner.lever * np.maximum(before, 1e-6))
    return quantile(ratios.astype(np.float64), weights.astype(np.float64), 0.5)


def _heading(picture: Picture, egomotion: Egomotion) -> tuple[float, float] | None:
    """The epipole in input pixels, unless it is what the camera backs away from."""
    x, y, z = egomotion.epipole.tolist()
    if z <= 0:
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
