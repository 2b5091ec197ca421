"""The generated scene's truth agrees with its own pictures."""

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from streamseg import ConfigError
from streamseg.scene import Camera, Scene, Thing

SIZE = (320, 180)


def centroid(mask):
    return np.argwhere(mask).mean(axis=0)[::-1]


def shift(before, after, rows):
    a, b = (cv2.cvtColor(shot.frame[rows], cv2.COLOR_BGR2GRAY).astype(np.float32) for shot in (before, after))
    return -cv2.phaseCorrelate(a, b)[0][0]


def test_a_frame_depends_on_its_time_and_seed_alone():
    slow, quick = (list(Scene(SIZE, fps=fps, duration=0.5)) for fps in (10, 30))
    assert (len(slow), len(quick)) == (5, 15)
    for one, other in zip(slow, quick[::3], strict=True):
        assert np.array_equal(one.frame, other.frame)
    assert not np.array_equal(Scene(SIZE, seed=1).at(0).frame, slow[0].frame)


@pytest.mark.parametrize("size", [(16, 16), (64, 48), (177, 143), (180, 320), (1226, 370)])
def test_any_size_is_filled(size):
    shot = Scene(size, noise=0, things=[Thing(velocity=(0.1, 0), texture="tissue")]).at(1)
    assert shot.frame.shape[:2] == shot.labels.shape == size[::-1]
    assert shot.frame.any(axis=2).mean() > 0.9995


def test_the_demo_always_shows_several_things():
    scene = Scene(SIZE, duration=None)
    assert all(len(np.unique(scene.at(time).labels)) >= 3 for time in range(0, 300, 7))


@pytest.mark.parametrize(
    "camera", [Camera(pan=0.4, parallax=False), Camera(shake=0.02), Camera(zoom=0.5), Camera(roll=30)]
)
def test_the_camera_matrix_carries_one_frame_onto_the_next(camera):
    scene = Scene(SIZE, camera=camera, things=[], noise=0)
    before, after = scene.at(0.2), scene.at(0.3, previous=0.2)
    warped = cv2.warpPerspective(before.frame, after.camera, SIZE, flags=cv2.INTER_CUBIC)
    inner = np.s_[20:-20, 20:-20]
    assert (
        cv2.absdiff(warped, after.frame)[inner].mean()
        < 3
        < cv2.absdiff(before.frame, after.frame)[inner].mean() / 2
    )


def test_parallax_falls_with_distance():
    scene = Scene(SIZE, camera=Camera(pan=0.1), things=[], props=False, noise=0)
    before, after = scene.at(0), scene.at(0.2)
    on_wall = 0.1 * 0.2 * SIZE[0]
    assert shift(before, after, np.s_[80:104]) == pytest.approx(on_wall, abs=0.5)
    assert shift(before, after, np.s_[40:70]) == pytest.approx(on_wall * 9 / 60, abs=0.5)
    # The ground seen at row 170 is 288 / (170 - 75.6) camera heights away.
    assert shift(before, after, np.s_[167:173]) == pytest.approx(on_wall * 9 / 3.05, abs=1)


@settings(derandomize=True, max_examples=8, deadline=None)
@given(*[st.floats(-0.2, 0.2)] * 3)
def test_velocities_are_those_of_the_labels(vx, vy, pan):
    ball = Thing(at=(0.5, 0.5), velocity=(vx, vy), spin=10)
    scene = Scene(SIZE, camera=Camera(pan=pan), things=[ball], props=False)
    seen = (centroid(scene.at(0.5).mask) - centroid(scene.at(0).mask)) / 0.5
    assert scene.at(0.25).velocities[1] == pytest.approx(seen, abs=1)
    assert scene.at(0.25).scene_velocities[1] == pytest.approx((vx * SIZE[0], vy * SIZE[1]), abs=0.01)


def test_things_start_stop_and_hide():
    ball = Thing(at=(0.2, 0.7), velocity=(0.3, 0), start=1, stop=3)
    scene = Scene(SIZE, camera=Camera(), things=[ball, Thing("box", 0.4, (0.5, 0.7))])
    assert np.array_equal(scene.at(0).labels, scene.at(1).labels)
    assert not scene.at(2).mask.any()
    assert centroid(scene.at(9).mask) == pytest.approx((0.8 * 320 - 0.5, 0.7 * 180 - 0.5), abs=0.3)
    assert scene.at(9).velocities == {1: (0, 0)}


@pytest.mark.parametrize("thing", [Thing("dog"), Thing(texture="dog")])
def test_an_unknown_look_is_named(thing):
    with pytest.raises(ConfigError, match="dog"):
        Scene(SIZE, things=[thing])
