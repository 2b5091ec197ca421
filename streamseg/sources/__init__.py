"""Files, images, pipes, cameras and network streams as timestamped, upright BGR frames."""

import cv2  # noqa: F401  Loaded before av, whose own libxcb otherwise hangs the host program's cv2.imshow.

from .address import Source
from .frame import Frame, Health, Mode, State
from .opening import open_reader
from .options import SourceOptions
from .packets import Packet, PacketTap, Track
from .reader import Reader

__all__ = [
    "Frame",
    "Health",
    "Mode",
    "Packet",
    "PacketTap",
    "Reader",
    "Source",
    "SourceOptions",
    "State",
    "Track",
    "open_reader",
]
