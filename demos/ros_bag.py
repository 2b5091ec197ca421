"""Read an image topic from a ROS 2 bag, and write masks, labels and overlays to a new bag. Needs no ROS.

pip install rosbags
python demos/ros_bag.py drive/ segmented/ --topic /camera/image_raw
"""

import argparse
import sys
from pathlib import Path

from rosbags.rosbag2 import Reader, Writer
from rosbags.typesys import Stores, get_typestore

import streamseg
from streamseg.interop import ros

IMAGE = "sensor_msgs/msg/Image"


def main(source: Path, output: Path, topic: str) -> None:
    types = get_typestore(Stores.ROS2_JAZZY)
    segmenter = streamseg.Segmenter(clusters=False)
    with Reader(source) as reader:
        images = [each for each in reader.connections if each.msgtype == IMAGE]
        chosen = [each for each in images if each.topic == topic]
        if not chosen:
            sys.exit(f"no images on {topic}; this bag's image topics are {[each.topic for each in images]}")
        with Writer(output, version=8) as writer:
            outputs = {
                view: writer.add_connection(f"/streamseg/{view}", IMAGE, typestore=types)
                for view in ("mask", "labels", "overlay")
            }
            for _, received, data in reader.messages(chosen):
                message = types.deserialize_cdr(data, IMAGE)
                result = segmenter.update(*ros.from_image(message))
                for view, connection in outputs.items():
                    writer.write(
                        connection, received, types.serialize_cdr(ros.to_image(result, message, view), IMAGE)
                    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", type=Path)
    parser.add_argument("output", type=Path)
    parser.add_argument("--topic", default="/camera/image_raw")
    main(**vars(parser.parse_args()))
