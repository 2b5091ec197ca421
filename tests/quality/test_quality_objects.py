"""Objects, their ids and velocities, the camera's motion and the status, on generated footage."""

import math
from dataclasses import replace

import cv2
import numpy as np
import pytest

from footage import (
    BALL,
    FIXED,
    PAN,
    SIZE,
    all_ids,
    assert_nothing_found,
    during,
    film,
    lasting_id,
    match,
    mean_j,
    retouch,
    velocity_error,
    watch,
)
from streamseg import Status
from streamseg.scene import Camera, Thing

pytestmark = pytest.mark.slow
either_camera = pytest.mark.parametrize("camera", [FIXED, PAN], ids=["fixed", "pan"])


@either_camera
def test_several_objects_keep_their_own_ids(camera):
    things = [
        Thing("ball", 0.24, (0.3, 0.84), (0.2, 0)),
        Thing("balloon", 0.3, (0.5, 0.3), (-0.08, -0.06)),
        Thing("bus", 0.18, (0.84, 0.61), (-0.14, 0)),
    ]
    pairs = watch(film(things, camera, 2))
    assert {lasting_id(during(pairs, 0.4), label) for label in (1, 2, 3)} == all_ids(pairs)
    assert len(all_ids(pairs)) == 3
    for item in pairs[-1][1].objects:
        assert 1.5 < item.age <= 2
        assert 0 < item.confidence <= 1


@pytest.mark.parametrize("camera", [FIXED, PAN, Camera(pan=0.05, shake=0.004)], ids=["fixed", "pan", "walk"])
def test_an_object_present_from_the_start_is_reported_within_five_frames(camera):
    shots = film([replace(BALL, velocity=(0.2, -0.15))], camera, 5 / 30)
    assert match(*watch(shots)[4])


@pytest.mark.parametrize("frames", [1, 2])
def test_a_flicker_is_not_confirmed(frames):
    shots = film(seconds=1.2)
    shots[20 : 20 + frames] = film([BALL], seconds=1.2)[20 : 20 + frames]
    assert not all_ids(watch(shots))


def test_an_id_outlasts_half_a_second_of_occlusion():
    ball = Thing("ball", 0.2, (0.15, 0.72), (0.25, 0))
    crate = Thing("box", 0.4, (0.5, 0.72), aspect=1.06, texture="tissue")
    pairs = watch(film([ball, crate], seconds=2.8))
    hidden = [result for shot, result in pairs if not shot.mask.any()]
    assert len(hidden) >= 15
    assert lasting_id(during(pairs, 0.3, 0.7)) == lasting_id(during(pairs, 2.2))
    assert not any(result.objects for result in hidden[3:])


@either_camera
def test_ids_outlast_a_crossing(camera):
    things = [Thing("ball", 0.26, (0.25, 0.72), (0.28, 0)), Thing("box", 0.24, (0.85, 0.68), (-0.17, 0))]
    pairs = watch(film(things, camera, 2.5))
    before, after = (
        [lasting_id(during(pairs, *span), label) for label in (1, 2)] for span in ((0.3, 0.9), (2,))
    )
    assert before == after
    assert len(set(after)) == 2


def test_an_id_is_never_reused():
    leaving = Thing("ball", 0.25, (0.75, 0.7), (0.35, 0))
    entering = Thing("box", 0.25, (-0.1, 0.7), (0.35, 0), start=2)
    pairs = watch(film([leaving, entering], seconds=3.4))
    assert lasting_id(during(pairs, 0.2, 0.5)) < lasting_id(during(pairs, 2.8), 2)
    assert_nothing_found(during(pairs, 1.3, 2))


@either_camera
def test_touching_objects_that_move_differently_are_two(camera):
    rising = Thing("box", 0.36, (0.47, 0.68), (0, -0.13))
    sinking = Thing("box", 0.36, (0.67, 0.5), (0, 0.13), texture="coffee")
    pairs = during(watch(film([rising, sinking], camera)), 0.5)
    assert all(cv2.connectedComponents(shot.mask.view(np.uint8))[0] == 2 for shot, _ in pairs)
    assert lasting_id(pairs, 1) != lasting_id(pairs, 2)


