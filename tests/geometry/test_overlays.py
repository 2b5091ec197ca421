"""Black bars and captions are told from the scene."""

import cv2
import numpy as np
import pytest

from streamseg.geometry.overlays import Overlays

H, W = 120, 200
SCENE = cv2.resize(np.random.default_rng(0).integers(60, 200, (H // 6, 50), np.uint8), (300, H))
NOTHING = np.zeros((H, W), np.uint8)
TOP, MIDDLE = np.s_[8:24, 60:140], np.s_[52:68, 60:140]


def follow(captions, pan=4, moving=NOTHING):
    """What is found in each frame of a pan, with stripes at that frame's place in `captions`, if any."""
    overlays, found = Overlays(), []
    to_previous = np.array([[1.0, 0, pan], [0, 1, 0], [0, 0, 1]])
    for index, place in enumerate(captions):
        grey = SCENE[:, pan * index : pan * index + W].copy()
        if place:
            grey[place] = 255 * (np.arange(80) // 4 % 2)
        found.append(overlays.update(grey, to_previous, moving))
    return found


def test_a_caption_is_found_after_two_steps_of_a_pan_and_forgotten_when_it_goes():
    found = follow([TOP] * 4 + [None])
    assert [covered is not None for covered in found] == [False, False, True, True, False]
    covered = found[3]
    assert (covered.shape, covered.dtype) == ((H, W), bool)
    assert covered[TOP].all()
    assert covered.sum() == covered[:34, 50:150].sum()


@pytest.mark.parametrize(
    ("place", "pan"),
    [(None, 4), (MIDDLE, 4), (TOP, 0)],
    ids=["no caption", "in the middle", "camera at rest"],
)
def test_only_what_stays_at_the_border_while_the_scene_slides_is_an_overlay(place, pan):
    assert all(covered is None for covered in follow([place] * 6, pan))


@pytest.mark.parametrize(("bottom", "overlay"), [(24, True), (70, False)])
def test_a_masked_thing_is_spared_if_it_reaches_into_the_middle(bottom, overlay):
    moving = NOTHING.copy()
    moving[4:bottom, 56:144] = 255
    assert (follow([TOP] * 4, moving=moving)[-1] is not None) == overlay


@pytest.mark.parametrize("turn", [np.asarray, np.transpose], ids=["letterbox", "pillarbox"])
@pytest.mark.parametrize(("first", "last"), [(16, 16), (16, 0), (16, 40), (H, H)])
def test_only_equal_black_bars_around_a_picture_are_covered(turn, first, last):
    grey, expected = SCENE[:, :W].copy(), np.ones((H, W), bool)
    grey[:first] = grey[H - last :] = 16
    expected[18:-18] = False  # The bars, and a margin of one half-size pixel.
    covered = Overlays().update(turn(grey), np.eye(3), turn(NOTHING))
    assert np.array_equal(covered, turn(expected)) if first == last == 16 else covered is None


def test_a_change_of_size_starts_afresh():
    overlays = Overlays()
    for h, w in [(H, W), (H, W), (61, 99), (61, 99)]:
        assert overlays.update(SCENE[:h, :w], np.eye(3), NOTHING[:h, :w]) is None
