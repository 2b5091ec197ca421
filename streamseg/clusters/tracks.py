"""The rolling window of tracked points, topped up as points are lost."""

from dataclasses import dataclass

import cv2
import numpy as np

from .._support.jit import kernel
from ..config import Config
from ..frames.picture import Picture
from .points import DETECTORS, strongest_points

_MAX_MISMATCH = 1.0
"""Working pixels by which a point, tracked forward and back again, may miss its start."""
_MAX_CHANGE = 40.0
"""Grey levels by which the picture under a point may change in one step of the dense flow."""
_ROUNDS = 3
"""Of the search for where the dense flow takes a point."""
_CROWD = 2
"""Points that a grid cell may hold. The youngest beyond that are dropped, which bounds their number."""
_TOO_SMALL = 32
"""A working picture whose short side is no longer than this has no room to track anything."""


@dataclass(frozen=True, eq=False)
class Tracks:
    """N points, oldest first."""

    ids: np.ndarray
    """int64 (N,), rising."""
    positions: np.ndarray
    """float32 (N, T_f + 1, 2) in working pixels, oldest first. A young point's first one is repeated."""
    survival: float = 0.0
    """The share of the previous frame's points that were followed into this one."""

    @property
    def steps(self) -> np.ndarray:
        """float32 (N, T_f, 2): the flow of each point in each frame of the window."""
        return self.positions[:, 1:] - self.positions[:, :-1]


class PointTracker:
    """Follows points by pyramidal Lucas-Kanade or along the dense flow, and keeps them spread out."""

    def __init__(self, config: Config) -> None:
        self._config = config
        self._next_id = 1
        self.restart()

    def restart(self) -> None:
        """Drop every point. Their ids are not used again."""
        self._grey: np.ndarray | None = None
        self._tracks = Tracks(np.zeros(0, np.int64), np.zeros((0, self._config.history + 1, 2), np.float32))

    def update(self, picture: Picture, flow: np.ndarray, *, top_up: bool = True) -> Tracks:
        """Move the points into this frame and, if asked, add new ones. `flow` leads back from it."""
        config, grey = self._config, picture.grey
        if self._grey is not None and self._grey.shape != grey.shape:
            self.restart()
        if min(grey.shape) <= _TOO_SMALL:
            return self._tracks
        old = self._tracks
        moved, found = old.positions[:, -1].copy(), np.zeros(len(old.ids), np.bool_)
        if self._grey is not None and len(moved):
            if config.tracking == "flow":
                _follow_flow(flow, self._grey, grey, old.positions, moved, found)
            else:
                moved, found = lucas_kanade(self._grey, grey, moved)

        h, w = grey.shape
        cell = (grey.size / config.point_cells) ** 0.5
        crowd = np.zeros([max(1, round(side / cell)) for side in grey.shape], np.int32)
        ids = np.empty(crowd.size * _CROWD, np.int64)
        positions = np.empty((len(ids), config.history + 1, 2), np.float32)
        kept = count = _keep(old.ids, old.positions, moved, found, h, w, crowd, ids, positions)
        if top_up or not kept:
            saliency = DETECTORS[config.detector](picture, config.point_threshold)
            count += _start(strongest_points(saliency, crowd == 0, grey.shape), flow, positions[kept:])
        ids[kept:count] = np.arange(self._next_id, self._next_id + count - kept)
        self._next_id += count - kept
        self._grey, self._tracks = grey, Tracks(ids[:count], positions[:count], kept / max(len(moved), 1))
        return self._tracks

    def glance(self, picture: Picture, flow: np.ndarray) -> Tracks:
        """The points in an interim frame, which is not remembered. None is lost or added."""
        old, (h, w) = self._tracks, picture.grey.shape
        moved = old.positions[:, -1].copy()
        if self._grey is not None:
            _follow_flow(flow, self._grey, picture.grey, old.positions, moved, np.empty(len(moved), np.bool_))
        moved = moved.clip(0, np.array([w - 1, h - 1], np.float32))
        return Tracks(old.ids, np.concatenate([old.positions[:, 1:], moved[:, None]], axis=1))


