"""The terms of Eq. 5, its minimum, and the labelling of a stream."""

import itertools
import math
import pickle
from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from patchwork import cut_up, measure, photograph
from streamseg.config import load_config
from streamseg.foreground.energy.cut import minimum_cut, spatial_weights, temporal_pull
from streamseg.foreground.energy.labelling import Energy
from streamseg.foreground.energy.location import Links, LocationPrior
from streamseg.frames.picture import Picture
from streamseg.superpixels.smoothing import Smoother, edge_weights

STAGES = ("boundary_prior", "mixtures", "graph_cut")
SWITCHES = [dict(zip(STAGES, on, strict=True)) for on in itertools.product([False, True], repeat=3)]
TWO_FROM_TWO = Links(np.array([0, 0, 1]), np.array([0, 1, 1]), np.array([0.75, 0.25, 1]), 3)


def stage_inputs(bgr, flow, count=500):
    superpixels = cut_up(bgr, count)
    smooth = Smoother(superpixels, edge_weights(superpixels, 60), 0.99)(superpixels.mean(flow).T).T
    return Picture.from_frame(bgr, 320), superpixels, flow, smooth


def crossing(step, speed=2):
    """A blue box, `step` frames into crossing a photograph: the stages' inputs, and its mask."""
    bgr, mask = photograph(90, 120, "chelsea"), np.zeros((90, 120), bool)
    mask[30:60, 20 + 2 * step : 50 + 2 * step] = True
    bgr[mask] = (200, 90, 30)
    return stage_inputs(bgr, mask[..., None] * np.array([-speed, 0], np.float32)), mask


def overlap(inputs, labels, mask):
    found = inputs[1].paint(labels)
    return (found & mask).sum() / (found | mask).sum()


def test_links_equal_following_every_pixel():
    rng = np.random.default_rng(0)
    labels, previous = cut_up(photograph(24, 32), 20).labels, cut_up(photograph(24, 32, "coffee"), 30).labels
    flow = rng.normal(2, 3, (24, 32, 2)).astype(np.float32)
    pixels = Counter()
    for y, x in np.ndindex(24, 32):
        column, row = np.rint(flow[y, x] + (x, y)).astype(int)
        if 0 <= row < 24 and 0 <= column < 32:
            pixels[labels[y, x], previous[row, column]] += 1
    expected = {
        pair: n / sum(m for (k, _), m in pixels.items() if k == pair[0]) for pair, n in pixels.items()
    }
    links = Links.follow(labels, previous, flow)
    pairs = zip(links.current, links.previous, strict=True)
    assert dict(zip(pairs, links.share, strict=True)) == pytest.approx(expected)


def test_location_prior_worked_case():
    prior = LocationPrior()
    first = prior.update(np.array([1, 0.2]), np.array([1 / 3, 1]), None, 0.5)
    assert first == pytest.approx([0.999, 0.1 / (0.75 * 0.5)])
    # Trust evens out the first superpixel's two links. The third has no past.
    seen = np.array([0.5 * (0.5 + 0.1) / 2, 0.5 * 0.1 + 0.5 * 0.6, 0])
    second = prior.update(np.array([0, 0.6, 0]), np.ones(3), TWO_FROM_TWO, 0.5)
    assert second == pytest.approx([seen[0] / (0.75 * seen[1]), 0.999, 0.005])


def test_spatial_term_worked_case():
    superpixels = measure([[0, 1, 2, 2, 2, 2]], [[(0, 0, 0), (3, 4, 0), *[(3, 4, 10)] * 4]])
    distance, contrast = np.array([1, 2.5]) / 2**0.5, np.array([25, 100])
    beta = 0.5 / np.mean(contrast / distance)
    assert spatial_weights(superpixels) == pytest.approx(np.exp(-beta * contrast) / distance, rel=1e-5)


def test_temporal_term_worked_case():
    now, before = np.array([[0.0, 0, 0], [6, 0, 0], [9, 9, 9]]), np.array([[2.0, 0, 0], [6, 0, 0]])
    beta = 0.5 / ((4 * 0.75 + 36 * 0.25 + 0) / 3)
    expected = [0.75 * math.exp(-4 * beta) - 0.25 * math.exp(-36 * beta), -1, 0]
    assert temporal_pull(TWO_FROM_TWO, now, before, np.array([True, False])) == pytest.approx(expected)


@settings(derandomize=True, deadline=None, max_examples=50)
@given(st.integers(1, 9), st.integers(0, 999))
def test_the_cut_is_the_best_of_all_labellings(count, seed):
    rng = np.random.default_rng(seed)
    edges = np.argwhere(np.triu(rng.random((count, count)) < 0.4, 1)).astype(np.int32)
    gain, weights = rng.normal(size=count), rng.random(len(edges))
    every = np.array(list(itertools.product([False, True], repeat=count)))
    cost = (every[:, edges[:, 0]] != every[:, edges[:, 1]]) @ weights - every @ gain
    assert np.array_equal(minimum_cut(gain, edges, weights), every[cost.argmin()])


