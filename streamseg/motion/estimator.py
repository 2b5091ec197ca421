"""How the picture moved since the previous frame, or why that cannot be told."""

from dataclasses import dataclass

import cv2
import numpy as np

from ..picture import Picture
from .camera import Camera, fit_camera
from .flow import backward_flow
from .matches import Matches, match_corners, read_at
from .parallax import Parallax, fit_parallax

_GOOD_MATCH = 0.4
"""The quality from which a match counts as found again."""
_MIN_GOOD_MATCHES = 3
_MIN_GOOD_SHARE = 0.06
"""Below this share of good matches, the corners are noise or belong to another scene."""
_CUT_DROP = 0.25
"""At a cut, the share of good matches falls below this much of its recent value."""
_BLANK_VOTE = 0.05
"""A cell without a corner votes this weakly for a camera at rest, so a lone object is not the camera."""
_EXPOSURE_STEP = 0.03
"""A change in mean brightness above this share is undone before frames are compared."""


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


class MotionEstimator:
    """Compares each picture with the one before it."""

    def __init__(self, refinement: int) -> None:
        self._refinement = refinement
        self._previous: Picture | None = None
        self._last: Motion | None = None
        self._usual_share = 0.0
        self.cut = False
        """Whether the last picture showed another scene than the one before it."""

    def update(self, picture: Picture, dt: float, moving: np.ndarray, watched: np.ndarray) -> Motion | None:
        """Return None on a first picture, at a cut, and when there is nothing to follow.

        `moving` is the previous picture's (h, w) belief in 0..1, and `watched` is false in ignore zones.
        """
        previous, last = self._previous, self._last
        self._previous, self._last, self.cut = picture, None, False
        if previous is None:
            return None
        bgr, grey = _same_exposure(previous, picture)
        guess = None if last is None else last.flow * np.float32(min(dt / last.dt, 8))
        flow = backward_flow(picture.grey, grey, self._refinement, guess)
        matches = match_corners(picture.grey, grey, flow)
        good = np.count_nonzero(matches.quality > _GOOD_MATCH)
        share = good / max(len(matches.quality), 1)
        self.share = share
        lost = share < max(_MIN_GOOD_SHARE, _CUT_DROP * self._usual_share)
        self.cut = (
            lost
            and self._usual_share > 2 * _MIN_GOOD_SHARE
            and len(matches.quality) > len(matches.blanks) / 4
        )
        self._usual_share = 0.0 if lost else 0.5 * (self._usual_share + share)
        if lost or good < _MIN_GOOD_MATCHES:
            return None

        trust = read_at(watched, matches.points) * (1.05 - read_at(moving, matches.points + matches.steps))
        points = np.concatenate([matches.points, matches.blanks])
        steps = np.concatenate([matches.steps, np.zeros_like(matches.blanks)])
        votes = np.concatenate(
            [np.sqrt(matches.quality) * trust, _BLANK_VOTE * read_at(watched, matches.blanks)]
        )
        camera = fit_camera(points, steps, votes * _outerness(points, flow.shape) + 1e-9, picture.grey.shape)
        parallax = fit_parallax(camera, matches.points, matches.steps, matches.quality * trust)
        self._last = Motion(dt, bgr, flow, matches, camera, camera.homography(), parallax)
        return self._last


def _same_exposure(previous: Picture, picture: Picture) -> tuple[np.ndarray, np.ndarray]:
    """The previous picture, in colour and grey, scaled if most of it has become brighter or darker."""
    now, before = (cv2.blur(each.grey[::4, ::4], (5, 5))[::5, ::5] + 1.0 for each in (picture, previous))
    low, gain, high = np.sort(now / before, axis=None)[np.array([1, 3, 5]) * now.size // 6]
    if low < 1 + _EXPOSURE_STEP and high > 1 - _EXPOSURE_STEP:
        return previous.bgr, previous.grey
    return cv2.convertScaleAbs(previous.bgr, alpha=gain), cv2.convertScaleAbs(previous.grey, alpha=gain)


def _outerness(points: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """High at the top and sides, which show the scene, and low where people frame their subject."""
    x, y = points[:, 0] / shape[1], points[:, 1] / shape[0]
    return 0.1 + np.exp(-7 * np.minimum(np.minimum(x, 1 - x), np.minimum(y, 1.08 - y)))
