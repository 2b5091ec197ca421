"""Merging of the fine superpixels, best pair first, and the tidying of the boundaries that it leaves."""

import numpy as np

from .._support.jit import kernel
from ..config import Config
from ..superpixels.graph import Superpixels
from .cues import APART, CONTRAST, JUMP, LENGTH, LOOKS, TOGETHER

_AREA, _POINTS, _MEAN, _VARIANCE = 0, 1, 2, 2 + LOOKS
"""A region's columns. Its area is a share of the picture's."""

_TOLERANCE = 0.25
"""How much the variety that two regions have in common excuses the difference between them."""
_SLACK = 1.1
"""A pair merges in a round if it costs at most this many times the cheapest pair of either region."""
_LEAST_COST = 1e-3
"""Makes regions of a flat area grow evenly, and so in few rounds."""
_FEWEST_POINTS = 3
"""Points that two regions need for their HOOF histories to be compared."""
_STILL = 0.3
"""Working pixels of flow that each point adds to one more bin, so that the noise of still points is alike."""
_VARIANCE_FLOOR = 0.15
"""Added to each variance of a group's look in tidying."""
_PULL = 800.0
"""What tidying pays, in squared standard deviations, for a blank boundary as long as the picture's side."""
_PULL_FALL = 7.0
"""How fast that price falls with the boundary's contrast and jump in flow."""
_RIVALS = 4
"""Groups that one superpixel can choose among."""


def merge_best_first(
    superpixels: Superpixels,
    looks: np.ndarray,
    boundaries: np.ndarray,
    hoof: np.ndarray,
    homes: np.ndarray,
    trust: float,
    config: Config,
) -> np.ndarray:
    """Each superpixel's group in 0..G-1, as int32 (K,).

    `looks` and `boundaries` come from `cues`. `hoof` (N, T_f, B) holds each point's own history, and is
    used up; `homes` (N,) is its superpixel. In each round, every two regions that are (nearly) each other's
    cheapest neighbour merge, unless that costs more than `merge_limit`.
    """
    count, edges = len(superpixels), superpixels.edges
    regions, pull = np.zeros((count, _VARIANCE + LOOKS), np.float32), np.empty(len(edges), np.float32)
    groups, rows = np.arange(count, dtype=np.int32), np.empty(count, np.int32)
    _start(superpixels.size / superpixels.labels.size, looks, boundaries, homes, regions, hoof, rows, pull)

    pairs, sums, costs = edges.copy(), boundaries.copy(), np.empty(len(edges), np.float32)
    first, cheapest = np.empty(count, np.int32), np.empty(count, np.float32)
    changed, chain = np.ones(count, np.bool_), np.empty(len(edges), np.int32)
    weights = np.array([config.merge_limit, config.merge_hoof * trust], np.float32)
    _merge(regions, hoof, rows, pairs, sums, costs, weights, groups, first, cheapest, changed, chain)

    rivals, support = np.empty((count, _RIVALS), np.int32), np.empty((count, _RIVALS), np.float32)
    for _ in range(config.merge_tidying):
        _tidy(regions, looks, edges, pull, groups, rivals, support)
    return (np.cumsum(np.bincount(groups) > 0, dtype=np.int32) - 1).take(groups)


@kernel
def _pool(hoof: np.ndarray, rows: np.ndarray, region: np.int64, row: np.int64) -> None:
    """Add a row of `hoof` to a region's history, which lives in the row of its first point."""
    if rows[region] < 0:
        rows[region] = row
    elif row >= 0:
        into = rows[region]
        for t in range(hoof.shape[1]):
            for i in range(hoof.shape[2]):
                hoof[into, t, i] += hoof[row, t, i]


