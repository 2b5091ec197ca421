"""What flow alone cannot follow, what is small, and what only looks like a thing."""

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
    watch,
)
from streamseg import Segmenter, Status
from streamseg.scene import Camera, Thing

pytestmark = pytest.mark.slow
WALKER = Thing("person", 0.4, (-0.1, 0.68), (0.25, 0), start=0.5)


def test_a_subject_that_comes_to_fill_the_picture_is_not_the_camera():
    truck = Thing("box", 0.85, (-0.45, 0.55), (0.5, 0), aspect=1.7, start=1, texture="astronaut")
    pairs = during(watch(film([truck], seconds=3)), 2.6)
    assert min(shot.mask.mean() for shot, _ in pairs) > 0.55
    assert all(np.allclose(result.camera, np.eye(3), atol=0.1) for _, result in pairs)
    assert mean_j(pairs) > 0.7


@pytest.mark.parametrize("fps", [0.3, 1, 5])
def test_a_thing_that_moves_more_than_its_length_a_frame_is_an_object_and_no_cut(fps):
    bus = Thing("bus", 0.1, (-0.15, 0.75), (0.27 * fps, 0), start=10 / fps)
    pairs = watch(film([bus], seconds=15 / fps, fps=fps))
    assert_nothing_found(pairs[:10])
    assert sum(match(*pair) is not None for pair in pairs[11:]) >= 3
    assert Status.SCENE_CUT not in {result.status for _, result in pairs}


def test_a_ship_that_moves_a_tenth_of_a_pixel_a_frame_is_found():
    ship = Thing("box", 0.3, (0.5, 0.35), (3 / SIZE[0], 0), aspect=3, texture="astronaut")
    pairs = during(watch(film([ship], seconds=3)), 2)
    lasting_id(pairs)
    assert all(match(*pair).moving for pair in pairs[-5:])


@pytest.mark.parametrize(("gain", "offset"), [(0.12, 170), (0.12, 0)], ids=["fog", "dark"])
def test_a_walker_is_found_at_low_contrast(gain, offset):
    rng = np.random.default_rng(0)
    shots = retouch(
        film([WALKER], seconds=2.5), lambda frame, _: frame * gain + rng.normal(offset, 1, frame.shape)
    )
    lasting_id(during(watch(shots), 1.6))


@pytest.mark.parametrize(
    ("size", "height", "aspect"), [((854, 480), 8, 1), ((1920, 1080), 16, 1.5)], ids=["480p", "1080p"]
)
def test_a_small_thing_is_found(size, height, aspect):
    speck = Thing("box", height / size[1], (0.3, 0.8), (0.1, 0), aspect=aspect, texture="tissue")
    lasting_id(during(watch(film([speck], seconds=1.2, size=size)), 0.8), overlap=0.25)


def test_a_crowd_that_holds_most_corners_leaves_the_camera_at_rest_and_is_found():
    rng = np.random.default_rng(0)
    things = [
        Thing("ball", 0.04, tuple(rng.random(2)), (0.08 * np.cos(angle), 0.14 * np.sin(angle)), depth=2)
        for angle in rng.uniform(0, 2 * np.pi, 300)
    ]
    shot, result = watch(film(things, seconds=1.5, size=(854, 480)))[-1]
    _, blobs = cv2.connectedComponents(cv2.dilate(shot.mask.view(np.uint8), np.ones((3, 3))))
    alone = [
        inside[0]
        for blob in range(1, blobs.max() + 1)
        if len(inside := np.unique(shot.labels[(blobs == blob) & shot.mask])) == 1
    ]
    assert len(alone) > 80
    assert np.allclose(result.camera, np.eye(3))
    assert np.mean([result.mask[shot.labels == label].mean() > 0.3 for label in alone]) >= 0.88
    assert np.mean([match(shot, result, label, 0.3) is not None for label in alone]) >= 0.75


@pytest.mark.parametrize("pan", [0.03, -0.06])
def test_a_near_still_thing_under_a_travelling_camera_is_scenery(pan):
    post = Thing("tree", 0.7, (0.5 + 2 * pan, 0.55), depth=3.3)
    assert_nothing_found(watch(film([post], Camera(pan=pan, shake=0.002))))


def headlights(frame, time):
    y, x = np.mgrid[0 : 1 : SIZE[1] * 1j, 0 : 1 : SIZE[0] * 1j]
    pool = np.exp(-(((x + 0.4 - 0.5 * time) / 0.2) ** 2) - ((y - 0.75) / 0.15) ** 2)
    return frame * (0.3 + 0.6 * pool[..., None])


def cloud(frame, time):
    return frame * (1 - 0.35 * np.clip(time - 0.5 - np.linspace(0, 1, SIZE[0]), 0, 0.5)[:, None] / 0.5)


def flicker(frame, time):
    return frame * (1 + 0.12 * np.sin(np.linspace(0, 20, SIZE[1]) + 9 * time))[:, None, None]


def snow(frame, time):
    flakes = np.zeros(frame.shape, np.uint8)
    for x, y in np.random.default_rng(round(30 * time)).integers(SIZE, size=(40, 2)).tolist():
        cv2.line(flakes, (x, y), (x + 2, y + 9), (150,) * 3, 2)
    return frame + flakes


@pytest.mark.parametrize("weather", [headlights, cloud, flicker, snow])
def test_light_and_weather_are_no_thing_and_hide_none(weather):
    assert not all_ids(watch(retouch(film(seconds=2.5), weather)))
    lasting_id(during(watch(retouch(film([WALKER], seconds=2.5), weather)), 1.6))


