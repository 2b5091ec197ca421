"""Dense optical flow from the current frame back to the previous one."""

from typing import Any

import cv2
import numpy as np

_PATCH = 8
_SMALLEST = 32
"""The shortest side, in pixels, on which the search is run."""
_UNCHANGED = 1
"""Grey levels. Where no 3x3 mean difference is larger, the flow is 0 and is not searched for."""


class OpticalFlow:
    """Dense inverse search (Kroeger et al. 2016) on half-size pictures.

    It also tries each place's last step, which keeps hold of small, fast things that coarse levels miss.
    """

    def __init__(self, stride: int, refinement: int) -> None:
        self._stride, self._refinement = stride, refinement
        self._search: Any = None
        self._last: tuple[np.ndarray, float] | None = None

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_search": None}  # OpenCV's object holds only buffers, and does not pickle

    def update(self, grey: np.ndarray, previous: np.ndarray, dt: float) -> np.ndarray:
        """float32 (h, w, 2): where each pixel of `grey` was in `previous`, as a step."""
        if self._search is None:
            self._search = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_FAST)
            self._search.setFinestScale(0)
            self._search.setPatchSize(_PATCH)
            self._search.setPatchStride(self._stride)
            self._search.setGradientDescentIterations(8)
            self._search.setVariationalRefinementIterations(self._refinement)
        h, w = grey.shape
        half = max(w // 2, _SMALLEST), max(h // 2, _SMALLEST)
        now, before = (cv2.resize(image, half) for image in (grey, previous))
        if self._last is None:
            guess = np.zeros((*now.shape, 2), np.float32)
        else:
            guess = self._last[0] * np.float32(min(dt / self._last[1], 8))
        flow = np.zeros_like(guess)
        if (box := _changed_box(now, before)) is not None:
            flow[box] = self._search.calc(*(np.ascontiguousarray(each[box]) for each in (now, before, guess)))
        self._last = flow, dt
        return cv2.resize(cv2.transform(flow, np.diag([w / half[0], h / half[1]])), (w, h))

    def forget(self) -> None:
        """Drop the last steps, as after a cut."""
        self._last = None


def _changed_box(now: np.ndarray, before: np.ndarray) -> tuple[slice, slice] | None:
    """The rows and columns around all that differs, a patch wider on each side."""
    changed = (cv2.blur(cv2.absdiff(now, before), (3, 3)) > _UNCHANGED).view(np.uint8)
    left, top, width, height = cv2.boundingRect(changed)
    if not width:
        return None
    return _span(top, height, now.shape[0]), _span(left, width, now.shape[1])


def _span(start: int, length: int, limit: int) -> slice:
    wide = min(max(length + 2 * _PATCH, _SMALLEST), limit)
    first = min(max(start - (wide - length) // 2, 0), limit - wide)
    return slice(first, first + wide)
