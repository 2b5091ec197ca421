"""A view of the results as video."""

import os
from fractions import Fraction
from typing import Any

import av

from ..result import Result


class VideoSink:
    def __init__(self, path: str | os.PathLike[str], *, view: str = "overlay", overwrite: bool = False) -> None:
        self._container = av.open(os.fspath(path), "w")
        self._view = view
        self._stream: Any = None

    def write(self, result: Result) -> None:
        from ..drawing import draw

        image = draw(result, self._view)
        if self._stream is None:
            self._stream = self._container.add_stream("libx264", options={"preset": "ultrafast"})
            self._stream.height, self._stream.width = (side // 2 * 2 for side in image.shape[:2])
            self._stream.codec_context.time_base = Fraction(1, 90000)
        frame = av.VideoFrame.from_ndarray(image, format="bgr24")
        frame.pts, frame.time_base = round(result.timestamp * 90000), Fraction(1, 90000)
        self._container.mux(self._stream.encode(frame))

    def close(self) -> None:
        if self._stream is not None:
            self._container.mux(self._stream.encode())
        self._container.close()
