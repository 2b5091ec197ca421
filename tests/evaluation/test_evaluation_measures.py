"""The measures against plain versions of their definitions, and cases worked out by hand."""

import functools
import math

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from streamseg.evaluation import measures, stability

seeded = settings(derandomize=True, max_examples=40, deadline=None)


def box(left, top, right, bottom, shape=(120, 160)):
    mask = np.zeros(shape, bool)
    mask[top:bottom, left:right] = True
    return mask


def plain_boundary(mask):
    height, width = mask.shape
    return [
        (y, x)
        for y, x in np.ndindex(mask.shape)
        if any(
            mask[y, x] != mask[v, u]
            for v, u in ((y, x + 1), (y + 1, x), (y + 1, x + 1))
            if v < height and u < width
        )
    ]


def plain_f(mask, truth):
    found, true = plain_boundary(mask), plain_boundary(truth)
    if not found or not true:
        return float(found == true)
    radius = math.ceil(0.008 * math.hypot(*mask.shape))
    precision = np.mean([any(math.dist(a, b) <= radius for b in true) for a in found])
    recall = np.mean([any(math.dist(a, b) <= radius for b in found) for a in true])
    return 2 * precision * recall / (precision + recall) if precision + recall else 0


def test_j():
    assert measures.jaccard(box(0, 0, 30, 10), box(10, 0, 40, 10)) == 0.5
    assert measures.jaccard(box(0, 0, 0, 0), box(0, 0, 0, 0)) == 1
    assert measures.jaccard(box(0, 0, 0, 0), box(0, 0, 1, 1)) == 0


@seeded
@given(st.tuples(st.just(2), st.integers(1, 7), st.integers(1, 7)).flatmap(lambda shape: arrays(bool, shape)))
def test_f_on_any_small_masks(pair):
    assert measures.boundary_f(*pair) == pytest.approx(plain_f(*pair))


@pytest.mark.parametrize("shift", [(0, 0), (3, 0), (3, 3), (4, 1), (60, 0)])
def test_f_uses_a_disc_that_grows_with_the_picture(shift):
    x, y = shift
    pair = box(10, 10, 30, 24, (40, 360)), box(10 + x, 10 + y, 30 + x, 24 + y, (40, 360))
    assert measures.boundary_f(*pair) == pytest.approx(plain_f(*pair))


def test_statistics():
    # With seven frames the quarters' edges are frames 0, 2, 3, 5 and 6: halves round up.
    assert measures.statistics([0.9, 0.8, 0.4, 0.5, 0.7, 0.2, 0.0]) == pytest.approx((0.5, 3 / 7, 0.7 - 0.1))
    assert measures.statistics([math.nan, 0.6]).mean == 0.6
    assert measures.statistics(list(np.linspace(1, 0, 401))).decay == pytest.approx(0.75)
    assert all(map(math.isnan, measures.statistics([])))


def test_overall_gives_each_category_the_same_weight():
    scores = {"a/1": {"F": 0.2}, "a/2": {"F": 0.4}, "b/1": {"F": 0.9}, "b/2": {"F": math.nan}}
    assert measures.overall(scores) == pytest.approx({"F": 0.6})


@seeded
@given(st.integers(3, 12), st.integers(0, 1000))
def test_shape_contexts_and_their_costs(count, seed):
    points = np.random.default_rng(seed).normal(size=(count, 2)) ** 3
    mean = np.mean([math.dist(a, b) for a in points for b in points])
    plain = np.zeros((count, 5, 12))
    for i, j in np.ndindex(count, count):
        x, y = points[j] - points[i]
        rings = [ring for ring in range(5) if math.hypot(x, y) / mean < 2.0 ** (ring - 3)]
        if rings:
            plain[i, rings[0], int(math.degrees(math.atan2(y, x)) % 360 // 30)] += 1
    plain = (plain / plain.sum(axis=(1, 2), keepdims=True)).reshape(count, 60)
    contexts = stability.shape_contexts(points)
    np.testing.assert_allclose(contexts, plain, atol=1e-6)
    a, b = plain[:, None], plain[None, 1:]
    costs = 0.5 * ((a - b) ** 2 / (a + b + 1e-16)).sum(axis=2)
    np.testing.assert_allclose(stability.matching_costs(contexts, contexts[1:]), costs, atol=1e-5)


@seeded
@given(arrays(np.float32, array_shapes(min_dims=2, max_dims=2, max_side=7), elements=st.integers(0, 9)))
def test_cheapest_path(costs):
    @functools.cache
    def best(i, j):
        before = [best(v, u) for v, u in ((i - 1, j), (i, j - 1), (i - 1, j - 1)) if v >= 0 and u >= 0]
        return costs[i, j] + min(before, default=0)

    path = stability.cheapest_path(costs)
    assert (*path[0], *(path[-1] + 1)) == (0, 0, *costs.shape)
    assert set(map(tuple, np.diff(path, axis=0))) <= {(0, 1), (1, 0), (1, 1)}
    assert costs[tuple(path.T)].sum() == best(*path[-1])


def test_t_ignores_shifts_and_grows_with_deformation():
    def t(bend, shift=0):
        masks = [np.zeros((120, 160), np.uint8) for _ in range(2)]
        for mask, tip, offset in zip(masks, (0, bend), (0, shift), strict=True):
            cv2.fillPoly(
                mask, [np.array([(20, 20), (70, 35), (100, 20 + tip), (80, 95), (25, 80)]) + offset], 1
            )
        return stability.instability(*(stability.describe(mask > 0) for mask in masks))

    assert t(0, shift=11) == pytest.approx(0, abs=0.01)
    assert 0.05 < t(8) < t(25) < t(60) < 5
    assert math.isnan(
        stability.instability(stability.describe(box(0, 0, 0, 0)), stability.describe(box(0, 0, 9, 9)))
    )
