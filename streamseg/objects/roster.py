"""The living tracks, and how each frame's blobs continue, start, merge and split them."""

import math
from dataclasses import replace

import numpy as np

from .grouping import alike, belongs_with, gap, share_out, two_motions
from .pieces import Pieces, groups_of
from .regions import Region, describe
from .track import LONGEST_STEP, Track

_REGROUP = 0.25
"""Seconds for which two parts must be apart before they split, or together before they merge."""
_SAME_COLOUR = 7.0
"""Distance in L'ab at which a reappearing region is half as likely to be a hidden object."""
_WHOLE_PART = 0.15
"""A separate blob with this share of a track's area may be a thing of its own."""
_STEADY_SHARE = 0.2
"""The parts of a thing that passes behind a post trade area. Two things keep theirs to within this share."""


class Roster:
    """Tracks by key. Keys count up from 1; they are not the objects' ids."""

    def __init__(self) -> None:
        self.tracks: dict[int, Track] = {}
        self._last_key = 0

    def assign(self, pieces: Pieces, dt: float) -> dict[int, np.ndarray]:
        """The piece indices of each track that is present, by its key."""
        blobs = share_out(pieces, self.tracks, dt)
        step = min(dt, LONGEST_STEP)
        merged: dict[int, int] = {}
        for blob in blobs:
            merged |= self._merge([self.tracks[key] for key, _ in blob if key in self.tracks], step)
        parts = [(self.tracks.get(merged.get(key, key)), indices) for blob in blobs for key, indices in blob]
        members = self._gather(parts, describe(pieces, [indices for _, indices in parts], dt), dt)
        for key in list(members):
            self._split(self.tracks[key], members, pieces, dt)
        return members

    def _merge(self, touching: list[Track], step: float) -> dict[int, int]:
        """End the tracks that have turned out to be parts of the largest; map their keys to its key."""
        merged = {}
        touching.sort(key=lambda track: -track.size)
        for track in touching:
            track.crowded = len(touching) > 1
        for track in touching[1:]:
            main = touching[0]
            track.joined = track.joined + step if alike(track.scene_velocity, main.scene_velocity) else 0.0
            # Two things that were long apart stay two for longer.
            apart = min(track.age - track.joined, main.age) * track.size / main.size
            if track.joined > max(_REGROUP, 2 * apart * (track.id > 0)):
                if track.id and not 0 < main.id < track.id:
                    main.id, main.age = track.id, track.age
                main.arrived |= track.arrived
                merged[self.tracks.pop(track.key).key] = main.key
        return merged

    def _gather(
        self, parts: list[tuple[Track | None, np.ndarray]], regions: list[Region], dt: float
    ) -> dict[int, np.ndarray]:
        """Largest first, give each part to its claimant, a hidden object, a neighbour or a new track."""
        claimed = {track for track, _ in parts}
        hidden = [track for track in self.tracks.values() if track not in claimed]
        groups: dict[int, list[np.ndarray]] = {}
        mains: dict[Track, Region] = {}
        for (track, indices), region in sorted(
            zip(parts, regions, strict=True), key=lambda pair: -pair[1].area
        ):
            if track in mains and not belongs_with(region, mains[track], track):
                track = None
            candidates = [] if track and track.id else [each for each in hidden if each.id or not track]
            if found := _returning(region, candidates, dt):
                hidden.remove(track := found)
            if not (track and (track.id or track.parted or track.frames > 2)):
                large = (
                    each
                    for each, whole in mains.items()
                    if whole.area > 3 * region.area and belongs_with(region, whole, each)
                )
                track = next(large, None) or track or self._add(Track(0, region))
            groups.setdefault(track.key, []).append(indices)
            mains.setdefault(track, region)
        return {key: np.concatenate(group) for key, group in groups.items()}

    def _split(self, track: Track, members: dict[int, np.ndarray], pieces: Pieces, dt: float) -> None:
        """If the track has been two bodies for long enough, give one to a neighbour or to a new track."""
        indices = members[track.key]
        step = min(dt, LONGEST_STEP)
        smaller = _second_blob(track, pieces, indices, dt)
        smaller = two_motions(pieces, indices, dt) if smaller is None else smaller
        track.divided = max(0.0, track.divided + (-step if smaller is None else step))
        if smaller is None or track.divided <= min(_REGROUP, track.age / 2):
            return
        kept, left = describe(pieces, [indices[~smaller], indices[smaller]], dt)
        keeps_course = [alike(part.scene_velocity, track.cruise) for part in (kept, left)]
        if keeps_course == [False, True] and not alike(track.cruise, 0j):
            kept, left, smaller = left, kept, ~smaller  # The id goes with the motion, not with the size.
        track.divided, track.joined, track.parted = 0.0, 0.0, True
        members[track.key], lost = indices[~smaller], indices[smaller]
        for key in members if track.crowded else ():
            touches = key != track.key and pieces.blob[members[key][0]] == pieces.blob[lost[0]]
            errors = [abs(left.scene_velocity - each.cruise) for each in (self.tracks[key], track)]
            if touches and errors[0] < errors[1] / 2:
                members[key] = np.concatenate([members[key], lost])
                return
        twin = self._add(replace(track, id=0, region=left, arrived=False, clear=0.0, travel=0j))
        for each, region in ((track, kept), (twin, left)):
            each.size, each.lab = region.area, np.array(region.lab)
            each.scene_velocity = each.cruise = each.drift = region.scene_velocity
        members[twin.key] = lost

    def _add(self, track: Track) -> Track:
        track.key = self._last_key = self._last_key + 1
        self.tracks[track.key] = track
        return track


def _second_blob(track: Track, pieces: Pieces, indices: np.ndarray, dt: float) -> np.ndarray | None:
    """If a moving track's second largest blob is a thing of its own, which of the pieces form it, as bool."""
    blobs = pieces.blob[indices]
    if track.idle or blobs.min() == blobs.max():
        return None
    parts = groups_of(blobs)
    regions = describe(pieces, [indices[part] for part in parts], dt)
    first, second = sorted(range(len(parts)), key=lambda which: -regions[which].area)[:2]
    share = regions[second].area / (regions[first].area + regions[second].area)
    leads = ((regions[second].centre - regions[first].centre) * track.cruise.conjugate()).real > 0
    leading = share if leads else 1 - share
    steady = abs(leading - track.leading_share) < _STEADY_SHARE * share
    if not (steady and track.divided):
        track.leading_share, track.divided = leading, 0.0
    if share < _WHOLE_PART or gap(regions[second], regions[first]) < -0.2:
        return None
    return blobs == blobs[parts[second][0]]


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