@kernel
def _start(
    areas: np.ndarray,
    looks: np.ndarray,
    boundaries: np.ndarray,
    homes: np.ndarray,
    regions: np.ndarray,
    hoof: np.ndarray,
    rows: np.ndarray,
    pull: np.ndarray,
) -> None:
    """Make a region of each superpixel, and find how strongly each edge holds its sides in tidying."""
    for k in range(len(regions)):
        regions[k, _AREA], rows[k] = areas[k], -1
        for c in range(LOOKS):
            regions[k, _MEAN + c] = looks[k, c]
    for e in range(len(pull)):
        length = boundaries[e, LENGTH]
        pull[e] = _PULL * length**2 / (length + _PULL_FALL * (boundaries[e, CONTRAST] + boundaries[e, JUMP]))
    for point in range(len(homes)):
        regions[homes[point], _POINTS] += 1
        _pool(hoof, rows, np.int64(homes[point]), np.int64(point))


@kernel
def _unlike_motion(hoof: np.ndarray, a: int, b: int, still_a: float, still_b: float) -> float:
    """1 - D_h / sqrt(T_f), by Eq. 5 to 7 with d = -ln k, for two rows with one more bin each."""
    squares = 0.0
    for t in range(hoof.shape[1]):
        overlap, sum_a, sum_b = np.float32(0), np.float32(0), np.float32(0)
        for i in range(hoof.shape[2]):
            overlap += np.sqrt(hoof[a, t, i] * hoof[b, t, i])
            sum_a += hoof[a, t, i]
            sum_b += hoof[b, t, i]
        squares += (overlap + np.sqrt(still_a * still_b)) ** 2 / ((sum_a + still_a) * (sum_b + still_b))
    return 1 - np.sqrt(squares / hoof.shape[1])


@kernel
def _price(
    regions: np.ndarray,
    hoof: np.ndarray,
    rows: np.ndarray,
    pairs: np.ndarray,
    sums: np.ndarray,
    costs: np.ndarray,
    weights: np.ndarray,
    changed: np.ndarray,
) -> None:
    """Ward's criterion on the pair's unlikeness, over the root of their boundary, times the votes' odds."""
    one = np.float32(1)
    for e in range(len(pairs)):
        a, b = np.uint32(pairs[e, 0]), np.uint32(pairs[e, 1])
        if not changed[a] | changed[b]:
            continue
        distance = variety = np.float32(0)
        for c in range(LOOKS):
            distance += (regions[a, _MEAN + c] - regions[b, _MEAN + c]) ** 2
            variety += min(regions[a, _VARIANCE + c], regions[b, _VARIANCE + c])
        length = sums[e, LENGTH]
        unlike = distance / (one + np.float32(_TOLERANCE) * variety) + np.float32(_LEAST_COST)
        unlike += sums[e, CONTRAST] / length + (sums[e, JUMP] / length) ** 6
        points_a, points_b = regions[a, _POINTS], regions[b, _POINTS]
        if min(points_a, points_b) >= _FEWEST_POINTS:
            motion = _unlike_motion(hoof, rows[a], rows[b], _STILL * points_a, _STILL * points_b)
            unlike += weights[1] * np.float32(motion)
        ward = regions[a, _AREA] * regions[b, _AREA] / (regions[a, _AREA] + regions[b, _AREA])
        costs[e] = (
            unlike * ward * (length + sums[e, APART]) / (np.sqrt(length) * (length + sums[e, TOGETHER]))
        )


@kernel
def _contract(
    pairs: np.ndarray,
    sums: np.ndarray,
    costs: np.ndarray,
    groups: np.ndarray,
    changed: np.ndarray,
    first: np.ndarray,
    chain: np.ndarray,
) -> int:
    """Rename the edges' ends, drop inner edges and add up twins, found through a list for each region."""
    kept = 0
    for e in range(len(pairs)):
        a, b = groups[np.uint32(pairs[e, 0])], groups[np.uint32(pairs[e, 1])]
        a, b = np.uint32(min(a, b)), np.uint32(max(a, b))
        if a == b:
            continue
        if changed[a] | changed[b]:
            twin = first[a]
            while twin >= 0 and pairs[np.uint32(twin), 1] != b:
                twin = chain[np.uint32(twin)]
            if twin >= 0:
                for c in range(5):
                    sums[twin, c] += sums[e, c]
                continue
            chain[kept], first[a] = first[a], kept
        pairs[kept, 0], pairs[kept, 1], costs[kept] = a, b, costs[e]
        for c in range(5):
            sums[kept, c] = sums[e, c]
        kept += 1
    return kept


