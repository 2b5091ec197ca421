"""A source's compressed video and sound, for outputs that copy them."""

import io
import math
import threading
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import av
from av.container import OutputContainer

from .clock import SPLICE

_TAP_BYTES = 64 << 20
"""What a tap holds at most, and what waits for a frame to time it."""
_PACKET_OVERHEAD = 256
"""Bytes that a packet costs besides its data."""
_AAC_SAMPLES = 1024
_LONGEST_DELAY = 200
"""Packets by which reading can lead the frames that a decoder gives."""


class Track:
    """A track's codec parameters. Unlike PyAV's stream, it stays valid after its source has closed."""

    def __init__(self, stream: Any, *, probed: bool) -> None:
        """Unless it was `probed` on opening, only the stream's decoder knows the size of its pictures."""
        context = stream.codec_context
        self.kind: str = stream.type
        """Either video or audio."""
        self.codec: str = context.codec.canonical_name
        self.pixel_format: str | None = context.pix_fmt if self.kind == "video" else None
        self.time_base = Fraction(stream.time_base.numerator, stream.time_base.denominator)
        self._holder = av.open(io.BytesIO(), "w", "null")
        self._template = self._holder.add_stream_from_template(stream, opaque=True)
        self._size = None if probed else {"width": context.width, "height": context.height}
        in_annex_b = self.codec in ("h264", "hevc") and (context.extradata or b"").startswith(b"\0\0")
        self.keyframe_prefix: bytes = context.extradata if in_annex_b and not probed else b""
        """Parameter sets that `add_to` cannot hand to a muxer, which then finds them in a keyframe."""

    def add_to(self, container: OutputContainer) -> Any:
        """A new stream in an output container, which takes this track's packets as they are."""
        if self._size:
            stream = container.add_mux_stream(self.codec, None, **self._size)
        else:
            stream = container.add_stream_from_template(self._template, opaque=True)
        stream.time_base = self.time_base
        return stream

    def decoder(self) -> Any:
        """A new decoder for this track's packets, for an output that cannot hold them as they are."""
        model = self._template.codec_context
        decoder = av.CodecContext.create(model.name, "r")
        for name in ("sample_rate", "layout") if self.kind == "audio" else ("width", "height"):
            setattr(decoder, name, getattr(model, name))
        decoder.extradata = model.extradata
        return decoder


@dataclass(frozen=True, eq=False)
class Packet:
    """A compressed frame or piece of sound. Times are seconds on the clock of `Result.timestamp`."""

    track: Track
    """A reconnection brings new tracks."""
    data: bytes
    pts: float
    dts: float
    """Rises within a track."""
    duration: float
    """Zero if unknown."""
    keyframe: bool

    def to_av(self, stream: Any = None, origin: float = 0.0) -> av.Packet:
        """A new PyAV packet, to decode or to mux into `stream`. The time `origin` becomes zero."""
        packet, base = av.Packet(self.data), self.track.time_base
        packet.pts, packet.dts = (round(time / base) - round(origin / base) for time in (self.pts, self.dts))
        packet.duration, packet.time_base = round(self.duration / base), base
        packet.is_keyframe = self.keyframe
        if stream is not None:
            packet.stream = stream
        return packet


class PacketTap:
    """Collects a source's packets for one output, also those of dropped frames. Safe from any thread.

    Video comes only from formats that store display times: not from images, MJPEG over HTTP, bare H.264,
    raw video or AVI. If the output leaves more than 64 MB untaken, the oldest packets are lost and counted.
    """

    def __init__(self, *, video: bool = True, audio: bool = True) -> None:
        self.kinds = {kind for kind, wanted in (("video", video), ("audio", audio)) if wanted}
        self.video: Track | None = None
        self.audio: Track | None = None
        """The newest connection's tracks, set before its first result."""
        self.lost = 0
        self._packets: deque[Packet] = deque()
        self._bytes = 0
        self._lock = threading.Lock()

    def take(self, until: float = math.inf) -> list[Packet]:
        """Remove and return, in the source's order, the packets whose `dts` is at most `until`."""
        until += 1e-6
        with self._lock:
            taken = [packet for packet in self._packets if packet.dts <= until]
            self._packets = deque(packet for packet in self._packets if packet.dts > until)
            self._bytes -= sum(len(packet.data) + _PACKET_OVERHEAD for packet in taken)
        return taken

    def put(self, packet: Packet) -> None:
        with self._lock:
            self._packets.append(packet)
            self._bytes += len(packet.data) + _PACKET_OVERHEAD
            while self._bytes > _TAP_BYTES:
                self._bytes -= len(self._packets.popleft().data) + _PACKET_OVERHEAD
                self.lost += 1


