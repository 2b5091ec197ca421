"""An open container's packets, with each kind of source's faults dealt with."""

import threading
import time
from collections.abc import Iterator
from contextlib import suppress

import av

from ..errors import SourceError
from .address import Address, Kind
from .container import PIXEL_LIMIT, main_track, open_container
from .frame import Health
from .options import SourceOptions
from .receiver import BACKLOG, Receiver

_POLL = 0.002
"""Seconds between looks at a camera that has no frame yet."""
_MAX_READ_ERRORS = 100
_NO_TIMESTAMPS, _RESTARTING_CLOCK = 0x80, 0x200
"""FFmpeg's AVFMT_NOTIMESTAMPS and AVFMT_TS_DISCONT."""
_UNTIMED = ("rawvideo", "mpjpeg", "image2", "image2pipe")
"""Formats for which FFmpeg makes timestamps up."""
_CAMERA_RELEASE = 1.0
"""Seconds to wait for a camera's last read, which may never return."""


class Demuxer:
    """A container and its main video track. `packets()` ends when it does or when `stop` is set."""

    def __init__(
        self, address: Address, options: SourceOptions, health: Health, stop: threading.Event, audio: bool
    ) -> None:
        self._kind, self._timeout, self._health, self._stop = address.kind, options.timeout, health, stop
        self._closing = False
        self._receiver: Receiver | None = None
        self.arrival = 0.0
        """When the last video packet that was handed over arrived, by `time.monotonic()`."""
        self.container = container = open_container(address, options, audio)
        try:
            self.track = main_track(container)
        except BaseException:
            container.close()
            raise
        self.track.codec_context.options = dict(PIXEL_LIMIT)
        self.format = name = container.format.name.split(",")[0]
        self.playlist = name in ("hls", "dash")
        self.invented_times = name in _UNTIMED
        self.timed = not (
            container.format.flags & _NO_TIMESTAMPS or self.invented_times or name.endswith("_pipe")
        )
        self.restarts = bool(container.format.flags & _RESTARTING_CLOCK)
        """Whether its clock may start again in the middle."""
        self.size = 0 if self.playlist else max(container.size or 0, 0)
        self.live = address.kind is Kind.CAMERA or (
            address.kind is Kind.NETWORK and not container.duration and not self.size
        )
        """Whether the source runs in real time and has no end of its own."""
        self.download = self.live and self.timed and not self.playlist and address.target.startswith("http")
        """Whether it may be a recording that is sent without its length."""

    @property
    def keyframe_waits(self) -> bool:
        """Whether a live source has already sent a keyframe after the last packet that was handed over."""
        return bool(self._receiver and self._receiver.keyframes)

    def listen(self, *, drop: bool) -> None:
        """Read a live source on a thread from now on, and find out whether it really is live."""
        if self.live and self.format != "lavfi":
            # A camera's driver drops what is not read, so there a backlog would only add delay.
            backlog = 0 if drop and self._kind is Kind.CAMERA else BACKLOG
            self._receiver = Receiver(self._read(), self.track.index, backlog, self.container.close)
            if self.download and self._receiver.is_recording():
                self.live = False

    def packets(self) -> Iterator[av.Packet]:
        """Those of every track."""
        receiver, video = self._receiver, self.track.index
        timeout = self._timeout if self._kind is Kind.CAMERA else None
        for packet in receiver.packets(self._stop, timeout) if receiver else self._read():
            if packet.stream_index == video:
                self.arrival = receiver.arrival if receiver else time.monotonic()
            yield packet

    def seek(self, ticks: int) -> bool:
        """Go to the keyframe before this time of the video track, if the source can."""
        with suppress(av.FFmpegError):
            self.container.seek(ticks, stream=self.track)
            return True
        return False

    def close(self) -> None:
        self._closing = True
        if self._receiver:
            self._receiver.close(_CAMERA_RELEASE if self._kind is Kind.CAMERA else None)
        else:
            self.container.close()

    def _read(self) -> Iterator[av.Packet]:
        heard, errors, video = time.monotonic(), 0, self.track.index
        while not (self._stop.is_set() or self._closing):
            try:
                for packet in self.container.demux():
                    if self._stop.is_set():
                        return
                    if not packet.size:
                        continue
                    yield packet
                    if packet.stream_index == video:
                        heard, errors = time.monotonic(), 0
                    elif self.live and not self.playlist and time.monotonic() - heard >= self._timeout:
                        raise SourceError(f"timed out: no video for {self._timeout:g} s")
                break
            except av.FFmpegError as error:
                fault, reason = type(error), error.strerror
            silent = time.monotonic() - heard >= self._timeout
            if not silent and (
                fault is av.BlockingIOError or (fault is av.ExitError and self.format == "rtsp")
            ):
                time.sleep(_POLL)
            elif self._kind in (Kind.CAMERA, Kind.NETWORK):
                raise SourceError(f"timed out: silent for {self._timeout:g} s" if silent else reason)
            elif issubclass(fault, OSError) and self.format != "ivf":
                raise SourceError(reason)
            elif (errors := errors + 1) > _MAX_READ_ERRORS:
                self._health.truncated = True
                break
            else:
                self._health.damaged += errors == 1
