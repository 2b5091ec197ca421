"""What stands out from the still scene's own changes."""

import numpy as np
import pytest

from streamseg.foreground.cues.background import Comparison
from streamseg.foreground.cues.clutter import Clutter

SHAPE = (60, 90)


def outvoted(near, soft_mask, **cues):
    """The verdict on one pixel with a change of 125, in a picture with these levels of change."""
    clutter, places = Clutter(), np.arange(near.size, dtype=np.int32).reshape(SHAPE)
    clutter.update(Comparison(None, np.dstack([near] * 4), places, 1.0), soft_mask, 0.04)
    levels = dict.fromkeys(["difference", "near_novelty", "near_hue_change", "near_texture_change"], 125)
    levels |= {"near_context": 60} | cues
    return clutter.outvoted({name: np.uint8([level]) for name, level in levels.items()}).item()


def flat(level):
    return np.full(SHAPE, level, np.uint8)


def test_a_faint_change_stands_out_in_fog_and_not_among_leaves():
    leaves = flat(60)
    leaves[:6] = 130
    assert outvoted(flat(60), flat(40)) > 0.8
    assert outvoted(leaves, flat(40)) == 0


def test_objects_are_no_clutter():
    near, soft_mask = flat(60), flat(40)
    near[:30] = soft_mask[:30] = 200
    assert outvoted(near, soft_mask) > 0.8


@pytest.mark.parametrize(
    "cues",
    [{"difference": 60}, {"near_hue_change": 60, "near_texture_change": 60}, {"near_context": 140}],
    ids=["a ghost", "a shadow", "what its superpixel sees"],
)
def test_it_adds_nothing_to(cues):
    assert outvoted(flat(60), flat(40), **cues) == 0
