"""The last seconds of a source as packets that browsers play, for clips to be cut from."""

import io
from collections import deque

import av

from ..result import Result
from ..sources import Packet, PacketTap, Track
from .encoding import USUAL_FPS, Encoder, VideoClock

_MOST_BYTES = 48 << 20
_KEYFRAME_WAIT = 4.0
"""Seconds for which a stream that was joined between keyframes may give pictures without one."""
_PLAYABLE = {("h264", "yuv420p"), ("h264", "yuvj420p")}


class Footage:
    """Copies the source's H.264. Any other video, and H.264 with too few keyframes, is encoded."""

    def __init__(self, tap: PacketTap | None, fps: float | None) -> None:
        self._tap, self._fps = tap or PacketTap(), fps or USUAL_FPS
        self._groups: deque[list[Packet]] = deque()
        """Each begins with a keyframe, and holds all video and sound up to the next."""
        self._bytes = 0
        self._encoding: tuple[Encoder, Track] | None = None
        self._clock: VideoClock | None = None
        self._keyed_at: float | None = None
        self.now = 0.0
        """The latest result's time on the packets' clock."""

    @property
    def sound(self) -> Track | None:
        return self._tap.audio

    def kept(self) -> list[Packet]:
        """The packets so far, from a keyframe on."""
        return [packet for group in self._groups for packet in group]

    def seconds(self, span: float) -> float:
        """A difference of timestamps in seconds."""
        return span / self._clock.unit if self._clock else span

    def advance(self, result: Result) -> list[Packet]:
        """Keep and return the packets up to this result."""
        track = self._tap.video
        if track or self._tap.audio:
            self.now = result.timestamp
        else:
            self._clock = self._clock or VideoClock(result.timestamp)
            self.now = self._clock(result.timestamp, 1 / self._fps)
        packets = self._tap.take(result.timestamp)
        if self._encoding or not (track and (track.codec, track.pixel_format) in _PLAYABLE):
            packets = [packet for packet in packets if packet.track.kind == "audio"] + self._encode(result)
        for packet in packets:
            if packet.keyframe and packet.track.kind == "video":
                if self._groups and self._groups[0][0].track is not packet.track:
                    self._forget(len(self._groups))
                self._groups.append([])
            if self._groups:
                self._groups[-1].append(packet)
                self._bytes += packet.memory
        if self._groups or self._keyed_at is None:
            self._keyed_at = self.now
        overgrown = len(self._groups) == 1 and self._bytes > _MOST_BYTES
        if not self._encoding and (overgrown or self.now - self._keyed_at > _KEYFRAME_WAIT):
            self._start_encoder(result)
        return packets

    def trim(self, needed: float) -> None:
        """Forget what is not needed to show the time from `needed` on, or exceeds the limit on memory."""
        while len(self._groups) > 1 and (self._groups[1][0].pts <= needed or self._bytes > _MOST_BYTES):
            self._forget(1)

    def _forget(self, groups: int) -> None:
        for _ in range(groups):
            self._bytes -= sum(packet.memory for packet in self._groups.popleft())

    def _start_encoder(self, result: Result) -> tuple[Encoder, Track]:
        # Starting a container that wants its headers apart makes the encoder state them.
        holder = av.open(io.BytesIO(), "w", "nut")
        encoder = Encoder(holder, result.frame, result.pixel_aspect, self._fps)
        holder.start_encoding()
        self._encoding = encoder, Track(encoder.stream, probed=True)
        return self._encoding

    def _encode(self, result: Result) -> list[Packet]:
        encoder, track = self._encoding or self._start_encoder(result)
        return [
            Packet(track, bytes(packet), self.now, self.now, 1 / self._fps, packet.is_keyframe)
            for packet in encoder.encode(result.frame, result.pixel_aspect, self.now)
        ]