@pytest.mark.parametrize("seed", range(8))
def test_the_labels_minimise_the_weighted_sum_of_eq_5(seed):
    rng = np.random.default_rng(seed)
    bgr, flow = photograph(32, 32), np.zeros((32, 32, 2), np.float32)
    inputs = stage_inputs(bgr, flow, 9)
    superpixels = inputs[1]
    config = load_config(
        preset="paper", mixtures=False, location_weight=0.2, spatial_weight=0.4, temporal_weight=0.9
    )
    energy = Energy(config)
    before = energy.update(*inputs, 0.04, rng.normal(1, 3, 9).astype(np.float32))
    evidence = rng.normal(1, 1.5, 9).astype(np.float32)
    every = np.array(list(itertools.product([False, True], repeat=9)))
    a, b = superpixels.edges.T
    # Without flow, the prior is at its floor and each superpixel's one temporal edge weighs 1.
    location = -np.log(np.where(every, 0.005, 0.995)).sum(1)
    spatial = (every[:, a] != every[:, b]) @ spatial_weights(superpixels)
    cost = -(every @ evidence) + 0.2 * location + 0.4 * spatial + 0.9 * (every != before).sum(1)
    assert np.array_equal(energy.update(*inputs, 0.04, evidence), every[cost.argmin()])


@pytest.mark.parametrize("switches", [s for s in SWITCHES if s["boundary_prior"]], ids=str)
def test_a_moving_box_is_found_and_let_go_when_it_stops(switches):
    energy = Energy(load_config(**switches))
    for step in range(8):
        inputs, mask = crossing(step)
        labels = energy.update(*inputs, 0.04)
    assert overlap(inputs, labels, mask) > (0.9 if switches["mixtures"] else 0.85)
    stopped, _ = crossing(7, speed=0)
    for _ in range(15):
        labels = energy.update(*stopped, 0.1)
    assert not labels.any()


def test_the_prior_fades_in_seconds_not_frames():
    def seconds_held(fps):
        energy = Energy(load_config(mixtures=False, graph_cut=False, location_memory=1))
        inputs, _ = crossing(0)
        for _ in range(10):
            energy.update(*inputs, 1.0)
        stopped, _ = crossing(0, speed=0)
        return sum(energy.update(*stopped, 1 / fps).any() for _ in range(3 * fps)) / fps

    # The peak falls with the evidence down to 0.25; the label goes at half of 0.75 of that.
    assert [seconds_held(5), seconds_held(20)] == pytest.approx([-math.log(0.5 * 0.75 * 0.25)] * 2, abs=0.2)


def test_the_mixtures_complete_what_the_evidence_shows_in_part():
    inputs, mask = crossing(0)
    y = inputs[1].centre[:, 1]
    evidence = np.select([inputs[1].mean(mask) < 0.5, y < 45], [-2, 2], -0.5).astype(np.float32)
    alone = Energy(load_config(**SWITCHES[0])).update(*inputs, 0.04, evidence)
    assert np.array_equal(alone, evidence > 0)
    helped = Energy(load_config(**SWITCHES[0] | {"mixtures": True})).update(*inputs, 0.04, evidence)
    assert overlap(inputs, alone, mask) < 0.6 < 0.95 < overlap(inputs, helped, mask)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("switches", SWITCHES, ids=str)
@pytest.mark.parametrize("count", [1, 4, 2000])
def test_nothing_is_found_where_nothing_moves_apart(switches, count):
    for bgr in (np.zeros((32, 32, 3), np.uint8), np.full((32, 32, 3), 255, np.uint8), photograph(32, 32)):
        energy = Energy(load_config(**switches))
        for pan, dt in [(0, 0.04), (0, 1e-9), (3, 0.04), (500, 1e6), (0, 0.04)]:
            inputs = stage_inputs(bgr, np.full((32, 32, 2), pan, np.float32), count)
            labels = energy.update(*inputs, dt)
            assert labels.dtype == bool
            assert labels.tolist() == [False] * len(inputs[1])


def test_a_pickled_copy_goes_on_alike_and_does_not_grow():
    energy = Energy(load_config(preset="paper"))
    for step in range(3):
        energy.update(*crossing(step)[0], 0.04)
    saved = pickle.dumps(energy)
    copy = pickle.loads(saved)
    for step in range(3, 20):
        inputs, _ = crossing(step)
        labels = energy.update(*inputs, 0.04)
        assert labels.any()
        assert np.array_equal(labels, copy.update(*inputs, 0.04))
        labels[:] = False
    assert len(pickle.dumps(energy)) < 1.05 * len(saved)
