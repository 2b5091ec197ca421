"""What merging knows of each superpixel, and of each boundary between two."""

from typing import NamedTuple

import numpy as np

from .._support.jit import kernel
from ..config import Config
from ..superpixels.graph import Superpixels

# Other modules' kernels freeze these numbers. After changing them, delete this folder's __pycache__.
FEATURES = 7
LIGHTNESS, A, B, TEXTURE, AXIAL, DIAGONAL, GROUND = range(FEATURES)
"""A superpixel's feature vector."""
LENGTH, CONTRAST, JUMP, HOOF, SAME, STEP = range(6)
"""A boundary's columns; `STEP` is the first of `FEATURES`. They are sums along it, so boundaries add up."""
COLUMNS = STEP + FEATURES

_LIGHTNESS_SCALE = 1.8
"""Feature distance for each factor of e in lightness."""
_CHROMA_SCALE = 0.12
"""The same for each unit of a or b."""
GROUND_SCALE = 0.6
"""The same between the ground and anything else."""
_GRADIENT_NOISE = 4.5
"""Grey levels of gradient below which its direction means little."""
_JUMP_FLOOR = 0.001
"""Flow difference between neighbours that counts fully in a still scene, in sides of the picture."""
_JUMP_SHARE = 1.7
"""What that grows by with the flow around it, since flow errs in proportion to its length."""


class Boundaries(NamedTuple):
    """The E boundaries between superpixels, or between regions."""

    pairs: np.ndarray
    """int32 (E, 2): the two sides, lower number first."""
    sums: np.ndarray
    """float32 (E, COLUMNS)."""


def describe(grey: np.ndarray, superpixels: Superpixels, ground: np.ndarray, config: Config) -> np.ndarray:
    """float32 (K, FEATURES), scaled so that Euclidean distance measures dissimilarity.

    With g0, g45, g90 and g135 the mean absolute gradients inside a superpixel by direction, g their mean
    and I its brightness, the features are, but for small terms that keep noise from counting:

    - ln L, a and b;
    - texture, ln(g / I), which is the same in sun and shade;
    - orientation, (g0 - g90) / g and (g45 - g135) / g;
    - bool (K,) `ground`.
    """
    sums = np.zeros((len(superpixels), 6), np.int64)
    _sum_gradients(grey, superpixels.labels, sums)
    features = np.zeros((len(superpixels), FEATURES), np.float32)
    scales = [_LIGHTNESS_SCALE, _CHROMA_SCALE, config.merge_texture, config.merge_grain, _GRADIENT_NOISE]
    _appearance(sums, superpixels.lab, config.lightness_weight, np.array(scales, np.float32), features)
    features[ground, GROUND] = GROUND_SCALE
    return features


def measure_boundaries(
    superpixels: Superpixels,
    features: np.ndarray,
    residual_flow: np.ndarray,
    clusters: np.ndarray,
    covered: np.ndarray,
    trust: float,
    config: Config,
) -> Boundaries:
    """The boundaries between superpixels that are not `covered` by a moving object.

    `LENGTH` is in sides of the picture. The other columns are that times: the colour step across the
    boundary; the jump in (K, 2) `residual_flow` over the flow's length, weighted by `trust` in 0..1; 0 for
    `HOOF`; whether both sides are in one of the (K,) `clusters`; and the signed step in each feature.
    """
    pairs, sums = np.empty_like(superpixels.edges), np.empty((len(superpixels.edges), COLUMNS), np.float32)
    side = superpixels.labels.size**0.5
    motion = trust * config.merge_motion
    weights = np.array([config.merge_boundary, 1 / config.lightness_weight, motion, side], np.float32)
    graph = superpixels.edges, superpixels.contact, superpixels.lab
    count = _measure(*graph, features, residual_flow, clusters, covered, weights, pairs, sums)
    return Boundaries(pairs[:count], sums[:count])


