"""The delay from a camera's picture to a viewer of `--video ADDRESS`, all on loopback.

An RTSP camera draws the clock into its frames, and the viewer reads it from each frame that it decodes. This
uses the tests' servers, so it needs mediamtx and the `test` extra. Further options go to `streamseg run`.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, closing
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from media import STREAMSEG, av, eventually, program
from publishing_server import Server
from servers import Rtsp, free_port, true_age

SETTLING = 3.0
"""Seconds at the start that are not measured."""


def view(address: str) -> av.container.InputContainer | None:
    options = {"rtsp_transport": "tcp", "localaddr": "127.0.0.1", "analyzeduration": "1500000"}
    try:
        return av.open(address, options=options, timeout=5)
    except av.FFmpegError:
        return None


def delays(camera: str, address: str, seconds: float, options: list[str]) -> list[float]:
    command = [*STREAMSEG, "run", camera, "--video", address, "--view", "frame", *options]
    with ExitStack() as stack:
        if address != camera:
            stack.callback(stack.enter_context(subprocess.Popen(command)).terminate)
        viewer = stack.enter_context(eventually(lambda: view(address), 120))
        measured, began = [], time.monotonic() + SETTLING
        for frame in viewer.decode(video=0):
            if time.monotonic() > began:
                measured.append(true_age(frame.to_ndarray(format="bgr24")))
            if time.monotonic() > began + seconds:
                break
        return measured


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=10)
    parser.add_argument("--sound", default="", help="the camera's audio codec, such as pcm_mulaw")
    arguments, options = parser.parse_known_args()
    with (
        tempfile.TemporaryDirectory() as folder,
        closing(Server(Path(folder))) as server,
        ExitStack() as stack,
    ):
        camera = Rtsp(program("mediamtx", "STREAMSEG_MEDIAMTX"), Path(folder))
        stack.callback(camera.stop)
        camera.start()
        camera.publish(size=(640, 360), sound=arguments.sound)
        addresses = {"the camera itself": camera.url()}
        addresses |= {scheme: server.address(scheme, "out") for scheme in ("rtsp", "rtmp")}
        print("| | Frames | Median | 95th percentile |\n|---|---|---|---|")
        for scheme, address in (addresses | {"udp": f"udp://127.0.0.1:{free_port()}"}).items():
            measured = delays(camera.url(), address, arguments.seconds, options)
            median, high = 1000 * np.percentile(measured, (50, 95))
            print(f"| {scheme} | {len(measured)} | {median:.0f} ms | {high:.0f} ms |", flush=True)


if __name__ == "__main__":
    main()
