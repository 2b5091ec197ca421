"""Encodes pictures and muxes them with the source's sound, for a file or a broadcast."""

import numpy as np

from ..result import Result
from ..sources import PacketTap
from .base import OutputFile
from .encoding import USUAL_FPS, Encoder, VideoClock
from .muxing import Muxer
from .relay import hurry
from .sound import Sound


class Recording:
    """Pictures and sound in one container, shaped after the first result and its picture."""

    def __init__(
        self,
        file: OutputFile,
        muxer: str,
        first: Result,
        image: np.ndarray,
        *,
        fps: float | None,
        tap: PacketTap | None,
        endless: bool,
        raw: bool = False,
        broadcast: bool = False,
    ) -> None:
        """A `broadcast` counts time from zero, and has a keyframe every second for viewers who join."""
        fps, track = fps or USUAL_FPS, tap.audio if tap else None
        # A camera may announce sound and never send any.
        self._muxer = Muxer(file, muxer, endless=endless, eager=endless and track is not None)
        container = self._muxer.container
        self._encoder = Encoder(
            container, image, first.pixel_aspect, fps, raw=raw, keyframe_seconds=1 if broadcast else 2
        )
        self._tap, self._sound = tap, track and Sound(container, track, copy_mp3=not broadcast)
        self._clock, self._step = VideoClock(first.timestamp, from_zero=broadcast), 1 / fps
        self._broadcast = broadcast
        self._began, self._timestamp = first.timestamp - self._clock.origin, first.timestamp

    def write(self, result: Result, image: np.ndarray) -> None:
        seconds, self._timestamp = self._clock(result.timestamp, self._step), result.timestamp
        self._mux_sound(until=result.timestamp + self._step)
        packets = self._encoder.encode(image, result.pixel_aspect, seconds)
        for packet in packets if self._broadcast and self._sound else ():
            hurry(packet)
        self._muxer.mux(packets)

    def close(self) -> None:
        try:
            self._mux_sound(until=self._timestamp + self._step)
            if self._sound:
                self._muxer.mux(self._sound.flush())
        finally:
            self._muxer.close()

    def _mux_sound(self, until: float) -> None:
        packets = self._tap.take(until) if self._tap else []
        if self._sound:
            self._muxer.mux(self._sound.convert(packets, self._clock.origin, self._began))
