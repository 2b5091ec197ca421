"""Blobs of the mask become tracks, and tracks whose evidence holds up become objects with ids."""

import math
from collections.abc import Mapping

import cv2
import numpy as np

from .._support.jit import kernel
from ..config import Config
from ..foreground.cues import weights
from ..foreground.masker import Evidence
from ..foreground.odds import weigh
from ..frames.picture import Picture
from ..geometry.estimator import Motion
from ..superpixels.graph import Superpixels
from .holding import hold_still, restore_held
from .pieces import Pieces
from .regions import describe
from .result import Foreground, Sighting
from .roster import Roster
from .track import Track

_CONFIRM_FRAMES = 3
"""Frames in which a track must be seen to move before it gets an id."""
_GRACE = 1.2
"""Seconds for which a hidden object's id is kept."""
_PATIENCE = 0.8
"""Seconds for which a rejected track may show no motion before it counts as a ghost."""
_HYSTERESIS = 0.8
"""Log-odds by which an accepted track's evidence may fall below the bar that it passed."""
_SENSITIVITY_RANGE = 3.0
"""Log-odds by which that bar falls from the least to the greatest sensitivity."""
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
        self._roster = Roster()
        self._keys: np.ndarray | None = None
        self.stale: np.ndarray | None = None
        """bool (h, w): the last frame's pixels that are on the mask yet have stopped moving for good."""

    def update(
        self, picture: Picture, superpixels: Superpixels, evidence: Evidence, motion: Motion
    ) -> Foreground:
        """Find the next frame's objects."""
        dt, odds = motion.dt, evidence.odds
        keys = np.zeros(odds.shape, np.int32) if self._keys is None else self._keys
        cover = cv2.addWeighted(odds, 16, odds, 0, 127.5, dtype=cv2.CV_8U)
        restore_held(self._roster.tracks.values(), superpixels, evidence.residuals, motion, cover)
        if motion.watched is not None:
            cover *= motion.watched
        mask = cover > 127
        pieces = Pieces.cut(mask, superpixels, evidence, keys, self.config.min_size * mask.size)
        scores = _scores(evidence).take(pieces.index, axis=0)
        members = self._roster.assign(pieces, scores, dt)

        owners = np.zeros(len(superpixels), np.int32)
        for key, region in zip(members, describe(pieces, list(members.values()), scores, dt), strict=True):
            track = self._roster.tracks[key]
            moving = region.activity > max(_MIN_ACTIVITY, _ACTIVITY_DROP * track.activity)
            if not moving:
                hold_still(track, keys, motion)
            else:
                track.silhouette = None
            track.see(region, dt, moving=moving)
            self._judge(track, odds.size)
            owners[pieces.index[members[key]]] = key
        self._age(members, motion)
        return self._report(picture, superpixels, owners, mask, cover)

    def _judge(self, track: Track, pixels: int) -> None:
        """Decide whether the track is on the mask, and give it an id when it has been for long enough."""
        config = self.config
        if config.motion_cues and config.verification:
            bar = _SENSITIVITY_RANGE * (0.5 - config.sensitivity) - _HYSTERESIS * track.accepted
            track.accepted = track.frames > 0 and track.support + _bulk(track, pixels, weights.OBJECT) > bar
        else:
            track.accepted = True
        track.accepted &= track.idle <= (config.hold_time if track.id else 0) or not config.motion_cues
        if track.accepted and not track.id and track.frames >= _CONFIRM_FRAMES:
            self._last_id += 1
            track.id = self._last_id

    def _age(self, present: dict[int, np.ndarray], motion: Motion) -> None:
        for track in list(self._roster.tracks.values()):
            track.age += motion.dt
            if track.key in present:
                continue
            if track.id and track.accepted and track.absent < _GRACE:
                track.miss(motion.dt, motion.camera.step_at(track.region.centre) / -motion.dt)
            else:
                del self._roster.tracks[track.key]

    def _report(
        self,
        picture: Picture,
        superpixels: Superpixels,
        owners: np.ndarray,
        mask: np.ndarray,
        cover: np.ndarray,
    ) -> Foreground:
        present = [track for track in self._roster.tracks.values() if not track.absent]
        confirmed = sorted(
            (track for track in present if track.accepted and track.id), key=lambda track: track.id
        )
        # 0 is off the mask, 1 is stale, 2 is accepted but has no id yet, and objects count from 3.
        codes = {track.key: 2 if track.accepted else int(track.idle > _PATIENCE) for track in present}
        codes |= {track.key: rank for rank, track in enumerate(confirmed, 3)}
        values = np.zeros(len(superpixels), np.uint16)
        index = np.flatnonzero(owners)
        values[index] = [codes[key] for key in owners[index].tolist()]
        self._keys, ranks = np.zeros(mask.shape, np.int32), np.zeros(mask.shape, np.uint16)
        stale = np.zeros_like(mask)
        _paint(superpixels.labels, mask, owners, values, cover, self._keys, ranks, stale)
        self.stale = stale if 1 in codes.values() else None
        sx, sy = picture.scale.tolist()
        sightings = tuple(
            Sighting(
                track.id,
                (track.velocity.real * sx, track.velocity.imag * sy),
                (track.scene_velocity.real * sx, track.scene_velocity.imag * sy),
                track.age,
                0.5 + 0.5 * math.tanh((track.merit + _bulk(track, mask.size, weights.CONFIDENCE)) / 2),
            )
            for track in confirmed
        )
        return Foreground(picture.input_shape, cover, ranks, sightings)


@kernel
def _paint(
    labels: np.ndarray,
    mask: np.ndarray,
    owners: np.ndarray,
    codes: np.ndarray,
    cover: np.ndarray,
    keys: np.ndarray,
    ranks: np.ndarray,
    stale: np.ndarray,
) -> None:
    """Draw the superpixels' `owners` and `codes` inside `mask`, and erase the rejected from `cover`."""
    for y in range(labels.shape[0]):
        for x in range(labels.shape[1]):
            if cover[y, x] > 127:
                k = labels[y, x]
                code = codes[k] * mask[y, x]
                keys[y, x], ranks[y, x], stale[y, x] = owners[k] * mask[y, x], max(code, 2) - 2, code == 1
                if code < 2:
                    cover[y, x] = 0


def _scores(evidence: Evidence) -> np.ndarray:
    """(K, 3): each superpixel's activity, support and merit, as a Region defines them."""
    activity = np.clip(2 * evidence.residuals.gate - 1, 0, 1)
    cues = evidence.cues or {"gate": evidence.residuals.gate}
    return np.column_stack([activity, weigh(cues, weights.OBJECT), weigh(cues, weights.CONFIDENCE)])


def _bulk(track: Track, pixels: int, table: Mapping[str, float]) -> float:
    """Log-odds for a track's size and age: evidence over more pixels and more time counts for more."""
    size, time = math.log(min(track.size / pixels, 0.03) / 0.01), math.log(min(track.age + 0.04, 1.0))
    return table["size"] * size + table["time"] * time
