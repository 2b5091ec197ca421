"""Compiling ahead of the first frame."""

import cv2
import numpy as np

from ._support.compiling import with_kernels
from .config import Config
from .foreground.aperture import unmeasurable
from .frames.picture import Picture
from .objects.regions import boxes_within
from .segmenter import Segmenter
from .superpixels.tiling import Tiling

AT_REST = "{} at rest"
"""The group of a preset's kernels that a fixed camera needs."""


def warm_up(config: Config | None = None) -> None:
    """Compile, or load from the cache, every kernel that these settings use."""
    with_kernels(config.preset if config else "default", lambda: _rehearse(config))


def warm_up_at_rest(config: Config) -> None:
    """The same for what a fixed camera needs. The others load when called, which a file can wait for."""
    with_kernels(AT_REST.format(config.preset), lambda: _rehearse(config, moving=False), then=config.preset)


def _rehearse(config: Config | None, *, moving: bool = True) -> None:
    """Segment a few small frames, in which a patch crosses a texture. A `moving` camera pans, then drives."""
    if moving:
        _rehearse(config, moving=False)
    segmenter = Segmenter(
        config=config,
        watch=(),
        ignore=(),
        ignore_mask=None,
        sensitivity=0.5,
        min_size=0.001,
        working_size=96,
        interim_frames="never",
        superpixels=200,
    )
    noise = np.random.default_rng(0).integers(0, 256, (24, 40, 3), np.uint8)
    texture = cv2.resize(noise, (160, 96), interpolation=cv2.INTER_CUBIC)
    for step in range(6):
        frame = texture[:80, step * moving : step * moving + 112] // 2
        frame[24:56, 20 + 3 * step : 52 + 3 * step] = texture[64:, 128:] // (2, 2, 1)
        result = segmenter.update(frame)
        _ = result.labels, result.objects, result.clusters.summaries
        _ = moving and (result.alpha, result.clusters.regions)
    # Only blobs that nearly touch reach this kernel.
    boxes_within(np.zeros((1, 4), np.float32), np.arange(1), np.arange(1), 1.0)
    if not moving:
        return
    # The camera drives between a floor and a ceiling.
    x, y = np.meshgrid(np.arange(-55.5, 56, dtype=np.float32), np.arange(-39.5, 40, dtype=np.float32))
    depth = 1 / np.maximum(np.abs(y), 8)
    for step in range(3):
        places = 30 * x * depth, 1500 * depth + 2 * step
        view = cv2.remap(texture, *places, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT)
        _ = segmenter.update(view).time_to_contact
    # Only a travelling camera reaches this kernel.
    picture = Picture.from_frame(frame, 96)
    superpixels = Tiling.cut(picture, segmenter.config).superpixels
    unmeasurable(superpixels, picture.grey, superpixels.centre)
