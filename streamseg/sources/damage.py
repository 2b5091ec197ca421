"""Tells a recording that was cut short, or has lost a part, from one that is whole."""

from collections.abc import Iterator

import av

from .demux import Demuxer
from .frame import Health

_TS_PACKETS = (188, 192, 204)
_SHORTFALL = 0.25
"""Seconds by which a whole file's packets may fall short of its declared length."""
_OVERHEAD = {
    "matroska": 500,
    "flv": 500,
    "nut": 2000,
    "mpegts": 2000,
    "mpeg": 3000,
    "asf": 4000,
    "ogg": 70_000,
}
"""Bytes between one picture and the next that these formats may spend on neither video nor sound."""
_FRAMING = 0.05
"""They may also spend this share of the data on headers, as MPEG-TS does in each 188 bytes."""
_REORDERING = 20
"""Frames by which the gap that a damaged packet leaves can follow it out of the decoder."""


class Progress:
    """Watches every packet of a container go by."""

    def __init__(self, source: Demuxer, health: Health) -> None:
        self._source, self._health = source, health
        self._reached = self._longest_step = 0.0
        self._overhead = self._largest_overhead = 0
        self._frames = 0.0
        self._last: av.Packet | None = None

    def watch(self) -> Iterator[av.Packet]:
        """The source's packets. Counts as damage the holes that FFmpeg passes over in silence."""
        source = self._source
        video, picture, explained = source.track.index, None, 0
        for packet in source.packets():
            if packet.pts is not None and packet.time_base:
                end = float((packet.pts + (packet.duration or 0)) * packet.time_base)
                if self._last is not None:
                    self._longest_step = max(self._longest_step, end - self._reached)
                self._reached = max(self._reached, end)
            self._last = packet
            if packet.stream_index == video and packet.pos is not None:
                if picture is not None and self._is_hole(picture, packet, explained):
                    self._health.damaged += 1
                picture, explained = packet, 0
            explained += packet.size
            yield packet

    def _is_hole(self, before: av.Packet, after: av.Packet, explained: int) -> bool:
        """Whether both time and bytes are missing. Either alone is a variable rate, or padding."""
        source, track = self._source, self._source.track
        # A stream is probed so briefly that FFmpeg's guess may be the rate of fields, twice that of frames.
        rate = min(filter(None, (track.guessed_rate, track.codec_context.framerate)), default=None)
        then, now = (packet.pts if packet.dts is None else packet.dts for packet in (before, after))
        if source.format not in _OVERHEAD or not rate or not after.time_base or then is None or now is None:
            return False
        frames = float((now - then) * after.time_base) * float(rate)
        overhead = (after.pos or 0) - (before.pos or 0) - int(explained * (1 + _FRAMING))
        # A stream of constant bit rate is padded in proportion to time.
        usual = self._largest_overhead + frames * max(self._overhead, 0) / max(self._frames, 1)
        if frames >= 1.5 and overhead > max(_OVERHEAD[source.format], 1.2 * usual):
            return True
        self._largest_overhead = max(self._largest_overhead, overhead)
        self._overhead, self._frames = self._overhead + overhead, self._frames + max(frames, 0)
        return False

    def fell_short(self, ends_damaged: bool) -> bool:
        """Whether the packets ended before the promised place or time or, with no promise, inside a frame."""
        last, track, size = self._last, self._source.track, self._source.size
        if last is None or last.is_corrupt:
            return True
        name = self._source.format
        if name in ("matroska", "flv"):
            declared = (self._source.container.duration or 0) / av.time_base
            return declared - self._reached > max(_SHORTFALL, self._longest_step)
        if name == "avi" and track.frames and track.time_base:
            return float(track.frames * track.time_base) - self._reached > _SHORTFALL
        if not size:
            return ends_damaged
        if name == "mov" and (entries := len(track.index_entries)):
            final = track.index_entries[entries - 1]
            return final.pos + final.size > size
        if name == "yuv4mpegpipe":
            return (last.pos or 0) + last.size < size
        return ends_damaged or (name == "mpegts" and all(size % unit for unit in _TS_PACKETS))


class Losses:
    """Counts the frames that damage has cost, by the gaps in time that follow it."""

    def __init__(self, fps: float, start: float) -> None:
        self._fps, self._expected = fps, start
        self._lost = self._damaged = self._suspect = 0

    def before(self, timestamp: float, damaged: int) -> int:
        """How many frames are missing before this one, given the count of damaged packets so far."""
        self._suspect = _REORDERING if damaged > self._damaged else self._suspect - 1
        if self._suspect > 0:
            self._lost += max(round((timestamp - self._expected) * self._fps), 0)
        self._damaged, self._expected = damaged, timestamp + 1 / self._fps
        return self._lost
