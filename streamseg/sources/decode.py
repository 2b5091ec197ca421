"""One connection to a source, from opening to its end. One thread opens, reads and closes it."""

import logging
import os
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import chain

import av

from ..errors import SourceError
from ..frames.picture import check_size
from .address import Address, Kind
from .clock import Clock
from .container import PIXEL_LIMIT, RefusedError, declared_frames, main_sound, main_track, open_container
from .convert import Converter
from .frame import Frame, Health, Mode
from .options import SourceOptions
from .packets import Feed, PacketTap
from .seeking import skip_to
from .truncation import Progress

_POLL = 0.002
"""Seconds between looks at a camera that has no frame yet."""
_DISTRUST = 2.0
"""Longest wait, in seconds, for the keyframe that repairs a live picture. Some encoders never send one."""
_MAX_READ_ERRORS = 100
_MAX_THREADS = 4
_SEEK_MARGIN = 0.5
"""Seconds. Some formats seek by decoding times, and so land on a keyframe that is shown too late."""
_HEAVY = 2_500_000
"""Pixels above which decoding a frame costs more than segmenting it, and so gets the segmenter's core too."""
_NO_TIMESTAMPS, _RESTARTING_CLOCK = 0x80, 0x200
"""FFmpeg's AVFMT_NOTIMESTAMPS and AVFMT_TS_DISCONT."""
_INDEXED = ("mov", "matroska")
_UNTIMED = ("rawvideo", "mpjpeg", "image2", "image2pipe")
"""Formats for which FFmpeg makes timestamps up."""