@pytest.mark.parametrize(
    ("camera", "hold"),
    [(FIXED, 2), (Camera(pan=0.04, parallax=False), 2), (FIXED, 0.6)],
    ids=["fixed", "pan", "short"],
)
def test_a_stopped_object_is_held_and_then_leaves_no_ghost(camera, hold):
    pairs = watch(film([replace(BALL, stop=1)], camera, 2 + hold), hold_time=hold)
    held = during(pairs, 0.4, 0.8 + hold)
    lasting_id(held, share=1)
    assert np.hypot(*match(*held[-1]).scene_velocity) < 10
    assert_nothing_found(during(pairs, 1.5 + hold))
    assert pairs[-1][1].status is Status.STILL


def test_a_parked_object_leaves_no_ghost_where_it_stood():
    pairs = watch(film([replace(BALL, velocity=(0.3, 0), start=1)], seconds=2.6))
    assert_nothing_found(during(pairs, 0, 1))
    lasting_id(during(pairs, 1.4))
    place = pairs[0][0].mask
    assert max(result.mask[place].mean() for _, result in during(pairs, 1.8)) < 0.02


@either_camera
@pytest.mark.parametrize(
    "modest",
    [Thing("box", 0.22, (0.7, 0.25), (0.02, 0.01)), Thing("ball", 0.07, (0.6, 0.48), (0.1, -0.02))],
    ids=["slow", "small"],
)
def test_a_modest_object_is_found_beside_a_large_fast_one(modest, camera):
    bus = Thing("bus", 0.36, (0.05, 0.76), (0.4, 0))
    pairs = during(watch(film([bus, modest], camera, 2)), 1)
    assert lasting_id(pairs, 1) != lasting_id(pairs, 2, share=0.8, overlap=0.35)


def test_a_person_close_to_a_webcam_is_the_object():
    def sway(time):
        return 0.06 * math.sin(2.5 * time), 0.015 * math.sin(3.7 * time)

    pairs = during(watch(film([Thing("person", 1.0, (0.5, 0.53), path=sway, aspect=1.55)], seconds=2.5)), 0.5)
    assert all(shot.mask.mean() > 0.48 and shot.mask[-1].any() for shot, _ in pairs)
    lasting_id(pairs)
    assert mean_j(pairs) > 0.75
    assert max(camera_error(*pair) for pair in pairs) < 1


def camera_error(shot, result):
    """The largest distance in pixels between where the two matrices put the picture's corners."""
    height, width = shot.labels.shape
    corners = np.array([[[0, 0], [width, 0], [0, height], [width, height]]], float)
    found, true = (cv2.perspectiveTransform(corners, matrix) for matrix in (result.camera, shot.camera))
    return np.linalg.norm(found - true, axis=2).max()


@pytest.mark.parametrize(
    ("camera", "size"),
    [
        (FIXED, SIZE),
        (Camera(pan=0.3, parallax=False), SIZE),
        (Camera(shake=0.015), SIZE),
        (Camera(zoom=0.3), SIZE),
        (Camera(roll=20), SIZE),
        (Camera(pan=0.2, parallax=False, zoom=0.2, roll=10), (1280, 720)),
    ],
    ids=["fixed", "pan", "shake", "zoom", "roll", "720p"],
)
def test_camera_maps_the_previous_frame_to_this_one_in_input_pixels(camera, size):
    pairs = watch(film([BALL], camera, 0.5, size))
    assert pairs[0][1].camera is None
    assert all(result.camera is not None for _, result in pairs[2:])
    assert np.median([camera_error(*pair) for pair in pairs[2:]]) < 0.7 * size[0] / SIZE[0]


