"""A generated scene with known truth, for the demo, the benchmarks and the tests."""

from .camera import Camera as Camera
from .render import Scene as Scene
from .render import SceneFrame as SceneFrame
from .things import Thing as Thing
