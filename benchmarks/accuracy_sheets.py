"""Contact sheets of the worst frames.

Green is found, red is invented, blue is missed, and yellow is masked where there is no truth. Labelled boxes
are white, and objects' boxes are magenta.
"""

from pathlib import Path

import cv2
import numpy as np

from streamseg import Result
from streamseg.evaluation.boxes import Corners, iou
from streamseg.evaluation.clips import Annotation
from streamseg.evaluation.methods import AnyResult
from streamseg.evaluation.tallies import WARM_UP_FRAMES

_COLUMNS, _ROWS = 4, 6
_TILE = (400, 225)
_COLOURS = np.array([(0, 0, 0), (0, 0, 255), (255, 110, 0), (0, 220, 0), (0, 220, 220)], np.uint8)


class WorstFrames:
    """A tally that keeps the worst frame of each of up to four equal stretches of a clip."""

    def __init__(self, first: int, last: int, *, nothing_moves: bool = False) -> None:
        """The stretches divide the indices `first` to `last`, less the warm-up, which is always worst."""
        self._first = max(first, WARM_UP_FRAMES)
        self._span = max(last + 1 - self._first, 1)
        self._nothing_moves = nothing_moves
        self._kept: dict[int, tuple[float, Result, Annotation]] = {}

    def add(self, result: AnyResult, annotation: Annotation) -> None:
        if annotation.index < self._first or not isinstance(result, Result):
            return
        if (truth := annotation.truth) is not None:
            error = np.count_nonzero((result.mask & truth.scored) ^ truth.moving)
        elif annotation.boxes:
            own = [item.box for item in result.objects]
            error = sum(1 - max((iou(a, b.corners) for a in own), default=0) for b in annotation.boxes)
        elif self._nothing_moves:
            error = np.count_nonzero(result.mask)
        else:
            return
        column = min((annotation.index - self._first) * _COLUMNS // self._span, _COLUMNS - 1)
        if column not in self._kept or error > self._kept[column][0]:
            self._kept[column] = error, result, annotation

    def figures(self) -> dict[str, float]:
        return {}

    def strip(self) -> np.ndarray:
        """The kept frames side by side."""
        strip = np.zeros((_TILE[1], _TILE[0] * _COLUMNS, 3), np.uint8)
        for column, (_, result, annotation) in self._kept.items():
            tile = _tile(result, annotation)
            strip[: tile.shape[0], column * _TILE[0] :][:, : tile.shape[1]] = tile
        return strip


def _tile(result: Result, annotation: Annotation) -> np.ndarray:
    frame, truth, kind = result.frame, annotation.truth, 4 * result.mask
    if truth is not None:
        kind = np.where(truth.scored, result.mask + 2 * truth.moving, kind)
    tinted = np.where(kind[..., None] > 0, frame // 2 + _COLOURS[kind] // 2, frame)
    scale = min(np.divide(_TILE, frame.shape[1::-1]))
    tile = cv2.resize(tinted, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    for box in (*annotation.boxes, *annotation.contacts):
        _outline(tile, box.corners, scale, (255, 255, 255))
    for item in result.objects:
        _outline(tile, item.box, scale, (255, 0, 255))
    _write(tile, f"index {annotation.index}, {result.status}", len(tile) - 18)
    return tile


def write_sheets(strips: list[tuple[str, np.ndarray]], folder: Path, stem: str) -> None:
    """Title the strips, and write them in pages as STEM-1.png, STEM-2.png and so on."""
    for title, strip in strips:
        _write(strip, title, 0)
    for page, first in enumerate(range(0, len(strips), _ROWS), 1):
        sheet = np.vstack([strip for _, strip in strips[first : first + _ROWS]])
        (folder / f"{stem}-{page}.png").write_bytes(cv2.imencode(".png", sheet)[1].tobytes())


def _outline(image: np.ndarray, box: Corners, scale: float, colour: tuple[int, int, int]) -> None:
    x0, y0, x1, y1 = (round(value * scale) for value in box)
    cv2.rectangle(image, (x0, y0), (x1, y1), colour)


def _write(image: np.ndarray, text: str, top: int) -> None:
    width = cv2.getTextSize(text, cv2.FONT_HERSHEY_SIMPLEX, 0.5, 1)[0][0]
    image[top : top + 18, : width + 8] = 0
    cv2.putText(image, text, (4, top + 14), cv2.FONT_HERSHEY_SIMPLEX, 0.5, (255, 255, 255), 1, cv2.LINE_AA)
