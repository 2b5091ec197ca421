"""What must not become an object, nor hide a real one."""

from dataclasses import replace

import av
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
    retouch,
    watch,
)
from streamseg import Status
from streamseg.scene import Camera, Thing

pytestmark = pytest.mark.slow


def exposure_steps(frame, time):
    return frame * (1 if time < 0.6 else 1.4 if time < 1.1 else 0.7)


def exposure_ramp(frame, time):
    return frame * 2 ** (0.7 * np.sin(4 * time))


def lamp(frame, time):
    """A warm lamp comes on in a dim scene, and lights the left more than the right."""
    x, y = np.meshgrid(np.linspace(0, 1, SIZE[0]), np.linspace(0, 1, SIZE[1]))
    light = 0.3 + 0.5 * np.exp(-((x - 0.2) ** 2 + (y - 0.3) ** 2) / 0.4)
    return frame * (0.4 + (time >= 0.7) * light[..., None] * (0.7, 0.9, 1))


def lights_off(frame, time):
    return frame * (1 if time < 0.7 else 0.3)


def infrared(frame, time):
    """Grey from 0.7 s on, with foliage bright and the sky dark."""
    return frame if time < 0.7 else np.repeat(frame @ [[-0.35], [0.85], [0.6]] + 15, 3, axis=2)


def letterbox(frame, _):
    frame[:30] = frame[-30:] = 0
    return frame


def pillarbox(frame, _):
    frame[:, :54] = frame[:, -54:] = 16
    return frame


def write(frame, text, place, scale):
    frame = frame.astype(np.uint8)
    for dx, dy, level in ((-1, -1, 0), (1, 1, 0), (-1, 1, 0), (1, -1, 0), (0, 0, 255)):
        origin = (place[0] + dx, place[1] + dy)
        cv2.putText(frame, text, origin, cv2.FONT_HERSHEY_SIMPLEX, scale, (level,) * 3, 1, cv2.LINE_AA)
    return frame


def clock(frame, time):
    return write(frame, f"2031-05-17 14:08:{int(19.3 + time)}", (8, 18), 0.42)


def caption(frame, time):
    return write(
        frame, "We walk along the old wall" if time < 0.9 else "and past the trees.", (100, 226), 0.55
    )


def banner(frame, _):
    frame[204:228, 20:220] = (110, 50, 20)
    return write(frame, "LIVE  North gate", (28, 222), 0.55)


NUISANCES = {
    "nothing": (FIXED, None),
    "shake": (Camera(shake=0.015), None),
    "zoom in": (Camera(zoom=0.25), None),
    "zoom out": (Camera(zoom=-0.2), None),
    "roll": (Camera(roll=15), None),
    "parallax": (Camera(pan=0.06, shake=0.003), None),
    "forward": (Camera(forward=0.5, shake=0.002), None),
    "exposure steps": (FIXED, exposure_steps),
    "exposure steps, pan": (PAN, exposure_steps),
    "exposure ramp": (FIXED, exposure_ramp),
    "lamp": (FIXED, lamp),
    "lights off": (FIXED, lights_off),
    "infrared": (FIXED, infrared),
    "letterbox, pan": (PAN, letterbox),
    "pillarbox, pan": (PAN, pillarbox),
    "clock": (FIXED, clock),
    "clock, pan": (PAN, clock),
    "caption, pan": (PAN, caption),
    "banner, pan": (PAN, banner),
}


def disturbed(name, things):
    camera, change = NUISANCES[name]
    shots = film(things, camera, 1.6)
    return watch(retouch(shots, change) if change else shots)


@pytest.mark.parametrize("name", NUISANCES)
def test_it_is_no_object(name):
    pairs = disturbed(name, [])
    assert_nothing_found(pairs)
    assert pairs[-1][1].status is Status.STILL


@pytest.mark.parametrize(
    "name",
    [
        "shake",
        "zoom in",
        "roll",
        "exposure ramp",
        "lamp",
        "infrared",
        "letterbox, pan",
        "clock, pan",
    ],
)
def test_it_hides_no_object(name):
    pairs = during(disturbed(name, [BALL]), 1.2)
    assert all_ids(pairs) == {lasting_id(pairs)}


def at_night(shots, gain, path):
    """The shots darkened, with a small sensor's blotchy noise, through H.264 with a key frame every 0.5 s."""
    rng = np.random.default_rng(0)

    def darken(frame, _):
        return frame * gain + cv2.GaussianBlur(rng.normal(0, 12, frame.shape), (0, 0), 0.7)

    with av.open(path, "w") as container:
        options = {"crf": "26", "g": "15", "preset": "veryfast", "threads": "1"}
        stream = container.add_stream("libx264", 30, options, width=SIZE[0], height=SIZE[1])
        for shot in retouch(shots, darken):
            container.mux(stream.encode(av.VideoFrame.from_ndarray(shot.frame, format="bgr24")))
        container.mux(stream.encode())
    with av.open(path) as container:
        frames = [frame.to_ndarray(format="bgr24") for frame in container.decode(video=0)]
    return [replace(shot, frame=frame) for shot, frame in zip(shots, frames, strict=True)]


@pytest.mark.parametrize(
    ("camera", "gain"),
    [
        (FIXED, 0.06),
        (FIXED, 0.2),
        (PAN, 0.2),
    ],
    ids=["black", "dim", "pan"],
)
def test_noise_in_the_dark_is_no_object(camera, gain, tmp_path):
    assert_nothing_found(watch(at_night(film([], camera, 2), gain, tmp_path / "night.mp4")))


def test_an_object_is_found_through_noise_at_dusk(tmp_path):
    pairs = watch(at_night(film([BALL]), 0.35, tmp_path / "dusk.mp4"))
    assert all_ids(pairs) == {lasting_id(during(pairs, 0.6))}


def cut(first, second):
    return first + [replace(shot, timestamp=shot.timestamp + len(first) / 30) for shot in second]


@pytest.mark.parametrize("place", ["indoors", "elsewhere in the park"])
def test_a_scene_cut_is_reported_and_is_no_object(place):
    if place == "indoors":
        second = film([Thing("box", 1.1, (0.5, 0.5), aspect=1.8, texture="coffee")], seconds=1)
    else:
        second = film([], Camera(pan=0.5, zoom=0.3, roll=5), 1.1, seed=5)[-1:] * 30
        second = [replace(shot, timestamp=index / 30) for index, shot in enumerate(second)]
        rng = np.random.default_rng(0)
        second = retouch(second, lambda frame, _: frame + rng.normal(0, 1.5, frame.shape))
    pairs = watch(cut(film([BALL], seconds=1), second))
    lasting_id(during(pairs, 0.4, 1))
    assert [result.index for _, result in pairs if result.status is Status.SCENE_CUT] == [30]
    assert pairs[30][1].camera is None
    assert_nothing_found(pairs[30:])
    assert pairs[-1][1].status is Status.STILL


def test_objects_after_a_scene_cut_are_new():
    room = Thing("box", 1.1, (0.5, 0.5), aspect=1.8, texture="tissue", depth=5)
    second = film([replace(BALL, at=(0.5, 0.62)), room], seconds=0.8)
    pairs = watch(cut(film([BALL], seconds=1), second))
    assert lasting_id(during(pairs, 0.4, 1)) < lasting_id(during(pairs, 1.3))
    assert match(*pairs[-1]).age < 0.8


def test_a_whip_pan_is_no_scene_cut():
    pairs = watch(film([], Camera(pan=1.2, parallax=False), 0.7))
    assert Status.SCENE_CUT not in {result.status for _, result in pairs}
    assert_nothing_found(pairs)
