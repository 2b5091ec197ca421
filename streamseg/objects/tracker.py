"""Blobs of the mask become tracks, and tracks whose evidence holds up become objects with ids."""

import math
from collections.abc import Iterator

import cv2
import numpy as np

from ..config import Config
from ..foreground import weights
from ..foreground.masker import Evidence
from ..foreground.odds import weigh
from ..motion.estimator import Motion
from ..picture import Picture
from ..superpixels.graph import Superpixels
from .grouping import alike, belongs_with, share_out, two_motions
from .holding import hold_still, restore_held
from .pieces import Pieces
from .regions import describe
from .result import Foreground, Sighting
from .track import Region, Track

_CONFIRM_FRAMES = 3
"""Frames in which a track must be seen to move before it gets an id."""
_GRACE = 1.2
"""Seconds for which a hidden object's id is kept."""
_REGROUP = 0.25
"""Seconds for which two parts must move apart before they split, or together before they merge."""
_HYSTERESIS = 1.5
"""Log-odds by which an accepted track's evidence may fall below the bar that it passed."""
_SENSITIVITY_RANGE = 3.0
_MIN_ACTIVITY, _ACTIVITY_DROP = 0.08, 0.4
"""A region moves if this share of it is active, and if that is this much of its usual share."""


class ObjectTracker:
    """Follows one stream's objects. Ids count up from 1 and are never used twice."""

    def __init__(self, config: Config) -> None:
        self.config = config
        self._last_id = 0
        self.restart()

    def restart(self) -> None:
        """Forget every track."""
        self._tracks: dict[int, Track] = {}
        self._last_key = 0
        self._keys: np.ndarray | None = None
        self.stale: np.ndarray | None = None
        """bool (h, w): the last frame's pixels that are on the mask yet have stopped moving for good."""

    def update(
        self, picture: Picture, superpixels: Superpixels, evidence: Evidence, motion: Motion
    ) -> Foreground:
        """Find the next frame's objects."""
        dt, odds = motion.dt, evidence.odds
        keys = np.zeros(odds.shape, np.int32) if self._keys is None else self._keys
        cover = cv2.convertScaleAbs(cv2.max(odds, -8.0), alpha=16, beta=128 - 0.5)
        restore_held(self._tracks.values(), superpixels, evidence.residuals, motion, cover)
        mask = cover > 127
        pieces = Pieces.cut(mask, superpixels, evidence, keys, self.config.min_size * mask.size)
        activity = np.clip(2 * evidence.residuals.gate[pieces.index] - 1, 0, 1)
        support = weigh(evidence.cues, weights.OBJECT)[pieces.index] if evidence.cues else activity
        members = self._assign(pieces, activity, support, dt)
        self.members, self.pieces = members, pieces

        owners = np.zeros(len(superpixels), np.int32)
        for key, region in zip(
            members, describe(pieces, list(members.values()), activity, support, dt), strict=True
        ):
            track = self._tracks[key]
            moving = region.activity > max(_MIN_ACTIVITY, _ACTIVITY_DROP * track.activity)
            if not moving:
                hold_still(track, keys, motion)
            else:
                track.silhouette = None
            track.see(region, dt, moving=moving)
            self._judge(track, odds.size)
            owners[pieces.index[members[key]]] = key
        self._age(members, motion)
        self._keys = superpixels.paint(owners) * mask
        return self._report(picture, superpixels, owners, mask, cover)

    def _assign(
        self, pieces: Pieces, activity: np.ndarray, support: np.ndarray, dt: float
    ) -> dict[int, np.ndarray]:
        """Each present track's pieces, by its key. Starts, merges and splits tracks."""
        blobs = share_out(pieces, self._tracks, dt)
        heirs = {key: heir for blob in blobs if len(blob) > 1 for key, heir in self._merge(blob, dt)}
        parts = [(heirs.get(key, key), indices) for blob in blobs for key, indices in blob]
        parts = [(key if key in self._tracks else 0, indices) for key, indices in parts]
        regions = describe(pieces, [indices for _, indices in parts], activity, support, dt)
        claimed = {key for key, _ in parts}
        hidden = [track for track in self._tracks.values() if track.id and track.key not in claimed]
        members: dict[int, np.ndarray] = {}
        mains: dict[int, Region] = {}
        for (key, indices), region in sorted(
            zip(parts, regions, strict=True), key=lambda pair: -pair[1].area
        ):
            if key in mains and not belongs_with(region, mains[key]):
                key = 0
            if not (key and self._tracks[key].id) and (found := _returning(region, hidden)):
                hidden.remove(found)
                key = found.key
            if not (key and (self._tracks[key].id or self._tracks[key].rival)):
                large = (
                    each
                    for each, whole in mains.items()
                    if whole.area > 3 * region.area and belongs_with(region, whole)
                )
                key = next(large, 0) or key or self._start(region).key
            members[key] = np.concatenate([members[key], indices]) if key in members else indices
            mains.setdefault(key, region)
        for key, indices in list(members.items()):
            track, smaller = self._tracks[key], two_motions(pieces, indices, dt)
            track.divided = max(0.0, track.divided + (-dt if smaller is None else dt))
            if smaller is not None and track.divided > min(_REGROUP, track.age / 2):
                track.divided = 0.0
                members[key] = indices[~smaller]
                (region,) = describe(pieces, [indices[smaller]], activity, support, dt)
                twin = self._start(region)
                twin.age, twin.frames, twin.rival, track.rival = track.age, track.frames, True, True
                members[twin.key] = indices[smaller]
                track.scene_velocity = describe(pieces, [members[key]], activity, support, dt)[
                    0
                ].scene_velocity
        return members

    def _merge(self, blob: list[tuple[int, np.ndarray]], dt: float) -> Iterator[tuple[int, int]]:
        """End the tracks that have turned out to be parts of the blob's largest; yield their key and its."""
        tracks = [self._tracks[key] for key, _ in blob if key in self._tracks]
        tracks.sort(key=lambda track: -track.size)
        for track in tracks[1:]:
            main = tracks[0]
            track.joined = track.joined + dt if alike(track.scene_velocity, main.scene_velocity) else 0.0
            # Two things that were long apart stay two for longer.
            if track.joined > max(
                _REGROUP, 0.5 * min(track.age - track.joined, main.age) * track.size / main.size
            ):
                if track.id < main.id:
                    main.id, main.age = track.id, track.age
                del self._tracks[track.key]
                yield track.key, main.key

    def _start(self, region: Region) -> Track:
        self._last_key += 1
        self._tracks[self._last_key] = track = Track(self._last_key, region)
        return track

    def _judge(self, track: Track, pixels: int) -> None:
        """Decide whether the track is on the mask, and give it an id when it has been for long enough."""
        config = self.config
        if config.motion_cues and config.verification:
            bar = _SENSITIVITY_RANGE * (0.5 - config.sensitivity) - _HYSTERESIS * track.accepted
            track.accepted = track.frames > 0 and _odds(track, pixels) > bar
        else:
            track.accepted = True
        track.accepted &= track.idle <= (config.hold_time if track.id else _REGROUP) or not config.motion_cues
        if track.accepted and not track.id and track.frames >= _CONFIRM_FRAMES:
            self._last_id += 1
            track.id = self._last_id

    def _age(self, present: dict[int, np.ndarray], motion: Motion) -> None:
        for track in list(self._tracks.values()):
            track.age += motion.dt
            if track.key in present:
                continue
            if track.id and track.accepted and track.absent < _GRACE:
                centre = track.region.centre
                track.miss(
                    motion.dt,
                    complex(*motion.camera.at(np.array([[centre.real, centre.imag]]))[0]) / -motion.dt,
                )
            else:
                del self._tracks[track.key]

    def _report(
        self,
        picture: Picture,
        superpixels: Superpixels,
        owners: np.ndarray,
        mask: np.ndarray,
        cover: np.ndarray,
    ) -> Foreground:
        present = [track for track in self._tracks.values() if not track.absent]
        confirmed = sorted(
            (track for track in present if track.accepted and track.id), key=lambda track: track.id
        )
        # 0 is off the mask, 1 is stale, 2 is accepted but has no id yet, and objects count from 3.
        codes = {track.key: 2 if track.accepted else int(track.idle > _REGROUP) for track in present}
        codes |= {track.key: rank for rank, track in enumerate(confirmed, 3)}
        values = np.zeros(len(superpixels), np.uint16)
        index = np.flatnonzero(owners)
        values[index] = [codes[key] for key in owners[index].tolist()]
        image = superpixels.paint(values) * mask
        self.stale = image == 1 if 1 in codes.values() else None
        cover[(image < 2) & (cover > 127)] = 0
        sx, sy = picture.scale.tolist()
        sightings = tuple(
            Sighting(
                track.id,
                (track.velocity.real * sx, track.velocity.imag * sy),
                (track.scene_velocity.real * sx, track.scene_velocity.imag * sy),
                track.age,
                0.5 + 0.5 * math.tanh(_odds(track, mask.size) / 2),
            )
            for track in confirmed
        )
        return Foreground(picture.input_shape, cover, cv2.subtract(image, 2), sightings)


def _odds(track: Track, pixels: int) -> float:
    """Log-odds that the track is a moving object. Evidence over more pixels and more time counts for more."""
    size, time = math.log(min(track.size / pixels, 0.03) / 0.01), math.log(min(track.age + 0.04, 1.0))
    return track.support + weights.OBJECT.get("size", 0) * size + weights.OBJECT.get("time", 0) * time


def _returning(region: Region, hidden: list[Track]) -> Track | None:
    """The hidden object that this region most likely is, if any is near enough and moves like it."""
    best, least = None, 1.0
    for track in hidden:
        reach = 2.5 * track.radius + 0.5 * abs(track.cruise) * track.absent
        similar = alike(region.scene_velocity, track.cruise) or math.dist(region.lab, track.region.lab) < 6
        # It was last seen by its trailing edge, and is first seen again by its leading edge.
        ahead = track.radius * track.cruise / (abs(track.cruise) + 1)
        cost = abs(region.centre - track.region.centre - ahead) / reach * (1 if similar else 2)
        if cost < least:
            best, least = track, cost
    return best
