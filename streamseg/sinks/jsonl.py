"""Results as JSON, one line a frame."""

import dataclasses
import math
import time
from typing import Any

import cv2
import numpy as np
import orjson

from ..events.result import Event
from ..result import Result
from .base import FileSink, Target
from .rle import encode_rle


class JsonLinesSink(FileSink):
    """`points` adds the tracked points and the clusters' histograms; `rle` adds masks as COCO RLE."""

    def __init__(
        self, target: Target, *, points: bool = False, rle: bool = False, overwrite: bool = False
    ) -> None:
        super().__init__(target, overwrite=overwrite)
        self._points, self._rle = points, rle

    def write(self, result: Result) -> None:
        self._file.open()  # A named pipe waits here for its reader, which adds to the age.
        record = self._record(result)
        if result.arrival is not None:
            record["age"] = time.monotonic() - result.arrival
        self._file.write(json_line(record))

    def _record(self, result: Result) -> dict[str, Any]:
        height, width = result.shape
        clusters = result.clusters
        record: dict[str, Any] = {
            "index": result.index,
            "timestamp": result.timestamp,
            **({"time": result.time} if result.time else {}),
            "width": width,
            "height": height,
            "status": result.status,
            "age": result.age,
            "dropped": result.dropped,
            "after_gap": result.after_gap,
            "camera": result.camera,
            "heading": result.heading,
            "turn": result.turn,
            "objects": [_fields(found) for found in result.objects],
            "events": [event_record(event) for event in result.events],
            "clusters": [_fields(c, skip=None if self._points else "hoof") for c in clusters.summaries],
        }
        if self._points:
            record["points"] = {"xy": clusters.points, "ids": clusters.ids, "clusters": clusters.labels}
        if self._rle:
            x, y, w, h = cv2.boundingRect(result.mask.view(np.uint8))
            record["mask"] = encode_rle(result.mask[y : y + h, x : x + w], (x, y), (height, width))
            for entry, found in zip(record["objects"], result.objects, strict=True):
                entry["mask"] = encode_rle(
                    result.foreground.silhouette(found), found.box[:2], (height, width)
                )
        return record


def json_line(record: dict[str, Any]) -> bytes:
    options = orjson.OPT_SERIALIZE_NUMPY | orjson.OPT_APPEND_NEWLINE
    return orjson.dumps(record, np.ndarray.tolist, options)


def event_record(event: Event) -> dict[str, Any]:
    """The fields that apply to an event."""
    return {key: value for key, value in vars(event).items() if value is not None}


def _fields(item: Any, skip: str | None = None) -> dict[str, Any]:
    values = {
        field.name: getattr(item, field.name) for field in dataclasses.fields(item) if field.name != skip
    }
    # JSON has neither infinity nor NaN. Both become null, and `approaching` tells them apart.
    seconds = values.get("time_to_contact", math.nan)
    return values | {"approaching": None if math.isnan(seconds) else math.isfinite(seconds)}
