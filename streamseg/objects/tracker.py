"""Blobs of the mask become tracks, and tracks whose evidence holds up become objects with ids."""

import numpy as np

from .._support.jit import kernel
from ..config import Config
from ..foreground.evidence import Evidence, Verdict, probability
from ..foreground.perceptron import Cues, Model
from ..frames.picture import Picture
from ..geometry.estimator import Motion
from ..superpixels.graph import Superpixels
from . import verification
from .explanations import explained_away
from .pieces import Pieces
from .regions import Region
from .result import Foreground, Sighting
from .roster import Roster
from .track import LONGEST_STEP, Track

_CONFIRM_FRAMES, _CONFIRM_SECONDS = 3, 0.19
"""A track gets an id once it has been on the mask for that many frames, or for that long."""
_CONFIRM_ODDS, _CONFIRM_ANYWAY = 1.0, 0.8
"""Until it has lasted that many seconds, it must also pass the bar by these log-odds. Once it has come its
own radius, its proof counts too."""
_SHADOW_LASTS, _SOLID = 1.5, 3.5
"""Seconds for which an offcut under a fixed camera waits for its id, unless it passes by these log-odds."""
_GRACE, _GRACE_OUTSIDE = 2.5, 0.4
"""Seconds for which a hidden object's id is kept, and that of one that has left the picture."""
_PATIENCE, _PATIENT_FRAMES = 1.0, 4
"""A track that has not arrived is scenery once it has stood still for that long and that many frames."""
_HYSTERESIS = 1.5
"""Log-odds by which an accepted track's evidence may fall below the bar, while it has proof left."""
_SENSITIVITY_RANGE = 3.0
"""Log-odds by which that bar falls from the least to the greatest sensitivity."""
_DRIVING = 0.7
"""Log-odds for every track while the camera drives, where a miss costs twice as much as in a video."""
_PROOF, _PROOF_STEP, _OPENING = 4.0, 0.04, 4
"""Under a moving camera parallax makes brief regions, so a new track must first gather these log-odds, in
frames of that many seconds (Page's CUSUM test). In a scene's opening frames nothing is new."""
_DOUBTFUL_SIZE = 0.01
"""A track with this share of the picture leaves the status uncertain while it gathers proof."""
_MIN_ACTIVITY = 0.06
"""A region moves if this share of it is active."""
_CREEP = 0.004
"""So it does if it drifts by this many picture sizes a second."""
_FLOW_BIAS = 0.15
"""A drift below this share of the camera's motion may be an error of the flow."""
_ARRIVED_WAY, _ARRIVED_ODDS = 0.7, 1.5
"""An object has arrived once it has come that many radii, and has moved with these log-odds for _CLEAR."""
_CLEAR, _CLEAR_IN_PLACE = 0.4, 1.0
"""Seconds. Under a camera at rest the longer time is enough alone, as for someone who fidgets."""
_REMNANT = 0.1
"""What has suddenly shrunk to this share may be a patch of shadow that an object left behind."""
_HELD = 3.0
"""The hysteresis of an object that has arrived and stands."""
_PAUSE = 0.2
"""Seconds without motion after which an object is no longer said to move."""
_IGNORED, _RELEASED, _TRACKED, _ACCEPTED, _ARRIVED = range(5)
_STAYING = 0.25
"""Under a camera at rest, a region that has come less than this many radii may be leaves or water."""
_FULL_SHIELD, _WEAK_SHIELD = 250, 95


