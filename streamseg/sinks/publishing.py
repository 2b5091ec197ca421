"""A view of the results, published live to an RTSP or RTMP server or over UDP."""

import logging
import os
import subprocess
import sys
import time
from contextlib import suppress
from urllib.parse import urlsplit

from ..drawing import draw
from ..errors import OutputError, SourceError
from ..result import Result
from ..sources import PacketTap, SourceOptions, tls
from ..sources.urls import split_url
from . import relay
from .base import OutputFile
from .encoding import USUAL_FPS, VideoClock
from .recording import Recording
from .video import checked_view

_log = logging.getLogger("streamseg")

_MUXERS = {"rtsp": "rtsp", "rtsps": "rtsp", "rtmp": "flv", "rtmps": "flv", "udp": "mpegts"}
_DATAGRAM = "pkt_size=1316"
"""Seven whole packets of MPEG-TS, which is what receivers expect."""
_RETRY = 1.0
"""Seconds between attempts to reconnect."""
_LONGEST_PAUSE = 1.0
"""Seconds. A recording that is further from its schedule than this starts a new one."""


class PublishSink:
    """Publishes H.264 and AAC. The results of a source that is not live are sent at their own speed.

    A connection that is lost, or silent for `timeout` seconds, is made again, and results are left out
    meanwhile. If the first one fails that is an error, unless `wait` is set. An encrypted server's
    certificate is verified, unless `insecure` is set.
    """

    piped = True

    def __init__(
        self,
        address: str,
        *,
        view: str = "overlay",
        fps: float | None = None,
        tap: PacketTap | None = None,
        timeout: float = 5.0,
        wait: bool = False,
        insecure: bool = False,
    ) -> None:
        self._address, self.name = checked_address(address)
        self._view, self._fps, self._tap = checked_view(view), fps, tap
        self._options = SourceOptions.checked(timeout=timeout, insecure=insecure)
        self._patient, self._warned = wait, False
        self._connection: tuple[subprocess.Popen[bytes], Recording] | None = None
        self._retry_at = 0.0
        self._clock: VideoClock | None = None
        self._schedule = 0.0
        """The `time.monotonic()` at which a recording's time zero is due."""

    def has_unread(self) -> bool:
        return False

    def write(self, result: Result) -> None:
        if result.age is None:
            self._pace(result.timestamp)
        if self._connection is None and time.monotonic() < self._retry_at:
            if self._tap:
                self._tap.take(result.timestamp)
            return
        image = draw(result, self._view)
        if self._connection is None:
            process = self._start_relay()
            assert process.stdin
            file = OutputFile(process.stdin.fileno(), overwrite=False, name=self.name)
            recording = Recording(
                file, "nut", result, image, fps=self._fps, tap=self._tap, endless=True, broadcast=True
            )
            self._connection = process, recording
        try:
            self._connection[1].write(result, image)
        except BrokenPipeError:
            self._disconnect(again=True)

    def close(self) -> None:
        self._disconnect(again=False)

    def _pace(self, timestamp: float) -> None:
        self._clock = self._clock or VideoClock(timestamp)
        seconds = self._clock(timestamp, 1 / (self._fps or USUAL_FPS))
        early = self._schedule + seconds - time.monotonic()
        time.sleep(min(max(early, 0), _LONGEST_PAUSE))
        if abs(early) > _LONGEST_PAUSE:
            self._schedule = time.monotonic() - seconds

    def _start_relay(self) -> subprocess.Popen[bytes]:
        scheme = urlsplit(self.name).scheme
        checks = tls.ffmpeg_options(self._options) if scheme.endswith("s") else {}
        arguments = [_MUXERS[scheme], str(self._options.timeout), *map("=".join, checks.items())]
        return subprocess.Popen(
            [sys.executable, "-P", relay.__file__, *arguments],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | {relay.ADDRESS_VARIABLE: self._address},  # Any user can read the arguments.
            start_new_session=True,  # Ctrl-C is for us; the relay ends with its input.
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )

    def _disconnect(self, *, again: bool) -> None:
        if self._connection is None:
            return
        (process, recording), self._connection = self._connection, None
        with suppress(BrokenPipeError):
            recording.close()
        said = process.communicate()[0].decode(errors="replace").splitlines()
        if said[:1] == [relay.CONNECTED]:
            self._patient, self._warned, said = True, False, said[1:]
        cause = said[-1] if said else f"timed out after {self._options.timeout:g} s"
        if cause == "Input/output error" and not self._warned:
            cause = tls.certificate_fault(self.name, self._options) or cause
        if process.returncode and not self._patient:
            raise OutputError(f"cannot publish to {self.name}: {cause}")
        if again and not self._warned:
            self._warned = True
            _log.warning("publishing to %s: %s; trying again", self.name, cause)
        self._retry_at = time.monotonic() + _RETRY


def checked_address(address: str) -> tuple[str, str]:
    """The address as FFmpeg needs it, and its name without secrets."""
    try:
        target, name = split_url(address)
    except SourceError as error:
        raise OutputError(f"cannot publish the video: {error}") from None
    parts = urlsplit(name)
    if parts.scheme not in _MUXERS:
        raise OutputError(
            f"cannot publish to {name}: the address must begin with rtsp(s)://, rtmp(s):// or udp://"
        )
    if not parts.hostname or (parts.scheme == "udp" and not parts.port):
        raise OutputError(f"cannot publish to {name}: write it as {parts.scheme}://HOST:PORT")
    if parts.scheme == "udp" and "pkt_size=" not in target:
        target += ("&" if "?" in target else "?") + _DATAGRAM
    return target, name
