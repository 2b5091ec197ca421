import array
from dataclasses import replace

import cv2
import numpy as np
import pytest
import supervision as sv
from hypothesis import given, settings
from hypothesis import strategies as st
from IPython.core.formatters import DisplayFormatter

from made_results import boxes_result
from ros_messages import image_message, over_the_wire
from streamseg import FrameError
from streamseg.interop import ros

BOXES = {3: (10, 20, 60, 90), 300: (200, 100, 320, 240)}


def test_supervision_reads_boxes_masks_and_ids():
    result = boxes_result(BOXES, velocities={3: (5.0, -2.0)})
    detections = result.to_supervision()
    assert detections.xyxy.tolist() == [list(box) for box in BOXES.values()]
    assert detections.tracker_id.tolist() == [3, 300]
    assert detections.area.tolist() == detections.box_area.tolist() == [3500, 16800]
    assert detections[detections.tracker_id == 3]["velocity"].tolist() == [[5, -2]]
    painted = sv.MaskAnnotator().annotate(result.frame.copy(), detections)
    assert np.array_equal((painted != result.frame).any(axis=2), result.mask)


def test_supervision_takes_a_frame_without_objects():
    result = boxes_result({})
    detections = result.to_supervision()
    assert len(detections) == 0
    for annotator in (sv.MaskAnnotator(), sv.BoxAnnotator(), sv.LabelAnnotator(), sv.TraceAnnotator()):
        assert np.array_equal(annotator.annotate(result.frame.copy(), detections), result.frame)
    assert len(sv.Detections.merge([detections, boxes_result(BOXES).to_supervision()])) == 2


def test_a_notebook_shows_the_overlay():
    result = boxes_result(BOXES)
    shown, _ = DisplayFormatter().format(result)
    image = cv2.imdecode(np.frombuffer(shown["image/jpeg"], np.uint8), cv2.IMREAD_COLOR)
    assert cv2.absdiff(image, result.draw()).mean() < 2 < cv2.absdiff(image, result.frame).mean()
    assert "2 objects" in shown["text/plain"]


@settings(derandomize=True, deadline=None)
@given(
    st.sampled_from(
        [
            ("bgr", [0, 1, 2]),
            ("rgb", [2, 1, 0]),
            ("bgra", [0, 1, 2, 0]),
            ("rgba", [2, 1, 0, 0]),
            ("mono", [0]),
        ]
    ),
    st.sampled_from(["u1", "<u2", ">u2"]),
    st.tuples(st.integers(1, 9), st.integers(1, 9)),
    st.integers(0, 7),
)
def test_ros_encoding_step_byte_order_and_stamp_are_respected(layout, dtype, shape, padding):
    family, order = layout
    bgr = np.random.default_rng(0).integers(0, 256, (*shape, 3))
    bgr = bgr if dtype == "u1" else bgr * 16 + 7
    pixels = bgr[..., order].astype(dtype)
    frame, timestamp = ros.from_image(image_message(pixels, f"{family}{8 * pixels.itemsize}", padding))
    assert np.array_equal(frame, bgr[..., [0, 0, 0]] if family == "mono" else bgr)
    assert (frame.dtype, timestamp) == (dtype[-2:], 12.25)


@pytest.mark.parametrize("pattern", ["rggb", "bggr", "gbrg", "grbg"])
def test_ros_bayer_patterns_keep_red_and_blue_apart(pattern):
    cell = np.array([{"b": 10, "g": 100, "r": 200}[letter] for letter in pattern], np.uint8).reshape(2, 2)
    frame, _ = ros.from_image(image_message(np.tile(cell, (4, 4)), f"bayer_{pattern}8", 3))
    assert frame[4, 4].tolist() == [10, 100, 200]


@pytest.mark.parametrize(
    ("encoding", "pair"), [("yuv422", [90, 81, 240, 81]), ("yuv422_yuy2", [81, 90, 81, 240])]
)
def test_ros_packed_yuv_red_is_red(encoding, pair):
    frame, _ = ros.from_image(image_message(np.tile(np.uint8(pair), 8).reshape(4, 4, 2), encoding, 4))
    assert frame[2, 2] == pytest.approx([0, 0, 255], abs=2)


@pytest.mark.parametrize("height", [4, 6])
@pytest.mark.parametrize(("encoding", "chroma"), [("nv12", [90, 240]), ("nv21", [240, 90])])
def test_ros_planar_yuv_red_is_red(encoding, chroma, height):
    planes = np.uint8([[81] * 4] * 4 + [chroma * 2] * 2)
    frame, _ = ros.from_image(replace(image_message(planes, encoding, 4), height=height))
    assert frame == pytest.approx(np.full((4, 4, 3), [0, 0, 255]), abs=2)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"encoding": "32FC1"}, "'32FC1'"),
        ({"step": 8}, "step 8"),
        ({"height": 5}, "36 bytes"),
        ({"width": 0}, "0x4"),
        ({"encoding": "yuyv"}, "even width"),
        ({"width": 100_000}, "too large"),
    ],
)
def test_ros_bad_message_names_its_fault(change, words):
    with pytest.raises(FrameError, match=words):
        ros.from_image(replace(image_message(np.zeros((4, 3, 3), np.uint8), "bgr8"), **change))


def test_ros_results_keep_the_header_and_pixels():
    result = boxes_result(BOXES)
    source = image_message(result.frame, "rgb8", 5)
    overlay, mask, labels = (
        over_the_wire(ros.to_image(result, source, view)) for view in ("overlay", "mask", "labels")
    )
    assert overlay.header == mask.header == labels.header == source.header
    assert [(each.encoding, each.step) for each in (overlay, mask, labels)] == [
        ("bgr8", 960),
        ("mono8", 320),
        ("32SC1", 1280),
    ]
    assert np.array_equal(ros.from_image(overlay)[0], result.draw())
    assert np.array_equal(mask.data.reshape(240, 320), result.mask * 255)
    assert np.array_equal(labels.data.view("<i4").reshape(240, 320), result.labels)


def test_ros_data_in_a_standard_array_is_answered_in_kind():
    result = boxes_result(BOXES)
    source = replace(image_message(result.frame, "bgr8"), data=array.array("B", result.frame.tobytes()))
    assert np.array_equal(ros.from_image(source)[0], result.frame)
    assert ros.to_image(result, source, "mask").data == array.array("B", result.mask.ravel() * 255)
