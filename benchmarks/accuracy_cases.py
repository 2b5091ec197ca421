"""The eight cases: situations that users of motion detectors report, each with its right result."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from streamseg import Config, Result, SourceError, segment
from streamseg.evaluation.boxes import Corners, area, iou, read_boxes
from streamseg.evaluation.clips import Annotation
from streamseg.evaluation.methods import AnyResult, Subtractor
from streamseg.evaluation.tallies import ALARM_SHARE, MATCH_IOU, WARM_UP_FRAMES


@dataclass(frozen=True)
class Rule:
    """A case is right if the share of its boxes that are found lies in `wanted`.

    A case without boxes counts the frames that have an object instead.
    """

    goal: str
    wanted: tuple[float, float]
    frames: range = range(1 << 30)
    min_area: float = 0
    overlap: float = MATCH_IOU
    results: int | None = None


_NOTHING = Rule("no object", (0, 0), range(WARM_UP_FRAMES, 1 << 30))
RULES = {
    "led-bands": _NOTHING,
    "headlights": _NOTHING,
    "rain-ir": _NOTHING,
    "dark-bear": Rule("found in 90%", (0.9, 1), range(40, 120)),
    "fast-car": Rule("found in half", (0.5, 1)),
    "one-fps": Rule("80% of large boxes", (0.8, 1), min_area=1500),
    "thermal-16bit": Rule("found in most", (math.nextafter(0.5, 1), 1), range(42, 68), overlap=0.2),
    "tiff-stack": Rule("an object, in 40 results", (math.ulp(0), 1), results=40),
}


@dataclass(frozen=True)
class Case:
    """A video file, which is read as a user's would be, and NAME.boxes.csv beside it if it has boxes."""

    name: str
    path: Path

    def annotated_results(self, method: Config | Subtractor) -> Iterator[tuple[AnyResult, Annotation]]:
        rule, table = RULES[self.name], self.path.with_name(f"{self.name}.boxes.csv")
        boxes = read_boxes(table) if table.exists() else {}
        peer = isinstance(method, Subtractor)
        with segment(self.path, config=Config(masks=False, clusters=False) if peer else method) as stream:
            for index, result in enumerate(stream):
                large = [box for box in boxes.get(index, ()) if area(box.corners) >= rule.min_area]
                yield method.update(result.frame) if peer else result, Annotation(index, boxes=large)


def find_cases(folder: Path) -> list[Case]:
    files = {path.stem: path for path in folder.glob("*.*")}
    if not (cases := [Case(name, files[name]) for name in RULES if name in files]):
        raise SourceError(f"{folder} has none of the cases: {', '.join(RULES)}")
    return cases


class CaseTally:
    """The figures "count" and "of", the number of "results", and "right" as 0 or 1."""

    def __init__(self, name: str) -> None:
        self._rule, self._results = RULES[name], 0
        self._found: list[bool] = []
        self._occupied: list[bool] = []

    def add(self, result: AnyResult, annotation: Annotation) -> None:
        self._results += 1
        if annotation.index in self._rule.frames:
            objects = _object_boxes(result)
            self._occupied.append(bool(objects))
            for box in annotation.boxes:
                self._found.append(any(iou(own, box.corners) >= self._rule.overlap for own in objects))

    def figures(self) -> dict[str, float]:
        counted, (least, most) = self._found or self._occupied, self._rule.wanted
        right = bool(counted) and least <= sum(counted) / len(counted) <= most
        right &= self._rule.results in (None, self._results)
        return {"right": int(right), "count": sum(counted), "of": len(counted), "results": self._results}


def _object_boxes(result: AnyResult) -> list[Corners]:
    """A subtractor's objects are the connected parts of its mask that are large enough to raise an alarm."""
    if isinstance(result, Result):
        return [item.box for item in result.objects]
    parts = cv2.connectedComponentsWithStats(result.mask.view(np.uint8))[2][1:].tolist()
    return [(x, y, x + w, y + h) for x, y, w, h, pixels in parts if pixels > ALARM_SHARE * result.mask.size]
