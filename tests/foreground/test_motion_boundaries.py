"""Eq. 4 of the boundary-aware flow paper, and the integral intersections that follow it."""

import itertools

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from streamseg.foreground.energy.boundaries import boundary_map, enclosed, flow_gradient, inside_map


def plain_inside_map(boundary):
    """Walk all eight rays from every pixel, counting the runs of boundary that each meets."""
    h, w = boundary.shape
    votes = np.zeros((h, w), int)
    for y, x, dy, dx in itertools.product(range(h), range(w), (-1, 0, 1), (-1, 0, 1)):
        steps = [(y + n * dy, x + n * dx) for n in range(1, max(h, w))]
        ray = [boundary[at] for at in steps if 0 <= at[0] < h and 0 <= at[1] < w]
        votes[y, x] += sum(value for value, _ in itertools.groupby(ray)) % 2
    return (votes >= 5) & ~boundary


def test_eq_4_as_printed():
    flow = np.random.default_rng(0).normal(size=(20, 30, 2)).astype(np.float32)
    norm = np.sqrt(np.square(np.gradient(flow, axis=(0, 1))).sum(axis=(0, 3)))
    np.testing.assert_allclose(flow_gradient(flow), norm, rtol=1e-5)
    assert np.array_equal(boundary_map(flow_gradient(flow), 0.7), np.exp(-0.7 * norm) < 0.5)


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.integers(1, 14), st.integers(1, 14), st.floats(0, 0.6), st.integers(0, 99))
def test_integral_intersections_equal_walking_every_ray(h, w, density, seed):
    boundary = np.random.default_rng(seed).random((h, w)) < density
    assert np.array_equal(inside_map(boundary), plain_inside_map(boundary))


def test_a_broken_outline_still_encloses():
    boundary = np.zeros((40, 40), bool)
    boundary[10:30, 10:30] = True
    boundary[12:28, 12:28] = False
    boundary[16:24, 28:30] = False
    inside = inside_map(boundary)
    assert inside[12:28, 12:28].all()
    assert not inside[:10].any()
    assert not inside[:, 30:].any()


def test_recalibration_finds_a_slow_object_in_spite_of_a_fast_speck():
    flow = np.zeros((100, 100, 2), np.float32)
    flow[30:60, 30:60] = 0.6
    flow[80:84, 80:84] = 9
    gradient = flow_gradient(flow)
    assert not inside_map(boundary_map(gradient, 0.7))[45, 45]
    assert enclosed(gradient, 0.7)[31:59, 31:59].all()


def test_recalibration_finds_a_fast_object_in_spite_of_rough_flow():
    flow = np.random.default_rng(0).normal(scale=0.55, size=(100, 100, 2)).astype(np.float32)
    flow[30:60, 30:60] += 8
    gradient = flow_gradient(flow)
    assert inside_map(boundary_map(gradient, 0.7))[:25].mean() > 0.05
    inside = enclosed(gradient, 0.7)
    assert inside[31:59, 31:59].mean() > 0.9
    assert inside[:25].mean() < 0.005
