"""Peaks, barriers and distances that spread over superpixels."""

import numpy as np
import pytest
from scipy import sparse
from scipy.sparse.csgraph import shortest_path

from patchwork import cut_up, measure, photograph
from streamseg.superpixels.spreading import barrier, geodesic, local_peak

ROWS, COLUMNS = np.indices((9, 9))
RING = np.maximum(abs(ROWS - 4), abs(COLUMNS - 4)).ravel()
"""For each cell of a 9x9 grid, which square ring around the middle it lies on."""


def grid():
    return measure(np.arange(81).reshape(9, 9).repeat(2, 0).repeat(2, 1), np.zeros((18, 18, 3)))


def test_local_peak_equals_fading_along_shortest_paths():
    superpixels = cut_up(photograph(48, 64), 100)
    count = len(superpixels)
    values = np.random.default_rng(0).random(count) ** 8
    graph = sparse.coo_array((np.ones(len(superpixels.edges)), superpixels.edges.T), (count, count))
    hops = shortest_path(graph.tocsr(), directed=False)
    expected = (values * np.exp(-hops / (0.2 * count**0.5))).max(axis=1)
    np.testing.assert_allclose(local_peak(superpixels, values, 0.2), expected, rtol=1e-5)


def test_a_barrier_is_the_range_on_the_easiest_way_in():
    island = (RING <= 1)[:, None] * np.array([3.0, 4.0])
    assert barrier(grid(), island + 7, 0) == pytest.approx(5 * (RING <= 1))
    moat = (RING == 2)[:, None] * np.array([0.0, -2.0])
    assert barrier(grid(), moat, 0) == pytest.approx(2 * (RING <= 2))


def test_flow_that_reaches_the_border_pays_only_the_toll():
    band = (abs(ROWS - 4) <= 1).reshape(-1, 1) * np.array([10.0, 0.0])
    assert barrier(grid(), band, 0.3) == pytest.approx(0.3 * band[:, 0])


def test_geodesic_distance_grows_only_across_colour_edges_from_the_top_and_sides():
    open_below = (abs(COLUMNS - 4) <= 1) & (ROWS > 3)
    picture = (open_below * 200.0).repeat(2, 0).repeat(2, 1)[..., None] * np.ones(3)
    distances = geodesic(measure(np.arange(81).reshape(9, 9).repeat(2, 0).repeat(2, 1), picture))
    assert distances[~open_below.ravel()].max() == 0
    assert distances[open_below.ravel()] == pytest.approx(distances.max())
    assert distances.max() > 3
