"""Heading, ground and times to contact on generated drives, against their true depth."""

import functools
import pickle
from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from footage import PAN, during, film, watch
from streamseg import Segmenter
from streamseg.geometry.rigidity import CUES
from streamseg.scene import Block, Drive

slow = pytest.mark.slow
AHEAD, BESIDE = Block((0, 18)), Block((3.2, 16), texture="astronaut")
STREET = Drive([AHEAD, BESIDE], size=(426, 240), duration=1.4)
HILLS = [(900 * place - 1800, name) for place, name in enumerate(["astronaut", "coffee"] * 2 + ["suit"])]
WALKER = (0.6, 1.75, 0.3)
DRIVES = {
    "plain": STREET,
    "wide": replace(STREET, field_of_view=120),
    "fisheye": replace(STREET, field_of_view=130, fisheye=True, duration=1.8),
    "bonnet": replace(STREET, bonnet=0.18),
    "bumps": replace(STREET, bumps=0.5),
    "turning": replace(STREET, blocks=[Block((3, 18))], turn=12),
    "robot": replace(
        STREET, blocks=[Block((0, 2.4), (0.6, 0.4, 0.4))], speed=0.8, height=0.3, pitch=15, fps=24
    ),
}
EACH_DRIVE = pytest.mark.parametrize(
    "name", ["plain", *(pytest.param(name, marks=slow) for name in list(DRIVES)[1:])]
)


def drive(street, **settings):
    return watch(list(street), **{"masks": False, "clusters": False} | settings)


@functools.cache
def settled(name):
    """The last half second of a drive."""
    return during(drive(DRIVES[name]), DRIVES[name].duration - 0.5)


def median_time(result, where):
    return np.median(np.nan_to_num(result.time_to_contact[where], nan=np.inf, posinf=np.inf))


@EACH_DRIVE
def test_the_heading_is_within_a_hundredth_of_the_width(name):
    errors = [np.hypot(*np.subtract(result.heading, shot.heading)) for shot, result in settled(name)]
    assert np.mean(errors) < 4.3


@pytest.mark.parametrize("name", ["plain", pytest.param("turning", marks=slow)])
def test_the_turn_is_the_focal_length_times_the_yaw_rate(name):
    expected = 213 / np.tan(np.radians(35)) * np.radians(DRIVES[name].turn)
    assert np.mean([result.turn for _, result in settled(name)]) == pytest.approx(expected, abs=3)


@EACH_DRIVE
def test_the_ground_is_found_and_what_stands_on_it_is_left_out(name):
    for shot, result in settled(name):
        assert result.ground[shot.ground].mean() > 0.85
        assert result.ground[~shot.ground].mean() < 0.05
    assert np.mean([result.ground[shot.labels == 1].mean() for shot, result in settled(name)]) < 0.25


@EACH_DRIVE
def test_still_things_get_their_time_to_contact(name):
    for shot, result in settled(name):
        near = shot.time_to_contact < 5
        assert np.mean(np.abs(result.time_to_contact[near] / shot.time_to_contact[near] - 1) < 0.25) > 0.8
    ratios = [
        median_time(result, shot.labels == 1) / np.median(shot.time_to_contact[shot.labels == 1])
        for shot, result in settled(name)
    ]
    assert np.median(ratios) == pytest.approx(1, abs=0.2)


def test_the_arrays_have_the_frames_size_and_a_caller_may_change_them():
    shot, result = settled("plain")[0]
    assert (result.time_to_contact.shape, result.time_to_contact.dtype) == (shot.depth.shape, np.float32)
    assert (result.ground.shape, result.ground.dtype) == (shot.depth.shape, bool)
    copy = replace(result)
    copy.ground[:], copy.time_to_contact[:] = False, 0
    assert replace(result).ground.any()
    assert np.nanmin(replace(result).time_to_contact) > 0


@slow
def test_a_bonnet_is_not_ground_and_does_not_approach():
    for shot, result in settled("bonnet"):
        bonnet = np.isnan(shot.depth)
        assert result.ground[bonnet].mean() < 0.05
        assert np.isinf(result.time_to_contact[bonnet]).mean() > 0.85


@slow
def test_in_reverse_there_is_a_ground_but_no_heading_and_nothing_approaches():
    for shot, result in during(drive(replace(STREET, blocks=[Block((0, 6))], speed=-4, duration=1)), 0.4):
        assert result.heading is None
        assert result.ground[shot.ground].mean() > 0.85
        assert np.isfinite(result.time_to_contact[np.isfinite(shot.depth)]).mean() < 0.03


@slow
def test_the_ground_is_remembered_while_the_vehicle_waits():
    stopping = replace(STREET, speed=lambda time: max(6 - 6 * time, 0), duration=3)
    for shot, result in during(drive(stopping, masks=True), 1.2):
        assert result.heading is None
        assert result.ground[shot.ground].mean() > 0.85
        assert result.ground[shot.labels == 1].mean() < 0.25
        assert not np.isfinite(result.time_to_contact).any()


@slow
@pytest.mark.parametrize("texture", ["astronaut", "coffee"])
@pytest.mark.parametrize("speed", [1.2, 1.5])
def test_a_wall_that_fills_the_picture_has_a_time_and_is_no_ground(texture, speed):
    wall = Block((0, 4), (40, 20, 1), texture=texture)
    for shot, result in during(drive(replace(STREET, blocks=[wall], speed=speed, height=8, duration=1)), 0.4):
        assert median_time(result, np.s_[:]) == pytest.approx(shot.time_to_contact[120, 213], rel=0.1)
        assert not result.ground.any()


