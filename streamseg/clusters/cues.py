"""What best-first merging knows of each superpixel and of each boundary between two."""

import numpy as np

from ..config import Config
from ..jit import kernel
from ..superpixels.graph import Superpixels

LOOKS = 6
"""Numbers that describe a superpixel: log lightness, a, b, log contrast, and two for the grain."""
LENGTH, CONTRAST, JUMP, APART, TOGETHER = range(5)
"""A boundary's columns. Each is a sum along it, so that boundaries add up when regions merge."""

_LIGHTNESS_SCALE = 1.6
"""Distance between two looks for each factor of e in lightness."""
_CHROMA_SCALE = 0.2
"""The same for each unit of a or b."""
_JUMP_FLOOR = 0.3
"""Flow difference between neighbours that is a full motion boundary in a still scene, at 320 px."""
_JUMP_SHARE = 2.0
"""What that grows by with the flow around it, since flow errs in proportion to its length."""


def looks(grey: np.ndarray, superpixels: Superpixels, config: Config) -> np.ndarray:
    """float32 (K, 6), scaled so that Euclidean distance means unlikeness.

    Contrast is the mean gradient over the brightness, so it is the same in sun and shade. The grain is
    how far the gradient prefers one axis to the other, and one diagonal to the other.
    """
    sums = np.zeros((len(superpixels), 6), np.int32)
    _sum_gradients(grey, superpixels.labels, sums)
    found = np.empty((len(superpixels), LOOKS), np.float32)
    scales = [_LIGHTNESS_SCALE, _CHROMA_SCALE, config.merge_texture, config.merge_grain]
    _describe(sums, superpixels.lab, config.lightness_weight, np.array(scales, np.float32), found)
    return found


def boundaries(
    superpixels: Superpixels,
    smooth_flow: np.ndarray,
    origins: np.ndarray,
    objects: np.ndarray,
    trust: float,
    config: Config,
) -> np.ndarray:
    """float32 (E, 5): each edge's length as a share of the picture's side, and four cues times that length.

    They are the colour step across it, the jump in `smooth_flow` (1 is a full motion boundary), and votes
    to keep its sides apart or together from their (K,) `origins` in the previous frame and their (K,)
    moving `objects`. `trust`, in 0..1, weighs all that rests on the flow.
    """
    side = superpixels.labels.size**0.5
    flow = (smooth_flow - _median(smooth_flow)) * np.float32(320 / side)
    weights = [config.merge_boundary, config.merge_motion, trust * config.merge_memory, config.merge_objects]
    found = np.empty((len(superpixels.edges), 5), np.float32)
    _measure(
        superpixels.edges,
        superpixels.contact / np.float32(side),
        superpixels.lab / np.array([config.lightness_weight, 1, 1], np.float32),
        flow,
        origins,
        objects,
        np.array([*weights, trust, _JUMP_FLOOR, _JUMP_SHARE], np.float32),
        found,
    )
    return found


def _median(flow: np.ndarray) -> np.ndarray:
    """Of a sample: it stands for the camera's pan, and need not be exact."""
    sample = np.sort(flow[::7], axis=0)
    return sample[len(sample) // 2]


@kernel
def _sum_gradients(grey: np.ndarray, labels: np.ndarray, sums: np.ndarray) -> None:
    """Over every second row: pixels, brightness, and the absolute gradient in four directions."""
    for y in range(1, grey.shape[0] - 1, 2):
        above, row, below = grey[y - 1], grey[y], grey[y + 1]
        for x in range(grey.shape[1] - 2):
            k = np.uint32(labels[y, x + 1])
            across, down = np.int64(row[x + 2]) - row[x], np.int64(below[x + 1]) - above[x + 1]
            middle = row[x + 1]
            sums[k, 0] += 1
            sums[k, 1] += middle
            sums[k, 2] += abs(across)
            sums[k, 3] += abs(down)
            sums[k, 4] += abs(across + down)
            sums[k, 5] += abs(across - down)


@kernel
def _describe(
    sums: np.ndarray, lab: np.ndarray, lightness_weight: float, scales: np.ndarray, found: np.ndarray
) -> None:
    """The small numbers added are in grey levels or units of L: they keep noise in the dark from counting."""
    for k in range(len(sums)):
        pixel = 1 / max(sums[k, 0], 1)
        across, down = sums[k, 2] * pixel, sums[k, 3] * pixel
        falling, rising = sums[k, 4] * pixel * 0.5**0.5, sums[k, 5] * pixel * 0.5**0.5
        gradient = (across + down + falling + rising) / 4
        found[k, 0] = scales[0] * np.log(np.float32(lab[k, 0] / lightness_weight + 8))
        found[k, 1] = scales[1] * lab[k, 1]
        found[k, 2] = scales[1] * lab[k, 2]
        found[k, 3] = scales[2] * np.log(np.float32((gradient + 1) / (sums[k, 1] * pixel + 20)))
        found[k, 4] = scales[3] * (across - down) / (gradient + 2)
        found[k, 5] = scales[3] * (falling - rising) / (gradient + 2)


@kernel
def _measure(
    edges: np.ndarray,
    lengths: np.ndarray,
    lab: np.ndarray,
    flow: np.ndarray,
    origins: np.ndarray,
    objects: np.ndarray,
    weights: np.ndarray,
    found: np.ndarray,
) -> None:
    colour, motion, memory, moving = weights[0], weights[1], weights[2], weights[3]
    trust, floor, share = weights[4], weights[5], weights[6]
    for e in range(len(edges)):
        a, b = np.uint32(edges[e, 0]), np.uint32(edges[e, 1])
        step = (lab[a, 0] - lab[b, 0]) ** 2 + (lab[a, 1] - lab[b, 1]) ** 2 + (lab[a, 2] - lab[b, 2]) ** 2
        jump = np.sqrt((flow[a, 0] - flow[b, 0]) ** 2 + (flow[a, 1] - flow[b, 1]) ** 2)
        speed = np.sqrt((flow[a, 0] ** 2 + flow[a, 1] ** 2 + flow[b, 0] ** 2 + flow[b, 1] ** 2) / 2)
        parted, split = origins[a] != origins[b], objects[a] != objects[b]
        found[e, LENGTH] = lengths[e]
        found[e, CONTRAST] = lengths[e] * colour * np.sqrt(step)
        found[e, JUMP] = lengths[e] * motion * trust * min(jump / (floor + share * speed), 1)
        found[e, APART] = lengths[e] * (memory * parted + moving * split)
        found[e, TOGETHER] = lengths[e] * (memory * (not parted) + moving * (objects[a] > 0 and not split))