@kernel
def _sum_gradients(grey: np.ndarray, labels: np.ndarray, sums: np.ndarray) -> None:
    """Over every second row: weight, brightness, and the absolute gradient in four directions.

    A pixel on a superpixel's rim hardly counts, or a flat area beside an edge would seem textured.
    """
    for y in range(1, grey.shape[0] - 1, 2):
        above, row, below = grey[y - 1], grey[y], grey[y + 1]
        over, own, under = labels[y - 1], labels[y], labels[y + 1]
        for x in range(grey.shape[1] - 2):
            label = own[x + 1]
            inner = (
                (own[x] == label) & (own[x + 2] == label) & (over[x + 1] == label) & (under[x + 1] == label)
            )
            k, weight = np.uint32(label), 1 + 49 * inner
            across = weight * (np.int64(row[x + 2]) - row[x])
            down = weight * (np.int64(below[x + 1]) - above[x + 1])
            sums[k, 0] += weight
            sums[k, 1] += weight * row[x + 1]
            sums[k, 2] += abs(across)
            sums[k, 3] += abs(down)
            sums[k, 4] += abs(across + down)
            sums[k, 5] += abs(across - down)


@kernel
def _appearance(
    sums: np.ndarray, lab: np.ndarray, lightness_weight: float, scales: np.ndarray, features: np.ndarray
) -> None:
    """The small numbers added are in grey levels or units of L: they keep noise in the dark from counting."""
    lightness, chroma, texture, orientation, noise = scales[0], scales[1], scales[2], scales[3], scales[4]
    for k in range(len(sums)):
        pixel = 1 / max(sums[k, 0], 1)
        across, down = sums[k, 2] * pixel, sums[k, 3] * pixel
        falling, rising = sums[k, 4] * pixel * 0.5**0.5, sums[k, 5] * pixel * 0.5**0.5
        gradient = (across + down + falling + rising) / 4
        features[k, LIGHTNESS] = lightness * np.log(np.float32(lab[k, 0] / lightness_weight + 8))
        features[k, A] = chroma * lab[k, 1]
        features[k, B] = chroma * lab[k, 2]
        features[k, TEXTURE] = texture * np.log(np.float32((gradient + 1) / (sums[k, 1] * pixel + 20)))
        features[k, AXIAL] = orientation * (across - down) / (gradient + noise)
        features[k, DIAGONAL] = orientation * (falling - rising) / (gradient + noise)


@kernel
def _measure(
    edges: np.ndarray,
    contact: np.ndarray,
    lab: np.ndarray,
    features: np.ndarray,
    flow: np.ndarray,
    clusters: np.ndarray,
    covered: np.ndarray,
    weights: np.ndarray,
    pairs: np.ndarray,
    sums: np.ndarray,
) -> int:
    colour, lightness, motion, side = weights[0], weights[1], weights[2], weights[3]
    floor, share, count = np.float32(_JUMP_FLOOR * side), np.float32(_JUMP_SHARE), 0
    for e in range(len(edges)):
        a, b, n = np.uint32(edges[e, 0]), np.uint32(edges[e, 1]), np.uint32(count)
        if covered[a] | covered[b]:
            continue
        step, jump, speed = (lightness * (lab[a, 0] - lab[b, 0])) ** 2, np.float32(0), np.float32(0)
        for c in range(2):
            step += (lab[a, c + 1] - lab[b, c + 1]) ** 2
            jump += (flow[a, c] - flow[b, c]) ** 2
            speed += flow[a, c] ** 2 + flow[b, c] ** 2
        length = contact[e] / side
        pairs[n, 0], pairs[n, 1], sums[n, LENGTH] = a, b, length
        sums[n, CONTRAST] = length * colour * np.sqrt(step)
        sums[n, JUMP] = length * motion * min(np.sqrt(jump) / (floor + share * np.sqrt(speed)), np.float32(1))
        sums[n, HOOF], sums[n, SAME] = 0, length * (clusters[a] == clusters[b])
        for c in range(FEATURES):
            sums[n, STEP + c] = length * (features[b, c] - features[a, c])
        count += 1
    return count
