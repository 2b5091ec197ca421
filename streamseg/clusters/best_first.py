"""Agglomerative merging of the superpixels, cheapest pair first."""

from typing import NamedTuple

import numpy as np

from .._support.jit import kernel
from ..config import Config
from .features import (
    AXIAL,
    COLUMNS,
    CONTRAST,
    DIAGONAL,
    FEATURES,
    GROUND,
    HOOF,
    JUMP,
    LENGTH,
    SAME,
    STEP,
    TEXTURE,
    Boundaries,
)
from .hoof import histories, similarity

_AREA, _MEAN, _VARIANCE = 0, 1, 1 + FEATURES
"""A region's columns. Its area is a share of the picture's."""

_FIRST_STAGE = 0.3
"""The share of `merge_limit` up to which regions are too small for HOOF histories."""
_LARGE = 0.018
"""The share of the picture above which size stops adding to the cost, so large surfaces are not cut up."""
_GRADUAL = 3.0
"""A difference between regions counts up to this many times the step at their boundary, so ramps do not."""
_GRADUAL_TURN = 1.7
"""The same for orientation, which perspective turns across any floor."""
_TOLERANCE = 0.25
"""How much the variance that two regions have in common excuses the difference between them."""
_CROSSING = 5.0
"""Only a speck may merge across the ground's edge, at this many times the cost."""
_SPECK = 0.002
"""The share of the picture under which a region merges at any cost."""
_SLACK = 1.1
"""A pair merges in a round if it costs at most this many times the cheapest pair of either region."""
_LEAST_COST = 1e-3
"""Makes regions of a flat area grow evenly, and so in few rounds."""
_FEWEST_POINTS = 3
"""Points that two regions need for their HOOF histories to be compared."""
_STILL = 0.3
"""Working pixels of flow that each point adds to one more bin, so that the noise of still points is alike."""
_ALIKE = 1.0
"""The feature distance within which two groups may be parts of one surface."""


class Merged(NamedTuple):
    groups: np.ndarray
    """int32 (K,): each superpixel's group in 0..G-1."""
    means: np.ndarray
    """float32 (G, FEATURES)."""
    touching: np.ndarray
    """bool (G, G)."""

    @property
    def level(self) -> np.ndarray:
        """bool (G, G): groups that are both ground, or both not."""
        ground = self.means[:, GROUND] > 0
        return ground == ground[:, None]

    def alike(self, *, in_colour: bool) -> np.ndarray:
        """bool (G, G): groups that are alike in all features, or in colour alone."""
        means = self.means[:, :TEXTURE] if in_colour else self.means
        return np.linalg.norm(means - means[:, None], axis=2) < _ALIKE


def merge_best_first(
    features: np.ndarray,
    areas: np.ndarray,
    boundaries: Boundaries,
    steps: np.ndarray,
    homes: np.ndarray,
    trust: float,
    memory: float,
    config: Config,
) -> Merged:
    """Merge K superpixels in rounds: regions that are (nearly) each other's cheapest neighbour join.

    `steps` (N, T_f, 2) are the tracked points' and `homes` (N,) their superpixels. `trust`, in 0..1, weighs
    their HOOF histories, and `memory` the clusters so far. Superpixels without a boundary share a group.
    docs/clusters.md gives the cost.
    """
    regions = np.zeros((len(features), _VARIANCE + FEATURES), np.float32)
    regions[:, _AREA], regions[:, _MEAN:_VARIANCE] = areas, features
    roots = np.arange(len(features), dtype=np.int32)
    boundaries = Boundaries(boundaries.pairs.copy(), boundaries.sums.copy())
    pairs, sums = boundaries = _merge_up_to(
        _FIRST_STAGE * config.merge_limit, 1, 0, memory, regions, roots, boundaries
    )
    roots[areas == 0] = areas.argmin()
    if trust and config.merge_hoof:
        unlike = _hoof_distances(steps, homes, roots, pairs, config.hoof_bins)
        sums[:, HOOF] = config.merge_hoof * trust * unlike * sums[:, LENGTH]
    pairs, _ = _merge_up_to(config.merge_limit, _LARGE, _SPECK, memory, regions, roots, boundaries)

    kept, groups = _renumbered(roots, len(roots))
    a, b = groups[pairs.T]
    touching = np.zeros((len(kept), len(kept)), bool)
    touching[a, b] = touching[b, a] = True
    return Merged(groups, regions[kept, _MEAN:_VARIANCE], touching)


