"""Time comes from timestamps: frame rates, and repeated, uneven and dropped frames."""

from dataclasses import replace

import numpy as np
import pytest

from footage import BALL, FIXED, PAN, SIZE, all_ids, during, film, lasting_id, match, velocity_error, watch
from streamseg import Segmenter
from streamseg.scene import Scene, Thing

pytestmark = [pytest.mark.slow, pytest.mark.parametrize("camera", [FIXED, PAN], ids=["fixed", "pan"])]


def assert_steady(pairs):
    """The ball is the one object, in every frame, without blinking and at its true velocity."""
    settled = during(pairs, 0.5)
    assert all_ids(pairs) == {lasting_id(settled, share=1)}
    areas = np.array([result.mask.sum() for _, result in settled])
    assert np.abs(np.diff(areas)).max() < 0.3 * np.median(areas)
    for in_scene in (False, True):
        assert np.percentile(velocity_error(settled, in_scene=in_scene), 90) < 0.25


@pytest.mark.parametrize("every", [2, 5], ids=["each twice", "one in five"])
def test_repeated_frames(camera, every):
    """As when 15 or 24 frames/s are saved at 30: a repeat has a new timestamp but an old picture."""
    source = film([BALL], camera, 1.6, fps=30 * (every - 1) / every)
    assert_steady(watch([replace(source[i * (every - 1) // every], timestamp=i / 30) for i in range(45)]))


def test_uneven_frames(camera):
    scene = Scene(SIZE, camera=camera, things=[BALL])
    times = np.cumsum(np.random.default_rng(0).uniform(0.012, 0.07, 40))
    assert_steady(watch([scene.at(time) for time in times]))


def test_dropped_frames(camera):
    dropped = {17, 22, 23, *range(30, 36), 44, 45, 46}
    assert_steady(
        watch([shot for index, shot in enumerate(film([BALL], camera, 1.8)) if index not in dropped])
    )


def test_the_same_objects_at_10_30_and_60_frames_a_second(camera):
    things = [BALL, Thing("balloon", 0.3, (0.8, 0.3), (-0.06, -0.06))]
    last = []
    for fps in (10, 30, 60):
        pairs = watch(film(things, camera, 1.5 + 1 / fps, fps=fps))
        settled = during(pairs, 0.6)
        assert all_ids(pairs) == {lasting_id(settled, 1), lasting_id(settled, 2)}
        assert all(np.median(velocity_error(settled, label)) < 0.2 for label in (1, 2))
        last.append([match(*pairs[-1], label) for label in (1, 2)])
    for items in zip(*last, strict=True):
        assert np.ptp([item.centroid for item in items], axis=0).max() < 5
        assert np.ptp([item.area for item in items]) < 0.25 * items[1].area
        assert np.ptp([item.age for item in items]) < 0.4


def test_a_quiet_scene_is_passed_over_yet_a_newcomer_is_found_at_once(camera):
    shots = film([], camera, 5.2)
    shots[135:] = film([replace(BALL, at=(0.6, 0.66), start=4.5)], camera, 5.2)[135:]
    segmenter = Segmenter(clusters=False)
    pairs, skipped = [], 0
    for shot in shots:
        pairs.append((shot, segmenter.update(shot.frame, shot.timestamp)))
        skipped += "motion" not in segmenter.stage_seconds
    assert skipped > 15 if camera is FIXED else skipped == 0
    lasting_id(during(pairs, 4.7))
