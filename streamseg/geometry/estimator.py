"""How the picture moved since the previous frame, or why that cannot be told."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from .._support.jit import kernel
from ..config.shared import SharedSettings
from ..frames.picture import Picture
from ..motion.flow import OpticalFlow
from ..motion.matches import Matches, match_corners
from ..motion.warping import pull
from .camera import Camera, fit_camera
from .overlays import Overlays
from .parallax import Parallax, fit_parallax
from .rest import Rest
from .view import View

_GOOD_MATCH = 0.4
"""The quality from which a match counts as found again."""
_MIN_MATCHES = 3
_MIN_GOOD_SHARE = 0.06
"""While fewer of the matches than this are good, the corners are noise."""
_DOUBT = 0.15
"""Below this share of good matches, the frame is blurred or shows another scene."""
_SAME_SCENE = 0.55
"""The correlation of coarse detail, after warping by the camera's motion, that tells the two apart."""
_SUDDEN = 1.5
"""At a cut, the pictures also differ this many times more than the two before them."""
_BLANK_VOTE = 0.08
"""A cell without a corner votes this weakly, so that a lone subject before sky or smoke is not the camera."""
_DRIVING_DENSITY = 2.0
"""While the camera drives, corners are the main evidence, so this many times more are matched."""
_EXPOSURE_STEP = 0.03
"""A change in mean brightness above this share is undone before frames are compared."""
_BLURRED = 0.5
"""A picture with less than this share of the usual good matches is blurred."""
_FIXED = 0.6
"""The `steady` from which a camera counts as fixed."""
_CELL = 20
"""Side in working pixels of the cells whose brightness is compared."""
_GRID = 12
"""Working pixels between the samples of an interim frame's flow that the camera is fitted to."""


@dataclass(frozen=True, eq=False)
class Motion:
    """Everything that leads from the current picture back to the previous one, in working pixels."""

    dt: float
    previous: np.ndarray
    """uint8 (h, w, 3): the previous picture at the current one's exposure."""
    flow: np.ndarray
    """float32 (h, w, 2)."""
    matches: Matches
    camera: Camera
    homography: np.ndarray
    """float64 (3, 3): the camera's field as a matrix."""
    parallax: Parallax
    watched: np.ndarray | None
    """bool (h, w): false in ignore zones and on overlays. None when there are neither."""
    at_rest: bool
    """Whether the camera stands still. Its field is then exactly 0."""
    blind: bool
    """Whether the picture has too few corners to follow, so that the camera's motion is a guess."""
    roamed: float = 0.0
    """The share of its width by which the view has moved in about a second."""
    steady: float = 1.0
    """0..1: how far the view stays the same."""
    skipped: bool = False
    """Whether an interim frame lay between the two pictures."""

    @property
    def fixed(self) -> bool:
        """Whether the camera is at rest, or only shakes."""
        return self.at_rest or self.steady > _FIXED


class Glance(NamedTuple):
    """What is measured of an interim frame. The fields are those of Motion."""

    dt: float
    flow: np.ndarray
    homography: np.ndarray


