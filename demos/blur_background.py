"""Write a video in which all but what moves is blurred.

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
    sharp = cv2.blur(result.mask.astype(np.float32), (1 + radius // 3,) * 2)
    return cv2.blendLinear(result.frame, blurred, sharp, 1 - sharp)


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
