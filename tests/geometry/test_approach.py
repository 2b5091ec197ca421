"""An object's time to contact, on pictures that are scaled by a known amount."""

import math
from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from streamseg.frames.picture import Picture
from streamseg.geometry.approach import Approach
from streamseg.geometry.result import Geometry

DT = 0.04
TEXTURE = cv2.resize(
    np.random.default_rng(0).integers(256, size=(24, 32), dtype=np.uint8),
    (160, 120),
    interpolation=cv2.INTER_CUBIC,
)


def last_time(scales, slide=0.0, outlines=None, texture=TEXTURE):
    """The time that an object ends with, whose texture has these scales and whose mask has these radii."""
    approach, previous = Approach(), None
    flow = np.full((120, 160, 2), (-slide, 0), np.float32)
    for index, scale in enumerate(scales):
        matrix = cv2.getRotationMatrix2D((80, 60), 0, scale)
        matrix[0, 2] += slide * index
        grey = cv2.warpAffine(texture, matrix, (160, 120), flags=cv2.INTER_CUBIC)
        bgr, owners = np.dstack([grey] * 3), np.zeros((120, 160), np.uint16)
        cv2.circle(owners, (80, 60), 30 if outlines is None else outlines[index], 1, -1)
        if previous is not None:
            motion = SimpleNamespace(dt=DT, previous=previous, flow=flow)
            geometry = approach.update(Picture(bgr, grey, grey.shape), motion, Geometry(), owners, [7])
        previous = bgr
    return geometry.object_times[0]


@pytest.mark.parametrize("slide", [0, 1.5])
@pytest.mark.parametrize("seconds", [1.0, 3.0, 8.0])
def test_the_time_is_the_distance_over_the_closing_speed(seconds, slide):
    left = seconds + DT * np.arange(10)[::-1]
    assert last_time(left[0] / left, slide) == pytest.approx(seconds, rel=0.12)


def test_what_recedes_never_arrives_although_its_mask_grows():
    assert last_time(1 / (1 + 0.01 * np.arange(10)), outlines=range(15, 45, 3)) == math.inf


def test_what_only_crosses_never_arrives():
    assert last_time(np.ones(10), slide=2) == math.inf


def test_a_blank_object_has_no_known_time():
    assert math.isnan(last_time(np.linspace(1, 1.2, 5), texture=np.full_like(TEXTURE, 90)))


def test_a_sudden_approach_is_followed_within_a_fifth_of_a_second():
    left = 1.5 + DT * np.arange(6)[::-1]
    assert last_time([*np.ones(20), *(left[0] / left)]) == pytest.approx(1.5, rel=0.25)


@pytest.mark.parametrize("after", [0, 1, 3])
def test_one_frame_of_growth_as_by_a_swinging_limb_is_no_approach(after):
    assert not last_time([*np.ones(10), *np.full(after + 1, 1.1)]) < 2.5


def test_wild_growth_does_not_make_the_rate_overflow():
    assert not last_time(np.tile([1, 1.3, 1.7, 2.2], 40)) <= 0
