"""Which part of a step a superpixel's texture cannot show."""

import cv2
import numpy as np
import pytest

from patchwork import measure
from streamseg.foreground import residuals
from streamseg.foreground.aperture import unmeasurable
from streamseg.frames.picture import Picture
from streamseg.geometry.camera import Camera
from streamseg.geometry.estimator import Motion
from streamseg.geometry.parallax import Parallax
from streamseg.motion.matches import Matches

ROWS, COLUMNS = np.indices((40, 40))


def hidden(grey, step):
    grey = np.uint8(grey)
    whole = measure(np.zeros_like(grey), cv2.cvtColor(grey, cv2.COLOR_GRAY2BGR))
    return unmeasurable(whole, grey, np.float32([step]))[0]


def test_a_blank_surface_shows_no_motion():
    assert hidden(np.full_like(ROWS, 90), (3, -2)) == pytest.approx((3, -2))


@pytest.mark.parametrize("degrees", [0, 30, 90, 135])
def test_lines_show_only_the_motion_across_them(degrees):
    across = np.array([np.cos(np.radians(degrees)), np.sin(np.radians(degrees))])
    along = across[::-1] * (-1, 1)
    stripes = 128 + 100 * np.sin(0.7 * (across[0] * COLUMNS + across[1] * ROWS))
    found = hidden(stripes, along + across)
    assert found @ along > 0.75
    assert abs(found @ across) < 0.15


def test_texture_shows_motion_every_way():
    noise = np.random.default_rng(0).integers(256, size=ROWS.shape)
    assert np.linalg.norm(hidden(noise, (3, -2))) < 0.2 * np.hypot(3, 2)


def test_a_car_that_keeps_pace_with_the_camera_moves_and_a_lane_mark_does_not():
    grey, labels = np.full((120, 120), 90, np.uint8), np.zeros((120, 120), np.int32)
    cv2.line(grey, (60, 60), (119, 119), 240, 3, cv2.LINE_AA)
    grey[90:110, 10:30] = np.random.default_rng(0).integers(256, size=(20, 20))
    labels[90:110, 90:110], labels[90:110, 10:30] = 1, 2
    picture = Picture.from_frame(cv2.cvtColor(grey, cv2.COLOR_GRAY2BGR), 320)
    camera, none = Camera(grey.shape, np.zeros((6, 2))), np.zeros((0, 2))
    driving = Parallax(camera, np.array([0.0, 0, 1]), np.zeros(6), 0.05, 1.0, travel=-1.0, ground=20.0)
    flow, matches = np.zeros((120, 120, 2), np.float32), Matches(none, none, np.zeros(0), none)
    motion = Motion(0.04, picture.bgr, flow, matches, camera, np.eye(3), driving, None, False, False)
    found = residuals.measure(measure(labels, picture.bgr), picture, np.zeros((3, 2), np.float32), motion, {})
    _, mark, car = np.hypot(*found.unexplained.T)
    assert mark < 0.5 < 4 < car
