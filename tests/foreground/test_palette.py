"""The histograms of moving and still colours."""

import numpy as np
import pytest

from streamseg.foreground.cues.palette import Palette, colour_bins
from streamseg.superpixels.lab import weighted_lab


@pytest.mark.parametrize("weight", [0.01, 0.5, 4])
def test_every_colour_has_a_bin_and_distinct_colours_differ(weight):
    cube = np.indices((18, 18, 18), np.uint8).reshape(3, 18, -1).transpose(1, 2, 0) * np.uint8(15)
    bins = colour_bins(weighted_lab(np.ascontiguousarray(cube), weight), weight)
    assert 0 <= bins.min() < bins.max() < len(Palette().odds)
    assert len(np.unique(bins.reshape(18, 18, 18)[::17, ::17, ::17])) == 8


def test_the_palette_tells_moving_colours_from_still_ones_and_forgets_in_seconds():
    bins, owners = (np.int32(each).repeat(1000)[None] for each in ([5, 6, 7, 7], range(4)))

    def update(palette, moving, still, dt):
        means = np.empty(4, np.float32)
        palette.update(bins, owners, np.array([moving, still]), dt, means)
        return means

    palette, moving = Palette(), np.float32([1, 0, 1, 0])
    odds = update(palette, moving, 1 - moving, 0.04)
    assert odds[0] == pytest.approx(-odds[1])
    assert odds[0] > 3
    assert odds[2:] == pytest.approx(0, abs=1e-3)
    assert palette.odds[[5, 6, 99]] == pytest.approx([odds[0], odds[1], 0], abs=0.01)

    def after(steps):
        faded = Palette()
        update(faded, moving, 1 - moving, 0.04)
        return [update(faded, 0 * moving, 0 * moving, dt)[0] for dt in [*steps, 0]][-1]

    assert after([15]) == pytest.approx(after([0.5] * 30), rel=1e-3)
    assert after([60]) < 0.01 < after([15]) < after([1])