class Connection:
    """An open source. `frames()` ends when it does or when `stop` is set."""

    def __init__(
        self,
        address: Address,
        options: SourceOptions,
        fps: float,
        health: Health,
        stop: threading.Event,
        taps: Sequence[PacketTap] = (),
    ) -> None:
        self._audio = any("audio" in tap.kinds for tap in taps)
        self._address, self._options, self._health, self._stop = address, options, health, stop
        self._open()
        self._format = name = self._container.format.name.split(",")[0]
        self.playlist = name in ("hls", "dash")
        sized = not self.playlist and address.kind is Kind.NETWORK and (self._container.size or 0) > 0
        self.live = address.kind is Kind.CAMERA or (
            address.kind is Kind.NETWORK and not self._container.duration and not sized
        )
        """Whether the source runs in real time and has no end of its own."""
        self._flags = self._container.format.flags
        self._timed = not (self._flags & _NO_TIMESTAMPS or name in _UNTIMED or name.endswith("_pipe"))
        self.rate = self._rate(fps)
        self._fps = self.rate or fps
        if options.fps and self._timed and address.kind is not Kind.CAMERA and not address.reread:
            logging.getLogger("streamseg").warning(
                "%s has its own timestamps, so fps is not used", address.name
            )
        self._arrival = 0.0
        if not self.live and (declared := declared_frames(self._track)):
            health.expected_frames = max(declared - round(options.start * self._fps), 1)
        copyable = self._track if self._timed and name != "avi" else None
        sound = main_sound(self._container) if self._timed else None
        self._feed = Feed(taps, copyable, sound, 1 / self._fps)

    def close(self) -> None:
        self._container.close()

    def frames(self, resume: Callable[[float], float] | None = None) -> Iterator[Frame]:
        """The track's frames in order, each once, with timestamps that rise from about zero.

        After a reconnection, `resume` gives the first frame's timestamp from its time of arrival.
        """
        start, convert, clock = self._options.start, Converter(self._track), None
        if self.live and start:
            raise RefusedError("it is live, and start applies only to recordings")
        progress = Progress(self._container, self._track)
        packets, origin, first = self._from_start(progress)
        packets = self._video_of(packets)
        decoded = self._decode_live(packets) if self.live else self._decode_all(packets, progress)
        skipped = 0
        for serial, frame in enumerate(decoded):
            if frame is None:
                continue
            clock = clock or Clock(1 / self._fps, origin, resume(self._arrival) if resume else first)
            timestamp = clock(given := self._time(frame))
            self._feed.release(timestamp, given)
            if start and timestamp < start - 1e-6:
                skipped, self._health.damaged = serial + 1, 0
                continue
            try:
                image, aspect = convert(frame)
            except av.FFmpegError as error:
                raise SourceError(
                    f"cannot convert its {frame.format.name} pictures: {error.strerror}"
                ) from None
            if self._health.mode is None:
                codec = self._track.codec_context.name
                self._health.mode = Mode(image.shape[1], image.shape[0], self.rate, codec)
            yield Frame(image, timestamp, self._arrival, aspect, serial - skipped)
        self._feed.flush()

    def _from_start(self, progress: Progress) -> tuple[Iterator[av.Packet], float | None, float]:
        """The packets from a keyframe before `start` on, and the `origin` and `first` of their `Clock`."""
        start, origin, track = self._options.start, self._origin(), self._track
        packets = self._packets(None if self.live else progress)
        if not start:
            return packets, origin, 0.0
        if origin is None or not self._timed:
            packets, first = skip_to(start, packets, track.index, 1 / self._fps, timed=self._timed)
            return packets, None, first
        if start > _SEEK_MARGIN and (self._container.size or 0) > 0 and track.time_base:
            with suppress(av.FFmpegError):  # Then the frames before it are decoded and passed over.
                self._container.seek(int((origin + start - _SEEK_MARGIN) / track.time_base), stream=track)
        return packets, origin, 0.0

    def _video_of(self, packets: Iterator[av.Packet]) -> Iterator[av.Packet]:
        for packet in packets:
            self._feed.see(packet)
            if packet.stream_index == self._track.index:
                yield packet

    def _open(self) -> None:
        self._container = open_container(self._address, self._options, self._audio)
        try:
            self._track = main_track(self._container)
        except BaseException:
            self.close()
            raise
        self._track.codec_context.options = dict(PIXEL_LIMIT)

    def _rate(self, fallback: float) -> float | None:
        track = self._track
        if self._timed:
            # Only a file is probed for long enough to guess. A "rate" of 1000 or more is a time base.
            guessed = track.guessed_rate if self._address.kind is Kind.FILE else None
            stated = (track.average_rate, track.codec_context.framerate)
            rates = (guessed, *stated, None if self.live else track.guessed_rate)
            return next((float(rate) for rate in rates if rate and rate < 1000), None)
        if self.live:
            return None
        # A bare H.264 or HEVC stream may state its rate; if not, FFmpeg's guess keeps us in step with ffmpeg.
        coded = self._format not in _UNTIMED and (track.codec_context.framerate or track.average_rate)
        return self._options.fps or float(coded or fallback)

    def _origin(self) -> float | None:
        """The time that ffmpeg would call zero."""
        start = self._container.start_time
        restarts = self._flags & _RESTARTING_CLOCK
        if self.live or restarts or start is None or not self._track.time_base:
            return None
        return float(round(start / av.time_base / self._track.time_base) * self._track.time_base)

    def _time(self, frame: av.VideoFrame) -> float | None:
        if not self._timed:
            return self._arrival if self.live else None
        # AVI stores no display times, and those that FFmpeg infers are out of order around B-frames.
        ticks = frame.dts if self._format == "avi" or frame.pts is None else frame.pts
        return None if ticks is None or not self._track.time_base else float(ticks * self._track.time_base)

    def _decode_live(self, packets: Iterator[av.Packet]) -> Iterator[av.VideoFrame | None]:
        """Yields None in place of a frame that is smeared by an earlier loss."""
        damaged_at, started = None, False
        for packet in packets:
            frames = self._decode(packet)
            if started and (frames is None or packet.is_corrupt or any(f.is_corrupt for f in frames)):
                self._health.damaged += 1
                damaged_at = damaged_at or self._arrival
            for frame in frames or ():
                started = True
                if frame.key_frame and not frame.is_corrupt:
                    damaged_at = None
                yield None if damaged_at and self._arrival - damaged_at < _DISTRUST else frame
        yield from self._decode(None) or ()

    def _decode_all(self, packets: Iterator[av.Packet], progress: Progress) -> Iterator[av.VideoFrame]:
        """Every frame that can be had from a source with an end."""
        # Frame threads delay each frame, so they are for files alone.
        decoder = self._track.codec_context
        threads = min((os.cpu_count() or 1) - (decoder.width * decoder.height <= _HEAVY), _MAX_THREADS)
        threaded = self._address.kind is Kind.FILE and self._format in _INDEXED and threads > 1
        if threaded:
            decoder.thread_type, decoder.thread_count = "AUTO", threads
        in_flight: deque[int | None] = deque(maxlen=max(threads - 1, 0))
        newest = shown = -(2**63)
        damaged_before_last = 0
        for packet in chain(packets, [None]):
            if packet is not None:
                damaged_before_last = self._health.damaged
                in_flight.append(packet.pos)
                if packet.pts is not None and not packet.is_discard:
                    newest = max(newest, packet.pts)
            frames = self._decode(packet)
            self._health.damaged += frames is None and not (threaded and packet is None)
            for frame in frames or ():
                self._health.damaged += frame.is_corrupt
                shown = max(shown, frame.pts or 0)
                yield frame
        if self._stop.is_set():
            return
        if self._format == "mov" and self._address.kind is Kind.PIPE and self._health.mode is None:
            raise SourceError(
                "an MP4 or MOV with its index at the end cannot be piped; name the file instead"
            )
        self._health.truncated |= progress.fell_short(self._health.damaged > damaged_before_last)
        if threaded and shown < newest:
            yield from self._decode_tail(shown, in_flight)

    def _decode_tail(self, shown: int, in_flight: deque[int | None]) -> Iterator[av.VideoFrame]:
        """PyAV abandons a threaded decoder's last frames if one is damaged. Decode them again, serially."""
        self.close()
        self._open()
        if shown > 0:
            self._container.seek(shown, stream=self._track)
        video = (packet for packet in self._packets() if packet.stream_index == self._track.index)
        for packet in chain(video, [None]):
            frames = self._decode(packet)
            self._health.damaged += frames is None and packet is not None and packet.pos in in_flight
            yield from (frame for frame in frames or () if (frame.pts or 0) > shown)

    def _decode(self, packet: av.Packet | None) -> list[av.VideoFrame] | None:
        """The frames that a packet completes; None if it is damaged."""
        decoder = self._track.codec_context
        try:
            return decoder.decode(packet)
        except av.FFmpegError:
            pass
        check_size(decoder.width, decoder.height)
        return None

    def _packets(self, progress: Progress | None = None) -> Iterator[av.Packet]:
        heard, errors = time.monotonic(), 0
        while not self._stop.is_set():
            try:
                for packet in self._container.demux():
                    if self._stop.is_set():
                        return
                    if not packet.size:
                        continue
                    if progress:
                        progress.see(packet)
                    if video := packet.stream_index == self._track.index:
                        self._arrival, errors = time.monotonic(), 0
                    yield packet
                    if video:
                        heard = time.monotonic()
                    elif (
                        self.live and time.monotonic() - heard >= self._options.timeout and not self.playlist
                    ):
                        raise SourceError(f"timed out: no video for {self._options.timeout:g} s")
                break
            except av.FFmpegError as error:
                fault, reason = type(error), error.strerror
            silent = time.monotonic() - heard >= self._options.timeout
            if not silent and (
                fault is av.BlockingIOError or (fault is av.ExitError and self._format == "rtsp")
            ):
                time.sleep(_POLL)
            elif self._address.kind in (Kind.CAMERA, Kind.NETWORK):
                raise SourceError(f"timed out: silent for {self._options.timeout:g} s" if silent else reason)
            elif issubclass(fault, OSError) and self._format != "ivf":
                raise SourceError(reason)
            elif (errors := errors + 1) > _MAX_READ_ERRORS:
                self._health.truncated = True
                break
            else:
                self._health.damaged += errors == 1
