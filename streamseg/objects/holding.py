"""An object that stops leaves no evidence, so its last silhouette stands in for it."""

from collections.abc import Iterable

import cv2
import numpy as np

from ..foreground.cues.residuals import Residuals
from ..geometry.estimator import Motion
from ..superpixels.graph import Superpixels
from .track import Track

_WHOLE = 0.6
"""Only an object that still has this share of its recent area has stopped; a smaller one is fading."""
_MIN_TRAVEL = 0.2
"""It must also have come this far, in its own radii."""
_UNDISTURBED = 2.5
"""A silhouette stays while its colours change no more than this many times as much as the picture's."""


def hold_still(track: Track, keys: np.ndarray, motion: Motion) -> None:
    """Keep the silhouette that a confirmed track had in the previous frame's (h, w) `keys`."""
    whole = track.region.area > _WHOLE * track.size and abs(track.travel) > _MIN_TRAVEL * track.radius
    if track.silhouette is None and track.id and track.accepted and whole and not track.absent:
        pixels = keys == track.key
        x, y, w, h = cv2.boundingRect(pixels.view(np.uint8))
        track.silhouette, track.corner = pixels[y : y + h, x : x + w].copy(), complex(x, y)
        track.corner -= motion.camera.step_at(track.region.centre)


def restore_held(
    tracks: Iterable[Track], superpixels: Superpixels, residuals: Residuals, motion: Motion, cover: np.ndarray
) -> None:
    """Draw into `cover` the silhouettes whose pixels have stayed as they were, and drop the others."""
    for track in tracks:
        if track.silhouette is None:
            continue
        track.corner -= motion.camera.step_at(track.region.centre)
        x, y = round(track.corner.real), round(track.corner.imag)
        window = np.s_[
            max(y, 0) : max(y + len(track.silhouette), 0), max(x, 0) : max(x + track.silhouette.shape[1], 0)
        ]
        rows, columns = cover[window].shape
        pixels = track.silhouette[max(-y, 0) :, max(-x, 0) :][:rows, :columns]
        limit = _UNDISTURBED * (np.median(residuals.disturbance) + 2)
        if (
            track.accepted
            and pixels.any()
            and residuals.disturbance[superpixels.labels[window][pixels]].mean() < limit
        ):
            cover[window][pixels] = 192
        else:
            track.silhouette = None
