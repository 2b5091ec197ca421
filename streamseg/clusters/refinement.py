"""Moves superpixels at the clusters' edges to the side that explains them better."""

import numpy as np

from .._support.jit import kernel
from .features import CONTRAST, FEATURES, GROUND, JUMP, LENGTH, Boundaries

SMALLEST = 0.001
"""The share of the picture under which a group dissolves into its neighbours."""
_VARIANCE_FLOOR = 0.15
"""Added to the variance of each of a group's features."""
_SMOOTHNESS = 700.0
"""What a blank boundary as long as the picture's side costs, in squared standard deviations."""
_FALL = 4.0
"""How fast that cost falls with the boundary's contrast and jump in flow."""
_RIVALS = 3
"""Other groups that one superpixel can choose among."""


def refine(
    groups: np.ndarray, features: np.ndarray, areas: np.ndarray, boundaries: Boundaries, rounds: int
) -> np.ndarray:
    """int32 (K,) `groups`, in 0..G-1, after rounds of iterated conditional modes (Besag 1986).

    A superpixel takes the group, its own or a neighbour's, with the least sum((f - mean)² / variance +
    ln variance) plus a contrast-sensitive Potts cost. It crosses to the other side of the ground's edge
    only if its group dissolves. float32 (K,) `areas` are shares of the picture.
    """
    groups = groups.astype(np.int32)
    constants = np.array([_SMOOTHNESS, _FALL, _VARIANCE_FLOOR], np.float32)
    models = np.empty((groups.max() + 1, 3, FEATURES))
    rivals, support = (
        np.empty((len(groups), _RIVALS + 1), np.int32),
        np.empty((len(groups), _RIVALS + 1), np.float32),
    )
    for _ in range(rounds):
        _fit(groups, features, areas, constants, models)
        _move(groups, features, *boundaries, constants, models, rivals, support)
    return groups


@kernel
def _fit(
    groups: np.ndarray, features: np.ndarray, areas: np.ndarray, constants: np.ndarray, models: np.ndarray
) -> None:
    """Each group's means, inverse variances and, first in the third row, log determinant."""
    for g in range(len(models)):
        for c in range(FEATURES):
            models[g, 0, c] = models[g, 1, c] = models[g, 2, c] = 0
    for k in range(len(groups)):
        own = np.uint32(groups[k])
        models[own, 2, 1] += areas[k]
        for c in range(FEATURES):
            value = np.float64(features[k, c])
            models[own, 0, c] += areas[k] * value
            models[own, 1, c] += areas[k] * value * value
    for g in range(len(models)):
        area, volume = max(models[g, 2, 1], 1e-12), 1.0
        for c in range(FEATURES):
            mean = models[g, 0, c] / area
            variance = models[g, 1, c] / area - mean * mean + constants[2]
            models[g, 0, c], models[g, 1, c] = mean, 1 / variance
            volume *= variance
        models[g, 2, 0] = np.log(volume) + 1e9 * (area < SMALLEST)


@kernel
def _move(
    groups: np.ndarray,
    features: np.ndarray,
    pairs: np.ndarray,
    sums: np.ndarray,
    constants: np.ndarray,
    models: np.ndarray,
    rivals: np.ndarray,
    support: np.ndarray,
) -> None:
    for k in range(len(groups)):
        for slot in range(_RIVALS + 1):
            rivals[k, slot], support[k, slot] = -1, 0
        rivals[k, 0] = groups[k]
    for e in range(len(pairs)):
        length = sums[e, LENGTH]
        bond = constants[0] * length * length / (length + constants[1] * (sums[e, CONTRAST] + sums[e, JUMP]))
        for end in range(2):
            side, other = np.uint32(pairs[e, end]), groups[np.uint32(pairs[e, 1 - end])]
            for slot in range(_RIVALS + 1):
                if rivals[side, slot] == other or rivals[side, slot] < 0:
                    rivals[side, slot] = other
                    support[side, slot] += bond
                    break
    for k in range(len(groups)):
        lowest = 1e30
        for slot in range(_RIVALS + 1 if rivals[k, 1] >= 0 else 0):
            g = rivals[k, slot]
            if g < 0:
                break
            cost = models[g, 2, 0] - support[k, slot]
            if slot and features[k, GROUND] * models[g, 0, GROUND] < 0:
                cost += 1e6
            for c in range(FEATURES):
                cost += (features[k, c] - models[g, 0, c]) ** 2 * models[g, 1, c]
            if cost < lowest:
                lowest, groups[k] = cost, g
