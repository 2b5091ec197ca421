from dataclasses import replace

import numpy as np

from made_results import boxes_result
from streamseg.geometry.result import Geometry


def test_the_ground_is_green_and_an_obstacle_reddens_as_it_nears():
    ground = np.zeros((240, 320), bool)
    ground[200:] = True

    def colours(rate):
        geometry = Geometry(heading=(100.0, 50.0), ground=ground, closing=rate, moving=np.zeros_like(ground))
        image = replace(boxes_result({}), geometry=geometry).draw("contact").astype(int)
        assert image[50, 100].min() > 200
        assert image[220, 10].argmax() == 1
        return image[100, 10]

    assert colours(0.0).tolist() == colours(np.nan).tolist() == [100] * 3
    (_, far_green, far_red), (_, near_green, near_red) = colours(1 / 4), colours(1.0)
    assert near_red - near_green > 100 > far_red - far_green > 0


def test_only_an_object_that_comes_soon_gets_a_label():
    result = boxes_result({1: (100, 100, 160, 160)})
    above = [
        replace(result, foreground=result.foreground.timed([time])).draw("contact")[85:98]
        for time in (2.0, np.inf)
    ]
    assert above[0].max() == 255
    assert above[1].max() == 100
