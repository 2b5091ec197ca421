"""ROS 2 `sensor_msgs/Image` messages to frames, and results to such messages.

Only the message's fields are used, so rclpy's class and that of rosbags both serve.
"""

import array
from typing import Any, NamedTuple

import cv2
import numpy as np

from ..drawing import draw
from ..drawing.drawable import Drawable
from ..errors import FrameError
from ..frames.picture import check_size


class _Layout(NamedTuple):
    channels: int
    depth: int
    """Bytes for each channel."""
    to_bgr: int | None


_FAMILIES = {
    "bgr": (3, None),
    "rgb": (3, cv2.COLOR_RGB2BGR),
    "bgra": (4, cv2.COLOR_BGRA2BGR),
    "rgba": (4, cv2.COLOR_RGBA2BGR),
    "mono": (1, cv2.COLOR_GRAY2BGR),
    "bayer_rggb": (1, cv2.COLOR_BayerRGGB2BGR),
    "bayer_bggr": (1, cv2.COLOR_BayerBGGR2BGR),
    "bayer_gbrg": (1, cv2.COLOR_BayerGBRG2BGR),
    "bayer_grbg": (1, cv2.COLOR_BayerGRBG2BGR),
}
_LAYOUTS = {
    f"{family}{8 * depth}": _Layout(channels, depth, to_bgr)
    for family, (channels, to_bgr) in _FAMILIES.items()
    for depth in (1, 2)
} | {
    "uyvy": _Layout(2, 1, cv2.COLOR_YUV2BGR_UYVY),
    "yuyv": _Layout(2, 1, cv2.COLOR_YUV2BGR_YUYV),
    "nv12": _Layout(1, 1, cv2.COLOR_YUV2BGR_NV12),
    "nv21": _Layout(1, 1, cv2.COLOR_YUV2BGR_NV21),
}
_ALIASES = {
    "8UC1": "mono8",
    "8UC3": "bgr8",
    "8UC4": "bgra8",
    "16UC1": "mono16",
    "16UC3": "bgr16",
    "yuv422": "uyvy",
    "yuv422_yuy2": "yuyv",
}


def from_image(message: Any) -> tuple[np.ndarray, float]:
    """The arguments of `Segmenter.update`: a uint8 or uint16 BGR frame, and the header's stamp in seconds."""
    encoding, width, height, step = message.encoding, message.width, message.height, message.step
    layout = _LAYOUTS.get(_ALIASES.get(encoding, encoding))
    if layout is None:
        raise FrameError(
            f"cannot read the image encoding {encoding!r}: use {', '.join([*_LAYOUTS, *_ALIASES])}"
        )
    check_size(width, height)
    data = np.frombuffer(message.data, np.uint8)
    row = width * layout.channels * layout.depth
    planar = encoding in ("nv12", "nv21")
    # Chroma follows in half as many rows again. Some drivers count those in the height, and some do not.
    rows = height * 3 // 2 if planar and data.size != height * step else height
    if not 0 < row <= step or not 0 < rows * step == data.size or (planar and rows % 3):
        raise FrameError(f"a {width}x{height} {encoding} image cannot have step {step} and {data.size} bytes")
    if (planar or layout.channels == 2) and width % 2:
        raise FrameError(f"a {encoding} image must have an even width, not {width}")
    stored = data.reshape(rows, step)[:, :row].view(f"{'>' if message.is_bigendian else '<'}u{layout.depth}")
    samples = stored.astype(f"u{layout.depth}", order="C").reshape(rows, width, layout.channels)
    frame = samples if layout.to_bgr is None else cv2.cvtColor(samples, layout.to_bgr)
    return frame, message.header.stamp.sec + message.header.stamp.nanosec / 1e9


def to_image(result: Drawable, source: Any, view: str = "overlay") -> Any:
    """A message with the class and header of `source`, the message that gave the result.

    `view` is "mask" or "ground" (mono8, 0 or 255), "labels" (32SC1 object ids), "time_to_contact" (32FC1
    seconds) or another view of `Result.draw` (bgr8).
    """
    if view in ("mask", "ground"):
        encoding, pixels = "mono8", (result.mask if view == "mask" else result.ground).view(np.uint8) * 255
    elif view == "time_to_contact":
        encoding, pixels = "32FC1", result.time_to_contact.astype("<f4")
    elif view == "labels":
        encoding, pixels = "32SC1", result.labels.astype("<i4")
    else:
        encoding, pixels = "bgr8", draw(result, view)
    data = pixels.ravel().view(np.uint8)
    return type(source)(
        header=source.header,
        height=pixels.shape[0],
        width=pixels.shape[1],
        encoding=encoding,
        is_bigendian=0,
        step=pixels[0].nbytes,
        # rosbags holds bytes in NumPy, and rclpy in array.array.
        data=data if isinstance(source.data, np.ndarray) else array.array("B", data.tobytes()),
    )
