"""The cues that tell a walker from a near, still thing, on drawn flow."""

from types import SimpleNamespace

import numpy as np
import pytest

from patchwork import measure
from streamseg.objects.explanations import explained_away
from streamseg.objects.kinematics import kinematics

Y, X = np.mgrid[:100, :160]
GRID = measure(Y // 4 * 40 + X // 4, np.zeros((100, 160, 3)))
ACROSS, DOWN = GRID.centre.T


def cues(step, foot=70):
    """Of a box that stands on row `foot`. The ground steps by a fiftieth of its row."""
    members = np.flatnonzero((abs(ACROSS - 80) < 12) & (foot > DOWN) & (foot - 50 < DOWN))
    ground = np.float32([DOWN / 50, 0 * DOWN]).T.copy()
    steps = ground.copy()
    steps[members] = np.broadcast_to(step, steps.shape)[members]
    pieces = SimpleNamespace(area=GRID.size, centre=GRID.centre, step=steps, residual=steps - ground)
    return dict(
        zip(("bend", "stretch", "slip"), kinematics(pieces, members, GRID.labels, steps), strict=True)
    )


def test_a_still_thing_keeps_to_the_ground_and_does_not_bend():
    found = cues((70 / 50, 0))
    assert found["slip"] < 0.05
    assert found["bend"] < 0.01 < 0.5 < found["stretch"]


@pytest.mark.parametrize("pace", [3.0, -1.0])
def test_the_foot_of_a_moving_thing_slips(pace):
    assert cues((pace, 0))["slip"] > 0.6


def test_limbs_bend_the_flow():
    assert cues(np.float32([3 + 0 * DOWN, np.sin(DOWN)]).T)["bend"] > 0.4


def test_a_foot_out_of_view_tells_nothing():
    assert cues((4.0, 0), foot=100)["slip"] == 0


WALKER = {"nearer": 0, "pattern": 0.5, "flow_gain": 0.3, "speed": 3, "straightness": 0.98}
WALKER |= {"size": -5, "compactness": 0.6}


@pytest.mark.parametrize(
    ("changes", "explained"),
    [
        ({}, False),
        ({"nearer": -0.8}, False),
        ({"nearer": 0.8}, True),
        ({"pattern": 0.9, "rest": 1}, False),
        ({"pattern": 0.9, "rest": 1, "flow_gain": 0}, True),
        ({"speed": 1}, False),
        ({"speed": 1, "straightness": 0.4}, True),
        ({"speed": 1, "straightness": 0.4, "driving": 1}, False),
        ({"speed": 1, "straightness": 0.4, "size": -2.3}, False),
        ({"speed": 1, "straightness": 0.4, "size": -2.3, "compactness": 0.3}, True),
        ({"speed": 1, "straightness": 0.4, "size": -2.3, "flow_gain": 0.05}, True),
    ],
    ids=str,
)
def test_depth_light_and_noise_explain_a_track_only_with_all_their_signs(changes, explained):
    track = {
        name: np.float32([value]) for name, value in (WALKER | {"rest": 0, "driving": 0} | changes).items()
    }
    (odds,) = explained_away(track)
    assert odds > 2 if explained else odds == 0
