"""Cameras on Linux, macOS and Windows, through FFmpeg's devices."""

import itertools
import re
import sys
from dataclasses import dataclass

import av

from ..errors import SourceError
from .options import SourceOptions

_MAC_RATES = (30, 25, 29.97, 60, 50, 24, 20, 15)
"""AVFoundation takes only a rate that a mode lists as its highest."""
_MAC_SIZES = ((1280, 720), (640, 480), (1920, 1080), None)
"""Without a size AVFoundation takes the last mode listed, which may be huge, upright or slow."""
_WINDOWS_RATES = (30, 25, None)
"""Without a rate DirectShow takes the first mode listed, often a large one at 10 frames/s or fewer."""
_SCREEN = re.compile(r"Capture screen \d+")
"""AVFoundation numbers the screens after the cameras."""


@dataclass(frozen=True)
class Camera:
    """A camera that the system lists."""

    number: int
    """What to pass as the source."""
    device: str
    """Its address for FFmpeg."""
    description: str


def camera_format() -> str:
    """This platform's FFmpeg device for cameras."""
    return {"darwin": "avfoundation", "win32": "dshow"}.get(sys.platform, "v4l2")


def list_cameras() -> list[Camera]:
    """The cameras that are plugged in now."""
    backend = camera_format()
    try:
        found = av.enumerate_input_devices(backend)
    except av.FFmpegError:  # How some devices report an empty list.
        return []
    cameras = []
    for place, device in enumerate(d for d in found if "video" in (d.media_types or ["video"])):
        description = re.sub(r"\s*\[uid:.*", "", device.description)
        if _SCREEN.fullmatch(description):
            continue
        digits = device.name.removeprefix("/dev/video")
        address = f"video={device.name}" if backend == "dshow" else device.name
        cameras.append(Camera(int(digits) if digits.isdecimal() else place, address, description))
    return sorted(cameras, key=lambda camera: camera.number)


def find_camera(wanted: str) -> str:
    """FFmpeg's address of the camera with this number, path or name."""
    if wanted.startswith(("/dev/", "video=")):
        return wanted
    if wanted.isdecimal():
        wanted = str(int(wanted))
        if camera_format() == "v4l2":
            return f"/dev/video{wanted}"
    for camera in list_cameras():
        if wanted.casefold() in (str(camera.number), camera.description.casefold()):
            return camera.device
    raise SourceError("no such file or camera; `streamseg devices` lists the cameras")


def device_attempts(device_format: str, options: SourceOptions) -> list[dict[str, str]]:
    """FFmpeg's options for a device, in the order to try them."""
    # AVFMT_FLAG_NONBLOCK has no name among FFmpeg's options. With it a silent camera can still be released.
    wanted = {"fflags": str(av.container.Flags.non_block.value)}
    linux, mac = device_format in ("v4l2", "video4linux2"), device_format == "avfoundation"
    sizes = _MAC_SIZES if mac and not options.size else (options.size,)
    usual_rates = _MAC_RATES if mac else _WINDOWS_RATES if device_format == "dshow" else (None,)
    rates = (options.fps,) if options.fps else usual_rates
    # USB 2 carries large frames at full rate only as MJPEG.
    formats = ("mjpeg", None) if linux and not options.pixel_format else (options.pixel_format,)
    attempts = []
    for size, rate, pixels in itertools.product(sizes, rates, formats):
        mode = {
            "video_size": size and "{}x{}".format(*size),
            "framerate": rate and f"{rate:g}",
            "input_format" if linux else "pixel_format": pixels,
        }
        attempts.append(wanted | {key: value for key, value in mode.items() if value})
    return attempts
