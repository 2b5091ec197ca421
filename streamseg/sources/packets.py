"""A source's compressed video and sound, for outputs that copy them."""

import io
import math
import threading
from collections import deque
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import av
from av.container import OutputContainer

TAP_BYTES = 64 << 20
"""What a tap holds at most, and what waits for a frame to time it."""
PACKET_OVERHEAD = 256
"""Bytes that a packet costs besides its data."""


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

    @property
    def memory(self) -> int:
        """Bytes that keeping it takes."""
        return len(self.data) + PACKET_OVERHEAD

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
            self._bytes -= sum(packet.memory for packet in taken)
        return taken

    def put(self, packet: Packet) -> None:
        with self._lock:
            self._packets.append(packet)
            self._bytes += packet.memory
            while self._bytes > TAP_BYTES:
                self._bytes -= self._packets.popleft().memory
                self.lost += 1
