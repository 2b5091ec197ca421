"""`segment(source)`: a source joined to a Segmenter."""

from typing import Any

import cv2  # noqa: F401

from .result import Result
from .segmenter import Segmenter


def _frames(source: Any) -> Any:
    if isinstance(source, str) or hasattr(source, "__fspath__"):
        import av

        with av.open(str(source)) as container:
            for frame in container.decode(video=0):
                yield frame.to_ndarray(format="bgr24"), frame.time
    else:
        for item in source:
            yield item if isinstance(item, tuple) else (item, None)


class Stream:
    def __init__(self, source: Any, segmenter: Segmenter) -> None:
        self.segmenter = segmenter
        self.name = source if isinstance(source, str) else "frames"
        self.state = "streaming"
        self._frames = _frames(source)

    def configure(self, **settings: Any) -> None:
        self.segmenter.configure(**settings)

    def __iter__(self) -> "Stream":
        return self

    def __next__(self) -> Result:
        return self.segmenter.update(*next(self._frames))

    def close(self) -> None:
        self._frames.close()

    def __enter__(self) -> "Stream":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def segment(source: Any, preset: str | None = None, **settings: Any) -> Stream:
    return Stream(source, Segmenter(preset, **settings))
