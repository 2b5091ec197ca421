"""Keeps a visit whole when its object falls into pieces or comes back under a new id."""

from collections import deque
from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import reduce

from ..objects.result import MovingObject

Box = tuple[int, int, int, int]

_MEMORY = 1.0
"""Seconds of a visitor's boxes that count as its place, since a piece is confirmed after it has parted."""


class Visitors:
    """An object that first appears in a visitor's place is a piece of it, until it goes its own way."""

    def __init__(self) -> None:
        self._pieces: dict[int, tuple[int, Box]] = {}
        """Each piece's visitor, and that visitor's place when the piece appeared."""
        self._boxes: dict[int, deque[tuple[float, Box]]] = {}

    def merge(
        self,
        objects: Sequence[MovingObject],
        followed: Collection[int],
        visiting: Collection[int],
        now: float,
    ) -> list[MovingObject]:
        """The objects, with each visitor's pieces joined into one that has its id.

        `followed` are the ids seen lately, before this frame, and `visiting` those with a visit.
        """
        self._pieces = {
            piece: tie for piece, tie in self._pieces.items() if piece in followed and tie[0] in visiting
        }
        self._boxes = {host: boxes for host, boxes in self._boxes.items() if host in visiting}
        merged: dict[int, MovingObject] = {}
        for found in objects:  # By rising id, so a visitor comes before its pieces.
            for host, boxes in self._boxes.items() if found.id not in followed else ():
                if _holds(place := reduce(_union, (box for _, box in boxes)), found.centroid):
                    self._pieces[found.id] = host, place
            host, place = self._pieces.get(found.id, (found.id, found.box))
            if host not in merged:
                merged[host] = replace(found, id=host)
            elif _holds(place, found.centroid) or _holds(merged[host].box, found.centroid):
                merged[host] = _joined(merged[host], found)
            else:
                del self._pieces[found.id]
                merged[found.id] = found
        for host, found in merged.items():
            boxes = self._boxes.setdefault(host, deque())
            boxes.append((now, found.box))
            while boxes[0][0] < now - _MEMORY:
                boxes.popleft()
        return list(merged.values())


def _holds(box: Box, point: tuple[float, float]) -> bool:
    return box[0] <= point[0] < box[2] and box[1] <= point[1] < box[3]


def _union(a: Box, b: Box) -> Box:
    return min(a[0], b[0]), min(a[1], b[1]), max(a[2], b[2]), max(a[3], b[3])


def _joined(a: MovingObject, b: MovingObject) -> MovingObject:
    area = a.area + b.area
    x, y = ((p * a.area + q * b.area) / area for p, q in zip(a.centroid, b.centroid, strict=True))
    return replace(a, box=_union(a.box, b.box), area=area, centroid=(x, y))