class ObjectTracker:
    """Follows one stream's objects. Ids count up from 1 and are never used twice.

    Without a `model`, every region of the mask is an object.
    """

    def __init__(self, model: Model | None) -> None:
        self._model = model
        self._last_id = 0
        self.restart()

    def restart(self) -> None:
        """Forget every track."""
        self._roster, self._frames = Roster(), 0
        self.keys: np.ndarray | None = None
        """int32 (h, w): the last frame's track on each pixel of the unverified mask, or 0."""
        self.present: list[Track] = []
        self.cues: Cues = {}
        """What the verifier read of the tracks `present`."""
        self.doubtful = False
        """Whether something large came close to being an object."""

    def update(
        self, picture: Picture, superpixels: Superpixels, evidence: Evidence, motion: Motion, config: Config
    ) -> tuple[Foreground, Verdict]:
        """Find the next frame's objects."""
        soft_mask = (
            evidence.soft_mask.copy() if motion.watched is None else evidence.soft_mask * motion.watched
        )
        keys = np.zeros(soft_mask.shape, np.int32) if self.keys is None else self.keys
        pieces = Pieces.cut(
            soft_mask, superpixels, evidence.residuals, keys, config.min_size * soft_mask.size
        )
        self._frames += 1
        regions = self._roster.assign(pieces, motion.dt)
        self.present, self.cues, self.doubtful = list(regions), {}, False
        if regions:
            self._observe(pieces, list(regions.values()), superpixels.labels, evidence, motion, config)
        self._age(regions, motion)
        # For each piece: its track's key, its track's state, its object's rank from 1, and its shield.
        # The last row, of zeros, is for the pixels in no piece.
        table = np.zeros((len(pieces.area) + 1, 4), np.int32)
        confirmed = sorted(
            (each for each in self.present if each.accepted and each.id), key=lambda each: each.id
        )
        ranks = {track: rank for rank, track in enumerate(confirmed, 1)}
        states = [_state(track, config.hold_time) for track in self.present]
        for (track, region), state in zip(regions.items(), states, strict=True):
            table[region.members] = track.key, state, ranks.get(track, 0), _shield(track, state, motion)
        self.keys, owners = np.zeros(soft_mask.shape, np.int32), np.zeros(soft_mask.shape, np.uint16)
        shield, released = np.zeros((2, *soft_mask.shape), np.uint8)
        images = (image.ravel() for image in (soft_mask, self.keys, owners, shield, released))
        _paint(pieces.pixels, pieces.labels, table, *images)
        sightings = tuple(_sighting(track, picture) for track in confirmed)
        verdict = Verdict(shield, released if _RELEASED in states else None)
        return Foreground(picture.input_shape, soft_mask, owners, sightings), verdict

    def _observe(
        self,
        pieces: Pieces,
        regions: list[Region],
        labels: np.ndarray,
        evidence: Evidence,
        motion: Motion,
        config: Config,
    ) -> None:
        """Update the tracks present, and decide which are objects."""
        dt, pixels, groups = motion.dt, evidence.soft_mask.size, [region.members for region in regions]
        shares, now = verification.region_cues(pieces, groups, labels, evidence, fixed=motion.fixed)
        for track, region, share, cues in zip(self.present, regions, shares.tolist(), now, strict=True):
            track.see(region, dt)
            # The drift of a thing that has stopped fades slowly, so its present velocity must agree.
            pan = abs(track.velocity - track.scene_velocity)
            least = max(_CREEP * pixels**0.5, _FLOW_BIAS * pan, 1.2 * abs(track.scene_velocity - track.drift))
            creeps = abs(track.drift) > least
            track.note(cues, dt, moving=share > _MIN_ACTIVITY or creeps)
            if self._model is not None and (track.frames == 1 or track.offcut):
                track.offcut = verification.is_offcut(track)
        odds = np.full(len(groups), 2 * _SENSITIVITY_RANGE)
        if self._model is not None:
            self.cues = verification.track_cues(self.present, now, pixels)
            odds = self.cues["object"] = self._model.object(self.cues)
            odds = odds - explained_away(self.cues) + _DRIVING * self.cues["driving"]
            beliefs = probability(self._model.confidence(self.cues))
            for track, belief in zip(self.present, beliefs.tolist(), strict=True):
                track.confidence = belief
        bar = _SENSITIVITY_RANGE * (0.5 - config.sensitivity)
        for track, value in zip(self.present, odds.tolist(), strict=True):
            self._judge(track, value, bar, motion, config.hold_time)
            close = track.proof > _PROOF / 2 and not _expired(track, config.hold_time)
            self.doubtful |= close and track.region.area > _DOUBTFUL_SIZE * pixels

    def _judge(self, track: Track, odds: float, bar: float, motion: Motion, hold_time: float) -> None:
        """Decide whether the track is on the mask, has an id, and has arrived."""
        dt, held = motion.dt, track.arrived and track.idle > 0
        track.odds, slack = odds, _HELD if held else _HYSTERESIS * (track.accepted and track.proof > 0)
        gathered = (odds - bar) * (min(dt, LONGEST_STEP) / _PROOF_STEP) ** 0.5
        track.proof = min(max(track.proof + gathered, 0.0), 2 * _PROOF)
        known = track.accepted or track.id > 0 or motion.fixed or self._frames <= _OPENING
        proven = known or track.proof > _PROOF or self._model is None
        expired = _expired(track, hold_time)
        ghost = track.offcut and motion.fixed and track.idle > 0 and not track.id
        track.accepted = proven and odds > bar - slack and not expired and not ghost
        if expired or track.region.area < _REMNANT * track.size:  # What is left of it must arrive anew.
            track.travel, track.clear, track.arrived = 0j, 0.0, False
        track.doubted = 0.0 if track.accepted else track.doubted + min(dt, LONGEST_STEP)
        lasted = track.frames + motion.skipped >= _CONFIRM_FRAMES or track.frames * dt >= _CONFIRM_SECONDS
        travels = track.frames > _CONFIRM_FRAMES and abs(track.travel) > track.radius
        margin = max(odds - bar, track.proof * travels)
        sure = margin > _CONFIRM_ODDS or track.frames * dt >= _CONFIRM_ANYWAY
        shadow = track.offcut and motion.fixed and track.age < _SHADOW_LASTS and odds < bar + _SOLID
        if track.accepted and lasted and sure and not shadow and not track.id:
            track.id = self._last_id = self._last_id + 1
        track.clear += min(dt, LONGEST_STEP) * (not track.idle and odds > bar + _ARRIVED_ODDS)
        came = abs(track.travel) > _ARRIVED_WAY * track.radius and track.clear > _CLEAR
        earned = came or (motion.fixed and track.clear > _CLEAR_IN_PLACE and verification.is_calm(track))
        track.arrived = track.accepted and (track.arrived or (earned and not track.idle))

    def _age(self, present: dict[Track, Region], motion: Motion) -> None:
        h, w = motion.camera.shape
        for track in list(self._roster.tracks.values()):
            track.age += motion.dt
            if track in present:
                continue
            centre, margin = track.region.centre, track.radius / 2
            inside = margin < centre.real < w - margin and margin < centre.imag < h - margin
            if track.id and track.absent + track.doubted < (_GRACE if inside else _GRACE_OUTSIDE):
                track.miss(motion.dt, motion.camera.step_at(centre) / -motion.dt if inside else 0j)
            else:
                del self._roster.tracks[track.key]


