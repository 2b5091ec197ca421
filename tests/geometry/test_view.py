"""Whether the view stays the same."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from streamseg.geometry.camera import Camera
from streamseg.geometry.view import View

SHAPE = (192, 341)


def follow(view, steps, fps=30, *, travelling=False, blurred=False):
    """The last (roamed, steady), after these steps to the right."""
    cameras = (Camera(SHAPE, np.array([(step, 0.0), *[(0, 0)] * 5])) for step in steps)
    return [view.update(camera, 1 / fps, travelling=travelling, blurred=blurred) for camera in cameras][-1]


@settings(derandomize=True, database=None, max_examples=20)
@given(st.floats(0.04, 0.5), st.integers(5, 60), st.integers(1, 90))
def test_a_pan_roams_by_its_speed_from_the_first_frame(widths_a_second, fps, frames):
    roamed, steady = follow(View(), [widths_a_second * SHAPE[1] / fps] * frames, fps)
    assert roamed == pytest.approx(widths_a_second, rel=0.11)
    assert steady < 0.25


def test_a_shake_of_a_pixel_is_steady():
    places = np.random.default_rng(0).normal(0, 1, 90)
    assert follow(View(), np.diff(places))[1] > 0.9


def test_a_hand_that_turns_back_is_not_steady_on_the_way():
    view = View()
    follow(view, [1] * 30)
    assert max(follow(view, [-1])[1] for _ in range(30)) < 0.1


@pytest.mark.parametrize("cause", ["travelling", "blurred"])
def test_a_small_step_is_not_trusted_on_an_open_road_or_in_a_blur(cause):
    view = View()
    assert follow(view, [0] * 30)[1] == 1
    assert follow(view, [0] * 10, **{cause: True})[1] < 0.1
    assert follow(view, [0] * 45)[1] > 0.9
