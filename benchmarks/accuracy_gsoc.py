"""GSOC, which is in opencv-contrib-python-headless and so needs an interpreter of its own.

Run as a script, this answers each pickled frame on stdin with its pickled mask on stdout.
"""

import contextlib
import pickle
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np


class RemoteGsoc:
    """The calling side: a background model that lives in the other process."""

    def __init__(self, process: subprocess.Popen) -> None:
        self._process = process

    def apply(self, frame: np.ndarray) -> np.ndarray:
        pickle.dump(frame, self._process.stdin)
        self._process.stdin.flush()
        return pickle.load(self._process.stdout)


@contextlib.contextmanager
def gsoc(python: Path) -> Iterator[RemoteGsoc]:
    """A new GSOC model with OpenCV's defaults, run by `python`."""
    with subprocess.Popen([python, __file__], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        yield RemoteGsoc(process)


if __name__ == "__main__":
    cv2.setNumThreads(1)
    model = cv2.bgsegm.createBackgroundSubtractorGSOC()
    while sys.stdin.buffer.peek(1):
        pickle.dump(model.apply(pickle.load(sys.stdin.buffer)), sys.stdout.buffer)
        sys.stdout.buffer.flush()
