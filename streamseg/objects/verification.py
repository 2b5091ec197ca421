"""The cues that a tracked region is a moving thing, and whether it moves now."""

import math

import cv2
import numpy as np

from ..foreground.evidence import Evidence
from ..foreground.perceptron import Cues
from ..superpixels.graph import Superpixels
from .pieces import Pieces
from .track import Track

_OF_SUPERPIXELS = (
    *(
        "motion",
        "context",
        "speed",
        "drift",
        "motion_barrier",
        "gate",
        "flow_gain",
        "dissolving",
        "border",
        "interval",
    ),
    *(
        "outliers",
        "off_line",
        "rigid",
        "nearer",
        "ground_slide",
        "rest",
        "parallax",
        "driving",
        "translation",
    ),
    *("across", "behind", "sunken", "clearance", "floating", "ground"),
    *("change", "hue_change", "texture_change", "usual_change", "known", "restless"),
)
NAMES = (*_OF_SUPERPIXELS, "odds", "inherited", "outline_gain")
"""A region's cues: means over its area, and `edge_gain` along its outline."""
_NOW = ("motion", "context", "outline_gain", "texture_change")
_CHANGED = 0.45
"""A superpixel whose cue `difference` is above this is not as it was a frame ago."""
_RESTLESS = 0.4
_CROSS = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))


def activity(pieces: Pieces, groups: list[np.ndarray], evidence: Evidence, *, at_rest: bool) -> np.ndarray:
    """(G,): the share of each group's area that the flow explains better than the camera, or that changed."""
    active = np.clip(2 * evidence.residuals.gate[pieces.index] - 1, 0, 1)
    if at_rest and evidence.cues:
        active = np.maximum(active, evidence.cues["difference"][pieces.index] > _CHANGED)
    return _means(active[None], pieces.area, groups)[0]


def region_cues(
    pieces: Pieces, groups: list[np.ndarray], evidence: Evidence, superpixels: Superpixels
) -> np.ndarray:
    """float32 (G, len(NAMES)) for G groups of piece indices."""
    cues, pixels = evidence.cues, evidence.pixels
    table = np.array([cues[name] for name in _OF_SUPERPIXELS]).take(pieces.index, axis=1)
    means = _means(np.vstack([table, pieces.odds, pieces.previous > 0]), pieces.area, groups)
    mask = (evidence.soft_mask > 127).view(np.uint8)
    outline = np.flatnonzero(cv2.subtract(mask, cv2.erode(mask, _CROSS)).ravel().take(pixels))
    homes = superpixels.labels.ravel().take(pixels.take(outline))
    gains = evidence.pixel_cues["near_edge_gain"].take(outline) / 127 - 1
    sums, lengths = (
        np.bincount(homes, each, len(superpixels))[pieces.index] + 1e-6 for each in (gains, None)
    )
    return np.vstack([means, _means((sums / lengths)[None], lengths, groups)]).T.astype(np.float32)


def track_cues(tracks: list[Track], now: np.ndarray, pixels: int) -> Cues:
    """The tracks' running means of `region_cues`, some of `now`, and the cues of their size and history."""
    cues = dict(zip(NAMES, np.array([track.cues for track in tracks]).T, strict=True))
    cues |= {f"{name}_now": now[:, NAMES.index(name)] for name in _NOW}
    largest = max(track.region.area for track in tracks)
    rows = [_history(track, pixels, largest) for track in tracks]
    return cues | {name: np.array([row[name] for row in rows], np.float32) for name in rows[0]}


def is_calm(track: Track) -> bool:
    """Whether most of its pixels are at rest most of the time, unlike those of leaves or water."""
    return bool(track.cues[NAMES.index("restless")] < _RESTLESS)


def _history(track: Track, pixels: int, largest: float) -> dict[str, float]:
    area, (x0, y0, x1, y1) = track.region.area, track.region.box
    return {
        "size": math.log(min(area / pixels, 0.1)),
        "standing": min(track.idle_frames / 5, 1),
        "dominance": math.sqrt(area / largest),
        "compactness": min(area / ((x1 - x0) * (y1 - y0)), 1),
        "wholeness": min(area / track.size, 1),
        "frames": math.log(min(track.frames, 30)),
        "way": min(math.log1p(abs(track.travel) / track.radius), 2),
    }


def _means(table: np.ndarray, weights: np.ndarray, groups: list[np.ndarray]) -> np.ndarray:
    """(C, G): the weighted means of a (C, P) table's columns in each group."""
    order, starts = np.concatenate(groups), np.cumsum([0, *map(len, groups[:-1])])
    weights = weights[order]
    return np.add.reduceat(table.take(order, axis=1) * weights, starts, axis=1) / np.add.reduceat(
        weights, starts
    )
