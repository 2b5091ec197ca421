"""The living tracks, and how each frame's blobs continue, start, merge and split them."""

import math

import numpy as np

from .grouping import REGROUP, alike, belongs_with, share_out, two_motions
from .pieces import Pieces
from .regions import Region, describe
from .strays import strayed
from .track import LONGEST_STEP, Track

_SPLIT_FRAMES = 4
"""Frames for which the pieces of one blob must move as two bodies before they split."""
_SAME_COLOUR = 7.0
"""Distance in L'ab at which a reappearing region is half as likely to be a hidden object."""


class Roster:
    """Tracks by key. Keys count up from 1; they are not the objects' ids."""

    def __init__(self) -> None:
        self.tracks: dict[int, Track] = {}
        self._hidden: list[Track] = []
        self._last_key = 0

    def assign(self, pieces: Pieces, dt: float) -> dict[Track, Region]:
        """The region of each track that is present."""
        blobs = share_out(pieces, self.tracks, dt)
        step = min(dt, LONGEST_STEP)
        merged: dict[int, int] = {}
        for track in self.tracks.values():
            track.crowded = False
        for blob in blobs:
            if len(touching := [self.tracks[key] for key, _ in blob if key in self.tracks]) > 1:
                merged |= self._merge(touching, step)
        parts = [
            (self.tracks.get(merged.get(key, key)), describe(pieces, members, dt))
            for blob in blobs
            for key, members in blob
        ]
        regions = {}
        for track, own in self._gather(pieces, parts, dt).items():
            main, *others = own
            for stray in strayed(track, main, others, step):
                others = [each for each in others if each is not stray]
                regions[self._part(track, main, stray, dt)] = stray
            regions[track] = _union(pieces, [main, *others], dt)
        for track in list(regions):
            self._split(track, regions, pieces, dt)
        return regions

    def _merge(self, touching: list[Track], step: float) -> dict[int, int]:
        """End the tracks that have turned out to be parts of the largest; map their keys to its key."""
        merged = {}
        touching.sort(key=lambda track: -track.size)
        for track in touching:
            track.crowded = True
        for track in touching[1:]:
            main = touching[0]
            track.joined = track.joined + step if alike(track.scene_velocity, main.scene_velocity) else 0.0
            # Two things that were long apart stay two for longer.
            apart = min(track.age - track.joined, main.age) * track.size / main.size
            if track.joined > max(REGROUP, 2 * apart * (track.id > 0)):
                if track.id and not 0 < main.id < track.id:
                    main.id, main.age = track.id, track.age
                main.arrived |= track.arrived
                merged[self.tracks.pop(track.key).key] = main.key
        return merged

    def _gather(
        self, pieces: Pieces, parts: list[tuple[Track | None, Region]], dt: float
    ) -> dict[Track, list[Region]]:
        """Largest first, give each part to its claimant, a hidden object, a neighbour or a new track."""
        claimed = {track for track, _ in parts}
        self._hidden = [track for track in self.tracks.values() if track not in claimed]
        groups: dict[Track, list[Region]] = {}
        for track, region in sorted(parts, key=lambda pair: -pair[1].area):
            if track in groups and not belongs_with(pieces, region, groups[track][0], track, new=False):
                track = None
            candidates = [] if track and track.id else [each for each in self._hidden if each.id or not track]
            if found := _returning(region, candidates, dt):
                self._hidden.remove(track := found)
            if not (track and (track.id or track.parted or track.frames > 2)):
                large = (
                    each
                    for each, (whole, *_) in groups.items()
                    if whole.area > 3 * region.area and belongs_with(pieces, region, whole, each, new=True)
                )
                track = next(large, None) or track or self._add(Track(0, region))
            groups.setdefault(track, []).append(region)
        return groups

    def _split(self, track: Track, regions: dict[Track, Region], pieces: Pieces, dt: float) -> None:
        """If the track has moved as two bodies for long enough, give one to a neighbour or to a new track."""
        members, step = regions[track].members, min(dt, LONGEST_STEP)
        smaller = two_motions(pieces, members, dt)
        track.divided = max(0.0, track.divided + (-step if smaller is None else step))
        if smaller is None or track.divided <= max(REGROUP, (_SPLIT_FRAMES - 0.5) * step):
            return
        kept, left = (describe(pieces, members[side], dt) for side in (~smaller, smaller))
        keeps_course = [alike(part.scene_velocity, track.cruise) for part in (kept, left)]
        if keeps_course == [False, True] and not alike(track.cruise, 0j):
            kept, left = left, kept  # The id goes with the motion, not with the size.
        regions[track] = kept
        for other, region in regions.items() if track.crowded else ():
            touches = other is not track and region.blob == left.blob
            errors = [abs(left.scene_velocity - each.cruise) for each in (other, track)]
            if touches and errors[0] < errors[1] / 2:
                track.divided, track.joined, track.parted = 0.0, 0.0, True
                regions[other] = _union(pieces, [region, left], dt)
                return
        regions[self._part(track, kept, left, dt)] = left

    def _part(self, track: Track, kept: Region, left: Region, dt: float) -> Track:
        """The track of what has `left`: an object that was hidden, or a new one."""
        track.divided, track.joined, track.parted = 0.0, 0.0, True
        twin = track.twin(left)
        for each, region in ((track, kept), (twin, left)):
            each.size = each.size_alone = region.area
            each.scene_velocity = each.cruise = each.drift = region.scene_velocity
            each.lab = np.array(region.lab)
        if found := _returning(left, [each for each in self._hidden if each.id], dt):
            self._hidden.remove(found)
        return found or self._add(twin)

    def _add(self, track: Track) -> Track:
        track.key = self._last_key = self._last_key + 1
        self.tracks[track.key] = track
        return track


def _union(pieces: Pieces, parts: list[Region], dt: float) -> Region:
    return describe(pieces, np.concatenate([part.members for part in parts]), dt) if parts[1:] else parts[0]


def _returning(region: Region, hidden: list[Track], dt: float) -> Track | None:
    """The unclaimed track that this region most likely is, if any is near enough and resembles it."""
    best, least = None, 1.0
    for track in hidden:
        # A hidden thing was last seen by its trailing edge, and is first seen again by its leading edge.
        ahead = track.radius * track.cruise / (abs(track.cruise) + 1) if track.absent else track.velocity * dt
        # Between the frames of a slow stream, a thing can move several times its length.
        reach = (2.5 + 15 * min(dt, LONGEST_STEP)) * track.radius + 0.5 * abs(track.cruise) * track.absent
        cost = abs(region.centre - track.region.centre - ahead) / reach
        if cost >= least:
            continue
        unlike = math.dist(region.lab, track.lab) / _SAME_COLOUR
        cost *= 1 + min(unlike, 0.3 if alike(region.scene_velocity, track.cruise) else 2)
        cost += 0.2 * max(math.log(region.area / track.size / 2), 0) + 0.2 * (not track.id)
        if cost < least:
            best, least = track, cost
    return best
