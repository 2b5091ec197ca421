"""The cues and the best-first merging, against plain versions and pictures with a known answer."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from patchwork import cut_up, measure, photograph
from streamseg import load_config
from streamseg.clusters import best_first, cues
from streamseg.clusters.hoof import similarity
from streamseg.clusters.identity import Identities

CONFIG = load_config(lightness_weight=1)


def test_looks_match_their_plain_form():
    bgr = photograph(60, 80)
    superpixels, grey = cut_up(bgr, 30), bgr[..., 1].copy()
    down, across = (2 * slope[1:-1:2, 1:-1] for slope in np.gradient(grey.astype(float)))
    for k, look in enumerate(cues.looks(grey, superpixels, CONFIG)):
        inside = superpixels.labels[1:-1:2, 1:-1] == k
        slopes = across, down, (across + down) / 2**0.5, (across - down) / 2**0.5
        g = [np.abs(slope[inside]).mean() for slope in slopes]
        lightness, a, b = superpixels.lab[k]
        expected = [
            cues._LIGHTNESS_SCALE * np.log(lightness + 8),
            cues._CHROMA_SCALE * a,
            cues._CHROMA_SCALE * b,
            CONFIG.merge_texture * np.log((np.mean(g) + 1) / (grey[1:-1:2, 1:-1][inside].mean() + 20)),
            CONFIG.merge_grain * (g[0] - g[1]) / (np.mean(g) + 2),
            CONFIG.merge_grain * (g[2] - g[3]) / (np.mean(g) + 2),
        ]
        np.testing.assert_allclose(look, expected, atol=1e-4)


def test_boundaries_in_a_worked_case():
    superpixels = measure([[0, 1, 2, 3]], np.zeros((1, 4, 3)))
    superpixels.lab[1] = 2, 3, 6
    flow = np.float32([[5, 0], [5, 0], [5, 0], [5, 900]])
    origins, objects = np.int32([4, 4, 4, 2]), np.int32([0, 8, 8, 0])
    found = cues.boundaries(superpixels, flow, origins, objects, 0.5, CONFIG)
    _, contrast, jump, apart, together = (found / found[:, :1]).T
    memory, moving = 0.5 * CONFIG.merge_memory, CONFIG.merge_objects
    assert contrast == pytest.approx(np.array([7, 7, 0]) * CONFIG.merge_boundary)
    full = 0.5 * CONFIG.merge_motion * min(2**0.5 / cues._JUMP_SHARE, 1)
    assert jump == pytest.approx([0, 0, full], rel=1e-3)
    assert apart == pytest.approx([moving, 0, memory + moving])
    assert together == pytest.approx([memory, memory + moving, 0])


def plain_merge(superpixels, looks, boundaries, hoof, homes, config):
    """Every cost is worked out afresh from the regions' members."""
    groups, area = np.arange(len(superpixels)), superpixels.size / superpixels.labels.size

    def describe(group):
        mine, points = groups == group, groups[homes] == group
        mean = np.average(looks[mine], 0, area[mine])
        history = np.c_[hoof[points].sum(axis=0), [best_first._STILL * points.sum()] * hoof.shape[1]]
        return (
            area[mine].sum(),
            mean,
            np.average((looks[mine] - mean) ** 2, 0, area[mine]),
            points.sum(),
            history,
        )

    def cost(pair, between):
        areas, means, variances, points, histories = zip(*map(describe, pair), strict=True)
        length, contrast, jump, apart, together = boundaries[between].sum(axis=0)
        unlike = np.sum((means[0] - means[1]) ** 2) / (
            1 + best_first._TOLERANCE * np.minimum(*variances).sum()
        )
        unlike += contrast / length + (jump / length) ** 6 + best_first._LEAST_COST
        if min(points) >= 3:
            unlike += config.merge_hoof * (1 - similarity(*histories, "log", "unlike") / 3**0.5)
        return unlike * np.prod(areas) / sum(areas) / length**0.5 * (length + apart) / (length + together)

    while True:
        ends = np.sort(groups[superpixels.edges])
        costs = {(a, b): cost((a, b), (ends == (a, b)).all(axis=1)) for a, b in ends.tolist() if a != b}
        busy = set()
        for pair, price in costs.items():
            cheapest = min(other for rival, other in costs.items() if set(rival) & set(pair))
            if price <= min(config.merge_limit, best_first._SLACK * cheapest) and not busy & set(pair):
                busy |= set(pair)
                groups[groups == pair[1]] = pair[0]
        if not busy:
            return np.unique(groups, return_inverse=True)[1]


@settings(derandomize=True, max_examples=6, deadline=None)
@given(st.integers(0, 999), st.sampled_from([0.1, 0.15, 0.25]))
def test_merging_matches_its_plain_form(seed, limit):
    rng, superpixels = np.random.default_rng(seed), cut_up(photograph(40, 50), 30)
    looks = rng.normal(0, 0.7, (len(superpixels), 6)).astype(np.float32)
    boundaries = rng.uniform(0.05, 0.3, (len(superpixels.edges), 5)).astype(np.float32)
    boundaries[:, cues.JUMP] = boundaries[:, cues.LENGTH] * rng.uniform(0, 1.3, len(boundaries))
    hoof, homes = rng.random((60, 3, 8), np.float32) ** 8 * 9, rng.integers(0, len(superpixels), 60)
    config = load_config(merge_limit=limit, merge_hoof=10, merge_tidying=0)
    expected = plain_merge(superpixels, looks, boundaries, hoof, homes, config)
    assert 1 < expected.max() + 1 < len(superpixels)
    found = best_first.merge_best_first(superpixels, looks, boundaries, hoof, homes, 1.0, config)
    assert found.tolist() == expected.tolist()


def test_tidying_matches_its_plain_form():
    rng, superpixels = np.random.default_rng(0), cut_up(photograph(60, 80), 80)
    count, edges = len(superpixels), superpixels.edges
    looks, pull = rng.normal(0, 1, (count, 6)).astype(np.float32), rng.random(len(edges), np.float32) * 4
    regions, groups = rng.random((count, 14), np.float32), rng.integers(0, 4, count, np.int32)

    def cost(k, group):
        mean, variance = regions[group, 2:8], regions[group, 8:] + best_first._VARIANCE_FLOOR
        held = pull[((edges == k) & (groups[edges[:, ::-1]] == group)).any(axis=1)].sum()
        return np.sum((looks[k] - mean) ** 2 / variance + np.log(variance)) - held

    near = [set(groups[edges[(edges == k).any(axis=1)]].ravel()) for k in range(count)]
    expected = [min(near[k], key=lambda group: cost(k, group)) for k in range(count)]
    assert expected != groups.tolist()
    room = np.empty((count, 4), np.int32), np.empty((count, 4), np.float32)
    best_first._tidy(regions, looks, edges, pull, groups, *room)
    assert groups.tolist() == expected


def test_ids_follow_the_flow_and_the_larger_part_of_a_split():
    superpixels, identities = measure([range(6)], np.zeros((1, 6, 3))), Identities()

    def ids(groups, shift=0):
        origins = identities.origins(superpixels, np.full((1, 6, 2), (shift, 0), np.float32))
        return identities.update(superpixels, np.int32(groups), origins)[groups].tolist()

    assert ids([0, 0, 0, 0, 1, 1]) == [1, 1, 1, 1, 2, 2]
    assert ids([1, 0, 0, 0, 2, 2]) == [3, 1, 1, 1, 2, 2]
    assert ids([0, 1, 1, 1, 1, 1], shift=3) == [1, 2, 2, 2, 2, 2]
    identities.restart()
    assert ids([0] * 6) == [4] * 6
