"""Objects stay whole and keep their ids: through stops, crossings and occluders."""

from dataclasses import replace

import motmetrics
import numpy as np
import pytest

from footage import BALL, FIXED, PAN, all_ids, assert_nothing_found, during, film, lasting_id, match, watch
from streamseg.evaluation.measures import jaccard
from streamseg.scene import Thing

pytestmark = pytest.mark.slow
POST = Thing("box", 0.7, (0.5, 0.6), aspect=0.1, texture="tissue", depth=2.5)
SCENES = {
    "crossing": [
        Thing("person", 0.36, (0.1, 0.68), (0.22, 0)),
        Thing("ball", 0.22, (0.9, 0.72), (-0.2, 0)),
        Thing("balloon", 0.25, (0.7, 0.25), (-0.12, 0.02)),
    ],
    "post": [Thing("bus", 0.16, (0.15, 0.62), (0.2, 0)), Thing("ball", 0.16, (0.85, 0.86), (-0.18, 0)), POST],
    "stop": [
        Thing("person", 0.4, (0.15, 0.64), (0.25, 0), stop=1.3),
        Thing("box", 0.18, (0.95, 0.8), (-0.24, 0), texture="coffee"),
    ],
}


@pytest.mark.parametrize("camera", [FIXED, replace(PAN, pan=0.03)], ids=["fixed", "pan"])
def test_idf1(camera):
    """Over all the scenes. A thing is matched at a mask IoU of 0.5."""
    accumulators = []
    for things in SCENES.values():
        accumulators.append(accumulator := motmetrics.MOTAccumulator(auto_id=True))
        for shot, result in watch(film(things, camera, 3.6)):
            labels = np.unique(shot.labels[shot.mask]).tolist()
            ids = [item.id for item in result.objects]
            overlaps = np.array(
                [[jaccard(shot.labels == a, result.labels == b) for b in ids] for a in labels]
            )
            accumulator.update(labels, ids, np.where(overlaps >= 0.5, 1 - overlaps, np.nan))
    table = motmetrics.metrics.create().compute_many(
        accumulators, metrics=["idf1"], names=list(SCENES), generate_overall=True
    )
    assert table.idf1["OVERALL"] >= 0.9, table


def test_a_thing_that_stops_stays_whole_by_default_and_leaves_no_ghost():
    def visit(time):
        return 0.3 * (min(time, 2) + max(time - 14, 0)), 0

    pairs = watch(film([Thing("person", 0.45, (-0.15, 0.66), path=visit)], seconds=17.5, fps=12))
    lasting_id(during(pairs, 1.2, 15), share=1, overlap=0.7)
    assert len(all_ids(pairs)) == 1
    assert [match(*during(pairs, time)[0]).moving for time in (1.5, 3, 13.5, 14.5)] == [
        True,
        False,
        False,
        True,
    ]
    assert_nothing_found(during(pairs, 16.8))


def test_things_that_part_become_two():
    first = Thing("box", 0.2, (0.2, 0.7), (0.15, 0), texture="coffee")
    second = Thing("ball", 0.2, (0.2, 0.52), (0.15, 0), path=lambda time: (0, -0.15 * max(time - 1, 0)))
    pairs = during(watch(film([first, second], seconds=2.6)), 2)
    assert lasting_id(pairs, 1) != lasting_id(pairs, 2)


def test_things_that_move_alike_without_touching_are_two():
    things = [Thing("bus", 0.12, (0.2, y), (0.2, 0), depth=4) for y in (0.62, 0.78)]
    pairs = during(watch(film(things)), 0.8)
    assert lasting_id(pairs, 1) != lasting_id(pairs, 2)


def test_what_only_appears_earns_no_hold():
    shots = film(seconds=3.2)
    shots[30:] = film([replace(BALL, velocity=(0, 0))], seconds=3.2)[30:]
    assert_nothing_found(during(watch(shots), 2.6))


@pytest.mark.parametrize("preset", ["default", "paper"])
def test_a_stopped_thing_is_let_go_after_hold_time(preset):
    pairs = watch(film([replace(BALL, stop=1)], seconds=2.8), preset=preset, hold_time=0.5)
    assert all_ids(during(pairs, 0.5, 1))
    assert_nothing_found(during(pairs, 2.2))
