"""When a blob that a track has beside its largest is a thing of its own, and when a fragment."""

import math

from .grouping import REGROUP
from .regions import Region
from .track import Stray, Track

_SMALLEST, _FAINTEST = 0.05, 0.5
"""A blob with less than this share of the largest's area, or of its log-odds, is a fragment."""
_TRADE, _FLICKER = 0.25, 1.0
"""Behind a post the leading part grows at the other's cost. Between two things, the logarithm of its area
over the other's rises by less than the first number, and falls by less than the second."""
_LONGEST = 0.8
"""Seconds. The smaller a blob, the longer it must stay apart, but no longer than this."""
_WAY = 0.4
"""A gap that stays in its place may be a post, or a band of the background's colour. That between two things
travels with them, by this many roots of the smaller's area."""


def strayed(track: Track, main: Region, others: list[Region], step: float) -> list[Region]:
    """Those `others` that have kept their size and travelled apart from `main` for long enough.

    `track.strays` keeps count. `step` is the frame's length in seconds.
    """
    before, track.strays, gone = track.strays, [], []
    for part in () if track.idle else others:
        offset, ratio, side = part.centre - main.centre, part.area / main.area, part.area**0.5
        if ratio < _SMALLEST or part.odds < _FAINTEST * main.odds or part.blob == main.blob:
            continue
        way = max(part.scene_velocity, main.scene_velocity, key=abs) * step
        stray, leads = Stray(offset, ratio, step, way), math.copysign(1, (offset * way.conjugate()).real)
        for old in before:
            # Two blobs of about one size take turns as the largest.
            for place, size in ((old.offset, old.ratio), (-old.offset, 1 / old.ratio)):
                if abs(offset - place) < side and -_FLICKER < leads * math.log(ratio / size) < _TRADE:
                    stray = Stray(offset, size, old.seconds + step, old.way + way)
        before = [old for old in before if abs(offset - old.offset) >= side]
        needed = min(min(REGROUP, track.age / 2) / ratio**0.5, _LONGEST)
        if stray.seconds > needed and abs(stray.way) > _WAY * side:
            gone.append(part)
        else:
            track.strays.append(stray)
    if not gone:  # A gap may close for a few frames.
        track.strays += [old._replace(seconds=old.seconds - step) for old in before if old.seconds > step]
    return gone
