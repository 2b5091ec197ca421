"""Generated scenes with known truth, for the demo, the benchmarks and the tests."""

from .camera import Camera as Camera
from .drive import Block as Block
from .drive import Drive as Drive
from .drive import DriveFrame as DriveFrame
from .render import Scene as Scene
from .render import SceneFrame as SceneFrame
from .things import Thing as Thing
