"""One connection to a source, from opening to its end."""

import logging
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from itertools import chain

import av
import cv2

from ..errors import SourceError
from ..frames.picture import check_size
from .address import Address, Kind
from .clock import Clock
from .container import declared_frames, main_sound
from .convert import Converter
from .damage import Losses, Progress
from .demux import Demuxer
from .failures import RefusedError
from .feed import Feed
from .frame import Frame, Health, Mode
from .options import SourceOptions
from .packets import PacketTap
from .seeking import skip_to

_DISTRUST = 2.0
"""Longest wait, in seconds, for the keyframe that repairs a live picture. Some encoders never send one."""
_LONGEST_LAG = 1.0
"""Seconds that a live packet may wait for the decoder, before that skips to the newest keyframe."""
_MAX_THREADS = 4
_SEEK_MARGIN = 0.5
"""Seconds. Some formats seek by decoding times, and so land on a keyframe that is shown too late."""
_HEAVY = 2_500_000
"""Pixels above which decoding a frame costs more than segmenting it, and so gets the segmenter's core too."""
_INDEXED = ("mov", "matroska")
_SEEKABLE = (*_INDEXED, "asf", "avi", "flv", "nut")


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
        self._address, self._options, self._health, self._stop = address, options, health, stop
        self._input = source = Demuxer(
            address, options, health, stop, any("audio" in tap.kinds for tap in taps)
        )
        self.live, self.playlist = source.live, source.playlist
        self.rate = self._rate(fps)
        self._fps = self.rate or fps
        if options.fps and source.timed and address.kind is not Kind.CAMERA and not address.reread:
            logging.getLogger("streamseg").warning(
                "%s has its own timestamps, so fps is not used", address.name
            )
        if not self.live and (declared := declared_frames(source.track)):
            health.expected_frames = max(declared - round(options.start * self._fps), 1)
        self._threads = self._use_threads()
        copyable = source.track if source.timed and source.format != "avi" else None
        sound = main_sound(source.container) if source.timed else None
        self._feed = Feed(taps, copyable, sound, 1 / self._fps)
        self.opening: tuple[int | None, int] | None = None
        """The time and checksum of a download's first picture, by which its replay is known."""
        source.listen(drop=options.drop is not False)
        self.live = source.live

    def close(self) -> None:
        self._input.close()

    def frames(self, resume: Callable[[float], float] | None = None) -> Iterator[Frame]:
        """The track's frames in order, each once, with timestamps that rise from about zero.

        After a reconnection, `resume` gives the first frame's timestamp from its time of arrival.
        """
        start, health = self._options.start, self._health
        if self.live and start:
            raise RefusedError("it is live, and start applies only to recordings")
        convert, clock, losses = Converter(self._input.track), None, Losses(self._fps, start)
        progress = Progress(self._input, health)
        packets, origin, first = self._from_start(progress)
        packets = self._video_of(packets)
        decoded = self._decode_live(packets) if self.live else self._decode_all(packets, progress)
        skipped = 0
        for serial, frame in enumerate(decoded):
            if frame is None:
                continue
            arrival = self._input.arrival
            clock = clock or Clock(1 / self._fps, origin, resume(arrival) if resume else first)
            timestamp = clock(given := self._time(frame))
            self._feed.release(timestamp, given)
            if start and timestamp < start - 1e-6:
                skipped, health.damaged = serial + 1, 0
                continue
            image, aspect = convert(frame)
            if health.mode is None:
                health.mode = Mode(
                    image.shape[1], image.shape[0], self.rate, self._input.track.codec_context.name
                )
            lost = 0 if self.live else losses.before(timestamp, health.damaged)
            yield Frame(image, timestamp, arrival, aspect, serial - skipped, lost=lost)
        self._feed.flush()

    def _from_start(self, progress: Progress) -> tuple[Iterator[av.Packet], float | None, float]:
        """The packets from a keyframe before `start` on, and the `origin` and `first` of their `Clock`."""
        start, origin, source, track = self._options.start, self._origin(), self._input, self._input.track
        packets = source.packets() if self.live else progress.watch()
        opening = start and next((packet for packet in packets if packet.stream_index == track.index), None)
        if not opening:
            return packets, origin, 0.0
        # It alone may hold the codec's parameters, or name the encoder whose bugs must be worked around.
        self._decode(opening)
        self._decode(None)
        track.codec_context.flush_buffers()
        zero = 0.0
        if origin is not None and source.timed and track.time_base:
            target = int((origin + start - _SEEK_MARGIN) / track.time_base)
            if start > _SEEK_MARGIN and source.format in _SEEKABLE and source.size and source.seek(target):
                return progress.watch(), origin, 0.0
            if source.format in _SEEKABLE:  # Their clock never starts again, so frames can be passed over.
                return chain([opening], packets), origin, 0.0
            zero = float((opening.pts or 0) * track.time_base) - origin
        clock = Clock(1 / self._fps, first=zero)
        packets, first = skip_to(start, chain([opening], packets), track.index, clock, timed=source.timed)
        return packets, None, first

    def _video_of(self, packets: Iterator[av.Packet]) -> Iterator[av.Packet]:
        video = self._input.track.index
        for packet in packets:
            self._feed.see(packet)
            if packet.stream_index == video:
                if self._input.download and not self.opening:
                    self.opening = packet.pts, hash(bytes(packet))
                yield packet

    def _use_threads(self) -> int:
        """Frame threads delay each frame, so they are for files alone. Returns their number."""
        decoder = self._input.track.codec_context
        threads = min(cv2.getNumberOfCPUs() - (decoder.width * decoder.height <= _HEAVY), _MAX_THREADS)
        if threads <= 1 or self._address.kind is not Kind.FILE or self._input.format not in _INDEXED:
            return 1
        decoder.thread_type, decoder.thread_count = "AUTO", threads
        return threads

    def _rate(self, fallback: float) -> float | None:
        source, track = self._input, self._input.track
        if source.timed:
            # Only a file is probed for long enough to guess. A "rate" of 1000 or more is a time base.
            guessed = track.guessed_rate if self._address.kind is Kind.FILE else None
            stated = (track.average_rate, track.codec_context.framerate)
            rates = (guessed, *stated, None if self.live else track.guessed_rate)
            return next((float(rate) for rate in rates if rate and rate < 1000), None)
        if self.live:
            return None
        # A bare H.264 or HEVC stream may state its rate; if not, FFmpeg's guess keeps us in step with ffmpeg.
        coded = not source.invented_times and (track.codec_context.framerate or track.average_rate)
        return self._options.fps or float(coded or fallback)

    def _origin(self) -> float | None:
        """The time that ffmpeg would call zero."""
        start, base = self._input.container.start_time, self._input.track.time_base
        if self.live or self._input.restarts or start is None or not base:
            return None
        return float(round(start / av.time_base / base) * base)

    def _time(self, frame: av.VideoFrame) -> float | None:
        source, base = self._input, self._input.track.time_base
        if not source.timed:
            return source.arrival if self.live else None
        # AVI stores no display times, and those that FFmpeg infers are out of order around B-frames.
        ticks = frame.dts if source.format == "avi" or frame.pts is None else frame.pts
        return None if ticks is None or not base else float(ticks * base)

    def _decode_live(self, packets: Iterator[av.Packet]) -> Iterator[av.VideoFrame | None]:
        """Yields None in place of a frame that is skipped, or smeared by an earlier loss."""
        damaged_at, started, skipping = None, False, False
        drops = self._options.drops(live=True, playlist=self.playlist)
        for packet in packets:
            late = drops and time.monotonic() - self._input.arrival > _LONGEST_LAG
            if (late or skipping) and self._input.keyframe_waits:
                skipping = True
                yield None
                continue
            if skipping:
                self._input.track.codec_context.flush_buffers()
                skipping = False
            frames, arrival = self._decode(packet), self._input.arrival
            if started and (frames is None or packet.is_corrupt or any(f.is_corrupt for f in frames)):
                self._health.damaged += 1
                damaged_at = damaged_at or arrival
            for frame in frames or ():
                started = True
                if frame.key_frame and not frame.is_corrupt:
                    damaged_at = None
                yield None if damaged_at and arrival - damaged_at < _DISTRUST else frame
        yield from self._decode(None) or ()

    def _decode_all(self, packets: Iterator[av.Packet], progress: Progress) -> Iterator[av.VideoFrame]:
        """Every frame that can be had from a source with an end."""
        name, threaded = self._input.format, self._threads > 1
        in_flight: deque[int | None] = deque(maxlen=self._threads - 1)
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
        if name == "mov" and self._address.kind is Kind.PIPE and self._health.mode is None:
            raise SourceError(
                "an MP4 or MOV with its index at the end cannot be piped; name the file instead"
            )
        self._health.truncated |= progress.fell_short(self._health.damaged > damaged_before_last)
        if threaded and shown < newest:
            yield from self._decode_tail(shown, in_flight)

    def _decode_tail(self, shown: int, in_flight: deque[int | None]) -> Iterator[av.VideoFrame]:
        """PyAV abandons a threaded decoder's last frames if one is damaged. Decode them again, serially."""
        first = self._input  # It stays open until its last packets have been passed on.
        self._input = source = Demuxer(self._address, self._options, self._health, self._stop, False)
        try:
            if shown > 0:
                source.seek(shown)
            video = (packet for packet in source.packets() if packet.stream_index == source.track.index)
            for packet in chain(video, [None]):
                frames = self._decode(packet)
                self._health.damaged += frames is None and packet is not None and packet.pos in in_flight
                yield from (frame for frame in frames or () if (frame.pts or 0) > shown)
        finally:
            self._input = first
            source.close()

    def _decode(self, packet: av.Packet | None) -> list[av.VideoFrame] | None:
        """The frames that a packet completes; None if it is damaged."""
        decoder = self._input.track.codec_context
        try:
            return decoder.decode(packet)
        except av.FFmpegError:
            pass
        check_size(decoder.width, decoder.height)
        return None
