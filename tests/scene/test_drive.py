"""The generated drive's truth agrees with its geometry and with its pictures."""

import math

import cv2
import numpy as np
import pytest

from streamseg.scene import Block, Drive

SIZE = (160, 90)
FOCAL = 80 / math.tan(math.radians(35))


def test_depth_and_time_follow_from_the_places_and_speeds():
    shot = Drive([Block((0, 12), velocity=(0, -2))], speed=4, size=SIZE).at(0.5)
    car = shot.labels == 1
    assert np.array_equal(car, shot.mask)
    assert shot.depth[car] == pytest.approx(9, abs=1e-3)
    assert shot.time_to_contact[car] == pytest.approx(1.5, abs=1e-3)
    assert car.any(axis=0).sum() == pytest.approx(1.8 * FOCAL / 9, abs=1)
    assert shot.ground[80, 80]
    assert shot.depth[80, 80] == pytest.approx(1.4 * FOCAL / 35.25, rel=1e-3)
    assert shot.depth[0, 80] == shot.time_to_contact[0, 80] == np.inf
    assert shot.heading == pytest.approx((79.5, 44.5))


def test_the_pictures_move_as_the_times_say():
    drive = Drive(size=SIZE, pitch=5, noise=0)
    before, now = drive.at(0.0), drive.at(0.05)
    x, y = np.meshgrid(np.arange(160.0), np.arange(90.0))
    shrink = 1 / (1 + 0.05 / now.time_to_contact)
    places = [np.float32(at + (grid - at) * shrink) for grid, at in zip((x, y), now.heading, strict=True)]
    warped = cv2.remap(before.frame, *places, cv2.INTER_CUBIC)
    assert cv2.absdiff(warped, now.frame).mean() < 0.5 * cv2.absdiff(before.frame, now.frame).mean()


def test_reversing_and_waiting_have_no_heading_and_no_contact():
    for speed in (-3, 0):
        shot = Drive(size=SIZE, speed=speed, bonnet=0.2).at(0.2)
        assert shot.heading is None
        assert np.isinf(shot.time_to_contact).all()
        assert np.isnan(shot.depth[-1]).all()