@slow
def test_an_open_road_before_distant_hills_is_never_taken_for_rest():
    hills = [Block((x, 3000), (900, 900, 1), texture=name) for x, name in HILLS]
    for _, result in during(drive(replace(STREET, scenery=hills, fps=25, duration=2)), 0.3):
        assert result.heading is not None


def test_a_camera_that_only_pans_has_no_ground_no_heading_and_closes_on_nothing():
    pairs = watch(film(camera=PAN, seconds=0.4, size=(320, 180)), clusters=False)
    assert np.isnan(pairs[0][1].time_to_contact).all()
    result = pairs[-1][1]
    assert result.heading is None
    assert not result.ground.any()
    assert np.isinf(result.time_to_contact).all()


@slow
@pytest.mark.parametrize(
    ("block", "cue"),
    [
        (Block((-3.5, 26), velocity=(0, -8)), "floating"),
        (Block((2, 8), velocity=(0, 7)), "behind"),
        (Block((2, 8), velocity=(0, 7)), "sunken"),
        (Block((-3, 12), WALKER, (1.5, 0), "suit"), "across"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_cue_is_high_on_its_kind_of_traffic_and_low_on_parked_cars_and_the_street(block, cue):
    means = []
    for shot, result in during(drive(replace(STREET, blocks=[block, Block((4.5, 14))], duration=1)), 0.5):
        image = cv2.resize(result.geometry.cues[cue][result.layers.superpixels], STREET.size)
        means.append([image[shot.labels == label].mean() for label in (1, 2, 0)])
    moving, parked, street = np.mean(means, axis=0)
    assert moving > max(0.15, 4 * parked, 4 * street)


@slow
@pytest.mark.parametrize(
    ("block", "speed"),
    [(Block((0.5, 12), velocity=(0, -4)), 0), (Block((-2.5, 13), WALKER, (1.2, 0), "suit"), 4)],
    ids=["towards a camera at rest", "across the course"],
)
def test_an_object_and_its_pixels_get_its_time_to_contact(block, speed):
    errors = []
    for shot, result in during(drive(replace(STREET, blocks=[block], speed=speed), masks=True), 0.8):
        true = np.median(shot.time_to_contact[shot.mask])
        found = max(result.objects, key=lambda each: (result.labels[shot.mask] == each.id).sum())
        errors.append([found.time_to_contact / true - 1, median_time(result, shot.mask) / true - 1])
    assert np.abs(errors).mean(axis=0).max() < 0.15


def test_a_pickled_segmenter_drives_on_alike():
    shots, segmenter = [shot for shot, _ in settled("plain")], Segmenter(masks=False, clusters=False)
    for shot in shots[:3]:
        segmenter.update(shot.frame, shot.timestamp)
    twin = pickle.loads(pickle.dumps(segmenter))
    first, second = (each.update(shots[3].frame, shots[3].timestamp) for each in (segmenter, twin))
    assert first.ground.any()
    assert np.array_equal(first.time_to_contact, second.time_to_contact, equal_nan=True)


@settings(max_examples=12, deadline=None, derandomize=True)
@given(
    st.lists(
        st.tuples(st.integers(0, 6), st.integers(-40, 40), st.sampled_from([1e-4, 0.03, 2.0])),
        min_size=3,
        max_size=6,
    ),
    st.integers(1, 5),
)
def test_jumbled_frames_give_bounded_cues_and_positive_times(jumps, stride):
    segmenter, time = Segmenter(masks=False, clusters=False), 0.0
    for index, shift, dt in jumps:
        frame = np.roll(settled("plain")[index][0].frame, shift, axis=1)[::stride, ::stride]
        result = segmenter.update(frame, time := time + dt)
        assert not (result.time_to_contact <= 0).any()
        assert tuple(result.geometry.cues) in ((), CUES)
        assert all(
            cue.dtype == np.float32 and np.abs(cue).max() <= 4 for cue in result.geometry.cues.values()
        )


@slow
def test_a_pole_thinner_than_a_superpixel_gets_its_own_time():
    pole = Block((1.6, 20), (0.25, 2.5, 0.25), texture="suit")
    ratios = [
        median_time(result, shot.labels == 1) / np.median(shot.time_to_contact[shot.labels == 1])
        for shot, result in during(drive(replace(STREET, blocks=[pole], duration=1)), 0.4)
    ]
    assert np.median(ratios) == pytest.approx(1, abs=0.2)


@slow
def test_a_fast_oncoming_car_that_the_flow_loses_keeps_its_time():
    road = replace(STREET, blocks=[Block((-3.5, 40), velocity=(0, -22))], speed=14, fps=10, duration=0.9)
    for shot, result in during(drive(road), 0.65):
        assert median_time(result, shot.mask) == pytest.approx(
            np.median(shot.time_to_contact[shot.mask]), rel=0.25
        )


@slow
def test_a_parked_car_is_surrounded_by_ground_and_a_wall_is_not():
    blocks = [Block((2.5, 14)), Block((-7, 0), (8, 2, 60), texture="brick")]
    shot, result = drive(replace(STREET, blocks=blocks, duration=0.7))[-1]
    image = cv2.resize(result.geometry.cues["surrounded"][result.layers.superpixels], STREET.size)
    assert image[shot.labels == 1].mean() > max(0.3, 3 * image[shot.labels == 2].mean())
