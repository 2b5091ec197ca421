"""Make the README's animation by segmenting the built-in scene.

python docs/make_animation.py docs/demo.gif
"""

import argparse
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

import streamseg
from streamseg.drawing import draw
from streamseg.scene import Scene

SECONDS = 4.0
EVERY = 3
"""Every frame is segmented, and one in this many is shown."""
MAX_BYTES = 1_500_000


def main(output: Path) -> None:
    scene = Scene(duration=SECONDS)
    results = [result for result in streamseg.segment(scene.frames()) if result.index % EVERY == 0]
    for width in range(480, 200, -16):
        pictures = [_picture(result, width) for result in results]
        # One palette for all, or colours would flicker.
        palette = Image.fromarray(np.vstack(pictures[::4])).quantize(96, Image.Quantize.FASTOCTREE, kmeans=2)
        first, *rest = (
            Image.fromarray(each).quantize(palette=palette, dither=Image.Dither.NONE) for each in pictures
        )
        first.save(output, save_all=True, append_images=rest, duration=1000 * EVERY / scene.fps, loop=0)
        if output.stat().st_size <= MAX_BYTES:
            break
    print(f"{output}: {first.width}x{first.height}, {output.stat().st_size:,} bytes")


def _picture(result: streamseg.Result, width: int) -> np.ndarray:
    # Detail finer than the small picture's pixels would only flicker, and cost bytes.
    result = replace(result, frame=cv2.GaussianBlur(result.frame, (0, 0), 1.0))
    return cv2.cvtColor(draw(result, scale=width / result.frame.shape[1]), cv2.COLOR_BGR2RGB)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path)
    main(parser.parse_args().output)
