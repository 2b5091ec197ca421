"""Blur all but the objects. `--view blur` does this too; start here for an effect of your own.

python demos/blur_background.py SOURCE blurred.mp4
"""

import argparse
from contextlib import closing, suppress
from dataclasses import replace

import cv2
import numpy as np

import streamseg
from streamseg.sinks import VideoSink


def blur_background(result: streamseg.Result) -> np.ndarray:
    radius = 1 + len(result.frame) // 30
    blurred = cv2.stackBlur(result.frame, (2 * radius + 1,) * 2)
    return cv2.blendLinear(result.frame, blurred, result.alpha, 1 - result.alpha)


def main(source: str, output: str) -> None:
    with (
        streamseg.segment(source, clusters=False) as stream,
        closing(VideoSink(output, view="frame")) as video,
    ):
        for result in stream:
            video.write(replace(result, frame=blur_background(result)))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source")
    parser.add_argument("output")
    with suppress(KeyboardInterrupt):
        main(**vars(parser.parse_args()))
