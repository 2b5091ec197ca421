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
    *("under", "mean_change", "rest", "interval"),
    *sum(change.NAMES, ()),
    *(f"near_{name}" for name in change.NAMES[0]),
)
_LOWEST, _HIGHEST = 128 - 37, {False: 128 + 40, True: 128 + 64}
"""Between these levels of the superpixels' soft mask, a pixel is decided singly. Under a fixed camera the
background model can overrule a surer superpixel."""
_CHANGED = 112
"""So it is where the cues `change` and `novelty` of its 3x3 pixels sum to twice this."""
_NEAR, _UNDER = 1 / 64, 1 / 50
"""Shares of the picture's size: the side of the blur, and the distance at which `under` looks."""
_F = np.float32


def pixel_cues(
    superpixels: Superpixels,
    cues: Cues,
    bins: np.ndarray,
    colours: np.ndarray,
    shifts: np.ndarray,
    before: np.ndarray,
    comparison: Comparison,
    *,
    fixed: bool,
) -> tuple[np.ndarray, np.ndarray, Cues]:
    """The soft mask that the superpixels give, the flat indices of N doubtful pixels, and their uint8 cues.

    `cues` are the superpixels', and `colours` the log-odds of the colour `bins`. The soft mask
    `before` is read at the superpixels' (K, 2) `shifts`.
    """
    labels, (h, w) = superpixels.labels.ravel(), superpixels.labels.shape
    size = (h * w) ** 0.5
    own, table = np.empty((h, w, 4), np.uint8), np.empty((2, len(superpixels)), np.int32)
    levels = cv2.convertScaleAbs(colours, alpha=LEVELS_PER_ODDS, beta=128).ravel()
    _paint(labels, cues["context"], cues["motion"], shifts, bins.ravel(), levels, before, table, _words(own))
    blurred = cv2.blur(own, (max(round(_NEAR * size) | 1, 3),) * 2)
    images = tuple(map(_words, (*comparison.images, comparison.near)))
    places, doubtful = comparison.places.ravel(), np.empty(h * w, np.bool_)
    _mark_doubtful(_words(blurred), images[3], places, _HIGHEST[fixed], doubtful)
    pixels = np.flatnonzero(doubtful)

    words, rows = np.empty((len(_NAMES) // 4, len(pixels)), np.uint32), w * max(round(_UNDER * size), 1)
    shared = int(255 * cues["rest"][0]) << 16 | int(255 * cues["interval"][0]) << 24
    _gather(_words(own), _words(blurred), labels, cues["change"], shared, rows, images, places, pixels, words)
    values = np.empty((len(_NAMES), len(pixels)), np.uint8)
    _unpack(words, values)
    return cv2.extractChannel(blurred, 0), pixels, dict(zip(_NAMES, values, strict=True))


def _words(image: np.ndarray) -> np.ndarray:
    """A uint8 (h, w, 4) image as one flat uint32 for each pixel."""
    return image.view(np.uint32).reshape(-1)


@kernel
def _level(odds: _F) -> np.int32:
    return np.int32(min(max(odds, _F(-CERTAIN)), _F(CERTAIN)) * _F(LEVELS_PER_ODDS) + _F(128))


@kernel
def _paint(
    labels: np.ndarray,
    context: np.ndarray,
    motion: np.ndarray,
    shifts: np.ndarray,
    bins: np.ndarray,
    colours: np.ndarray,
    before: np.ndarray,
    table: np.ndarray,
    image: np.ndarray,
) -> None:
    levels, steps, earlier = table[0], table[1], before.reshape(-1)
    for n in range(len(context)):
        levels[n] = _level(context[n]) | _level(motion[n]) << 8
        steps[n] = np.rint(shifts[n, 0]) + np.rint(shifts[n, 1]) * before.shape[1]
    for i in range(len(labels)):
        k = np.uint32(labels[i])
        source = np.uint32(min(max(i + steps[k], 0), len(labels) - 1))
        image[i] = levels[k] | np.uint32(colours[np.uint32(bins[i])]) << 16 | np.uint32(earlier[source]) << 24


@kernel
def _mark_doubtful(
    blurred: np.ndarray, changes: np.ndarray, places: np.ndarray, highest: int, doubtful: np.ndarray
) -> None:
    for i in range(len(blurred)):
        level, word = np.int32(blurred[i] & 255), changes[np.uint32(places[i])]
        changed = np.int32(word & 255) + np.int32(word >> 8 & 255) > 2 * _CHANGED
        held = np.int32(blurred[i] >> 24) > 128
        doubtful[i] = ((level > _LOWEST) | changed | held) & (level < highest)


@kernel
def _gather(
    own: np.ndarray,
    blurred: np.ndarray,
    labels: np.ndarray,
    changes: np.ndarray,
    shared: int,
    rows: int,
    images: tuple[np.ndarray, ...],
    places: np.ndarray,
    pixels: np.ndarray,
    words: np.ndarray,
) -> None:
    """`under` is the level that many `rows` above, less that below, since shadows lie under things."""
    first, second, third, fourth = images
    for n in range(len(pixels)):
        i = np.uint32(pixels[n])
        above, below = np.uint32(max(pixels[n] - rows, 0)), np.uint32(min(pixels[n] + rows, len(own) - 1))
        under = (256 + np.int32(blurred[above] & 255) - np.int32(blurred[below] & 255)) >> 1
        mean, place = np.int32(_F(255) * changes[np.uint32(labels[i])]), np.uint32(places[i])
        words[0, n], words[1, n], words[2, n] = own[i], blurred[i], under | mean << 8 | shared
        words[3, n], words[4, n] = first[place], second[place]
        words[5, n], words[6, n] = third[place], fourth[place]


@kernel
def _unpack(words: np.ndarray, values: np.ndarray) -> None:
    for row in range(len(values)):
        source, into, shift = words[row >> 2], values[row], np.uint32(8 * (row & 3))
        for n in range(len(source)):
            into[n] = np.uint8(source[n] >> shift)
