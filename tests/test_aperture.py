"""Which part of a step a superpixel's texture cannot show."""

import cv2
import numpy as np
import pytest
from patchwork import measure

from streamseg.foreground.aperture import unmeasurable

ROWS, COLUMNS = np.indices((40, 40))


def hidden(grey, step):
    grey = np.uint8(grey)
    whole = measure(np.zeros_like(grey), cv2.cvtColor(grey, cv2.COLOR_GRAY2BGR))
    return unmeasurable(whole, grey, np.float32([step]))[0]


def test_a_blank_surface_shows_no_motion():
    assert hidden(np.full_like(ROWS, 90), (3, -2)) == pytest.approx((3, -2))


@pytest.mark.parametrize("degrees", [0, 30, 90, 135])
def test_lines_show_only_the_motion_across_them(degrees):
    across = np.array([np.cos(np.radians(degrees)), np.sin(np.radians(degrees))])
    along = across[::-1] * (-1, 1)
    stripes = 128 + 100 * np.sin(0.7 * (across[0] * COLUMNS + across[1] * ROWS))
    found = hidden(stripes, along + across)
    assert found @ along > 0.75
    assert abs(found @ across) < 0.15


def test_texture_shows_motion_every_way():
    noise = np.random.default_rng(0).integers(256, size=ROWS.shape)
    assert np.linalg.norm(hidden(noise, (3, -2))) < 0.2 * np.hypot(3, 2)
