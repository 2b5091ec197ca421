"""The source's sound in a stream of an output: copied if every player takes it, and otherwise as AAC."""

import math
from collections.abc import Iterable, Iterator
from fractions import Fraction
from typing import Any

import av
from av.container import OutputContainer

from ..sources import Packet, Track

_RATE = 48_000
_BITS_PER_CHANNEL = 64_000


class Sound:
    """Adds the stream to a container that has no packet yet."""

    def __init__(self, container: OutputContainer, track: Track, *, copy_mp3: bool = True) -> None:
        self._track, self._decoder = track, track.decoder()
        self._form = self._form_of(track)
        # AAC without extradata has a header in each packet, which only MPEG-TS allows.
        self._copying = (
            bool(self._decoder.extradata) if track.codec == "aac" else track.codec == "mp3" and copy_mp3
        )
        self._stream: Any
        if self._copying:
            self._stream = track.add_to(container)
        else:
            channels = min(self._decoder.layout.nb_channels, 2)
            self._stream = container.add_stream(
                "aac",
                _RATE,
                {"aac_coder": "fast"},
                layout="mono" if channels == 1 else "stereo",
                bit_rate=channels * _BITS_PER_CHANNEL,
                time_base=Fraction(1, _RATE),
            )
        self._resampler: av.AudioResampler | None = None
        self._heard: object = None
        self._last = -math.inf

    def convert(self, packets: Iterable[Packet], origin: float, earliest: float = 0.0) -> Iterator[av.Packet]:
        """What to mux for the source's packets. Time `origin` becomes zero; `earliest` counts from there."""
        for packet in packets:
            if packet.track is not self._track:  # The source has reconnected.
                if self._copying and self._form_of(packet.track) != self._form:
                    continue
                self._track, self._decoder = packet.track, packet.track.decoder()
            if packet.pts - origin > earliest - 1e-4:
                own = packet.to_av(self._stream if self._copying else None, origin)
                yield from self._in_order([own] if self._copying else self._transcode(own))

    def flush(self) -> Iterator[av.Packet]:
        if self._resampler:
            yield from self._in_order(self._stream.encode(None))

    def _transcode(self, packet: av.Packet) -> Iterator[av.Packet]:
        try:
            frames = self._decoder.decode(packet)
        except av.FFmpegError:
            return  # Damage in the sound is a moment of silence.
        for frame in frames:
            form = frame.format.name, frame.layout.name, frame.sample_rate, packet.time_base
            if self._resampler is None or form != self._heard:
                self._resampler, self._heard = (
                    av.AudioResampler("fltp", self._stream.codec_context.layout, _RATE),
                    form,
                )
            frame.time_base = packet.time_base
            for resampled in self._resampler.resample(frame):
                yield from self._stream.encode(resampled)

    def _in_order(self, packets: Iterable[av.Packet]) -> Iterator[av.Packet]:
        """Muxers refuse times that repeat, and shift the video to make room for negative ones."""
        for packet in packets:
            if packet.pts is not None and packet.pts >= 0:
                seconds = float(packet.pts * packet.time_base)
                if seconds > self._last + 1e-3:
                    self._last = seconds
                    yield packet

    @staticmethod
    def _form_of(track: Track) -> tuple[str, bytes | None]:
        return track.codec, track.decoder().extradata
