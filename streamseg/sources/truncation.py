"""Tells a file that was cut short from one that ended."""

import av
from av.container import InputContainer

_TS_PACKETS = (188, 192, 204)
_SHORTFALL = 0.25
"""Seconds by which a whole file's packets may fall short of its declared length."""


class Progress:
    """Watches every packet of a container go by."""

    def __init__(self, container: InputContainer, track: av.VideoStream) -> None:
        self._container, self._track = container, track
        self._reached = self._longest_step = 0.0
        self._last: av.Packet | None = None

    def see(self, packet: av.Packet) -> None:
        if packet.pts is not None and packet.time_base:
            end = float((packet.pts + (packet.duration or 0)) * packet.time_base)
            if self._last is not None:
                self._longest_step = max(self._longest_step, end - self._reached)
            self._reached = max(self._reached, end)
        self._last = packet

    def fell_short(self, ends_damaged: bool) -> bool:
        """Whether the packets ended before the promised place or time or, with no promise, inside a frame."""
        last, track, size = self._last, self._track, self._container.size or 0
        if last is None or last.is_corrupt:
            return True
        name = self._container.format.name.split(",")[0]
        if name in ("matroska", "flv"):
            declared = (self._container.duration or 0) / av.time_base
            return declared - self._reached > max(_SHORTFALL, self._longest_step)
        if name == "avi" and track.frames and track.time_base:
            return float(track.frames * track.time_base) - self._reached > _SHORTFALL
        if size <= 0:
            return ends_damaged
        if name == "mov" and (entries := len(track.index_entries)):
            final = track.index_entries[entries - 1]
            return final.pos + final.size > size
        if name == "yuv4mpegpipe":
            return (last.pos or 0) + last.size < size
        return ends_damaged or (name == "mpegts" and all(size % unit for unit in _TS_PACKETS))
