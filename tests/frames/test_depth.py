"""Frames of more than 8 bits."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from media import QUICK, numbered
from streamseg import FrameError, Segmenter
from streamseg.frames.depth import DepthWindow

RAMP = np.tile(np.arange(256), (40, 1))


def thermal(offset=0):
    return (3000 + offset + 2 * RAMP).astype(np.uint16)


@pytest.mark.parametrize("bits", [8, 10, 12, 14, 16])
@pytest.mark.parametrize("dtype", ["<u2", ">u2"])
def test_ordinary_video_of_any_depth_gives_its_8_bit_form(bits, dtype):
    deep = np.rint(numbered(3) * ((2**bits - 1) / 255)).astype(dtype)
    assert np.array_equal(Segmenter(**QUICK).update(deep).frame, numbered(3))


@settings(derandomize=True, deadline=None, max_examples=50)
@given(st.integers(0, 60_000), st.integers(1, 20))
def test_a_narrow_range_keeps_its_order_and_contrast(low, gain):
    row = DepthWindow().update((low + gain * RAMP).astype(np.uint16))[0].astype(int)
    assert (np.diff(row) >= 0).all()
    assert row[-1] - row[0] >= 84


def test_a_warm_thing_and_dead_pixels_leave_the_rest_unchanged():
    window, frame = DepthWindow(), thermal()
    before = window.update(frame)
    frame[:10, :30], frame[0, 200] = 9000, 0
    after = [window.update(frame) for _ in range(20)][-1]
    assert np.array_equal(after[10:], before[10:])
    assert (after[:10, :30] == 255).all()


def test_drift_is_followed_without_a_step():
    window = DepthWindow()
    shown = np.array([window.update(thermal(offset))[0] for offset in range(1500)], int)
    assert np.abs(np.diff(shown, axis=0)).max() <= 1
    assert np.mean(shown[-1] == 255) < 0.1


@pytest.mark.parametrize("first", [np.zeros_like(RAMP), RAMP * 257, RAMP + 50_000])
def test_a_lost_picture_is_found_at_once(first):
    window = DepthWindow()
    window.update(first.astype(np.uint16))
    assert np.array_equal(window.update(thermal()), DepthWindow().update(thermal()))


def test_a_uint16_array_that_is_no_picture():
    with pytest.raises(FrameError, match="shape"):
        Segmenter(**QUICK).update(np.zeros((0, 9), np.uint16))