@pytest.mark.parametrize("pan", [0, -0.15, 0.2], ids=["fixed", "against", "following"])
def test_velocity_is_given_with_and_without_the_cameras_motion(pan):
    pairs = during(watch(film([BALL], Camera(pan=pan, parallax=False), 1.3)), 0.5)
    assert np.median(velocity_error(pairs)) < 0.15
    assert np.median(velocity_error(pairs, in_scene=True)) < 0.15


def test_status_tells_warming_up_from_still_from_moving():
    pairs = watch(film([replace(BALL, start=0.8)]))
    assert pairs[0][1].status is Status.WARMING_UP
    assert {result.status for _, result in during(pairs, 0.3, 0.8)} == {Status.STILL}
    assert {result.status for _, result in during(pairs, 1.1)} == {Status.MOVING}


@pytest.mark.parametrize("level", [2, 128], ids=["dark", "flat"])
def test_status_says_that_a_covered_lens_cannot_tell(level):
    rng = np.random.default_rng(0)
    shots = retouch(film([BALL], seconds=1), lambda frame, _: rng.normal(level, 1.5, frame.shape))
    pairs = watch(shots)
    assert_nothing_found(pairs)
    assert {result.status for _, result in during(pairs, 0.3)} == {Status.NO_TEXTURE}
    assert not any(result.status.known for _, result in pairs)


@pytest.mark.parametrize("form", ["polygon", "image"])
def test_nothing_is_found_in_an_ignore_zone(form, tmp_path):
    settings = {"ignore": [[(0, 0), (1, 0), (1, 0.45), (0, 0.45)]]}
    if form == "image":
        settings = {"ignore_mask": tmp_path / "zone.png"}
        cv2.imwrite(str(settings["ignore_mask"]), np.pad(np.full((45, 60), 255, np.uint8), ((0, 55), (0, 0))))
    things = [replace(BALL, at=(0.3, 0.8)), Thing("balloon", 0.3, (0.7, 0.22), (-0.15, 0))]
    pairs = watch(film(things, seconds=1.2), **settings)
    assert all_ids(pairs) == {lasting_id(during(pairs, 0.4))}
    assert not any(result.mask[: round(0.44 * SIZE[1])].any() for _, result in pairs)


def test_the_camera_fit_leaves_out_an_ignore_zone():
    belt = Thing("box", 2, (0.08, 0.9), (0, -0.3), aspect=1.05, texture="gravel")
    shots = film([belt], Camera(shake=0.004), 1)
    assert all(shot.mask.mean() > 0.62 and not shot.mask[:, round(0.7 * SIZE[0]) :].any() for shot in shots)
    pairs = watch(shots, ignore=[[(0, 0), (0.7, 0), (0.7, 1), (0, 1)]])
    assert_nothing_found(pairs)
    visible = np.array([[[0.85 * SIZE[0], 0.5 * SIZE[1]]]])
    for shot, result in pairs[2:]:
        assert cv2.perspectiveTransform(visible, result.camera) == pytest.approx(
            cv2.perspectiveTransform(visible, shot.camera), abs=0.5
        )


def test_objects_below_the_minimum_size_are_left_out():
    shots = film([BALL, Thing("box", 0.12, (0.8, 0.25), (-0.15, 0))], seconds=1.2)
    lasting_id(during(watch(shots), 0.5), 2)
    pairs = watch(shots, min_size=0.02)
    assert all_ids(pairs) == {lasting_id(during(pairs, 0.5))}


def test_sensitivity_trades_faint_motion():
    faint = [
        Thing("ball", 0.2, (0.15 + 0.23 * i, 0.86), (0.004 * 2**i, 0), texture="grass") for i in range(4)
    ]
    shots = film(faint, Camera(shake=0.002), 1.2, noise=3)
    low, high = (
        sum((result.mask & shot.mask).sum() for shot, result in watch(shots, sensitivity=level))
        for level in (0.1, 0.9)
    )
    assert low < high
