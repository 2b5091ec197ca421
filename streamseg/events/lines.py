"""Whether an object's path crosses a line segment."""

import math

from ..config.zones import Line
from .result import Direction

Point = tuple[float, float]


def directions(line: Line) -> tuple[Direction, Direction]:
    """The names of going to the negative and to the positive side: left and right for a steep line."""
    (x0, y0), (x1, y1) = line
    return ("left", "right") if abs(y1 - y0) >= abs(x1 - x0) else ("up", "down")


class LineCrossing:
    """One object's side of one line, with hysteresis.

    The first crossing counts at once. The next counts only after the object has been a margin away from
    the line, so that wavering on the line is one crossing.
    """

    def __init__(self, line: Line, size: tuple[int, int]) -> None:
        """`line` is in 0..1, and `size` is the picture's (width, height)."""
        self._directions = directions(line)
        steep = self._directions[0] == "left"
        # In this order of the ends, the positive side is the right or the lower one.
        ends = sorted(line, key=lambda end: -end[1] if steep else end[0])
        (x0, y0), (x1, y1) = ((x * size[0] - 0.5, y * size[1] - 0.5) for x, y in ends)
        self._origin, self._length = (x0, y0), math.hypot(x1 - x0, y1 - y0)
        self._unit = (x1 - x0) / self._length, (y1 - y0) / self._length
        self._last: Point | None = None
        self._side = self._through = False
        self._armed = True

    def update(self, point: Point, margin: float) -> Direction | None:
        """The direction of the crossing that this position, in pixels, completes."""
        x, y = point[0] - self._origin[0], point[1] - self._origin[1]
        along, across = x * self._unit[0] + y * self._unit[1], y * self._unit[0] - x * self._unit[1]
        last, self._last = self._last, (along, across)
        side, clear = across > 0, abs(across) > margin
        if last is None:
            self._side = side
        elif side != (last[1] > 0):
            meeting = last[0] + (along - last[0]) * last[1] / (last[1] - across)
            self._through = 0 <= meeting <= self._length
        self._armed |= clear
        if side == self._side or not self._armed:
            return None
        self._side, self._armed = side, clear or not self._through
        return self._directions[side] if self._through else None
