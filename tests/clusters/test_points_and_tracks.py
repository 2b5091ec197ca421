"""The two detectors, and the window of tracked points."""

import cv2
import numpy as np
import pytest

from patchwork import photograph
from streamseg import load_config
from streamseg.clusters.points import DETECTORS, dither_patterns, sdpf, shi_tomasi, strongest_points
from streamseg.clusters.tracks import PointTracker
from streamseg.frames.picture import Picture

TRACKING = ["flow", "lucas-kanade"]
WIDE = photograph(240, 400)


def view(x=0, y=0):
    return Picture.from_frame(np.ascontiguousarray(WIDE[y : y + 120, x : x + 160]), 320)


def steady(u, v):
    return np.full((120, 160, 2), (u, v), np.float32)


def test_sdpf_matches_its_plain_definition():
    bgr = photograph(70, 93)
    blocks = np.floor(bgr[:68, :92].reshape(34, 2, 46, 2, 3).mean(axis=(1, 3)) + 0.5).astype(int)
    patterns = np.zeros((17, 23, 12), int)
    for r, c in np.ndindex(17, 23):
        colours = blocks[2 * r : 2 * r + 2, 2 * c : 2 * c + 2].reshape(4, 3)
        patterns[r, c] = np.concatenate(sorted(colours, key=lambda colour: colour @ (114, 587, 299)))
    np.testing.assert_array_equal(dither_patterns(bgr), patterns)

    saliency = np.zeros((17, 23))
    for r in range(1, 16):
        for c in range(1, 22):
            saliency[r, c] = np.abs(patterns[r - 1 : r + 2, c - 1 : c + 2] - patterns[r, c]).sum() / 96
    peaks = [
        (-value, r, c)
        for (r, c), value in np.ndenumerate(saliency)
        if value > 5 and value == saliency[max(r - 2, 0) : r + 3, max(c - 2, 0) : c + 3].max()
    ]
    assert len(peaks) > 5
    found = sdpf(Picture.from_frame(bgr, 320), 5)
    expected = [[4 * c + 1.5, 4 * r + 1.5] for _, r, c in peaks]
    assert strongest_points(found, np.ones((70, 93), bool), (70, 93)).tolist() == expected
    right = min(peak for peak in peaks if 4 * peak[2] + 1.5 >= 93 / 2)
    assert strongest_points(found, np.array([[False, True]]), (70, 93)).tolist() == [
        expected[peaks.index(right)]
    ]


def test_shi_tomasi_finds_corners_and_not_edges():
    bgr = np.zeros((100, 100, 3), np.uint8)
    bgr[30:70, 20:80] = 200
    points = strongest_points(
        shi_tomasi(Picture.from_frame(bgr, 320), 1), np.ones((20, 20), bool), (100, 100)
    )
    distances = np.linalg.norm(points[:, None] - [(20, 30), (79, 30), (20, 69), (79, 69)], axis=2)
    assert distances.min(axis=0).max() < 3
    assert distances.min(axis=1).max() < 3


@pytest.mark.parametrize("detector", DETECTORS)
@pytest.mark.parametrize("tracking", TRACKING)
def test_points_follow_a_pan_and_keep_their_ids(detector, tracking):
    tracker = PointTracker(load_config(detector=detector, tracking=tracking, point_cells=100))
    first = tracker.update(view(), steady(0, 0))
    for step in range(1, 5):
        now = tracker.update(view(3 * step, 2 * step), steady(3, 2))
    _, old, new = np.intersect1d(first.ids, now.ids, return_indices=True)
    assert len(old) > 0.6 * len(first.ids) > 15
    errors = np.linalg.norm(now.positions[new, -1] - first.positions[old, -1] + (12, 8), axis=1)
    assert np.percentile(errors, 80) < 0.3
    assert now.steps.shape == (len(now.ids), 3, 2)
    np.testing.assert_allclose(np.median(now.steps[new], axis=0), [(-3, -2)] * 3, atol=0.05)


def test_the_backward_flow_is_read_where_a_point_arrives():
    before = view(100, 60)
    zoom = cv2.getRotationMatrix2D((80, 60), 0, 1.1)
    grid = np.dstack(np.meshgrid(np.arange(160), np.arange(120)))
    flow = ((grid - (80, 60)) / 1.1 + (80, 60) - grid).astype(np.float32)
    tracker = PointTracker(load_config())
    first = tracker.update(before, steady(0, 0))
    now = tracker.update(Picture.from_frame(cv2.warpAffine(before.bgr, zoom, (160, 120)), 320), flow)
    _, old, new = np.intersect1d(first.ids, now.ids, return_indices=True)
    assert len(old) > 50
    expected = (first.positions[old, -1] - (80, 60)) * 1.1 + (80, 60)
    np.testing.assert_allclose(now.positions[new, -1], expected, atol=0.02)


@pytest.mark.parametrize("tracking", TRACKING)
def test_lost_points_are_replaced_and_their_number_is_bounded(tracking):
    tracker = PointTracker(load_config(tracking=tracking, point_cells=48))
    seen = [tracker.update(view(6 * step), steady(6, 0)) for step in range(35)]
    assert not set(seen[0].ids) & set(seen[-1].ids)
    for tracks in seen:
        assert 30 < len(tracks.ids) <= 2 * 48
        assert (np.diff(tracks.ids) > 0).all()
        assert ((tracks.positions[:, -1] >= 0) & (tracks.positions[:, -1] <= (159, 119))).all()


@pytest.mark.parametrize("tracking", TRACKING)
def test_covered_points_are_dropped(tracking):
    tracker = PointTracker(load_config(tracking=tracking))
    lit = view().bgr // 2 + 100
    first = tracker.update(Picture.from_frame(lit, 320), steady(0, 0))
    lit[:, :80] = 0
    now = tracker.update(Picture.from_frame(lit, 320), steady(0, 0))
    x, survived = first.positions[:, -1, 0], np.isin(first.ids, now.ids)
    assert not survived[x < 65].any()
    assert survived[x > 130].mean() > 0.7
    assert now.survival == pytest.approx(survived.mean())
