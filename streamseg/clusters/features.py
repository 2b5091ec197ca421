"""What merging knows of each superpixel, and of each boundary between two."""

from typing import NamedTuple

import numpy as np

from .._support.jit import kernel
from .._support.lanes import add_values
from ..config import Config
from ..geometry.result import Geometry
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
_CHROMA_SCALE = 10.0
"""The same for each unit of a / L or b / L."""
_RESTING_COLOUR = 1.5
"""Both are this many times higher in a scene at rest, where no jump in the flow marks an edge."""
_GROUND_SCALE = 0.3
"""Feature distance for each unit of footing."""
_GRADIENT_NOISE = 4.5
"""Grey levels of gradient below which its direction means little."""
_JUMP_FLOOR = 0.001
"""Flow difference between neighbours that counts fully in a still scene, in sides of the picture."""
_JUMP_SHARE = 1.7
"""What that grows by with the flow around it, since flow errs in proportion to its length."""
_NO_GROUND = 0.06
"""Below this belief that it is ground, a superpixel is surely none."""


class Boundaries(NamedTuple):
    """The E boundaries between superpixels, or between regions."""

    pairs: np.ndarray
    """int32 (E, 2): the two sides, lower number first."""
    sums: np.ndarray
    """float32 (E, COLUMNS)."""


def find_footing(ground: np.ndarray, geometry: Geometry) -> np.ndarray:
    """(K,): 1 on bool (K,) `ground`, -1 on what is surely no ground, and 0 on the doubtful rim between."""
    belief = geometry.cues.get("ground", 0.0)
    return np.where(ground, 1, -1 * (belief < _NO_GROUND))


def describe(
    grey: np.ndarray, superpixels: Superpixels, footing: np.ndarray, config: Config, *, resting: bool = False
) -> np.ndarray:
    """float32 (K, FEATURES), scaled so that Euclidean distance measures dissimilarity.

    With g0, g45, g90 and g135 the mean absolute gradients inside a superpixel by direction, g their mean
    and I its brightness, the features are, but for small terms that keep noise from counting:

    - ln L, a / L and b / L, so that a dark hedge still differs from a dark road;
    - texture, ln(g / I), which is the same in sun and shade;
    - orientation, (g0 - g90) / g and (g45 - g135) / g;
    - (K,) `footing`, from `find_footing`.
    """
    sums = np.zeros((len(superpixels), 8), np.float32)
    _sum_gradients(grey, superpixels.labels, sums)
    features = np.zeros((len(superpixels), FEATURES), np.float32)
    colour = _RESTING_COLOUR if resting else 1
    scales = [
        colour * _LIGHTNESS_SCALE,
        colour * _CHROMA_SCALE,
        config.merge_texture,
        config.merge_grain,
        _GRADIENT_NOISE,
    ]
    _appearance(sums, superpixels.lab, config.lightness_weight, np.array(scales, np.float32), features)
    features[:, GROUND] = _GROUND_SCALE * footing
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
    """Over every second row: the absolute gradient in four directions, weight and brightness.

    A pixel on a superpixel's rim hardly counts, or a flat area beside an edge would seem textured.
    """
    for y in range(1, grey.shape[0] - 1, 2):
        above, row, below = grey[y - 1], grey[y], grey[y + 1]
        over, own, under = labels[y - 1], labels[y], labels[y + 1]
        for column in range(1, grey.shape[1] - 1):
            left, x, right = np.uint32(column - 1), np.uint32(column), np.uint32(column + 1)
            k, zero = own[x], np.float32(0)
            weight = np.float32(
                1 + 49 * ((own[left] == k) & (own[right] == k) & (over[x] == k) & (under[x] == k))
            )
            across = weight * (np.float32(row[right]) - np.float32(row[left]))
            down = weight * (np.float32(below[x]) - np.float32(above[x]))
            add_values(sums, 8 * k, abs(across), abs(down), abs(across + down), abs(across - down))
            add_values(sums, 8 * k + 4, weight, weight * np.float32(row[x]), zero, zero)


@kernel
def _appearance(
    sums: np.ndarray, lab: np.ndarray, lightness_weight: float, scales: np.ndarray, features: np.ndarray
) -> None:
    """The small numbers added are in grey levels or units of L: they keep noise in the dark from counting."""
    lightness, chroma, texture, orientation, noise = scales[0], scales[1], scales[2], scales[3], scales[4]
    for k in range(len(sums)):
        pixel, diagonal = np.float32(1) / max(sums[k, 4], np.float32(1)), np.float32(0.5**0.5)
        across, down = sums[k, 0] * pixel, sums[k, 1] * pixel
        falling, rising = sums[k, 2] * pixel * diagonal, sums[k, 3] * pixel * diagonal
        gradient = (across + down + falling + rising) * np.float32(0.25)
        level = np.float32(lab[k, 0] / lightness_weight + 8)
        features[k, LIGHTNESS] = lightness * np.log(level)
        features[k, A] = chroma * lab[k, 1] / (level + 12)
        features[k, B] = chroma * lab[k, 2] / (level + 12)
        features[k, TEXTURE] = texture * np.log(np.float32((gradient + 1) / (sums[k, 5] * pixel + 20)))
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
