"""The tallies and the tables of boxes, on cases worked out by hand."""

import math
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from made_results import boxes_result
from streamseg import SourceError, Status
from streamseg.evaluation import tallies
from streamseg.evaluation.boxes import Box, iou, read_boxes
from streamseg.evaluation.camvid import ClassTally
from streamseg.evaluation.clips import Annotation, Truth
from streamseg.evaluation.measures import jaccard

SIZE = (50, 40)


def filled(x0, y0, x1, y1):
    mask = np.zeros(SIZE[::-1], bool)
    mask[y0:y1, x0:x1] = True
    return mask


def truth(*box):
    return Annotation(9, Truth(filled(*box), filled(0, 0, *SIZE)))


def test_an_all_clear_is_false_only_if_known_and_much_moves():
    still = boxes_result({}, SIZE)
    unsure, speck = replace(still, status=Status.NO_TEXTURE), boxes_result({1: (40, 30, 41, 31)}, SIZE)
    much, little, nothing = truth(0, 0, 7, 3), truth(0, 0, 5, 4), truth(0, 0, 0, 0)
    frames = [
        (still, much),
        (unsure, much),
        (speck, much),
        (still, little),
        (still, nothing),
        (unsure, nothing),
    ]
    figures = tallies.score(frames, [tallies.MaskTally()])
    assert (figures["false all-clear"], figures["known"], figures["false alarms"]) == (1 / 3, 0.5, 0)


def test_an_object_is_true_if_most_of_its_scored_pixels_move():
    result = boxes_result({1: (0, 0, 10, 10), 2: (10, 0, 20, 10), 7: (30, 0, 40, 10)}, SIZE)
    tally = tallies.ObjectTally()
    tally.add(result, Annotation(0, Truth(filled(7, 0, 15, 10), filled(6, 0, 30, 40))))
    assert [true for true, _ in tally.verdicts] == [True, False]
    assert tally.figures() == {"ids": 3, "confidence AUC": 0.5}
    assert tallies.roc_auc([(True, 0.9), (True, 0.2), (False, 0.3), (False, 0.1)]) == 0.75
    assert math.isnan(tallies.roc_auc([(True, 0.9)]))


def test_a_target_is_followed_by_its_most_frequent_id_from_the_sixth_frame():
    targets = [Box((0, 0, 10, 10), "a"), Box((30, 30, 40, 40), "never found")]
    seen = [(1, 10)] * 6 + [(2, 10), (2, 4), (2, 2)]
    frames = [
        (boxes_result({identity: (0, 0, width, 10)}, SIZE), Annotation(index, boxes=targets))
        for index, (identity, width) in enumerate(seen)
    ]
    assert tallies.score(frames, [tallies.FollowedTally()]) == {"followed": (2 / 4 + 0) / 2}


@pytest.mark.parametrize(
    ("unknown", "seconds", "right"), [(0, 2, 1), (4, 2.6, 1), (6, 2, 0), (0, 1.5, 0), (0, 2.7, 0)]
)
def test_contact_is_the_median_in_the_middle_of_the_box(unknown, seconds, right):
    times = np.where(filled(15, 15, 25, 25), 2.0, 0.1)
    times[15 : 15 + unknown] = np.nan
    contacts = [Box((10, 10, 30, 30), seconds=seconds)]
    frames = [(SimpleNamespace(time_to_contact=times), Annotation(i, contacts=contacts)) for i in (4, 5)]
    assert tallies.score(frames, [tallies.ContactTally()]) == {"contact": right, "contact boxes": 1}


def test_class_shares_are_of_all_pixels_from_the_sixth_frame():
    classes = np.array([[0, 1, 3, 4, 8, 9, 10, 11]])
    result = SimpleNamespace(mask=np.isin(classes, (1, 8, 9, 11)), ground=np.isin(classes, (3, 4, 9)))
    early = SimpleNamespace(mask=classes >= 0, ground=classes < 0)
    frames = [(early, Annotation(4, classes=classes)), (result, Annotation(5, classes=classes))]
    assert tallies.score(frames, [ClassTally()]) == {
        "cars and cyclists masked": 1 / 2,
        "scenery masked": 1 / 4,
        "ground found": 1,
        "road users in ground": 1 / 3,
    }


@settings(derandomize=True, max_examples=40, deadline=None)
@given(*[st.tuples(*[st.integers(1, 19)] * 4)] * 2)
def test_the_overlap_of_boxes_is_that_of_their_pixels(first, second):
    a, b = ((x, y, x + w, y + h) for x, y, w, h in (first, second))
    assert iou(a, b) == pytest.approx(jaccard(filled(*a), filled(*b)))


def test_a_table_saved_by_a_spreadsheet_reads_the_same(tmp_path):
    path = tmp_path / "contact.csv"
    path.write_text('\ufeff"id", frame, x0, y0, x1, y1, seconds\r\ncar, 3, 1, 2, 3.5, 4, 2\r\n\r\n', "utf-8")
    assert read_boxes(path, timed=True) == {3: [Box((1, 2, 3.5, 4), "car", 2)]}


@pytest.mark.parametrize("row", ["1,0,0,5", "1,0,0,five,5", "1,9,0,5,5", "1,0,0,inf,5", "one,0,0,5,5"])
def test_a_bad_row_is_named(tmp_path, row):
    (tmp_path / "boxes.csv").write_text(f"frame,x0,y0,x1,y1\n1,0,0,5,5\n{row}\n")
    with pytest.raises(SourceError, match=r"boxes\.csv, line 3"):
        read_boxes(tmp_path / "boxes.csv")
