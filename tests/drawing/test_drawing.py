from dataclasses import replace
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import streamseg
from made_results import boxes_result, result_with
from streamseg.drawing import VIEWS, draw
from streamseg.drawing.canvas import colour_of
from streamseg.result import Layers
from streamseg.scene import Scene


def tinted(identity):
    return pytest.approx(0.58 * 100 + 0.42 * np.array(colour_of(identity)), abs=1)


def halves(left, right):
    """(60, 80, ...) with one value in each half."""
    return np.repeat([[left, right]], 60, axis=0).repeat(40, axis=1)


@pytest.mark.parametrize("view", VIEWS)
@pytest.mark.parametrize(
    ("size", "options"),
    [
        ((177, 145), {}),
        ((1, 1), {}),
        ((400, 3), {}),
        ((177, 145), {"masks": False}),
        ((177, 145), {"clusters": False}),
    ],
)
def test_every_view_is_a_new_picture_of_the_frames_size(view, size, options):
    segmenter = streamseg.Segmenter(**options)
    for frame in Scene((176, 144), duration=0.2).frames():
        result = segmenter.update(cv2.resize(frame, size))
        image = result.draw(view)
        assert (image.shape, image.dtype, image.flags.c_contiguous) == (result.frame.shape, np.uint8, True)
        assert not np.shares_memory(image, result.frame)
        assert np.array_equal(result.frame, cv2.resize(frame, size))


def test_unknown_view_names_the_choices():
    with pytest.raises(streamseg.ConfigError, match=r"'heat'.*overlay"):
        boxes_result({}).draw("heat")


def test_overlay_tints_only_the_object_and_keeps_its_colour_among_others():
    alone = boxes_result({7: (40, 60, 120, 160)}).draw()
    among = boxes_result({2: (200, 20, 300, 80), 7: (100, 120, 180, 220)}).draw()
    assert alone[100, 80] == tinted(7)
    assert among[160, 140] == tinted(7)
    assert among[50, 250] == tinted(2)
    assert (alone[:, 125:] == 100).all()
    assert (alone[165:] == 100).all()


def test_the_mask_is_exact_and_the_cutout_follows_alpha():
    result = boxes_result({300: (0, 5, 33, 47)})
    assert np.array_equal(result.draw("mask"), np.dstack([result.mask * 255] * 3))
    assert np.abs(result.draw("cutout") - result.frame * result.alpha[..., None]).max() <= 1


@pytest.mark.parametrize("size", [(320, 240), (1280, 720)])
def test_blur_leaves_only_the_objects_sharp(size):
    noise = np.random.default_rng(0).integers(0, 256, (*size[::-1], 3), np.uint8)
    labels = np.zeros(size[::-1], np.int32)
    labels[20:120, 20:120] = 1
    image = result_with(noise, labels).draw("blur")
    assert np.abs(image[40:100, 40:100] - noise[40:100, 40:100].astype(int)).max() <= 1
    assert image[160:].std() < noise.std() / 8


@pytest.mark.parametrize(("mirror", "span"), [(False, (100, 145)), (True, (174, 219))])
def test_arrow_runs_from_the_centroid_along_the_velocity(mirror, span):
    result = boxes_result({1: (80, 100, 121, 141)}, velocities={1: (150.0, 0.0)})
    columns = np.flatnonzero(draw(result, mirror=mirror)[120].min(axis=1) > 200)
    assert (columns.min(), columns.max()) == pytest.approx(span, abs=2)


def test_mirror_moves_the_object_but_does_not_flip_its_id():
    mirrored = draw(boxes_result({47: (40, 60, 120, 160)}), mirror=True)
    assert np.array_equal(mirrored, boxes_result({47: (200, 60, 280, 160)}).draw())


def test_every_one_of_hundreds_of_objects_is_painted():
    corners = [(x, y) for x in range(0, 1280, 32) for y in range(40, 720, 72)]
    boxes = {number: (x, y, x + 20, y + 20) for number, (x, y) in enumerate(corners, 1)}
    image = boxes_result(boxes, (1280, 720)).draw()
    for number, (x, y) in enumerate(corners, 1):
        assert image[y + 15, x + 10] == tinted(number)


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.integers(1, 90), st.integers(1, 90), st.floats(0.02, 4), st.booleans(), st.data())
def test_any_box_is_drawn_at_any_scale(width, height, scale, mirror, data):
    x, y = data.draw(st.integers(0, width - 1)), data.draw(st.integers(0, height - 1))
    box = (x, y, data.draw(st.integers(x + 1, width)), data.draw(st.integers(y + 1, height)))
    speed = data.draw(st.floats(-1e9, 1e9))
    image = draw(boxes_result({5: box}, (width, height), {5: (speed, 1.0)}), scale=scale, mirror=mirror)
    assert image.shape == (max(1, round(height * scale)), max(1, round(width * scale)), 3)
    assert (image != 100).any()


def test_flow_view_sets_raw_flow_beside_the_smoothed():
    raw = np.zeros((60, 80, 2), np.float32)
    raw[10:30, 10:30] = (-2, 0)
    smooth = np.array([(0, 0), (0, -2)], np.float32)
    layers = Layers(raw, halves(0, 1).astype(np.int32), smooth, np.zeros((60, 80), np.uint8))
    hsv = cv2.cvtColor(replace(boxes_result({}), layers=layers).draw("flow"), cv2.COLOR_BGR2HSV)
    assert hsv[160, 40, :2].tolist() == [0, 255]
    assert hsv[200, 280, :2].tolist() == [45, 255]
    assert hsv[200, 120, 1] == hsv[160, 200, 1] == 0


def test_superpixel_and_evidence_views_follow_their_layers():
    sides = halves(0, 1)
    layers = Layers(np.zeros((60, 80, 2)), sides.astype(np.int32), np.zeros((2, 2)), np.uint8(255 * sides))
    result = replace(boxes_result({}), layers=layers)
    assert np.flatnonzero(result.draw("superpixels")[50, :, 0] != 100).tolist() == [160]
    heat = result.draw("evidence")
    assert heat[50, 80].max() < 50 < 200 < heat[50, 240].max()


def test_cluster_view_colours_regions_and_trails_by_id():
    trails = np.array([[(10, 30), (20, 30), (30, 30)], [(60, 10), (60, 20), (60, 30)]], np.float32)
    labels = np.array([3, 2_000_000_000])
    clusters = SimpleNamespace(
        points=trails[:, -1], labels=labels, trails=trails, regions=halves(*labels).astype(np.int32)
    )
    image = replace(boxes_result({}, (80, 60)), clusters=clusters).draw("clusters")
    for identity, on_trail, off_trail in zip(
        labels.tolist(), [(30, 15), (15, 60)], [(50, 15), (50, 60)], strict=True
    ):
        assert image[on_trail] == pytest.approx(colour_of(identity), abs=25)
        assert image[off_trail] == pytest.approx(45 + 0.25 * np.array(colour_of(identity)), abs=1)
