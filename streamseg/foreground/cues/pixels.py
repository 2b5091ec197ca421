"""The cues of single pixels, where the superpixels leave doubt or the picture has changed."""

import cv2
import numpy as np

from ..._support.jit import kernel
from ...superpixels.graph import Superpixels
from ..evidence import CERTAIN, LEVELS_PER_ODDS
from ..perceptron import Cues
from . import change
from .background import Comparison

_OWN = ("context", "motion", "colour", "before")
_NAMES = (
    *_OWN,
    *(f"near_{name}" for name in _OWN),
    *sum(change.NAMES, ()),
    *(f"near_{name}" for name in change.NAMES[0] + change.NAMES[1]),
    *(f"wide_{name}" for name in change.NAMES[0]),
)
_DOUBTFUL = (128 - 3.0 * LEVELS_PER_ODDS, 128 + 4.0 * LEVELS_PER_ODDS)
"""Between these levels of the superpixels' blurred log-odds, a pixel is decided singly."""
_CHANGED = 115
"""So it is where the cues `change` and `novelty` of its 3x3 pixels sum to twice this."""
_NEAR, _WIDE = 1 / 64, 1 / 36
"""Sides of the windows, as shares of the picture's size."""


def pixel_cues(
    superpixels: Superpixels,
    context: np.ndarray,
    motion: np.ndarray,
    shifts: np.ndarray,
    bins: np.ndarray,
    colours: np.ndarray,
    before: np.ndarray,
    comparison: Comparison,
) -> tuple[np.ndarray, np.ndarray, Cues]:
    """The soft mask that the superpixels give, the flat indices of N doubtful pixels, and their uint8 cues.

    `context` and `motion` (K,) are the superpixels' log-odds, and `colours` those of the colour `bins`. The
    soft mask `before` is read at the superpixels' (K, 2) `shifts`.
    """
    h, w = shape = superpixels.labels.shape
    near, wide = ((max(round(share * (h * w) ** 0.5) | 1, 3),) * 2 for share in (_NEAR, _WIDE))
    levels = _levels(context).astype(np.uint32) | _levels(motion).astype(np.uint32) << 8
    steps = np.rint(shifts).astype(np.int32) @ np.array([1, w], np.int32)
    own = np.empty((h, w, 4), np.uint8)
    _paint(
        superpixels.labels.ravel(), levels, steps, bins.ravel(), _levels(colours), before.ravel(), _words(own)
    )
    blurred = cv2.blur(own, near)
    first, second, third = comparison.images
    images = first, second, third, cv2.blur(first, (3, 3)), cv2.blur(second, (3, 3)), cv2.blur(first, wide)
    places, pixels = comparison.places.ravel(), np.empty(h * w, np.int32)
    pixels = pixels[: _list_doubtful(_words(blurred), _words(images[3]), places, pixels)]
    words = np.empty((8, len(pixels)), np.uint32)
    _gather(tuple(map(_words, (own, blurred, *images))), pixels, places, words)
    values = np.empty((len(_NAMES), len(pixels)), np.uint8)
    _unpack(words, values)
    return cv2.extractChannel(blurred, 0).reshape(shape), pixels, dict(zip(_NAMES, values, strict=True))


def is_speck(cues: Cues) -> np.ndarray:
    """bool (N,): over 8 deviations from a well known, calm background, not by light, and alone in that."""
    new = (np.minimum(cues["change"], cues["novelty"]) > 170) & (cues["near_change"] > 150)
    surface = np.maximum(cues["hue_change"], cues["texture_change"]) > 150
    return new & surface & (cues["known"] > 130) & (cues["restless"] < 110) & (cues["wide_change"] < 140)


def _levels(odds: np.ndarray) -> np.ndarray:
    return (np.clip(odds, -CERTAIN, CERTAIN) * LEVELS_PER_ODDS + 128).astype(np.uint8)


def _words(image: np.ndarray) -> np.ndarray:
    """A uint8 (h, w, 4) image as one flat uint32 for each pixel."""
    return image.view(np.uint32).reshape(-1)


@kernel
def _paint(
    labels: np.ndarray,
    levels: np.ndarray,
    steps: np.ndarray,
    bins: np.ndarray,
    colours: np.ndarray,
    before: np.ndarray,
    image: np.ndarray,
) -> None:
    for i in range(len(labels)):
        k = np.uint32(labels[i])
        source = np.uint32(min(max(i + steps[k], 0), len(labels) - 1))
        image[i] = levels[k] | np.uint32(colours[np.uint32(bins[i])]) << 16 | np.uint32(before[source]) << 24


@kernel
def _list_doubtful(blurred: np.ndarray, changes: np.ndarray, places: np.ndarray, pixels: np.ndarray) -> int:
    count = 0
    for i in range(len(blurred)):
        level, word = blurred[i] & 255, changes[np.uint32(places[i])]
        changed = (word & 255) + (word >> 8 & 255) > 2 * _CHANGED
        held = blurred[i] >> 24 > 128
        pixels[np.uint32(count)] = i
        count += ((level > _DOUBTFUL[0]) | changed | held) & (level < _DOUBTFUL[1])
    return count


@kernel
def _gather(
    images: tuple[np.ndarray, ...], pixels: np.ndarray, places: np.ndarray, words: np.ndarray
) -> None:
    """The first two images are in the picture's coordinates, and the others in the background model's."""
    for which in range(len(images)):
        image, into = images[which], words[which]
        for n in range(len(pixels)):
            i = np.uint32(pixels[n])
            into[n] = image[i if which < 2 else np.uint32(places[i])]


@kernel
def _unpack(words: np.ndarray, values: np.ndarray) -> None:
    for row in range(len(values)):
        source, into, shift = words[row >> 2], values[row], np.uint32(8 * (row & 3))
        for n in range(len(source)):
            into[n] = np.uint8(source[n] >> shift)