def _expired(track: Track, hold_time: float) -> bool:
    """Whether it has stood still for too long to be an object."""
    if track.arrived or hold_time < _PATIENCE:
        return track.idle > hold_time
    return track.idle > _PATIENCE and track.idle_frames >= _PATIENT_FRAMES


def _state(track: Track, hold_time: float) -> int:
    if track.accepted:
        return _ARRIVED if track.arrived else _ACCEPTED
    if _expired(track, hold_time):
        return _RELEASED
    return _TRACKED if track.doubted < 2 * LONGEST_STEP else _IGNORED


def _shield(track: Track, state: int, motion: Motion) -> int:
    if state in (_RELEASED, _IGNORED, _ARRIVED):
        return 255 * (state == _ARRIVED)
    stays = motion.fixed and abs(track.travel) < _STAYING * track.radius and motion.dt < LONGEST_STEP
    return _WEAK_SHIELD if stays else _FULL_SHIELD


def _sighting(track: Track, picture: Picture) -> Sighting:
    sx, sy = picture.scale.tolist()
    velocity, scene_velocity = (
        (each.real * sx, each.imag * sy) for each in (track.velocity, track.scene_velocity)
    )
    moving = track.idle <= _PAUSE or track.idle_frames < 2
    return Sighting(track.id, velocity, scene_velocity, track.age, track.confidence, moving)


@kernel
def _paint(
    pixels: np.ndarray,
    labels: np.ndarray,
    table: np.ndarray,
    soft_mask: np.ndarray,
    keys: np.ndarray,
    owners: np.ndarray,
    shield: np.ndarray,
    released: np.ndarray,
) -> None:
    """Draw the pieces' `table` on the flat images, and erase from the mask what is not accepted."""
    for i in range(len(pixels)):
        pixel, p = np.uint32(pixels[i]), labels[i]
        keys[pixel], state, owners[pixel], shield[pixel] = table[p, 0], table[p, 1], table[p, 2], table[p, 3]
        if state < _ACCEPTED:
            soft_mask[pixel], released[pixel] = 0, 255 * (state == _RELEASED)