class Feed:
    """Moves one connection's packets to the taps, once a decoded frame has tied their clock to ours."""

    def __init__(self, taps: Sequence[PacketTap], video: Any, audio: Any, step: float) -> None:
        """`video` and `audio` are PyAV's streams, or None. `step` is the usual seconds between frames."""
        self._taps, self._step = taps, step
        self._streams = {
            stream.index: stream
            for stream in (video, audio)
            if stream is not None and any(stream.type in tap.kinds for tap in taps)
        }
        self._unprobed = video.index if video is not None and not video.codec_context.width else None
        self._tracks: dict[int, Track] = {}
        self._pending: deque[av.Packet] = deque()
        self._bytes = 0
        self._offsets: deque[float] = deque(maxlen=2)
        self._timestamp = 0.0
        self._last_dts: dict[int, float] = {}

    def see(self, packet: av.Packet) -> None:
        if packet.stream_index in self._streams:
            self._pending.append(packet)
            self._bytes += packet.size + _PACKET_OVERHEAD
            while self._bytes > _TAP_BYTES:
                self._pop()

    def release(self, timestamp: float, source_time: float | None) -> None:
        """Pass on what has been seen, given one frame's time on both clocks."""
        if not self._offsets:
            self._tracks = {
                index: Track(stream, probed=index != self._unprobed)
                for index, stream in self._streams.items()
            }
            for tap in self._taps:
                wanted = {track.kind: track for track in self._tracks.values() if track.kind in tap.kinds}
                tap.video, tap.audio = wanted.get("video"), wanted.get("audio")
        offset = timestamp - (source_time or 0.0)
        if not self._offsets or (source_time is not None and abs(offset - self._offsets[-1]) > 1e-6):
            self._offsets.append(offset)
        self._timestamp = timestamp
        self.flush(keep_jumps=True)

    def flush(self, *, keep_jumps: bool = False) -> None:
        """With `keep_jumps`, stop where the source's clock starts again, until a frame shows by how much."""
        while self._pending and self._offsets:
            raw = self._pending[0]
            index, track = raw.stream_index, self._tracks[raw.stream_index]
            pts, dts = self._times(raw, track)
            last = self._last_dts.get(index, -math.inf)
            if keep_jumps and dts < last - SPLICE and len(self._pending) < _LONGEST_DELAY:
                return
            self._pop()
            can_begin = raw.is_keyframe if track.kind == "video" else raw.pts is not None
            if index not in self._last_dts and not can_begin:
                continue
            if dts <= last:
                if track.kind == "audio":
                    continue
                dts = last + float(track.time_base)
            self._last_dts[index] = dts
            duration = float((raw.duration or 0) * track.time_base)
            data = (track.keyframe_prefix if raw.is_keyframe else b"") + bytes(raw)
            packet = Packet(track, data, max(pts, dts), dts, duration, raw.is_keyframe)
            for tap in self._taps:
                if track.kind in tap.kinds:
                    tap.put(packet)

    def _pop(self) -> None:
        self._bytes -= self._pending.popleft().size + _PACKET_OVERHEAD

    def _times(self, raw: av.Packet, track: Track) -> tuple[float, float]:
        last = self._last_dts.get(raw.stream_index)
        if raw.pts is None:  # RTSP's first packet, for one.
            step = self._step
            if track.kind == "audio":  # Of the AAC frames in one RTP packet, only the first has a time.
                rate = self._streams[raw.stream_index].codec_context.sample_rate
                step = float(raw.duration * track.time_base) if raw.duration else _AAC_SAMPLES / rate
            time = self._timestamp if last is None else last + step
            return time, time
        # Around a jump of the source's clock, a packet may belong to either side.
        given = float(raw.pts * track.time_base)
        offset = min(self._offsets, key=lambda offset: abs(given + offset - self._timestamp))
        if abs(offset - self._offsets[-1]) < SPLICE:
            offset = self._offsets[-1]
        if raw.dts is not None:
            return given + offset, float(raw.dts * track.time_base) + offset
        if last is not None:
            return given + offset, min(last + self._step, given + offset)
        # Matroska stores no decoding times, and FFmpeg infers none for the first packets.
        delay = getattr(self._streams[raw.stream_index].codec_context, "reorder_depth", 0)
        return given + offset, given + offset - delay * self._step
