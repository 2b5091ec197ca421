"""Interim frames between keyframes: `fast` always has them, and `default` while all is calm."""

import functools
import itertools
from dataclasses import replace

import numpy as np
import pytest

from footage import BALL, FIXED, PAN, during, film, lasting_id, mean_j, watch
from patchwork import photograph
from streamseg import Segmenter, Status
from streamseg.evaluation.measures import jaccard


@functools.cache
def panned():
    return watch(film([replace(BALL, velocity=(0.45, -0.04), at=(0.2, 0.66))], PAN, 1.2), preset="fast")


@pytest.mark.parametrize(
    ("preset", "fps", "speed", "share"),
    [("fast", 30, 0.6, 0.5), ("fast", 15, 0.1, 1), ("default", 30, 0.1, 0.5), ("default", 30, 0.6, 1)],
)
def test_frames_alternate_at_a_high_rate_and_by_default_only_if_all_is_slow(preset, fps, speed, share):
    segmenter, full = Segmenter(preset), []
    for shot in film([replace(BALL, velocity=(speed, 0))], replace(PAN, pan=0.05), 20 / fps, fps=fps):
        segmenter.update(shot.frame, shot.timestamp)
        full.append("masks" in segmenter.stage_seconds)
    assert np.mean(full[-10:]) == share


def test_an_interim_mask_has_moved_with_its_object():
    pairs = during(panned(), 0.4)
    lasting_id(pairs, share=1)
    for parity in (1, 2):
        stale = [jaccard(old.mask, shot.mask) for (_, old), (shot, _) in itertools.pairwise(pairs)]
        assert mean_j(pairs[parity::2]) > max(np.mean(stale[parity - 1 :: 2]) + 0.03, 0.8)
    assert np.diff([result.objects[0].age for _, result in pairs]) == pytest.approx(1 / 30)
    assert all(((result.labels > 0) == result.mask).all() for _, result in pairs)


def test_the_camera_and_the_points_take_one_frames_step():
    pairs = during(panned(), 0.4)
    steps = [(result.camera @ (213, 120, 1)) for _, result in pairs]
    slides = np.array([x / scale - 213 for x, _, scale in steps])
    assert slides == pytest.approx(-426 * PAN.pan / 30, rel=0.2)
    for _, result in pairs:
        clusters = result.clusters
        x, y = np.rint(clusters.points.T).astype(int)
        assert (clusters.regions[y, x] == clusters.labels).all()
        largest = max(clusters.summaries, key=lambda cluster: cluster.size)
        assert largest.velocity[0] == pytest.approx(-426 * PAN.pan, rel=0.3)


@pytest.mark.parametrize("preset", ["default", "fast"])
@pytest.mark.parametrize("start", [0.5, 0.5 + 1 / 30])
def test_a_newcomer_is_at_most_one_frame_later(start, preset):
    shots = film([BALL, replace(BALL, size=0.2, at=(0.85, 0.25), velocity=(-0.3, 0), start=start)], FIXED, 1)
    late, prompt = (
        next(result.index for _, result in watch(shots, preset=preset, **rate) if len(result.objects) == 2)
        for rate in ({}, {"interim_frames": "never"})
    )
    assert late <= prompt + 1


def test_an_interim_mask_stays_out_of_an_ignore_zone():
    shots = film([replace(BALL, velocity=(0.45, 0))], FIXED, 0.8)
    pairs = during(watch(shots, preset="fast", ignore=[[[0.6, 0], [1, 0], [1, 1], [0.6, 1]]]), 0.4)
    assert all(result.mask.any() for _, result in pairs)
    assert not any(result.mask[:, round(0.6 * 426) + 2 :].any() for _, result in pairs)


def test_what_moves_in_an_ignore_zone_does_not_steer_the_camera():
    shots, other = film([], PAN, 0.6), photograph(240, 900, "chelsea")
    for index, shot in enumerate(shots):
        shot.frame[:, 130:] = other[:, 4 * index : 4 * index + 296]
    pairs = during(watch(shots, preset="fast", ignore=[[[0.27, 0], [1, 0], [1, 1], [0.27, 1]]]), 0.3)
    slides = [x / scale - 50 for x, _, scale in (result.camera @ (50, 120, 1) for _, result in pairs)]
    assert slides == pytest.approx([-426 * PAN.pan / 30] * len(slides), abs=0.7)


def test_without_masks_points_move_in_every_frame():
    results = [result for _, result in during(watch(film([], PAN, 0.6), preset="fast", masks=False), 0.3)]
    for old, new in itertools.pairwise(result.clusters for result in results):
        _, before, now = np.intersect1d(old.ids, new.ids, return_indices=True)
        slide = np.median(new.points[now, 0] - old.points[before, 0])
        assert slide == pytest.approx(-426 * PAN.pan / 30, rel=0.3)
    assert {result.status for result in results} == {Status.MASKS_OFF}


@pytest.mark.parametrize("at", [12, 13])
def test_a_cut_is_seen_in_its_own_frame(at):
    shots = film([BALL], PAN, 0.5)[: at + 1]
    shots[at] = replace(shots[at], frame=photograph(240, 426, "chelsea"))
    (_, before), (_, result) = watch(shots, preset="fast")[-2:]
    assert (before.status, result.status) == (Status.MOVING, Status.SCENE_CUT)
    assert not result.mask.any()
