"""The cues that a tracked region is a moving thing, and whether it moves now."""

import math

import numpy as np

from .._support.jit import kernel
from ..foreground.evidence import Evidence
from ..foreground.perceptron import Cues, tabulate
from . import appearance
from .kinematics import kinematics
from .pieces import Pieces
from .track import Track

_OF_SUPERPIXELS = (
    *("motion", "context", "prominence", "around", "colour", "colour_barrier", "border"),
    *("speed", "drift", "motion_barrier", "straightness", "jerk", "gate", "flow_gain", "inconstancy"),
    *("nearer", "across", "behind", "sunken", "surrounded", "floating", "ground", "misfit"),
    *("strong", "texture", "rest", "interval", "driving"),
)
_OWN = ("odds", "inherited", "bend", "stretch", "slip")
NAMES = (*_OWN, *appearance.NAMES, *_OF_SUPERPIXELS)
"""A region's cues. Most are means over its area."""
_NOW = ("motion", "context", "outline_gain", "texture_change")
_HISTORY = (
    *("size", "idle", "dominance", "crowd", "compactness", "elongation", "wholeness", "frames"),
    *("way", "progress", "course", "steadiness", "pinned"),
)
_CHANGED = 0.45
"""A superpixel whose cue `difference` is above this is not as it was a frame ago."""
_RESTLESS, _OUTLINE = 0.4, 0.14
_SLIPS = 0.25, 0.4
"""Over this range of `slip` a foot leaves the ground, so that the cue `nearer` no longer holds."""


def region_cues(
    pieces: Pieces, groups: list[np.ndarray], labels: np.ndarray, evidence: Evidence, *, fixed: bool
) -> tuple[np.ndarray, np.ndarray]:
    """For G groups of piece indices, the (G,) share that is active, and float32 (G, len(NAMES)) cues.

    A piece is active if the flow explains it better than the camera does, or has changed under a `fixed` one.
    `labels` are the superpixels'.
    """
    cues, gate = evidence.cues, evidence.residuals.gate
    table = tabulate(cues, _OF_SUPERPIXELS) if cues else np.empty((0, 0), np.float32)
    difference = cues["difference"] if fixed and cues else np.zeros_like(gate)
    looks = appearance.sum_pieces(pieces, evidence)
    shares, means = np.empty(len(groups)), np.zeros((len(groups), len(NAMES)), np.float32)
    own = pieces.index, pieces.area, pieces.odds, pieces.previous
    for group, members in enumerate(groups):
        shares[group] = _average(members, *own, gate, difference, looks, table, means[group])
        means[group, 2:5] = kinematics(pieces, members, labels, evidence.residuals.step)
    return shares, means


def track_cues(tracks: list[Track], now: np.ndarray, pixels: int) -> Cues:
    """The tracks' running means of `region_cues`, some of `now`, and the cues of their size and history."""
    cues = dict(zip(NAMES, np.array([track.cues for track in tracks]).T, strict=True))
    cues |= {f"{name}_now": now[:, NAMES.index(name)] for name in _NOW}
    cues["nearer"] = cues["nearer"] * np.interp(cues["slip"], _SLIPS, (1, 0)).astype(np.float32)
    largest = max(track.region.area for track in tracks)
    history = np.array([_history(track, pixels, largest, len(tracks)) for track in tracks], np.float32)
    return cues | dict(zip(_HISTORY, history.T, strict=True))


def is_calm(track: Track) -> bool:
    """Whether most of its pixels are at rest most of the time, unlike those of leaves or water."""
    return bool(track.cues[NAMES.index("restless")] < _RESTLESS)


def is_offcut(track: Track) -> bool:
    """Whether its pixels were on the mask a frame earlier, and it brings no edge of its own."""
    inherited, outline = (track.cues[NAMES.index(name)] for name in ("inherited", "outline_gain"))
    return bool(inherited > 0.5 and outline < _OUTLINE)


def _history(track: Track, pixels: int, largest: float, count: int) -> tuple[float, ...]:
    """In the order of _HISTORY. `way` is by the flow; `progress` and `course` are by the centroid.

    `pinned` is high for what stays put in the picture while the scene moves, as a watermark does.
    """
    area, (x0, y0, x1, y1) = track.region.area, track.region.box
    return (
        math.log(min(area / pixels, 0.1)),
        min(track.idle_frames / 5, 1),
        math.sqrt(area / largest),
        math.log(min(count, 10)),
        min(area / ((x1 - x0) * (y1 - y0)), 1),
        abs(math.log((x1 - x0) / (y1 - y0))),
        min(area / track.size, 1),
        math.log(min(track.frames, 30)),
        min(math.log1p(abs(track.travel) / track.radius), 2),
        min(math.log1p(abs(track.progress) / track.radius), 2),
        abs(track.progress) / (track.path + 1),
        abs(track.drift) / (abs(track.drift) + abs(track.scene_velocity - track.drift) + 1),
        min(max(math.log((abs(track.scene_velocity) + 1) / (track.pace + 1)) - 1, 0), 3),
    )


@kernel
def _average(
    members: np.ndarray,
    index: np.ndarray,
    area: np.ndarray,
    odds: np.ndarray,
    previous: np.ndarray,
    gate: np.ndarray,
    difference: np.ndarray,
    looks: np.ndarray,
    table: np.ndarray,
    means: np.ndarray,
) -> float:
    """Fill `means` for one group, and return its active share."""
    total = active = length = 0.0
    own, outline = len(_OWN), len(_OWN) + looks.shape[1] - 2
    for piece in members:
        k, weight = np.uint32(index[piece]), area[piece]
        total, length = total + weight, length + looks[piece, -1]
        active += weight * max(2 * gate[k] - 1, 1.0 * (difference[k] > _CHANGED))
        means[0] += weight * odds[piece]
        means[1] += weight * (previous[piece] > 0)
        for c in range(looks.shape[1] - 1):
            means[own + c] += looks[piece, c]
        for c in range(len(table)):
            means[outline + 1 + c] += weight * table[c, k]
    for c in range(len(means)):
        means[c] /= length + 1e-6 if c == outline else total
    return active / total
