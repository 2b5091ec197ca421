"""Gets to the keyframe before a given time without decoding."""

import itertools
from collections.abc import Iterator

import av

from .clock import Clock

_LONGEST_GROUP = 64 << 20
"""Bytes held from one keyframe on. Beyond this, decoding begins there."""


def skip_to(
    start: float, packets: Iterator[av.Packet], video: int, clock: Clock, *, timed: bool
) -> tuple[Iterator[av.Packet], float]:
    """The packets from the last keyframe before `start` on, and that keyframe's time by `clock`.

    This is for sources that cannot seek, or whose clock may start again. `video` is the track's index.
    """
    group: list[av.Packet] = []
    size, begins = 0, None
    first_delay: float | None = None
    for packet in packets:
        if packet.stream_index == video:
            known = timed and packet.dts is not None and packet.pts is not None
            pts, dts = (float(t * packet.time_base) for t in (packet.pts, packet.dts)) if known else (0, 0)  # type: ignore[operator]
            first_delay = pts - dts if first_delay is None else first_delay
            time = clock(dts if known else None)
            shown = time + pts - dts - first_delay
            begins = shown if begins is None else begins
            if time >= start or size > _LONGEST_GROUP:
                return itertools.chain(group, [packet], packets), begins
            if packet.is_keyframe and shown <= start:
                group, size, begins = [], 0, shown
        group.append(packet)
        size += packet.size
    return iter(group), begins or 0.0
