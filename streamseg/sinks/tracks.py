"""A row for each object in each frame, as CSV or in MOTChallenge's format."""

import csv
import io
import json
from typing import Any

from ..errors import OutputError
from ..events.ledger import Ledger
from ..objects.result import MovingObject
from ..result import Result
from .base import FileSink, Target

_HEADER = "index,timestamp,time,id,x0,y0,x1,y1,area,x,y,vx,vy,scene_vx,scene_vy,age,confidence,moving,zones\n"


class TrackSink(FileSink):
    """Writes MOTChallenge's format to a `.txt` file, and CSV with a header to a `.csv` file or a pipe."""

    def __init__(self, target: Target, *, overwrite: bool = False) -> None:
        super().__init__(target, overwrite=overwrite)
        suffix = self._file.path.suffix.lower() if self._file.path else ""
        if suffix not in ("", ".csv", ".txt"):
            raise OutputError(f"cannot write {self.name}: tracks go in .csv, or in .txt for MOTChallenge")
        self._row = _mot_row if suffix == ".txt" else self._csv_row
        self._header = "" if suffix == ".txt" else _HEADER
        self._ledger = Ledger()

    def write(self, result: Result) -> None:
        # A visit that the last frame closes has lasted through that frame.
        closing = [e for e in result.events if e.type == "leave" and e.timestamp == result.timestamp]
        self._ledger.add(event for event in result.events if event not in closing)
        text = io.StringIO()
        text.write(self._header)
        csv.writer(text, lineterminator="\n").writerows(self._row(result, found) for found in result.objects)
        self._file.write(text.getvalue().encode())
        self._header = ""
        self._ledger.add(closing)

    def _csv_row(self, result: Result, found: MovingObject) -> list[Any]:
        measures = *found.centroid, *found.velocity, *found.scene_velocity, found.age, found.confidence
        # In a JSON list, no name passes for a formula, number or date. Some spreadsheets split at semicolons.
        zones = json.dumps(self._ledger.zones_of(found.id), ensure_ascii=False).replace(";", r"\u003b")
        return [
            result.index,
            result.timestamp,
            result.time and result.time.isoformat(timespec="microseconds"),
            found.id,
            *found.box,
            found.area,
            *(f"{value:.3f}" for value in measures),
            found.moving,
            zones,
        ]


def _mot_row(result: Result, found: MovingObject) -> list[Any]:
    """Frame, id, left, top, width, height, confidence and no 3D position. Frames and pixels count from 1."""
    x0, y0, x1, y1 = found.box
    return [
        result.index + 1,
        found.id,
        x0 + 1,
        y0 + 1,
        x1 - x0,
        y1 - y0,
        f"{found.confidence:.3f}",
        -1,
        -1,
        -1,
    ]
