"""The features, the best-first merging and the refinement, against plain versions and worked cases."""

import numpy as np
import pytest
from scipy.ndimage import binary_erosion

from patchwork import cut_up, measure, photograph
from streamseg import load_config
from streamseg.clusters import best_first, features, refinement
from streamseg.clusters.hoof import histories, similarity

CONFIG = load_config(lightness_weight=1)


def test_features_match_their_plain_form():
    bgr = photograph(60, 80)
    superpixels, grey = cut_up(bgr, 30), bgr[..., 1].copy()
    rows, ground = np.s_[1:-1:2, 1:-1], np.arange(len(superpixels)) % 3 - 1
    down, across = (2 * slope[rows] for slope in np.gradient(grey.astype(float)))
    for k, found in enumerate(features.describe(grey, superpixels, ground, CONFIG)):
        inside = superpixels.labels == k
        weights = (inside + 49 * binary_erosion(inside))[rows]
        slopes = across, down, (across + down) / 2**0.5, (across - down) / 2**0.5
        g = [np.average(np.abs(slope), weights=weights) for slope in slopes]
        lightness, a, b = superpixels.lab[k]
        expected = [
            features._LIGHTNESS_SCALE * np.log(lightness + 8),
            features._CHROMA_SCALE * a / (lightness + 20),
            features._CHROMA_SCALE * b / (lightness + 20),
            CONFIG.merge_texture * np.log((np.mean(g) + 1) / (np.average(grey[rows], weights=weights) + 20)),
            CONFIG.merge_grain * (g[0] - g[1]) / (np.mean(g) + features._GRADIENT_NOISE),
            CONFIG.merge_grain * (g[2] - g[3]) / (np.mean(g) + features._GRADIENT_NOISE),
            features._GROUND_SCALE * ground[k],
        ]
        np.testing.assert_allclose(found, expected, atol=1e-4)


def test_boundaries_in_a_worked_case():
    superpixels = measure([[0, 1, 2, 3, 4]], np.zeros((1, 5, 3)))
    superpixels.lab[1] = 2, 3, 6
    flow = np.float32([[0, 0], [0, 0], [0, 0], [0, 900], [0, 0]])
    vectors = np.float32([[1], [4], [2], [2], [9]]).repeat(features.FEATURES, axis=1)
    clusters, covered = np.int32([4, 4, 4, 2, 2]), np.arange(5) == 4
    pairs, sums = features.measure_boundaries(superpixels, vectors, flow, clusters, covered, 0.5, CONFIG)
    assert pairs.tolist() == [[0, 1], [1, 2], [2, 3]]
    _, contrast, jump, _, same, step, *_ = (sums / sums[:, :1]).T
    assert contrast == pytest.approx(np.array([7, 7, 0]) * CONFIG.merge_boundary)
    assert jump == pytest.approx([0, 0, 0.5 * CONFIG.merge_motion / features._JUMP_SHARE], rel=1e-3)
    assert (same.tolist(), step.tolist()) == ([1, 1, 0], pytest.approx([3, -2, 0]))


def random_graph(seed):
    rng, superpixels = np.random.default_rng(seed), cut_up(photograph(40, 50), 30)
    vectors = rng.normal(0, 0.5, (len(superpixels), features.FEATURES)).astype(np.float32)
    flow = rng.normal((9, 0), 1.5, (len(superpixels), 2)).astype(np.float32)
    clusters, covered = rng.integers(0, 2, len(superpixels), np.int32), np.zeros(len(superpixels), bool)
    boundaries = features.measure_boundaries(superpixels, vectors, flow, clusters, covered, 1.0, CONFIG)
    return rng, vectors, superpixels.size / superpixels.labels.size, boundaries


