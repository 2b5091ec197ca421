"""Generated media whose frames carry their own number, and ways to run programs on it."""

import json
import os
import shutil
import subprocess
import sys
import threading
import time
from fractions import Fraction

import cv2
import numpy as np
import pytest

import streamseg
from streamseg.sources import SourceOptions, open_reader

# isort: split
import av

STREAMSEG = [sys.executable, "-m", "streamseg"]
QUICK = {"preset": "fast", "working_size": 64}
QUICK_ARGS = ["--preset", "fast", "--set", "working_size=64"]
BITS = 16
_TEXTURE = cv2.GaussianBlur(np.random.default_rng(0).integers(0, 256, (64, 64, 3), np.uint8), (0, 0), 1)


def numbered(number, size=(160, 96)):
    """A texture with a bar code of the number along its top, and a red square that moves."""
    width, height = size
    image = cv2.resize(_TEXTURE, size)
    bits = (number >> (np.arange(width) * BITS // width)) & 1
    image[: height // 4] = 255 * bits[:, None]
    left = 3 * number % (width - 20)
    image[height // 2 : height // 2 + 20, left : left + 20] = (0, 0, 255)
    return image


def number_of(image):
    height, width = image.shape[:2]
    columns = ((np.arange(BITS) + 0.5) * width / BITS).astype(int)
    return int(((image[height // 8, columns, 1] > 127) << np.arange(BITS)).sum())


def write_video(
    path, count=30, size=(160, 96), *, codec="libx264", pixels="yuv420p", times=None, edit=None, **muxer
):
    """Numbered frames at 30 a second, or at `times`. `edit` gets the track before it is opened."""
    with av.open(f"file:{path}", "w", container_options=muxer) as container:
        track = container.add_stream(codec, 30, width=size[0], height=size[1], pix_fmt=pixels)
        base = Fraction(1, 30 if times is None else 1000)
        track.codec_context.time_base = base
        if edit:
            edit(track)
        for index in range(count if times is None else len(times)):
            frame = av.VideoFrame.from_ndarray(numbered(index, size), format="bgr24")
            frame.pts, frame.time_base = index if times is None else round(times[index] * 1000), base
            container.mux(track.encode(frame))
        container.mux(track.encode())
    return path


def read_all(source, taps=(), **options):
    """A source's frames, without a Segmenter, and its health."""
    reader = open_reader(source, SourceOptions(**options), options.get("fps") or 30, taps)
    try:
        return list(iter(reader.get, None)), reader.health
    finally:
        reader.close()


def numbers_in(source, **options):
    return [number_of(frame.image) for frame in read_all(source, **options)[0]]


def packet_places(path):
    """(offset, size) of each video packet, in the file's order."""
    with av.open(str(path)) as container:
        return [(packet.pos, packet.size) for packet in container.demux(video=0) if packet.size]


def segment(source, **settings):
    return streamseg.segment(source, **QUICK | settings)


def program(name, variable=None):
    """The path of a program that a test needs. Only outside CI may it be missing."""
    if path := shutil.which(os.environ.get(variable or "") or name):
        return path
    reason = f"{name} is not on PATH" + (f" or in {variable}" if variable else "")
    (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(reason)


def ffmpeg_command(*arguments):
    return [program("ffmpeg"), "-v", "error", *map(str, arguments)]


def ffmpeg(*arguments, stdin=b""):
    return subprocess.run(ffmpeg_command(*arguments), input=stdin, stdout=subprocess.PIPE, check=True).stdout


def run_command(*arguments):
    return [*STREAMSEG, "run", *QUICK_ARGS, *map(str, arguments)]


def run(*arguments, stdin=b"", **options):
    return subprocess.run(run_command(*arguments), input=stdin, capture_output=True, timeout=120, **options)


def records(data):
    return [json.loads(line) for line in data.splitlines()]


def eventually(condition, seconds=20):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.02)
    return value


def allowance(seconds):
    """The promised time limit on a machine with a core to spare, and up to five times that on a busy one."""
    start, used = time.monotonic(), time.thread_time()
    while (passed := time.monotonic() - start) < 0.2:
        pass
    return seconds * passed / max(time.thread_time() - used, passed / 5)


def source_threads():
    return {thread for thread in threading.enumerate() if thread.name == "streamseg-source"}
