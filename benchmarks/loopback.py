"""Servers on loopback, and RTSP cameras that replay a file. RTSP needs mediamtx."""

import contextlib
import itertools
import os
import shutil
import socket
import subprocess
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import av
from speed_setup import remux, repeated

from streamseg import StreamsegError

MEDIAMTX = shutil.which(os.environ.get("STREAMSEG_MEDIAMTX", "mediamtx"))
NO_MEDIAMTX = "needs mediamtx on PATH or in STREAMSEG_MEDIAMTX"
_RTSP_CONFIG = """{{logLevel: error, rtmp: false, hls: false, webrtc: false, srt: false, writeQueueSize: 4096,
rtspTransports: [tcp], rtspAddress: "127.0.0.1:{port}", paths: {{all_others: }}}}"""


@contextlib.contextmanager
def server(command: Callable[[int], list[str]]) -> Iterator[int]:
    """Run a server on a free port, and wait until it listens."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with subprocess.Popen(command(port), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            while process.poll() is None:
                with contextlib.suppress(OSError), socket.create_connection(("127.0.0.1", port)):
                    break
                time.sleep(0.05)
            else:
                raise StreamsegError(f"{command(port)[0]} did not start")
            yield port
        finally:
            process.terminate()


@contextlib.contextmanager
def rtsp_server(folder: Path) -> Iterator[str]:
    """Gives the address of a server that takes any path."""

    def mediamtx(port: int) -> list[str]:
        (config := folder / "mediamtx.yml").write_text(_RTSP_CONFIG.format(port=port))
        return [str(MEDIAMTX), str(config)]

    with server(mediamtx) as port:
        yield f"rtsp://127.0.0.1:{port}"


@contextlib.contextmanager
def camera(video: Path, url: str, fps: float, skip: int = 0) -> Iterator[str]:
    """Publish a video in a loop, `fps` frames a second, from the first keyframe after `skip` frames."""

    def paced() -> Iterator[av.Packet]:
        packets = itertools.islice(repeated(video, 1_000_000), skip, None)
        due = time.monotonic()
        for packet in itertools.dropwhile(lambda packet: not packet.is_keyframe, packets):
            yield packet
            publishing.set()
            if done.wait((due := due + 1 / fps) - time.monotonic()):
                return

    publishing, done = threading.Event(), threading.Event()
    thread = threading.Thread(target=remux, args=(video, url, paced()))
    thread.start()
    try:
        publishing.wait(10)
        yield url
    finally:
        done.set()
        thread.join()
