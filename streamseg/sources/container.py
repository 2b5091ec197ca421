"""Opens an address with FFmpeg, and picks its tracks."""

import re
import time
from collections import deque
from typing import cast

import av
from av.container import InputContainer
from av.stream import Disposition

from ..errors import SourceError
from ..frames.picture import MAX_PIXELS, check_size
from . import tls
from .address import Address, Kind
from .cameras import camera_format, device_attempts, find_camera
from .failures import RefusedError, explain
from .options import SourceOptions
from .playlist import PlaylistFiles

PIXEL_LIMIT = {"max_pixels": str(MAX_PIXELS + MAX_PIXELS // 16)}
"""Keeps decoders from allocating an oversized frame. They count their padding, hence the margin."""
_RTSP_SLICE = 1.5
"""Seconds after which a silent RTSP read returns and is begun again, so that it can be given up in time."""
_PLAYLIST_TIMEOUT = 30.0
"""A playlist is silent for the length of a segment."""
_FETCHED = {"http_persistent": "0", "http_multiple": "0"}
"""FFmpeg would otherwise take what `PlaylistFiles` opens for its own HTTP connections."""
_RAW_SUFFIXES = (".raw", ".yuv", ".rgb", ".bgr", ".gray")
_TEXT_FORMATS = ("tty", "bin", "xbin", "adf", "idf")
"""FFmpeg renders text files as video."""
_PICTURES = Disposition.attached_pic | Disposition.timed_thumbnails | Disposition.still_image


def open_container(address: Address, options: SourceOptions, audio: bool = False) -> InputContainer:
    """Open a source. Errors name the cause, and never hold PyAV's message, which quotes the URL."""
    target, demuxer, timeout = address.target, options.input_format, None
    attempts: list[dict[str, str]] = [{}]
    if options.size:
        check_size(*options.size)
    if address.kind is Kind.CAMERA:
        demuxer = demuxer or camera_format()
        target = find_camera(target) if demuxer == camera_format() else target
        attempts, timeout = device_attempts(demuxer, options), (options.timeout, options.timeout)
    elif address.kind is Kind.NETWORK:
        network, read_timeout = _network_options(target, options, audio)
        attempts, timeout = [network | tls.ffmpeg_options(options)], (options.timeout, read_timeout)
    elif options.size and demuxer in (None, "rawvideo"):
        if not (demuxer or address.kind is Kind.PIPE or target.lower().endswith(_RAW_SUFFIXES)):
            raise RefusedError(
                "a size applies to cameras and raw video; for the latter, name the format rawvideo"
            )
        usual = "yuv420p" if target.lower().endswith(".yuv") else "bgr24"
        demuxer = "rawvideo"
        attempts = [
            {"video_size": "{}x{}".format(*options.size), "pixel_format": options.pixel_format or usual}
        ]
    elif demuxer == "rawvideo" or target.lower().endswith(_RAW_SUFFIXES):
        raise RefusedError("raw video needs its size stated")

    # A picture's name may hold a percent sign, and waiting for a frame rate only delays a stream.
    common = PIXEL_LIMIT | ({"pattern_type": "none"} if address.kind is Kind.FILE else {"fpsprobesize": "0"})
    given = {key: str(value) for key, value in options.input_options.items()}
    ways = deque((demuxer, attempt, False) for attempt in attempts)
    fetched = ("hls", _FETCHED, True)
    if target.startswith("https:") and (demuxer == "hls" or (not demuxer and _is_playlist(target))):
        ways = deque([fetched])
    failure = None
    while ways:
        demuxer, attempt, fetch = ways.popleft()
        start, io_open = time.monotonic(), PlaylistFiles(options) if fetch else None
        try:
            return av.open(target, "r", demuxer, common | attempt | given, timeout=timeout, io_open=io_open)
        except av.FFmpegError as error:
            if timeout is not None and time.monotonic() - start >= options.timeout:
                failure = SourceError(f"timed out after {options.timeout:g} s")
                break
            failure = explain(error, address, options)
            # It may be a playlist by another name, or one that leads to HTTPS.
            if target.startswith("http") and not demuxer and isinstance(error, ValueError | EOFError):
                ways.append(fetched)
        except ValueError:
            failure = RefusedError(f"FFmpeg has no input format {demuxer!r}")
            break
    assert failure
    raise failure


def _is_playlist(url: str) -> bool:
    return re.search(r"\.m3u8\b", url, re.IGNORECASE) is not None


def main_track(container: InputContainer) -> av.VideoStream:
    """The video track that a player would show: never cover art, nor a still picture beside a video."""
    tracks = [track for track in container.streams.video if not track.disposition & _PICTURES]
    if container.format.name in _TEXT_FORMATS or not tracks:
        raise SourceError("it holds no video")
    if not (tracks := [track for track in tracks if track.codec_context]):
        raise RefusedError("FFmpeg has no decoder for its video")
    track = max(
        tracks,
        key=lambda t: (
            declared_frames(t) != 1,
            bool(t.disposition & Disposition.default),
            t.codec_context.width * t.codec_context.height,
        ),
    )
    check_size(track.codec_context.width, track.codec_context.height)
    return track


def main_sound(container: InputContainer) -> av.AudioStream | None:
    """The audio track that a player would choose, if FFmpeg knows its form."""
    tracks = [t for t in container.streams.audio if t.codec_context and t.codec_context.sample_rate]
    return max(tracks, key=lambda track: bool(track.disposition & Disposition.default), default=None)


def declared_frames(track: av.VideoStream) -> int | None:
    """About how many frames the header promises."""
    if track.frames:
        return track.frames
    if tag := re.fullmatch(r"(\d+):(\d+):(\d+\.?\d*)", track.metadata.get("DURATION", "")):
        seconds = 3600 * int(tag[1]) + 60 * int(tag[2]) + float(tag[3])
    elif track.duration and track.time_base:
        seconds = float(track.duration * track.time_base)
    else:
        seconds = (cast(InputContainer, track.container).duration or 0) / av.time_base
    return round(seconds * float(track.average_rate or track.guessed_rate or 0)) or None


def _network_options(url: str, options: SourceOptions, audio: bool) -> tuple[dict[str, str], float]:
    """FFmpeg's options for a URL, and the time-out of one read."""
    if url.startswith("rtsp"):
        transport = (
            {"rtsp_transport": options.transport} if options.transport else {"rtsp_flags": "prefer_tcp"}
        )
        # Probing would wait for a keyframe, which some cameras send less often than the time-out.
        wanted = {"allowed_media_types": "video+audio" if audio else "video", "probesize": "32"}
        return transport | wanted, min(options.timeout, _RTSP_SLICE)
    if _is_playlist(url):
        return {}, max(options.timeout, _PLAYLIST_TIMEOUT)
    # Lets FFmpeg resume a download that breaks off. It does not apply to endless streams.
    return {"reconnect": "1", "reconnect_delay_max": "1"}, options.timeout