def smoke(frame, time):
    """A plume on the right, whose billows rise and change their shape as they go."""
    rows = np.random.default_rng(0).random((2, 30, 30), np.float32)
    first, second = (cv2.resize(each, (SIZE[0], 2 * SIZE[1]), interpolation=cv2.INTER_CUBIC) for each in rows)
    billows = np.roll(first * np.cos(4 * time) ** 2 + second * np.sin(4 * time) ** 2, -round(30 * time), 0)
    y, x = np.mgrid[0 : 1 : SIZE[1] * 1j, 0 : 1 : SIZE[0] * 1j]
    opacity = 0.7 * np.exp(-(((x - 0.8) / 0.1) ** 2) - ((y - 0.4) / 0.3) ** 2) * billows[: SIZE[1]].clip(0, 1)
    return frame + opacity[..., None] * (210 - frame)


def spray(frame, time):
    """A fountain on the right, with other drops in each frame."""
    drops = np.zeros(frame.shape, np.uint8)
    for x, y in np.random.default_rng(round(30 * time)).normal((350, 130), (12, 25), (300, 2)).tolist():
        cv2.line(drops, (round(x), round(y)), (round(x), round(y) + 3), (90,) * 3)
    return frame + drops


@pytest.mark.parametrize("nuisance", [smoke, spray])
def test_smoke_and_spray_are_soon_no_object_and_hide_none(nuisance):
    assert_nothing_found(during(watch(retouch(film(seconds=3), nuisance)), 2))
    pairs = during(watch(retouch(film([WALKER], seconds=2.5), nuisance)), 2)
    assert all_ids(pairs) == {lasting_id(pairs)}


def test_under_a_camera_that_shakes_a_fast_thing_is_on_the_mask_at_once():
    bus = Thing("bus", 0.2, (-0.2, 0.75), (1.5, 0), start=1.5)
    pairs = watch(film([bus], Camera(shake=0.003, parallax=False), 2.2))
    seen = [result.mask[shot.mask].mean() for shot, result in pairs if shot.mask.mean() > 0.02]
    assert min(seen) > 0.5


def test_a_cast_shadow_is_left_off_the_mask():
    shots, shadows = film([WALKER], seconds=2.5), []
    for shot in shots:
        lying = cv2.warpAffine(np.float32(shot.mask), np.array([[1, -0.9, 190], [0, 0.35, 137]]), SIZE)
        shot.frame[:] = shot.frame * (1 - 0.35 * cv2.blur(lying, (3, 3)) * ~shot.mask)[..., None]
        shadows.append((lying > 0.5) & ~shot.mask)
    pairs = watch(shots)
    lasting_id(pairs[50:])
    assert (
        np.mean(
            [result.mask[shadow].mean() for (_, result), shadow in zip(pairs[50:], shadows[50:], strict=True)]
        )
        < 0.4
    )


def test_swaying_leaves_are_soon_no_object():
    y, x = np.mgrid[: SIZE[1], : SIZE[0]].astype(np.float32)

    def sway(frame, time):
        gust = 1.5 * np.sin(x / 9 + 11 * time) * np.cos(y / 7 + 7 * time) * (y < 100)
        return cv2.remap(frame, x + gust, y + gust / 2, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT)

    assert_nothing_found(during(watch(retouch(film(seconds=3.5), sway)), 2.5))


def test_the_status_is_uncertain_while_almost_nothing_is_watched():
    pairs = watch(film([BALL], seconds=0.5), watch=[[(0, 0), (0.05, 0), (0.05, 0.05)]])
    assert pairs[-1][1].status is Status.UNCERTAIN
    assert not Status.UNCERTAIN.known


@pytest.mark.parametrize("camera", [FIXED, PAN], ids=["fixed", "pan"])
@pytest.mark.parametrize(
    ("unit", "factor", "epoch"), [("milli", 1e3, 0), ("micro", 1e6, 0), ("nano", 1e9, 1.8e18)]
)
def test_timestamps_in_another_unit_still_find_the_thing_and_name_the_unit(
    unit, factor, epoch, camera, caplog
):
    shots = [replace(shot, timestamp=epoch + shot.timestamp * factor) for shot in film([BALL], camera, 0.8)]
    lasting_id(watch(shots)[8:])
    assert [f"{unit}seconds" in record.message for record in caplog.records] == [True]


def test_a_real_time_lapse_gets_no_warning(caplog):
    shots = film(seconds=0.7)
    shots[12] = film([BALL], seconds=0.7)[12]
    segmenter = Segmenter()
    statuses = [segmenter.update(shot.frame, 40 * index).status for index, shot in enumerate(shots)]
    assert (statuses[11], statuses[12], statuses[-1]) == (Status.STILL, Status.MOVING, Status.STILL)
    assert not caplog.records


def test_a_person_who_fidgets_at_a_webcam_stays_whole_while_only_a_hand_moves():
    def sway(time):
        return 0.015 * math.sin(2.5 * time), 0.005 * math.sin(3.7 * time)

    body = Thing("person", 0.95, (0.5, 0.6), path=sway, stop=2.5, aspect=1.0, depth=3)
    hand = Thing(
        "ball", 0.14, (0.55, 0.8), path=lambda time: (0.04 * math.sin(6 * time), 0), texture="face", depth=2
    )
    pairs = during(watch(film([body, hand], seconds=7, fps=15)), 3)
    assert min(result.mask[shot.mask].mean() for shot, result in pairs) > 0.8
    lasting_id(pairs)
