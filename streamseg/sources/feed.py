"""Puts a connection's packets on the results' clock, and hands them to the taps."""

import math
from collections import deque
from collections.abc import Sequence
from typing import Any

import av

from .clock import SPLICE
from .packets import PACKET_OVERHEAD, TAP_BYTES, Packet, PacketTap, Track

_AAC_SAMPLES = 1024
_LONGEST_DELAY = 200
"""Packets by which reading can lead the frames that a decoder gives."""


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
            self._bytes += packet.size + PACKET_OVERHEAD
            while self._bytes > TAP_BYTES:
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
        self._bytes -= self._pending.popleft().size + PACKET_OVERHEAD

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
