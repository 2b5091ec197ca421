"""Which blobs share a track, on drawn masks with exact motion."""

from types import SimpleNamespace

import numpy as np

from patchwork import measure
from streamseg.objects.pieces import Pieces
from streamseg.objects.roster import Roster

Y, X = np.mgrid[:80, :160]
GRID = measure(Y // 5 * 32 + X // 5, np.zeros((80, 160, 3)))
DT = 0.04


def follow(draw, frames):
    """Each frame's image of track keys. `draw(frame)` gives boxes: x0, y0, x1, y1 and the step along x."""
    roster, keys, history = Roster(), np.zeros(X.shape, np.int32), []
    for frame in range(frames):
        soft_mask, speed = np.zeros(X.shape, np.uint8), np.zeros(X.shape, np.int32)
        for x0, y0, x1, y1, pace in draw(frame):
            inside = (x0 <= X) & (x1 > X) & (y0 <= Y) & (y1 > Y)
            soft_mask[inside], speed[inside] = 220, pace
        step = np.zeros((len(GRID), 2), np.float32)
        step[GRID.labels[soft_mask > 0], 0] = -speed[soft_mask > 0]
        targets, ones = np.int32(Y * 160 + np.clip(X - speed, 0, 159))[::2, ::2].ravel(), GRID.size / 25
        origin = SimpleNamespace(targets=targets, weights=np.ones(len(targets), np.float32))
        measured = SimpleNamespace(
            origin=origin, step=step, residual=step, gate=ones, corners=ones, trust=ones
        )
        pieces, keys = Pieces.cut(soft_mask, GRID, measured, keys, 0), np.zeros_like(keys)
        regions = roster.assign(pieces, DT)
        for track, region in regions.items():
            keys.flat[pieces.pixels[np.isin(pieces.labels, region.members)]] = track.id = track.key
            track.see(region, DT)
        for track in roster.tracks.values():
            track.age += DT
            if track not in regions:
                track.miss(DT, 0j)
        history.append(keys)
    return history


def count(keys):
    return len(np.unique(keys)) - 1


def test_a_column_of_things_that_came_as_one_blob_parts_into_all_of_them():
    def draw(t):
        return [(10 + 2 * t, y, 40 + 2 * t, y + (20 if t < 12 else 18), 2) for y in (5, 25, 45)]

    history = follow(draw, 24)
    assert [count(history[t]) for t in (11, 23)] == [1, 3]


def test_a_thing_that_passes_behind_a_post_stays_one():
    def draw(t):
        return [(10 + 2 * t, 30, min(60 + 2 * t, 80), 50, 2), (max(10 + 2 * t, 88), 30, 60 + 2 * t, 50, 2)]

    assert np.unique(follow(draw, 42)).tolist() == [0, 1]


def test_a_gap_in_a_thing_that_sways_in_place_does_not_part_it():
    def draw(t):
        x, pace = 50 + t % 2, 1 if t % 2 else -1
        return [(x, 5, x + 30, 45, pace), (x, 45 if t < 5 else 47, x + 30, 75, pace)]

    assert np.unique(follow(draw, 40)).tolist() == [0, 1]


def test_a_thing_that_enters_behind_another_is_its_own():
    history = follow(lambda t: [(x + 2 * t, 30, x + 30 + 2 * t, 55, 2) for x in (5, -42)], 12)
    assert count(history[-1]) == 2


def test_a_small_thing_that_passes_a_large_one_takes_no_part_of_it():
    history = follow(lambda t: [(70, 5, 95, 70, 0), (30 + 3 * t, 55, 42 + 3 * t, 67, 3)], 30)
    assert (history[-1][5:70, 70:95] == history[0][10, 80]).all()
    assert history[-1][60, 122] == history[0][60, 35]
