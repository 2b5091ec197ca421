"""Each script in demos/, run on the built-in scene."""

import os
import runpy
import subprocess
import sys
import sysconfig
from dataclasses import replace
from pathlib import Path
from unittest.mock import MagicMock

import av
import cv2
import numpy as np
import pytest
from rosbags.rosbag2 import Reader, Writer

from made_results import boxes_result
from media import ffmpeg
from ros_messages import IMAGE, TYPES, image_message
from scene_files import write_scene
from streamseg import Status
from streamseg.evaluation.measures import jaccard
from streamseg.scene import Camera, Scene, Thing

DEMOS = Path(__file__).parents[2] / "demos"
SIZE = (426, 240)
CROSSING = Scene(SIZE, duration=2, camera=Camera(), things=[Thing("ball", 0.3, (0.15, 0.7), (0.35, 0))])
"""A ball whose centre passes 0.4 of the width at 0.71 s, and 0.6 at 1.29 s."""


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    return write_scene(tmp_path_factory.mktemp("demos") / "a clip.mp4", CROSSING)


def run(script, *arguments):
    done = subprocess.run(
        [sys.executable, DEMOS / script, *arguments], capture_output=True, text=True, timeout=120
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.splitlines()


def decode(path):
    with av.open(path) as container:
        return [frame.to_ndarray(format="bgr24") for frame in container.decode(video=0)]


@pytest.mark.slow
def test_webcam_gives_an_address_and_announces_the_ball(clip):
    address, *news = run("webcam.py", clip, "--port", "0")
    assert address.startswith("Open http://127.0.0.1:")
    assert news[0].endswith("start")


@pytest.mark.slow
def test_ffmpeg_pipe_keeps_every_frame_and_the_sound(clip, tmp_path):
    source, output = tmp_path / "sound.mp4", tmp_path / "out put.mp4"
    ffmpeg("-i", clip, "-f", "lavfi", "-i", "sine=d=2", "-c:v", "copy", source)
    path = sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"]
    subprocess.run(
        [DEMOS / "ffmpeg_pipe.sh", source, output], check=True, env=os.environ | {"PATH": path}, timeout=120
    )
    frames, shot = decode(output), CROSSING.at(1.5)
    change = cv2.absdiff(frames[45], shot.frame)
    assert len(frames) == 60
    assert change[shot.mask].mean() > 20 > 8 > change[~shot.mask].mean()
    with av.open(output) as container:
        assert len(container.streams.audio) == 1


@pytest.mark.slow
def test_blur_leaves_only_the_ball_sharp(clip, tmp_path):
    run("blur_background.py", clip, tmp_path / "blurred.mp4")
    blurred, original = (
        np.abs(cv2.Laplacian(decode(path)[45], cv2.CV_32F)) for path in (tmp_path / "blurred.mp4", clip)
    )
    ball = CROSSING.at(1.5).mask
    assert blurred[ball].mean() > 0.6 * original[ball].mean()
    assert blurred[~ball].mean() < 0.3 * original[~ball].mean()


@pytest.mark.slow
def test_robot_goes_past_a_crossing_ball_and_brakes_when_the_camera_falls_silent(clip):
    video = ffmpeg("-i", clip, "-c:v", "rawvideo", "-f", "nut", "-")
    command = [sys.executable, DEMOS / "robot_brake.py", "-"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as robot:
        robot.stdin.write(video)
        robot.stdin.flush()
        lines = (line.decode().strip() for line in robot.stdout)
        before = []
        while "GO" not in before and "object" not in "".join(before):
            before.append(next(lines))
        assert before[-2:] == ["BRAKE: cannot tell (warming_up)", "GO"]
        assert next(lines) == "BRAKE: the camera is silent"
        robot.stdin.close()
        assert list(lines)[-1] == "BRAKE: stopped"


@pytest.mark.parametrize(
    ("change", "words"),
    [({"status": status}, "cannot tell") for status in Status if not status.known] + [({"age": 1.0}, "old")],
)
def test_robot_brakes_at_once_when_blind_and_waits_before_going_on(change, words):
    driver = runpy.run_path(DEMOS / "robot_brake.py")["Driver"]()
    clear = boxes_result({})
    commands = [
        driver.decide(replace(clear, timestamp=step / 4, **(change if step == 3 else {})))
        for step in range(7)
    ]
    assert [command == "GO" for command in commands] == [False, False, True, False, False, False, True]
    assert words in commands[3]


def camera_messages():
    return [image_message(shot.frame[..., ::-1], "rgb8", 2, shot.timestamp) for shot in list(CROSSING)[:25]]


def assert_masks_follow_the_ball(masks, images):
    assert [mask.header for mask in masks] == [image.header for image in images]
    assert jaccard(masks[-1].data.reshape(SIZE[::-1]) > 0, CROSSING.at(24 / 30).mask) > 0.6


@pytest.mark.slow
def test_ros_bag_is_read_and_written(tmp_path):
    images = camera_messages()
    with Writer(tmp_path / "in", version=8) as writer:
        connection = writer.add_connection("/camera/image_raw", IMAGE, typestore=TYPES)
        for received, image in enumerate(images):
            writer.write(connection, received, TYPES.serialize_cdr(image, IMAGE))
    run("ros_bag.py", tmp_path / "in", tmp_path / "out")
    with Reader(tmp_path / "out") as reader:
        assert [topic.msgcount for topic in reader.topics.values()] == [25] * 3
        records = reader.messages(reader.topics["/streamseg/mask"].connections)
        assert_masks_follow_the_ball([TYPES.deserialize_cdr(data, IMAGE) for *_, data in records], images)


def test_ros_node_publishes_masks_through_a_stand_in_for_rclpy(monkeypatch):
    ros, images, publishers = MagicMock(String=TYPES.types["std_msgs/msg/String"]), camera_messages(), {}
    for module in (
        "rclpy",
        "rclpy.executors",
        "rclpy.qos",
        "sensor_msgs.msg",
        "std_msgs.msg",
        "vision_msgs.msg",
    ):
        monkeypatch.setitem(sys.modules, module, ros)
    for name in ("Detection2D", "Detection2DArray", "ObjectHypothesisWithPose", "Float64MultiArray"):
        setattr(ros, name, MagicMock)
    node = ros.create_node.return_value
    node.declare_parameter.return_value.value = "default"
    node.create_publisher = lambda _, topic, depth: publishers.setdefault(topic, MagicMock())
    ros.ExternalShutdownException = type("ExternalShutdownException", (Exception,), {})

    def spin(_):
        for image in images:
            node.create_subscription.call_args.args[2](image)
        raise ros.ExternalShutdownException

    ros.spin = spin
    runpy.run_path(DEMOS / "ros_node.py", run_name="__main__")
    assert_masks_follow_the_ball(
        [call.args[0] for call in publishers["~/mask"].publish.call_args_list], images
    )
    assert publishers["~/status"].publish.call_args.args[0].data == "moving"
    last = {topic: publisher.publish.call_args.args[0] for topic, publisher in publishers.items()}
    (ball,), (number, _) = last["~/objects"].detections, last["~/object_times"].data
    centre = ball.bbox.center.position
    assert CROSSING.at(24 / 30).mask[round(centre.y), round(centre.x)]
    assert (ball.id, ball.header) == (f"{number:.0f}", images[-1].header)
    assert last["~/time_to_contact"].encoding == "32FC1"
    assert last["~/time_to_contact"].data.view("<f4").size == last["~/ground"].data.size == SIZE[0] * SIZE[1]