@kernel
def _merge(
    regions: np.ndarray,
    hoof: np.ndarray,
    rows: np.ndarray,
    pairs: np.ndarray,
    sums: np.ndarray,
    costs: np.ndarray,
    weights: np.ndarray,
    groups: np.ndarray,
    first: np.ndarray,
    cheapest: np.ndarray,
    changed: np.ndarray,
    chain: np.ndarray,
) -> None:
    """A region goes by its lowest superpixel, which `groups` ends up holding for each of them."""
    left, merged = len(pairs), True
    while merged:
        _price(regions, hoof, rows, pairs[:left], sums, costs, weights, changed)
        for k in range(len(groups)):
            first[k], cheapest[k], changed[k] = -1, weights[0], False
        for e in range(left):
            for end in range(2):
                side = np.uint32(pairs[e, end])
                cheapest[side] = min(cheapest[side], costs[e] * np.float32(_SLACK))
        merged = False
        for e in range(left):
            a, b = np.int64(pairs[e, 0]), np.int64(pairs[e, 1])
            if (costs[e] <= min(cheapest[a], cheapest[b])) & ~(changed[a] | changed[b]):
                share = regions[b, _AREA] / (regions[a, _AREA] + regions[b, _AREA])
                for c in range(LOOKS):
                    step = regions[b, _MEAN + c] - regions[a, _MEAN + c]
                    spread = regions[b, _VARIANCE + c] - regions[a, _VARIANCE + c] + (1 - share) * step**2
                    regions[a, _MEAN + c] += share * step
                    regions[a, _VARIANCE + c] += share * spread
                regions[a, _AREA] += regions[b, _AREA]
                regions[a, _POINTS] += regions[b, _POINTS]
                _pool(hoof, rows, a, np.int64(rows[b]))
                groups[b], changed[a], changed[b], merged = a, True, True, True
        left = _contract(pairs[:left], sums, costs, groups, changed, first, chain)
    for k in range(len(groups)):
        groups[k] = groups[groups[k]]


@kernel
def _tidy(
    regions: np.ndarray,
    looks: np.ndarray,
    edges: np.ndarray,
    pull: np.ndarray,
    groups: np.ndarray,
    rivals: np.ndarray,
    support: np.ndarray,
) -> None:
    """Move each superpixel to the group, its own or a neighbour's, that its look and its edges favour."""
    for k in range(len(groups)):
        for slot in range(_RIVALS):
            rivals[k, slot], support[k, slot] = -1, 0
        rivals[k, 0] = groups[k]
    for e in range(len(edges)):
        for end in range(2):
            side, other = np.uint32(edges[e, end]), groups[np.uint32(edges[e, 1 - end])]
            for slot in range(_RIVALS):
                if rivals[side, slot] == other or rivals[side, slot] < 0:
                    rivals[side, slot] = other
                    support[side, slot] += pull[e]
                    break
    for k in range(len(groups)):
        lowest = 1e30
        for slot in range(_RIVALS if rivals[k, 1] >= 0 else 0):
            group = rivals[k, slot]
            if group < 0:
                break
            cost, volume = -np.float64(support[k, slot]), 1.0
            for c in range(LOOKS):
                variance = regions[group, _VARIANCE + c] + _VARIANCE_FLOOR
                cost += (looks[k, c] - regions[group, _MEAN + c]) ** 2 / variance
                volume *= variance
            cost += np.log(volume)
            if cost < lowest:
                lowest, groups[k] = cost, group
