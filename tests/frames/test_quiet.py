"""Passing over pictures that differ only by noise."""

import numpy as np
import pytest

from streamseg.frames.quiet import Quiet


def noisy(rng, sigma):
    return np.uint8(np.rint(rng.normal(100, sigma, (60, 80))))


@pytest.mark.parametrize(("sigma", "faint"), [(0, 3), (1, 8), (3, 20)])
def test_noise_is_passed_over_but_for_a_frame_in_two_seconds_and_a_faint_thing_is_not(sigma, faint):
    quiet, rng = Quiet(), np.random.default_rng(0)
    passed = [quiet.holds(noisy(rng, sigma), 0.04, still=True) for _ in range(170)]
    assert not any(passed[:62])
    assert 2 <= passed[70:].count(False) <= 6
    picture = noisy(rng, sigma)
    picture[20:24, 20:24] += np.uint8(faint)
    assert not quiet.holds(picture, 0.04, still=True)


def test_the_wait_starts_again_after_motion():
    quiet, picture = Quiet(), np.zeros((8, 8), np.uint8)
    passed = [quiet.holds(picture, 0.1, still=index != 40) for index in range(66)]
    assert passed[39]
    assert not any(passed[40:])


@pytest.mark.parametrize("sigma", [0, 1, 3])
def test_before_anything_has_moved_a_sensors_noise_needs_no_wait(sigma):
    quiet, rng = Quiet(), np.random.default_rng(0)
    passed = [quiet.holds(noisy(rng, sigma), 0.04, still=True, stirred=False) for _ in range(60)]
    assert 5 <= passed.count(False) <= 12


def test_a_faint_thing_that_moves_from_the_start_is_not_taken_for_noise():
    quiet, rng = Quiet(), np.random.default_rng(0)
    for index in range(60):
        picture = noisy(rng, 0.5)
        picture[20:24, index : index + 4] += np.uint8(15)
        assert not quiet.holds(picture, 0.04, still=True, stirred=False)
