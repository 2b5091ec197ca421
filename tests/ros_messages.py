"""ROS 2 image messages, made and serialised by rosbags."""

import numpy as np
from rosbags.typesys import Stores, get_typestore

IMAGE = "sensor_msgs/msg/Image"
TYPES = get_typestore(Stores.ROS2_JAZZY)


def over_the_wire(message):
    return TYPES.deserialize_cdr(TYPES.serialize_cdr(message, IMAGE), IMAGE)


def image_message(pixels, encoding, padding=0, time=12.25):
    rows = np.ascontiguousarray(pixels).view(np.uint8).reshape(len(pixels), -1)
    rows = np.pad(rows, ((0, 0), (0, padding)))
    stamp = TYPES.types["builtin_interfaces/msg/Time"](*divmod(round(time * 1e9), 10**9))
    header = TYPES.types["std_msgs/msg/Header"](stamp, "eye")
    big = int(pixels.dtype.byteorder == ">")
    return over_the_wire(
        TYPES.types[IMAGE](header, *pixels.shape[:2], encoding, big, rows.shape[1], rows.ravel())
    )
