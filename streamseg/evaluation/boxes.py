"""Labelled boxes: their CSV files, and their overlap with objects."""

import csv
import math
from pathlib import Path
from typing import NamedTuple

from ..errors import SourceError
from .text import read_text

Corners = tuple[float, float, float, float]
"""x0, y0, x1, y1 in input pixels; half-open."""


class Box(NamedTuple):
    """One labelled thing in one frame."""

    corners: Corners
    target: str = ""
    """The same in every frame that shows this thing."""
    seconds: float = math.nan
    """Its time to contact."""


def read_boxes(path: Path, *, timed: bool = False) -> dict[int, list[Box]]:
    """Each frame's boxes, from the columns frame, x0, y0, x1, y1, optionally id and, if `timed`, seconds."""
    columns = ["x0", "y0", "x1", "y1", *(["seconds"] if timed else [])]
    rows = csv.DictReader(read_text(path).splitlines(), skipinitialspace=True)
    boxes: dict[int, list[Box]] = {}
    try:
        for row in rows:
            x0, y0, x1, y1, *seconds = values = [float(row[column]) for column in columns]
            if not (all(map(math.isfinite, values)) and x0 < x1 and y0 < y1):
                raise SourceError(f"{path}, line {rows.line_num}: a box is finite, with x0 < x1 and y0 < y1")
            boxes.setdefault(int(row["frame"]), []).append(Box((x0, y0, x1, y1), row.get("id", ""), *seconds))
    except KeyError, TypeError, ValueError, csv.Error:
        expected = ", ".join(["frame", *columns])
        raise SourceError(f"{path}, line {rows.line_num}: expected numbers under {expected}") from None
    return boxes


def area(box: Corners) -> float:
    """In pixels; 0 if the corners are crossed."""
    return max(box[2] - box[0], 0) * max(box[3] - box[1], 0)


def iou(a: Corners, b: Corners) -> float:
    """Intersection over union."""
    shared = area((max(a[0], b[0]), max(a[1], b[1]), min(a[2], b[2]), min(a[3], b[3])))
    return shared / (area(a) + area(b) - shared)
