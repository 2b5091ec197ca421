"""The patch arithmetic and the dense inverse search, against SciPy and OpenCV."""

import cv2
import numba
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import ndimage

from patchwork import photograph
from streamseg._support.patches import store
from streamseg.motion.descent import centred, mismatch, sample
from streamseg.motion.flow import OpticalFlow


@numba.njit
def measure(image, y, x, into):
    patch = sample(image, np.float32(y), np.float32(x))
    store(into, 1, 2, abs(centred(patch)) / 2)
    return mismatch(patch)


@pytest.mark.parametrize(("y", "x"), [(0, 0), (2.25, 7.5), (-3, 1.1), (50, 50)])
def test_a_patch_is_interpolated_as_by_scipy_and_stays_inside_the_image(y, x):
    image, into = (
        np.random.default_rng(0).integers(256, size=(13, 19), dtype=np.uint8),
        np.zeros((10, 11), "f"),
    )
    corner = np.clip((y, x), 0, (4.99, 10.99))
    expected = ndimage.map_coordinates(image, np.indices((8, 8)) + corner[:, None, None], float, order=1)
    assert measure(image, float(y), float(x), into) == pytest.approx(64 * expected.var(), rel=1e-4)
    np.testing.assert_allclose(into, np.pad(abs(expected - expected.mean()) / 2, ((1, 1), (2, 1))), atol=1e-3)


@pytest.mark.parametrize("refinement", [0, 5])
@pytest.mark.parametrize("name", ["astronaut", "coffee", "chelsea"])
def test_the_flow_is_about_as_exact_as_opencvs(name, refinement):
    rng, (y, x) = np.random.default_rng(0), np.indices((192, 256), np.float32)
    truth = np.dstack([4 + 0.02 * (x - 128), -1 + 0.02 * (y - 96)])
    truth[np.hypot(x - 140, y - 90) < 35] = -5, 3
    previous = photograph(192, 256, name)[..., 1].copy()
    grey = cv2.remap(
        previous, x + truth[..., 0], y + truth[..., 1], cv2.INTER_CUBIC, None, cv2.BORDER_REFLECT
    )
    grey, previous = (
        np.uint8((each + rng.normal(0, 1.5, x.shape)).clip(0, 255)) for each in (grey, previous)
    )
    search = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_FAST)
    search.setFinestScale(1)
    search.setVariationalRefinementIterations(refinement)
    flows = OpticalFlow(4, refinement).update(grey, previous, 0.04), search.calc(grey, previous, None)
    ours, theirs = (np.linalg.norm(flow - truth, axis=2).clip(0, 2).mean() for flow in flows)
    assert ours < 1.2 * theirs


@settings(derandomize=True, deadline=None, max_examples=30)
@given(
    st.integers(32, 90),
    st.integers(32, 300),
    st.integers(1, 7),
    st.sampled_from(["noise", "stripes", "flat"]),
)
def test_any_pictures_give_a_finite_flow_and_equal_ones_give_none(h, w, stride, kind):
    rng, flow = np.random.default_rng(h), OpticalFlow(stride, 0)
    diagonal = np.indices((h, w)).sum(axis=0)
    first, second = (
        np.uint8(
            {"noise": rng.integers(256, size=(h, w)), "stripes": (diagonal + i) // 4 % 2 * 255}.get(
                kind, 0 * diagonal
            )
        )
        for i in range(2)
    )
    assert not flow.update(first, first, 0.04).any()
    assert np.isfinite(flow.update(second, first, 0.04)).all()
    assert np.isfinite(flow.update(first, second, 1.0)).all()
