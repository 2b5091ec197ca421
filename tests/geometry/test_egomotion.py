"""The camera's rotation and course, from matches that are projected exactly."""

from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from streamseg.geometry.camera import fit_camera
from streamseg.geometry.egomotion import EgomotionFilter
from streamseg.geometry.parallax import fit_parallax
from streamseg.motion.matches import Matches

SHAPE, FOCAL = (240, 426), 300.0
CENTRE, NOTHING = np.array([212.5, 119.5]), np.zeros(SHAPE, np.uint8)


def feed(estimator, points, steps):
    """Give the filter one frame's matches, all of full quality."""
    weights = np.ones(len(points))
    camera = fit_camera(points, steps, weights, SHAPE)
    matches = Matches(points, steps, weights, points[:0])
    parallax = fit_parallax(camera, points, steps, weights)
    motion = SimpleNamespace(matches=matches, camera=camera, parallax=parallax, watched=None)
    return estimator.update(motion, NOTHING)


def egomotion(travel, turn, traffic=0.0, count=600):
    """The filter's result after some frames. The share `traffic` of the points slides as one body."""
    rng, estimator = np.random.default_rng(0), EgomotionFilter()
    for _ in range(6):
        points = rng.random((count, 2)) * (425, 239)
        places = np.column_stack([(points - CENTRE) / FOCAL, np.ones(count)]) * rng.uniform(4, 30, (count, 1))
        before = (places + travel) @ cv2.Rodrigues(np.array(turn, float))[0].T
        steps = FOCAL * before[:, :2] / before[:, 2:] + CENTRE - points + rng.normal(0, 0.07, (count, 2))
        steps[points[:, 0] < traffic * 426] = (-3.0, 0.5)
        result = feed(estimator, points, steps)
    return result


@pytest.mark.parametrize(
    ("turn", "traffic"),
    [((0, 0, 0), 0), ((0, 0, 0), 0.3), ((0.01, -0.03, 0.005), 0), ((0.01, -0.03, 0.005), 0.15)],
    ids=["straight", "straight in traffic", "turning", "turning in traffic"],
)
@pytest.mark.parametrize("travel", [(0, 0, 0.5), (0.1, -0.05, 0.4), (0, 0.02, -0.4)], ids=str)
def test_the_epipole_is_the_direction_of_travel(travel, turn, traffic):
    found = egomotion(travel, turn, traffic)
    assert found.driving == 1
    assert np.sign(found.epipole[2]) == np.sign(travel[2])
    assert found.epipole[:2] / found.epipole[2] * found.unit == pytest.approx(
        FOCAL * np.divide(travel[:2], travel[2]), abs=2
    )


def test_a_few_road_marks_outvote_far_trees_and_the_traffic():
    rng, estimator = np.random.default_rng(0), EgomotionFilter()
    for _ in range(12):
        trees, car = rng.uniform((0, 0), (425, 110), (220, 2)), rng.uniform((280, 90), (380, 150), (70, 2))
        marks = rng.uniform((0, 160), (425, 239), (24, 2))
        points = np.concatenate([trees, car, marks])
        depths = np.concatenate([np.full(290, 300.0), 1.5 * FOCAL / (marks[:, 1] - CENTRE[1])])
        steps = (CENTRE - points) * (0.3 / (depths + 0.3))[:, None] + rng.normal(0, 0.07, points.shape)
        steps[220:290] += (1.0, 0)
        found = feed(estimator, points, steps)
    assert found.forwards > 0.95
    assert found.driving > 0


def test_sideways_travel_is_not_driving():
    found = egomotion((0.3, 0, 0), (0, 0.01, 0))
    assert (found.travel, found.driving) == (1, 0)


def test_a_camera_that_only_turns_does_not_travel():
    assert egomotion((0, 0, 0), (0.01, -0.03, 0.005)).travel == 0


def test_a_few_matches_give_no_estimate():
    assert egomotion((0, 0, 0.5), (0, 0, 0), count=20) is None