class MotionEstimator:
    """Compares each picture with the one before it."""

    def __init__(self, config: SharedSettings) -> None:
        self._flow = OpticalFlow(config.flow_stride, config.flow_refinement)
        self._previous: Picture | None = None
        self._overlays = Overlays()
        self._rest, self._view = Rest(), View()
        self._usual_share = self._change = 0.0
        self._travelling = self._at_rest = False
        self.skipped = 0.0
        """The seconds from the last picture that was compared to an interim one after it, or 0."""
        self.cut = False
        """Whether the last picture showed another scene than the one before it."""

    def update(self, picture: Picture, dt: float, moving: np.ndarray, watched: np.ndarray) -> Motion | None:
        """Return None on a first picture, at a cut, and when there is nothing to follow.

        `moving` is the previous picture's uint8 (h, w) belief, and `watched` is false in ignore zones.
        """
        previous, self._previous, self.cut = self._previous, picture, False
        skipped, self.skipped = self.skipped > 0, 0.0
        if previous is None:
            self._overlays.update(picture.grey, np.eye(3), moving)
            return None
        bgr, grey = _same_exposure(previous, picture)
        flow = self._flow.update(picture.grey, grey, dt)
        matches = match_corners(picture, grey, flow, _DRIVING_DENSITY if self._travelling else 1.0)
        share = np.count_nonzero(matches.quality > _GOOD_MATCH) / max(len(matches.quality), 1)
        followed = self._usual_share > _MIN_GOOD_SHARE
        self._usual_share += 0.2 * (share - self._usual_share) if followed else share - self._usual_share
        blind = len(matches.quality) < _MIN_MATCHES or self._usual_share < _MIN_GOOD_SHARE
        unchanged = blind and _mostly_unchanged(picture.grey, grey)

        cells = len(matches.points) + len(matches.blanks)
        points, steps = np.concatenate([matches.points, matches.blanks]), np.zeros((cells, 2))
        steps[: len(matches.steps)] = matches.steps
        _follow_blanks(picture.grey, grey, flow, matches.blanks, steps[len(matches.steps) :])
        votes, (weights, scenery) = np.empty(cells), np.empty((2, len(matches.steps)))
        _weigh_matches(points, steps, matches.quality, moving, watched, votes, weights, scenery)
        self._rest.discount(grey, matches, votes)
        camera = fit_camera(points, steps, votes, picture.grey.shape, rested=self._rest.settled)
        pace, corner_votes = cv2.norm(camera.coefficients[:3], cv2.NORM_INF), votes[: len(weights)]
        # On an open road, most corners are too far off to move.
        pace = math.inf if self._travelling else pace
        at_rest = self._rest.update(picture.grey, grey, matches, corner_votes, pace, dt) or unchanged
        if at_rest:
            camera = Camera(camera.shape, np.zeros((6, 2)))
        homography = camera.homography()
        lost = (
            not at_rest
            and (blind or share < _DOUBT)
            and _correlation(picture.grey, grey, homography) < _SAME_SCENE
        )
        change, self._change = self._change, cv2.norm(picture.grey, previous.grey, cv2.NORM_L1)
        # A whip of the camera builds up, and a cut does not.
        if lost and (self._change > _SUDDEN * change or not followed):
            self.cut = followed and len(matches.quality) > len(matches.blanks) / 4
            return self._lose()
        if not at_rest and (overlays := self._overlays.update(picture.grey, homography, moving)) is not None:
            watched = watched & ~overlays
            weights *= matches.read(watched)
        elif at_rest:
            self._overlays = Overlays()
        parallax = fit_parallax(camera, matches.points, matches.steps, weights * (not at_rest), scenery)
        self._travelling = bool(parallax.travel)
        seen = None if watched.all() else watched
        blurred = not at_rest and share < _BLURRED * self._usual_share
        view = self._view.update(camera, dt, travelling=self._travelling, blurred=bool(blurred))
        self._at_rest = bool(at_rest)
        state = self._at_rest, bool(unchanged or lost), *view, skipped
        return Motion(dt, bgr, flow, matches, camera, homography, parallax, seen, *state)

    def glance(self, picture: Picture, dt: float, moving: np.ndarray, watched: np.ndarray) -> Glance | None:
        """Measure an interim picture, which the next `update` passes over.

        Return None if it needs an `update` itself, because it follows another or has changed suddenly.
        """
        grey, previous = picture.grey, self._previous
        if (
            self.skipped
            or not previous
            or cv2.norm(grey, previous.grey, cv2.NORM_L1) > _SUDDEN * self._change
        ):
            return None
        flow, self.skipped = self._flow.update(grey, previous.grey, dt, keep=False), dt
        if self._at_rest:
            return Glance(dt, flow, np.eye(3))
        y, x = np.mgrid[_GRID // 2 : grey.shape[0] : _GRID, _GRID // 2 : grey.shape[1] : _GRID].reshape(2, -1)
        votes = (1.05 - moving[y, x] / 255) * watched[y, x] + 1e-9
        camera = fit_camera(np.column_stack([x, y]), flow[y, x], votes, grey.shape)
        return Glance(dt, flow, camera.homography())

    def _lose(self) -> Motion | None:
        self._flow.forget()
        self._rest, self._view = Rest(), View()
        self._usual_share = 0.0
        return None


def _mostly_unchanged(grey: np.ndarray, previous: np.ndarray) -> bool:
    """Whether two thirds of the picture differ by a grey level at most, once noise is averaged out."""
    now, before = (cv2.blur(image, (9, 9))[4::8, 4::8] for image in (grey, previous))
    return bool((cv2.absdiff(now, before) < 2).mean() > 2 / 3)


def _correlation(grey: np.ndarray, previous: np.ndarray, homography: np.ndarray) -> float:
    """How well the pictures agree in detail that is too coarse for motion blur to wipe out."""
    small = (
        cv2.resize(image, (48, 32), interpolation=cv2.INTER_AREA).astype(np.float32)
        for image in (grey, pull(previous, homography))
    )
    a, b = (image - cv2.blur(image, (9, 9)) for image in small)
    return float((a * b).sum() / (np.sqrt((a * a).sum() * (b * b).sum()) + 1e-6))


def _same_exposure(previous: Picture, picture: Picture) -> tuple[np.ndarray, np.ndarray]:
    """The previous picture, in colour and grey, scaled if most of it has become brighter or darker."""
    h, w = picture.grey.shape
    gains = np.empty(-(-h // _CELL) * -(-w // _CELL))
    _compare_cells(picture.grey, previous.grey, gains)
    gains.sort()
    low, gain, high = (gains.item(sixths * len(gains) // 6) for sixths in (1, 3, 5))
    if low < 1 + _EXPOSURE_STEP and high > 1 - _EXPOSURE_STEP:
        return previous.bgr, previous.grey
    return cv2.convertScaleAbs(previous.bgr, alpha=gain), cv2.convertScaleAbs(previous.grey, alpha=gain)


@kernel
def _compare_cells(grey: np.ndarray, previous: np.ndarray, gains: np.ndarray) -> None:
    """Each cell's (mean + 1) / (previous mean + 1), from every fourth pixel of every fourth row."""
    (h, w), cell = grey.shape, 0
    for top in range(0, h, _CELL):
        for left in range(0, w, _CELL):
            now = before = 0
            for y in range(top, min(top + _CELL, h), 4):
                for x in range(left, min(left + _CELL, w), 4):
                    now, before = now + 1 + grey[y, x], before + 1 + previous[y, x]
            gains[cell] = now / before
            cell += 1


@kernel
def _follow_blanks(
    grey: np.ndarray, previous: np.ndarray, flow: np.ndarray, points: np.ndarray, steps: np.ndarray
) -> None:
    """A blank cell's step is its flow if that explains its 9x9 pixels better than rest does, and else 0."""
    h, w = grey.shape
    for i in range(len(points)):
        at_x, at_y = min(max(int(points[i, 0]), 4), w - 5), min(max(int(points[i, 1]), 4), h - 5)
        u, v = flow[at_y, at_x, 0], flow[at_y, at_x, 1]
        from_x, from_y = min(max(int(at_x + u + 0.5), 4), w - 5), min(max(int(at_y + v + 0.5), 4), h - 5)
        moved = rested = 0
        for y in range(-4, 5, 2):
            for x in range(-4, 5, 2):
                level = np.int64(grey[at_y + y, at_x + x])
                moved += abs(level - previous[from_y + y, from_x + x])
                rested += abs(level - previous[at_y + y, at_x + x])
        if moved + 10 < 0.8 * rested:
            steps[i, 0], steps[i, 1] = u, v


@kernel
def _weigh_matches(
    points: np.ndarray,
    steps: np.ndarray,
    quality: np.ndarray,
    moving: np.ndarray,
    watched: np.ndarray,
    votes: np.ndarray,
    weights: np.ndarray,
    scenery: np.ndarray,
) -> None:
    """Fill `votes` for the camera's fit, matches first and then blanks, and the others for the parallax."""
    h, w = moving.shape
    for i in range(len(points)):
        x, y = points[i, 0], points[i, 1]
        # The top and the sides show the scene. People frame their subject in the middle and at the bottom.
        outer = 0.1 + math.exp(-7 * min(min(x / w, 1 - x / w), min(y / h, 1.08 - y / h)))
        vote = _BLANK_VOTE * watched[int(y), int(x)]
        if i < len(quality):
            trust = watched[int(y), int(x)] * (
                1.05 - moving[int(y + steps[i, 1]), int(x + steps[i, 0])] / 255
            )
            vote, weights[i], scenery[i] = math.sqrt(quality[i]) * trust, quality[i] * trust, outer**2
        votes[i] = vote * outer + 1e-9
