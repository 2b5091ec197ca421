"""What best-first merging knows of each superpixel and of each boundary between two."""

import numpy as np

from .._support.jit import kernel
from ..config import Config
from ..superpixels.graph import Superpixels

LOOKS = 6
"""Numbers that describe a superpixel: log lightness, a, b, log contrast, and two for the grain."""
LENGTH, CONTRAST, JUMP, APART, TOGETHER = range(5)
"""A boundary's columns. Each is a sum along it, so that boundaries add up when regions merge."""

_LIGHTNESS_SCALE = 1.4
"""Distance between two looks for each factor of e in lightness."""
_CHROMA_SCALE = 0.18
"""The same for each unit of a or b."""
_JUMP_FLOOR = 0.001
"""Flow difference between neighbours that counts fully in a still scene, in sides of the picture."""
_JUMP_SHARE = 2.4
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

    They are the colour step across it, the jump in `smooth_flow`, and votes to keep its sides apart or
    together, from their (K,) `origins` in the previous frame and their (K,) moving `objects`. `trust`, in
    0..1, weighs all that rests on the flow.
    """
    side = superpixels.labels.size**0.5
    sample = np.sort(smooth_flow[::15], axis=0)
    pan = sample[len(sample) // 2]
    votes = trust * config.merge_memory, config.merge_objects
    steps = config.merge_boundary, 1 / config.lightness_weight, trust * config.merge_motion
    found = np.empty((len(superpixels.edges), 5), np.float32)
    weights = np.array([*steps, *votes, side], np.float32)
    _measure(
        superpixels.edges,
        superpixels.contact,
        superpixels.lab,
        smooth_flow,
        pan,
        origins,
        objects,
        weights,
        found,
    )
    return found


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
    contact: np.ndarray,
    lab: np.ndarray,
    flow: np.ndarray,
    pan: np.ndarray,
    origins: np.ndarray,
    objects: np.ndarray,
    weights: np.ndarray,
    found: np.ndarray,
) -> None:
    """Speeds are taken against `pan`, the median flow."""
    colour, lightness, motion = weights[0], weights[1], weights[2]
    memory, moving, side = weights[3], weights[4], weights[5]
    floor, share = np.float32(_JUMP_FLOOR * side), np.float32(_JUMP_SHARE / 2**0.5)
    for e in range(len(edges)):
        a, b = np.uint32(edges[e, 0]), np.uint32(edges[e, 1])
        step, jump, speed = (lightness * (lab[a, 0] - lab[b, 0])) ** 2, np.float32(0), np.float32(0)
        for c in range(2):
            step += (lab[a, c + 1] - lab[b, c + 1]) ** 2
            jump += (flow[a, c] - flow[b, c]) ** 2
            speed += (flow[a, c] - pan[c]) ** 2 + (flow[b, c] - pan[c]) ** 2
        length, parted, split = contact[e] / side, origins[a] != origins[b], objects[a] != objects[b]
        found[e, LENGTH] = length
        found[e, CONTRAST] = length * colour * np.sqrt(step)
        found[e, JUMP] = (
            length * motion * min(np.sqrt(jump) / (floor + share * np.sqrt(speed)), np.float32(1))
        )
        found[e, APART] = length * (memory * parted + moving * split)
        found[e, TOGETHER] = length * (memory * (not parted) + moving * ((objects[a] > 0) & (not split)))
