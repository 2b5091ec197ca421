"""Cluster ids through splits, merges and passing objects, on a row of eight one-pixel superpixels."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from patchwork import measure
from streamseg.clusters.identity import Identities

ROW = measure([range(8)], np.zeros((1, 8, 3)))


def advance(identities, groups=None, objects="00000000", shift=0, **marks):
    """The ids after a frame, as digits. `groups` are what merging made, if it ran."""
    objects = np.array([*objects], int)
    ids, step = np.union1d(objects, [0]), np.float32([shift, 0])
    identities.carry(ROW, np.tile(step, (8, 1)), step, objects > 0)
    identities.place_objects(ids.searchsorted(objects), ids[1:].tolist(), ROW.size)
    if groups:
        identities.hand_on(np.array([*groups], np.int32), ROW.size * (objects == 0), **marks)
    return "".join(map(str, identities.clusters))


def test_ids_follow_the_flow_and_the_larger_part_of_a_split():
    identities = Identities()
    assert advance(identities, "00000111") == "11111222"
    assert advance(identities, "10000222") == "31111222"
    assert advance(identities, shift=2) == "11122222"
    identities.restart()
    assert advance(identities, "00000000") == "44444444"


def test_a_cluster_that_was_absorbed_gets_its_id_back():
    identities = Identities()
    assert advance(identities, "00000111") == "11111222"
    assert advance(identities, "00000000") == advance(identities, "00000000") == "11111111"
    assert advance(identities, "00000011") == "11111122"


def test_an_object_is_one_cluster_and_gives_back_what_it_covered():
    identities = Identities()
    assert advance(identities, "00012222") == "11123333"
    assert advance(identities, objects="70000000") == "41123333"
    assert advance(identities, "00001111", objects="00777000") == "11444333"
    assert advance(identities, objects="00000077") == "11123344"


def test_a_thing_keeps_its_cluster_when_its_object_begins_and_ends():
    identities = Identities()
    assert advance(identities, "00011000") == "11122111"
    for objects in ("00055000", "00000000", "00066000"):
        assert advance(identities, objects=objects) == "11122111"


def test_an_object_that_is_seen_again_gets_its_cluster_back():
    identities = Identities()
    assert advance(identities, "00000000", objects="55000000") == "11222222"
    assert advance(identities, "00000000") == "22222222"
    assert advance(identities, objects="00000055") == "22222211"


def test_only_kin_share_an_id():
    for kin, expected in ((np.ones((3, 3), bool), "11111211"), (None, "11111233")):
        identities = Identities()
        advance(identities, "00000000")
        assert advance(identities, "00000122", objects="00000700", kin=kin) == expected


def test_a_part_that_is_cut_off_keeps_its_id_but_takes_no_older_one_back():
    identities, cut = Identities(), np.ones((3, 3), bool)
    advance(identities, "00000000")
    assert advance(identities, "00000122", objects="00000700", cut=cut) == "11111211"
    identities = Identities()
    advance(identities, "00000000")
    assert advance(identities, "00000122") == advance(identities, "00000122", cut=cut) == "11111233"


@settings(derandomize=True, max_examples=60, deadline=None)
@given(
    st.lists(
        st.tuples(
            *[st.text(digits, min_size=8, max_size=8) for digits in ("012", "0001123")], st.integers(-2, 2)
        ),
        max_size=8,
    )
)
def test_every_superpixel_has_a_cluster_and_no_two_objects_share_one(frames):
    identities = Identities()
    for groups, objects, shift in frames:
        advance(identities, groups, objects, shift)
        pairs = set(zip(objects, identities.clusters.tolist(), strict=True))
        of_objects = [cluster for owner, cluster in pairs if owner != "0"]
        assert len(of_objects) == len(set(of_objects)) == len(set(objects) - {"0"})
        assert identities.clusters.all()
        advance(identities, None, objects[::-1], shift)
        assert identities.clusters.all()
