"""Contact sheets of the worst frames. Green is found, red is invented and blue is missed."""

from pathlib import Path

import cv2
import numpy as np

from streamseg.evaluation.clips import Clip, Truth

_COLUMNS, _ROWS = 4, 6
_TILE = (400, 225)
_SETTLING = 4
"""Frames at a clip's start that are passed over, or they would always be its worst."""
_COLOURS = np.array([(0, 0, 0), (0, 0, 255), (255, 110, 0), (0, 220, 0)], np.uint8)


class WorstFrames:
    """Keeps the frame with the most wrong pixels in each quarter of a clip."""

    def __init__(self, clip: Clip) -> None:
        self._first = max(min(clip.labels), min(clip.pictures) + _SETTLING)
        self._span = max(clip.labels) + 1 - self._first
        self._kept: dict[int, tuple[int, int, np.ndarray, np.ndarray, Truth]] = {}

    def add(self, number: int, frame: np.ndarray, mask: np.ndarray, truth: Truth) -> None:
        if number >= self._first:
            column = (number - self._first) * _COLUMNS // self._span
            wrong = int(np.count_nonzero((mask & truth.scored) ^ truth.moving))
            if column not in self._kept or wrong > self._kept[column][0]:
                self._kept[column] = wrong, number, frame, mask, truth

    def strip(self) -> np.ndarray:
        """The kept frames side by side."""
        strip = np.zeros((_TILE[1], _TILE[0] * _COLUMNS, 3), np.uint8)
        for column, (_, number, frame, mask, truth) in self._kept.items():
            kind = (mask & truth.scored) + 2 * truth.moving
            tinted = np.where(kind[..., None] > 0, frame // 2 + _COLOURS[kind] // 2, frame)
            scale = min(np.divide(_TILE, frame.shape[1::-1]))
            tile = cv2.resize(tinted, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
            _write(tile, f"frame {number}", len(tile) - 18)
            strip[: tile.shape[0], column * _TILE[0] :][:, : tile.shape[1]] = tile
        return strip


def write_sheets(strips: list[tuple[str, np.ndarray]], folder: Path, stem: str) -> None:
    """Title the strips, and write them in pages as STEM-1.png, STEM-2.png and so on."""
    for title, strip in strips:
        _write(strip, title, 0)
    for page, first in enumerate(range(0, len(strips), _ROWS), 1):
        sheet = np.vstack([strip for _, strip in strips[first : first + _ROWS]])
        (folder / f"{stem}-{page}.png").write_bytes(cv2.imencode(".png", sheet)[1].tobytes())


def _write(image: np.ndarray, text: str, top: int) -> None:
    width = cv2.getTextSize(text, cv2.FONT_HERSHEY_SIMPLEX, 0.5, 1)[0][0]
    image[top : top + 18, : width + 8] = 0
    cv2.putText(image, text, (4, top + 14), cv2.FONT_HERSHEY_SIMPLEX, 0.5, (255, 255, 255), 1, cv2.LINE_AA)
