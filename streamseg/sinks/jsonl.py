"""Results as JSON, one line a frame."""

import dataclasses
import math
from typing import Any

import cv2
import numpy as np
import orjson

from ..result import Result
from .base import OutputFile, Target
from .rle import encode_rle


class JsonLinesSink:
    """`points` adds the tracked points and the clusters' histograms; `rle` adds masks as COCO RLE."""

    def __init__(
        self, target: Target, *, points: bool = False, rle: bool = False, overwrite: bool = False
    ) -> None:
        self._file = OutputFile(target, overwrite=overwrite)
        self.name = self._file.name
        self._points, self._rle = points, rle

    def write(self, result: Result) -> None:
        options = orjson.OPT_SERIALIZE_NUMPY | orjson.OPT_APPEND_NEWLINE
        self._file.write(orjson.dumps(self._record(result), np.ndarray.tolist, options))

    def close(self) -> None:
        self._file.close()

    def _record(self, result: Result) -> dict[str, Any]:
        height, width = result.frame.shape[:2]
        clusters = result.clusters
        record: dict[str, Any] = {
            "index": result.index,
            "timestamp": result.timestamp,
            "width": width,
            "height": height,
            "status": result.status,
            "age": result.age,
            "dropped": result.dropped,
            "after_gap": result.after_gap,
            "camera": result.camera,
            "heading": result.heading,
            "objects": [_fields(found) for found in result.objects],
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


def _fields(item: Any, skip: str | None = None) -> dict[str, Any]:
    values = {
        field.name: getattr(item, field.name) for field in dataclasses.fields(item) if field.name != skip
    }
    # JSON has neither infinity nor NaN. Both become null, and `approaching` tells them apart.
    seconds = values.get("time_to_contact", math.nan)
    return values | {"approaching": None if math.isnan(seconds) else math.isfinite(seconds)}
