"""Superpixels moved back onto the previous frame."""

import cv2
import numpy as np
import pytest
from scipy import ndimage

from patchwork import cut_up, measure, photograph
from streamseg.motion.warping import warp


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
        error = abs(np.dstack(planes) - bgr[::2, ::2]).sum(axis=2)
        seen = np.bincount(owners[inside], minlength=count)
        sums = np.bincount(owners[inside], error[inside], count)
        assert errors == pytest.approx(sums / np.maximum(seen, 1), abs=0.2)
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
    values, flow = np.float32([[1], [2], [3], [4]]).repeat(16, 1), np.full((4, 16, 2), (4, 0), np.float32)
    right, mixed = (
        warp(superpixels, bgr, previous, flow, np.full((4, 2), (step, 0), np.float32)) for step in (4, 0)
    )
    assert right.carry(labels, values)[5] == pytest.approx([2, 0, 4, 0], abs=0.2)
    assert mixed.carry(labels, values)[5] == pytest.approx([1, 2, 4, 4], abs=0.01)
    assert np.minimum(mixed.flow_error, mixed.field_error).tolist() == [0, 0, 0, 0]