def plain_merge(groups, vectors, areas, boundaries, limit, large):
    """Every cost is worked out afresh from the regions' members, with a memory of 1."""

    ramps = np.full(features.FEATURES, best_first._GRADUAL)
    ramps[[features.AXIAL, features.DIAGONAL]] = best_first._GRADUAL_TURN

    def cost(pair):
        sides = [groups == group for group in pair]
        means = [np.average(vectors[side], 0, areas[side]) for side in sides]
        variances = [
            np.average((vectors[s] - m) ** 2, 0, areas[s]) for s, m in zip(sides, means, strict=True)
        ]
        ends = groups[boundaries.pairs]
        forward, backward = (
            boundaries.sums[(ends == way).all(axis=1)].sum(axis=0) for way in (pair, pair[::-1])
        )
        length = forward[0] + backward[0]
        _, contrast, jump, hoof, same, *_ = (forward + backward) / length
        difference, step = means[0] - means[1], (forward - backward)[features.STEP :] / length
        distance = np.minimum(difference**2, (ramps * step) ** 2).sum()
        unlike = distance / (1 + best_first._TOLERANCE * np.minimum(*variances).sum())
        unlike += contrast + hoof + jump**6 + best_first._LEAST_COST
        if means[0][features.GROUND] * means[1][features.GROUND] < 0:
            return np.inf
        size = 2 / (1 / areas[sides[0]].sum() + 1 / areas[sides[1]].sum() + 1 / large)
        return unlike * size / length**0.5 * (2 - same) / (1 + same)

    while True:
        costs = {(a, b): cost((a, b)) for a, b in np.sort(groups[boundaries.pairs]).tolist() if a != b}
        busy = set()
        for pair, price in costs.items():
            cheapest = min(other for rival, other in costs.items() if set(rival) & set(pair))
            if price <= min(limit, best_first._SLACK * cheapest) and not busy & set(pair):
                busy |= set(pair)
                groups[groups == pair[1]] = pair[0]
        if not busy:
            return groups


@pytest.mark.parametrize("seed", range(2))
def test_merging_matches_its_plain_form(seed):
    rng, vectors, areas, boundaries = random_graph(seed)
    steps, homes = (
        rng.normal(0, 2, (150, 3, 2)).astype(np.float32),
        rng.integers(0, len(areas), 150, np.int32),
    )
    config = load_config(merge_limit=0.3, merge_hoof=5)
    found = best_first.merge_best_first(vectors, areas, boundaries, steps, homes, 1.0, 1.0, config)

    first_limit = config.merge_limit * best_first._FIRST_STAGE
    groups = plain_merge(np.arange(len(areas)), vectors, areas, boundaries, first_limit, 1)
    points = np.bincount(groups[homes], minlength=len(areas))
    hoof = np.pad(histories(steps, groups[homes], len(areas), 30), ((0, 0), (0, 0), (0, 1)))
    hoof[..., -1] = best_first._STILL * points[:, None]
    a, b = groups[boundaries.pairs.T]
    unlike = (1 - similarity(hoof[a], hoof[b]) / 3**0.5) * (np.minimum(points[a], points[b]) >= 3)
    boundaries.sums[:, features.HOOF] = config.merge_hoof * unlike * boundaries.sums[:, features.LENGTH]
    groups = plain_merge(groups, vectors, areas, boundaries, config.merge_limit, best_first._LARGE)
    assert 1 < len(set(groups)) < len(areas)
    assert found.groups.tolist() == np.unique(groups, return_inverse=True)[1].tolist()


def test_refinement_matches_its_plain_form():
    rng, vectors, areas, boundaries = random_graph(0)
    groups, pairs = rng.integers(0, 4, len(areas), np.int32), boundaries.pairs
    boundaries.sums[:] *= 0.1
    length, contrast, jump = boundaries.sums.T[:3]
    bonds = refinement._SMOOTHNESS * length / (1 + refinement._FALL * (contrast + jump) / length)

    def cost(k, group):
        mean = np.average(vectors, 0, areas * (groups == group))
        variance = (
            np.average((vectors - mean) ** 2, 0, areas * (groups == group)) + refinement._VARIANCE_FLOOR
        )
        held = bonds[((pairs == k) & (groups[pairs[:, ::-1]] == group)).any(axis=1)].sum()
        if group != groups[k] and vectors[k, features.GROUND] * mean[features.GROUND] < 0:
            return np.inf
        return np.sum((vectors[k] - mean) ** 2 / variance + np.log(variance)) - held

    near = [set(groups[pairs[(pairs == k).any(axis=1)]].ravel()) for k in range(len(areas))]
    expected = [min(near[k], key=lambda group: cost(k, group)) for k in range(len(areas))]
    assert expected != groups.tolist()
    assert refinement.refine(groups, vectors, areas, boundaries, 1).tolist() == expected
