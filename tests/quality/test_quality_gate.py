"""Mean J on the generated scenes must not drop."""

import pytest

from footage import FIXED, PAN, SIZE, during, mean_j, watch
from streamseg.scene import Camera, Scene

SCENES = {
    "demo": {},
    "fixed": {"camera": FIXED, "seed": 1},
    "pan": {"camera": PAN, "seed": 2},
    "handheld": {"camera": Camera(pan=-0.04, forward=0.2, roll=2, shake=0.008), "seed": 3},
}
FLOORS = {
    ("default", "demo"): 0.92,
    ("default", "fixed"): 0.91,
    ("default", "pan"): 0.91,
    ("default", "handheld"): 0.92,
    ("fast", "demo"): 0.9,
    ("fast", "fixed"): 0.88,
    ("paper", "pan"): 0.25,
}


@pytest.mark.parametrize(("preset", "scene"), FLOORS)
def test_mean_j(preset, scene):
    pairs = watch(Scene(SIZE, duration=2.5, **SCENES[scene]), preset=preset)
    assert mean_j(during(pairs, 0.2)) >= FLOORS[preset, scene]
