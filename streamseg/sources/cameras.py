"""Cameras on Linux, macOS and Windows, through FFmpeg's devices."""

import sys
from dataclasses import dataclass

import av

from ..errors import SourceError
from .options import SourceOptions

_MAC_FPS = 30
"""AVFoundation refuses FFmpeg's default of 29.97."""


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
        digits = device.name.removeprefix("/dev/video")
        address = f"video={device.name}" if backend == "dshow" else device.name
        cameras.append(Camera(int(digits) if digits.isdecimal() else place, address, device.description))
    return sorted(cameras, key=lambda camera: camera.number)


def find_camera(wanted: str) -> str:
    """FFmpeg's address of the camera with this number, path or name."""
    if wanted.startswith(("/dev/", "video=")):
        return wanted
    if wanted.isdecimal() and camera_format() != "dshow":
        return f"/dev/video{int(wanted)}" if camera_format() == "v4l2" else wanted
    for camera in list_cameras():
        if wanted.casefold() in (str(camera.number), camera.description.casefold()):
            return camera.device
    raise SourceError("no such file or camera; `streamseg devices` lists the cameras")


def device_attempts(device_format: str, options: SourceOptions) -> list[dict[str, str]]:
    """FFmpeg's options for a device, in the order to try them."""
    # AVFMT_FLAG_NONBLOCK has no name among FFmpeg's options. With it a silent camera can still be released.
    wanted = {"fflags": str(av.container.Flags.non_block.value)}
    if options.size:
        wanted["video_size"] = "{}x{}".format(*options.size)
    if options.fps or device_format == "avfoundation":
        wanted["framerate"] = f"{options.fps or _MAC_FPS:g}"
    linux = device_format in ("v4l2", "video4linux2")
    if options.pixel_format:
        return [wanted | {"input_format" if linux else "pixel_format": options.pixel_format}]
    # USB 2 carries large frames at full rate only as MJPEG.
    return [wanted | {"input_format": "mjpeg"}, wanted] if linux else [wanted]
