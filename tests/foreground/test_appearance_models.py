"""Warping superpixels back, the colour histograms, and the model of the still scene."""

import cv2
import numpy as np
import pytest
from scipy import ndimage

from patchwork import cut_up, measure, photograph
from streamseg.foreground.cues.background import Background
from streamseg.foreground.cues.palette import Palette, colour_bins
from streamseg.motion.warping import warp
from streamseg.superpixels.slic import weighted_lab

SHAPE = (72, 96)
PATCH = np.s_[24:44, 30:54]


def test_warp_equals_bilinear_sampling():
    rng, (h, w) = np.random.default_rng(0), (31, 45)
    bgr, previous = photograph(h, w), photograph(h, w, "coffee")
    superpixels = cut_up(bgr, 30)
    count, owners = len(superpixels), superpixels.labels[::2, ::2]
    flow, steps = (np.float32(rng.integers(-64, 64, (*shape, 2)) / 16) for shape in ((h, w), (count,)))
    found = warp(superpixels, bgr, previous, flow, steps)

    shares, landings = [], []
    for moves, errors in ((flow[::2, ::2], found.flow_error), (steps[owners], found.field_error)):
        y, x = np.indices((h, w))[:, ::2, ::2] + moves.transpose(2, 0, 1)[::-1]
        inside = (x > -0.5) & (y > -0.5) & (x < w - 1) & (y < h - 1)
        planes = [
            ndimage.map_coordinates(plane, (y, x), float, 1, "nearest") for plane in cv2.split(previous)
        ]
        error = abs(np.rint(np.dstack(planes)) - bgr[::2, ::2]).sum(axis=2)
        seen = np.bincount(owners[inside], minlength=count)
        sums = np.bincount(owners[inside], error[inside], count)
        assert errors == pytest.approx(sums / np.maximum(seen, 1), rel=2e-3)
        shares.append(seen / np.bincount(owners.ravel()))
        landings.append(np.where(inside, np.floor(y + 0.5) * w + np.floor(x + 0.5), -1))
    assert found.inside == pytest.approx(np.minimum(*shares), abs=2e-3)
    better = np.where((found.flow_error < found.field_error)[owners], *landings).ravel()
    assert np.array_equal(np.where(found.weights > 0, found.targets, -1), better)


def test_values_are_carried_along_the_better_step_and_fade_on_another_colour():
    labels = np.arange(4, dtype=np.int32).repeat(4)[None].repeat(4, 0)
    bgr = np.zeros((4, 16, 3), np.uint8)
    superpixels, previous = measure(labels, bgr), bgr.copy()
    previous[:, 8:12] = 255
    values, flow = np.float32([[1], [2], [3], [4]]), np.full((4, 16, 2), (4, 0), np.float32)
    right, mixed = (
        warp(superpixels, bgr, previous, flow, np.full((4, 2), (step, 0), np.float32)) for step in (4, 0)
    )
    assert right.carry(labels, values)[:, 0] == pytest.approx([2, 0, 4, 0], abs=0.2)
    assert mixed.carry(labels, values)[:, 0] == pytest.approx([1, 2, 4, 4], abs=0.01)
    assert np.minimum(mixed.flow_error, mixed.field_error).tolist() == [0, 0, 0, 0]


@pytest.mark.parametrize("weight", [0.01, 0.5, 4])
def test_every_colour_has_a_bin_and_distinct_colours_differ(weight):
    cube = np.indices((18, 18, 18), np.uint8).reshape(3, 18, -1).transpose(1, 2, 0) * np.uint8(15)
    bins = colour_bins(weighted_lab(np.ascontiguousarray(cube), weight), weight)
    assert 0 <= bins.min() < bins.max() < len(Palette().odds)
    assert len(np.unique(bins.reshape(18, 18, 18)[::17, ::17, ::17])) == 8


def test_the_palette_tells_moving_colours_from_still_ones_and_forgets_in_seconds():
    bins, owners = np.int32([5, 6, 7, 7]).repeat(500), np.arange(4, dtype=np.int32).repeat(500)
    palette, moving = Palette(), np.float32([1, 0, 1, 0])
    odds = palette.update(bins, owners, moving, 1 - moving, 0.04)
    assert odds[0] == pytest.approx(-odds[1])
    assert odds[0] > 3
    assert odds[2:] == pytest.approx(0, abs=1e-3)
    assert palette.paint(np.int32([[5, 6, 99]]))[0] == pytest.approx([odds[0], odds[1], 0], abs=0.01)

    def after(steps):
        faded = Palette()
        faded.update(bins, owners, moving, 1 - moving, 0.04)
        return [faded.update(bins, owners, 0 * moving, 0 * moving, dt)[0] for dt in steps][-1]

    assert after([15]) == pytest.approx(after([0.5] * 30), rel=1e-3)
    assert after([60]) < 0.01 < after([15]) < after([1])


class Watch:
    """A Background fed with noisy views of a photograph."""

    def __init__(self):
        self.model, self.left = Background(SHAPE), 0
        self.scene, self.rng = photograph(72, 200, "coffee") * 0.8, np.random.default_rng(0)

    def see(self, frames=1, *, pan=0, patch=False, gain=1.0, shield=False, stale=None):
        moving = np.zeros(SHAPE, np.float32)
        moving[PATCH] = shield
        for _ in range(frames):
            self.left += pan
            bgr = self.scene[:, self.left : self.left + 96] * gain + self.rng.normal(0, 1, (*SHAPE, 3))
            if patch:
                bgr[PATCH] = (200, 90, 30)
            lab = weighted_lab(np.uint8(bgr.clip(0, 255)), 0.5)
            change, known = self.model.compare(lab, np.array([[1.0, 0, pan], [0, 1, 0], [0, 0, 1]]))
            self.model.learn(moving, stale, 1 / 30)
        return change, known


@pytest.mark.parametrize("pan", [0, 1])
def test_only_a_new_thing_is_a_change(pan):
    watch = Watch()
    assert not np.any(watch.see())
    watch.see(30, pan=pan)
    change, _ = watch.see(pan=pan, patch=True)
    assert change[PATCH].mean() > 1.5
    change[PATCH] = 0
    assert change.mean() < 0.25


def test_the_scene_is_known_better_with_time_and_not_where_it_has_just_come_into_view():
    watch = Watch()
    early, late = watch.see(3)[1], watch.see(40)[1]
    assert early.max() < 0.2 < 0.4 < late.min()
    _, known = watch.see(pan=10)
    assert known[:, -8:].max() == 0
    assert known[2:-2, 2:80].min() > 0.3


def test_a_change_of_exposure_is_not_a_change():
    watch = Watch()
    watch.see(30)
    change, known = watch.see(2, gain=1.08)
    assert change.mean() < 0.25
    assert known.mean() > 0.3


def test_a_shielded_thing_stays_a_change_until_it_is_stale():
    watch = Watch()
    watch.see(30)
    assert watch.see(40, patch=True, shield=True)[0][PATCH].min() > 1.5
    stale = np.zeros(SHAPE, bool)
    stale[PATCH] = True
    watch.see(patch=True, stale=stale)
    assert watch.see(5, patch=True)[0][PATCH].mean() < 0.25