def _renumbered(numbers: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """`np.unique` with its int32 inverse, for numbers in 0..count-1, without sorting."""
    used = np.zeros(count, bool)
    used[numbers] = True
    return np.flatnonzero(used), (np.cumsum(used, dtype=np.int32) - 1).take(numbers)


def _hoof_distances(
    steps: np.ndarray, homes: np.ndarray, roots: np.ndarray, pairs: np.ndarray, bins: int
) -> np.ndarray:
    """1 - D_h / sqrt(T_f) for each pair of regions, or 0 if one has too few points."""
    regions, index = _renumbered(roots, len(roots))
    (a, b), owners = index.take(pairs.T), index.take(homes)
    points = np.bincount(owners, minlength=len(regions))
    hoof = np.empty((len(regions), steps.shape[1], bins + 1), np.float32)
    hoof[..., :bins], hoof[..., bins] = histories(steps, owners, len(regions), bins), _STILL * points[:, None]
    unlike = 1 - similarity(hoof[a], hoof[b]) / steps.shape[1] ** 0.5
    return unlike * (np.minimum(points[a], points[b]) >= _FEWEST_POINTS)


def _merge_up_to(
    limit: float,
    large: float,
    speck: float,
    memory: float,
    regions: np.ndarray,
    roots: np.ndarray,
    boundaries: Boundaries,
) -> Boundaries:
    """Merge in place, and return the boundaries that are left. A region goes by its lowest superpixel."""
    (pairs, sums), count = boundaries, len(roots)
    ramps = (_GRADUAL_TURN if c in (AXIAL, DIAGONAL) else _GRADUAL for c in range(FEATURES))
    weights = np.array([limit, large, speck, memory, *ramps], np.float32)
    costs, chain = np.empty(len(pairs), np.float32), np.empty(len(pairs), np.int32)
    first, cheapest, changed = (
        np.empty(count, np.int32),
        np.empty(count, np.float32),
        np.ones(count, np.bool_),
    )
    left = len(pairs)
    while True:
        _price(regions, pairs[:left], sums, weights, changed, costs)
        if not _join(regions, pairs[:left], costs, weights[0], roots, cheapest, changed):
            return Boundaries(pairs[:left], sums[:left])
        left = _contract(pairs[:left], sums, costs, roots, changed, first, chain)


@kernel
def _price(
    regions: np.ndarray,
    pairs: np.ndarray,
    sums: np.ndarray,
    weights: np.ndarray,
    changed: np.ndarray,
    costs: np.ndarray,
) -> None:
    limit, large, speck, memory = weights[0], weights[1], weights[2], weights[3]
    ramps, one, tolerance = weights[4:], np.float32(1), np.float32(_TOLERANCE)
    for e in range(len(pairs)):
        a, b = np.uint32(pairs[e, 0]), np.uint32(pairs[e, 1])
        if not changed[a] | changed[b]:
            continue
        per_length = one / sums[e, LENGTH]
        distance = variance = np.float32(0)
        for c in range(FEATURES):
            difference = regions[a, _MEAN + c] - regions[b, _MEAN + c]
            distance += min(difference**2, (ramps[c] * per_length * sums[e, STEP + c]) ** 2)
            variance += min(regions[a, _VARIANCE + c], regions[b, _VARIANCE + c])
        cost = distance / (one + tolerance * variance) + np.float32(_LEAST_COST)
        cost += (sums[e, CONTRAST] + sums[e, HOOF]) * per_length + (sums[e, JUMP] * per_length) ** 6
        area_a, area_b, same = regions[a, _AREA], regions[b, _AREA], sums[e, SAME] * per_length
        cost *= (one + one) * np.sqrt(per_length) / (one / area_a + one / area_b + one / large)
        cost *= (one + memory * (one - same)) / (one + memory * same)
        crosses = regions[a, _MEAN + GROUND] * regions[b, _MEAN + GROUND] < 0
        if min(area_a, area_b) < speck:
            cost *= np.float32(_CROSSING) if crosses else one
            cost = limit * (cost / (cost + limit))
        elif crosses:
            cost = limit + one
        costs[e] = cost


@kernel
def _join(
    regions: np.ndarray,
    pairs: np.ndarray,
    costs: np.ndarray,
    limit: np.float32,
    roots: np.ndarray,
    cheapest: np.ndarray,
    changed: np.ndarray,
) -> bool:
    """One round, in which no region merges twice. Return whether any did."""
    for k in range(len(roots)):
        cheapest[k], changed[k] = limit, False
    for e in range(len(pairs)):
        for end in range(2):
            side = np.uint32(pairs[e, end])
            cheapest[side] = min(cheapest[side], costs[e] * np.float32(_SLACK))
    merged = False
    for e in range(len(pairs)):
        a, b = np.uint32(pairs[e, 0]), np.uint32(pairs[e, 1])
        if (costs[e] <= min(cheapest[a], cheapest[b])) & ~(changed[a] | changed[b]):
            share = regions[b, _AREA] / (regions[a, _AREA] + regions[b, _AREA])
            for c in range(FEATURES):
                step = regions[b, _MEAN + c] - regions[a, _MEAN + c]
                spread = (
                    regions[b, _VARIANCE + c] - regions[a, _VARIANCE + c] + (np.float32(1) - share) * step**2
                )
                regions[a, _MEAN + c] += share * step
                regions[a, _VARIANCE + c] += share * spread
            regions[a, _AREA] += regions[b, _AREA]
            roots[b], changed[a], changed[b], merged = a, True, True, True
    for k in range(len(roots)):
        roots[k] = roots[np.uint32(roots[k])]
    return merged


@kernel
def _contract(
    pairs: np.ndarray,
    sums: np.ndarray,
    costs: np.ndarray,
    roots: np.ndarray,
    changed: np.ndarray,
    first: np.ndarray,
    chain: np.ndarray,
) -> int:
    """Rename the sides, drop inner boundaries and add up twins, found through a list for each region."""
    for k in range(len(first)):
        first[k] = -1
    kept = 0
    for e in range(len(pairs)):
        a, b = roots[np.uint32(pairs[e, 0])], roots[np.uint32(pairs[e, 1])]
        if a == b:
            continue
        if a > b:
            a, b = b, a
            for c in range(STEP, COLUMNS):
                sums[e, c] = -sums[e, c]
        low, into = np.uint32(a), np.uint32(kept)
        if changed[low] | changed[np.uint32(b)]:
            twin = first[low]
            while twin >= 0 and pairs[np.uint32(twin), 1] != b:
                twin = chain[np.uint32(twin)]
            if twin >= 0:
                for c in range(COLUMNS):
                    sums[np.uint32(twin), c] += sums[e, c]
                continue
            chain[into], first[low] = first[low], kept
        pairs[into, 0], pairs[into, 1], costs[into] = a, b, costs[e]
        for c in range(COLUMNS):
            sums[into, c] = sums[e, c]
        kept += 1
    return kept
