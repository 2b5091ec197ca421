"""A verdict at the working size, enlarged to masks, labels and objects."""

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import ndimage

from streamseg import MovingObject
from streamseg.objects.result import Foreground, Sighting

SIGHTINGS = tuple(Sighting(identity, (1.0, 2.0), (3.0, 4.0), 0.5, 0.9) for identity in (4, 70_000, 70_001))


def test_worked_case():
    owners = np.zeros((6, 8), np.uint16)
    owners[1:3, :2], owners[4:, 5:] = 1, 3
    cover = np.uint8(255 * (owners > 0))
    cover[0, 6] = 255  # On the mask, but not confirmed.
    foreground = Foreground((12, 16), cover, owners, SIGHTINGS)
    assert foreground.objects == (
        MovingObject(4, (0, 2, 4, 6), 16, (1.5, 3.5), (1.0, 2.0), (3.0, 4.0), 0.5, 0.9),
        MovingObject(70_001, (10, 8, 16, 12), 24, (12.5, 9.5), (1.0, 2.0), (3.0, 4.0), 0.5, 0.9),
    )
    assert np.array_equal(foreground.mask, (cover > 0).repeat(2, 0).repeat(2, 1))
    assert np.array_equal(foreground.labels, np.int32([0, 4, 0, 70_001])[owners].repeat(2, 0).repeat(2, 1))
    assert foreground.ids_at(np.float32([(1.4, 0.6), (6, 0), (4.6, 5)])).tolist() == [4, 0, 70_001]


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.integers(1, 90), st.integers(1, 90), st.integers(0, 999))
def test_objects_equal_scipys_measures_of_the_labels_at_any_size(height, width, seed):
    rng = np.random.default_rng(seed)
    cover = cv2.resize(rng.integers(256, size=(5, 6), dtype=np.uint8), (24, 20))
    owners = rng.integers(1, 4, (2, 3), np.uint16).repeat(10, 0).repeat(8, 1) * (cover > 127)
    foreground = Foreground((height, width), cover, owners, SIGHTINGS)
    stretched = cv2.resize(np.float32(cover), (width, height)) - 127.5
    assert (foreground.mask == (stretched > 0))[abs(stretched) > 0.01].all()
    assert np.array_equal(foreground.labels > 0, foreground.mask)
    pixels = ndimage.value_indices(foreground.labels, ignore_value=0)
    assert [item.id for item in foreground.objects] == list(pixels)
    for item, (y, x) in zip(foreground.objects, pixels.values(), strict=True):
        assert (item.box, item.area) == ((x.min(), y.min(), x.max() + 1, y.max() + 1), len(x))
        x0, y0, x1, y1 = item.box
        assert np.array_equal(foreground.silhouette(item), foreground.labels[y0:y1, x0:x1] == item.id)
        assert item.centroid == pytest.approx((x.mean(), y.mean()))
