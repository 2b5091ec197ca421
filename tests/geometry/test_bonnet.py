"""Which edges that stay put are taken for a bonnet."""

import numpy as np
import pytest

from streamseg.geometry.bonnet import Bonnet


def found(edge, slope, frames):
    """The mask after frames with a steady edge at this row, under a horizon at row 50."""
    bonnet, picture = Bonnet(), np.full((100, 200, 3), 120, np.uint8)
    picture[edge:] = 40
    for _ in range(frames):
        bonnet.update(picture, 50.0, slope)
    return bonnet.mask


@pytest.mark.parametrize(("slope", "frames"), [(0.003, 8), (0.0003, 60)], ids=["driving", "crawling"])
def test_an_edge_that_the_road_streams_under_is_a_bonnet(slope, frames):
    mask = found(82, slope, frames)
    assert mask[84:].all()
    assert not mask[:72].any()


def test_a_kerb_that_hardly_moves_for_its_distance_is_none():
    assert found(65, 0.003, 8) is None
