"""The living tracks, and how each frame's blobs continue, start, merge and split them."""

import math

import numpy as np

from .grouping import alike, belongs_with, share_out, two_motions
from .pieces import Pieces
from .regions import describe
from .track import Region, Track

_REGROUP = 0.25
"""Seconds for which two parts must move apart before they split, or together before they merge."""
_SAME_COLOUR = 6.0
"""Distance in L'ab within which a reappearing region looks like a hidden object."""


class Roster:
    """Tracks by key. Keys count up from 1; they are not the objects' ids."""

    def __init__(self) -> None:
        self.tracks: dict[int, Track] = {}
        self._last_key = 0

    def assign(self, pieces: Pieces, scores: np.ndarray, dt: float) -> dict[int, np.ndarray]:
        """The piece indices of each track that is present, by its key."""
        blobs = share_out(pieces, self.tracks, dt)
        heirs: dict[int, int] = {}
        for blob in blobs:
            heirs |= self._merge([self.tracks[key] for key, _ in blob if key in self.tracks], dt)
        parts = [(self.tracks.get(heirs.get(key, key)), indices) for blob in blobs for key, indices in blob]
        members = self._gather(parts, describe(pieces, [indices for _, indices in parts], scores, dt))
        for key, indices in list(members.items()):
            members |= self._split(self.tracks[key], indices, pieces, scores, dt)
        return members

    def _merge(self, touching: list[Track], dt: float) -> dict[int, int]:
        """End the tracks that have turned out to be parts of the largest; map their keys to its key."""
        heirs = {}
        touching.sort(key=lambda track: -track.size)
        for track in touching[1:]:
            main = touching[0]
            track.joined = track.joined + dt if alike(track.scene_velocity, main.scene_velocity) else 0.0
            # Two things that were long apart stay two for longer.
            apart = min(track.age - track.joined, main.age) * track.size / main.size
            if track.joined > max(_REGROUP, apart / 2):
                if track.id and not 0 < main.id < track.id:
                    main.id, main.age = track.id, track.age
                heirs[self.tracks.pop(track.key).key] = main.key
        return heirs

    def _gather(
        self, parts: list[tuple[Track | None, np.ndarray]], regions: list[Region]
    ) -> dict[int, np.ndarray]:
        """Largest first, give each part to its claimant, a hidden object, a neighbour or a new track."""
        claimed = {track for track, _ in parts}
        hidden = [track for track in self.tracks.values() if track.id and track not in claimed]
        groups: dict[int, list[np.ndarray]] = {}
        mains: dict[Track, Region] = {}
        for (track, indices), region in sorted(
            zip(parts, regions, strict=True), key=lambda pair: -pair[1].area
        ):
            if track in mains and not belongs_with(region, mains[track]):
                track = None
            if not (track and track.id) and (found := _returning(region, hidden)):
                hidden.remove(track := found)
            if not (track and (track.id or track.rival)):
                large = (
                    each
                    for each, whole in mains.items()
                    if whole.area > 3 * region.area and belongs_with(region, whole)
                )
                track = next(large, None) or track or self._start(region)
            groups.setdefault(track.key, []).append(indices)
            mains.setdefault(track, region)
        return {key: np.concatenate(group) for key, group in groups.items()}

    def _split(
        self, track: Track, indices: np.ndarray, pieces: Pieces, scores: np.ndarray, dt: float
    ) -> dict[int, np.ndarray]:
        """If the track has moved as two bodies for long enough, the pieces of both by their keys."""
        smaller = two_motions(pieces, indices, dt)
        track.divided = max(0.0, track.divided + (-dt if smaller is None else dt))
        if smaller is None or track.divided <= min(_REGROUP, track.age / 2):
            return {}
        kept, left = describe(pieces, [indices[~smaller], indices[smaller]], scores, dt)
        twin = self._start(left)
        twin.age, twin.frames, twin.rival = track.age, track.frames, True
        track.divided, track.scene_velocity, track.rival = 0.0, kept.scene_velocity, True
        return {track.key: indices[~smaller], twin.key: indices[smaller]}

    def _start(self, region: Region) -> Track:
        self._last_key += 1
        self.tracks[self._last_key] = track = Track(self._last_key, region)
        return track


def _returning(region: Region, hidden: list[Track]) -> Track | None:
    """The hidden object that this region most likely is, if any is near enough and moves like it."""
    best, least = None, 1.0
    for track in hidden:
        reach = 2.5 * track.radius + 0.5 * abs(track.cruise) * track.absent
        similar = (
            alike(region.scene_velocity, track.cruise)
            or math.dist(region.lab, track.region.lab) < _SAME_COLOUR
        )
        # It was last seen by its trailing edge, and is first seen again by its leading edge.
        ahead = track.radius * track.cruise / (abs(track.cruise) + 1)
        cost = abs(region.centre - track.region.centre - ahead) / reach * (1 if similar else 2)
        if cost < least:
            best, least = track, cost
    return best
