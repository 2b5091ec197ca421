"""The brake demo's decisions on generated drives."""

import runpy
from pathlib import Path

import pytest

from streamseg import Segmenter
from streamseg.scene import Block, Drive

pytestmark = pytest.mark.slow

DEMO = Path(__file__).parents[2] / "demos" / "robot_brake.py"
WALKER = (0.6, 1.75, 0.3)
HAZARDS = {
    "wall": Block((0, 24), (40, 10, 1), texture="brick"),
    "parked car": Block((0.3, 24)),
    "pole": Block((0.2, 24), (0.3, 2, 0.3), texture="suit"),
    "crossing walker": Block((-5.8, 24), WALKER, (1.2, 0), "suit"),
}
"""Each is reached after 4.8 s."""
HARMLESS = {
    "road markings": [],
    "a car that recedes": [Block((0, 7), velocity=(0, 7))],
    "parked cars beside": [Block((2.6, 14)), Block((-2.8, 18), texture="astronaut")],
    "a car in the other lane": [Block((-3.4, 36), velocity=(0, -7))],
    "a walker on the pavement": [Block((2.5, 16), WALKER, (0, -1.2), "suit")],
}


def commands(blocks, start, end, speed=5, **street):
    """The commands between two times."""
    driver, segmenter = runpy.run_path(DEMO)["Driver"](), Segmenter(clusters=False)
    shots = Drive(blocks, speed=speed, size=(426, 240), duration=end, **street)
    given = [(shot.timestamp, driver.decide(segmenter.update(shot.frame, shot.timestamp))) for shot in shots]
    return [command for time, command in given if time >= start]


def sees_danger(command):
    return command.endswith(("approaches", "in the way"))


def assert_brakes(given):
    """It never goes, and mostly for the right reason: a frame may also be uncertain."""
    assert "GO" not in given
    assert sum(map(sees_danger, given)) > 0.7 * len(given)


@pytest.mark.parametrize("name", HAZARDS)
def test_it_goes_while_a_hazard_is_far_and_brakes_two_seconds_before_it(name):
    given = commands([HAZARDS[name]], 0, 3.4)
    assert not any(map(sees_danger, given[:15]))
    assert_brakes(given[42:])


@pytest.mark.parametrize("name", HARMLESS)
def test_it_does_not_brake_for(name):
    given = commands(HARMLESS[name], 0, 2.4)
    assert "GO" in given
    assert not any(map(sees_danger, given))


# At 5 m/s and 14 degrees a second, the path is a circle of 20 m. After 3 s it is at (5.3, 13.7).
BEND = {"turn": 14, "scenery": [Block((0, 45), (200, 14, 1), texture="brick")]}


def test_in_a_bend_it_brakes_for_what_is_on_its_arc():
    assert_brakes(commands([Block((5.3, 13.7), (1.8, 1.5, 1))], 1.0, 1.6, **BEND))


def test_in_a_bend_it_does_not_brake_for_what_is_straight_ahead():
    given = commands([Block((0.5, 15), (3, 1.5, 1))], 0, 1.6, **BEND)
    assert "GO" in given
    assert not any(map(sees_danger, given))


def test_it_brakes_for_what_comes_at_it_while_it_waits():
    assert_brakes(commands([Block((0, 14), velocity=(0, -4))], 1.5, 2, speed=0))


def test_it_stays_put_before_an_obstacle():
    given = commands([Block((0, 11))], 0.8, 3, speed=lambda time: min(max(9 - 5 * time, 0), 5))
    assert_brakes(given)