def lucas_kanade(previous: np.ndarray, grey: np.ndarray, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Where float32 (N, 2) points went, and which of them can be tracked back to where they were."""
    window = {"winSize": (15, 15), "maxLevel": 3}
    moved, forward, _ = cv2.calcOpticalFlowPyrLK(previous, grey, points, None, **window)  # type: ignore[call-overload]
    back, backward, _ = cv2.calcOpticalFlowPyrLK(grey, previous, moved, None, **window)  # type: ignore[call-overload]
    return moved, (forward & backward).ravel().astype(bool) & (np.hypot(*(back - points).T) < _MAX_MISMATCH)


@kernel
def _sample(flow: np.ndarray, x: float, y: float) -> tuple[float, float]:
    """Bilinear, with the border repeated."""
    x, y = min(max(x, 0.0), flow.shape[1] - 1.001), min(max(y, 0.0), flow.shape[0] - 1.001)
    left, top, right, bottom = np.uint32(x), np.uint32(y), np.uint32(x + 1), np.uint32(y + 1)
    across, down = x - left, y - top
    a, b, c, d = (1 - across) * (1 - down), across * (1 - down), (1 - across) * down, across * down
    return (
        a * flow[top, left, 0]
        + b * flow[top, right, 0]
        + c * flow[bottom, left, 0]
        + d * flow[bottom, right, 0],
        a * flow[top, left, 1]
        + b * flow[top, right, 1]
        + c * flow[bottom, left, 1]
        + d * flow[bottom, right, 1],
    )


@kernel
def _follow_flow(
    flow: np.ndarray,
    previous: np.ndarray,
    grey: np.ndarray,
    positions: np.ndarray,
    moved: np.ndarray,
    found: np.ndarray,
) -> None:
    """Solve new + flow(new) = old by iteration, from where the point's last step would take it."""
    h, w = grey.shape
    for i in range(len(positions)):
        for c in range(2):
            moved[i, c] = 2 * positions[i, -1, c] - positions[i, -2, c]
    # Each round waits for the last one's result, so the points are the inner loop.
    for _ in range(_ROUNDS):
        for i in range(len(positions)):
            u, v = _sample(flow, np.float64(moved[i, 0]), np.float64(moved[i, 1]))
            x, y = positions[i, -1, 0] - u, positions[i, -1, 1] - v
            found[i] = (x - moved[i, 0]) ** 2 + (y - moved[i, 1]) ** 2 < _MAX_MISMATCH**2
            moved[i, 0], moved[i, 1] = x, y
    for i in range(len(positions)):
        x, y = moved[i, 0], moved[i, 1]
        if found[i] and 0 <= x <= w - 1 and 0 <= y <= h - 1:
            before = np.float64(previous[int(positions[i, -1, 1] + 0.5), int(positions[i, -1, 0] + 0.5)])
            found[i] = abs(grey[int(y + 0.5), int(x + 0.5)] - before) < _MAX_CHANGE


@kernel
def _keep(
    old_ids: np.ndarray,
    old_positions: np.ndarray,
    moved: np.ndarray,
    found: np.ndarray,
    h: int,
    w: int,
    crowd: np.ndarray,
    ids: np.ndarray,
    positions: np.ndarray,
) -> int:
    """List the points that were found and have room in their cell, and count them."""
    last, count = positions.shape[1] - 1, 0
    for i in range(len(moved)):
        x, y = moved[i, 0], moved[i, 1]
        if not (found[i] and 0 <= x <= w - 1 and 0 <= y <= h - 1):
            continue
        row, column = int(y * crowd.shape[0] / h), int(x * crowd.shape[1] / w)
        if crowd[row, column] < _CROWD:
            crowd[row, column] += 1
            for t in range(last):
                positions[count, t, 0], positions[count, t, 1] = (
                    old_positions[i, t + 1, 0],
                    old_positions[i, t + 1, 1],
                )
            ids[count], positions[count, last, 0], positions[count, last, 1] = old_ids[i], x, y
            count += 1
    return count


@kernel
def _start(points: np.ndarray, flow: np.ndarray, positions: np.ndarray) -> int:
    """Begin a track at each point, with one step read off the flow, and count them."""
    for i in range(len(points)):
        x, y = points[i, 0], points[i, 1]
        u, v = _sample(flow, np.float64(x), np.float64(y))
        for t in range(positions.shape[1] - 1):
            positions[i, t, 0], positions[i, t, 1] = x + u, y + v
        positions[i, -1, 0], positions[i, -1, 1] = x, y
    return len(points)
