"""Whether so little changes between frames that optical flow can carry a result into the next one."""

from collections.abc import Sequence

from .track import Track

_STEP = 6.0
"""Working pixels a frame that the scene and each track may move in the picture."""
_RADII = 1 / 14
"""Under a moving camera, an object may move through the scene by this many of its radii a frame. Flow lags at
an outline, which costs a small mask more than a large one."""
_CANDIDATE = -1.0
"""Log-odds from which a track without an id needs every frame, so that flicker is told from a thing."""


def moves_little(tracks: Sequence[Track], scene_speed: float, dt: float, *, at_rest: bool) -> bool:
    """For frames `dt` seconds apart. `scene_speed` is in working pixels a second."""
    return scene_speed * dt < _STEP and all(_is_carried(track, dt, at_rest) for track in tracks)


def _is_carried(track: Track, dt: float, at_rest: bool) -> bool:
    step = abs(track.scene_velocity) * dt
    decided = bool(track.id) or track.odds <= _CANDIDATE
    keeps_shape = at_rest or not track.accepted or step < _RADII * track.radius
    return decided and keeps_shape and max(step, abs(track.velocity) * dt) < _STEP
