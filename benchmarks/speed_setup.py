"""The footage that the speed benchmark's sections share, and the row that each reports."""

import itertools
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import av
import cv2
import numpy as np

from streamseg import Config, load_config
from streamseg.evaluation import davis
from streamseg.evaluation.clips import Clip
from streamseg.scene import Scene

SIZES = {"144p": (176, 144), "480p": (854, 480), "1080p": (1920, 1080), "4K": (3840, 2160)}
Frames = list[tuple[np.ndarray, float]]


class Row(NamedTuple):
    what: str
    measured: str
    target: str = ""
    verdict: str = ""


def figure(
    what: str, value: float, form: str, *, most: float | None = None, least: float | None = None
) -> Row:
    """A row whose value, written in `form`, may have a limit."""
    if most is not None:
        return Row(
            what, form.format(value), f"at most {form.format(most)}", "met" if value <= most else "MISSED"
        )
    if least is not None:
        return Row(
            what, form.format(value), f"at least {form.format(least)}", "met" if value >= least else "MISSED"
        )
    return Row(what, form.format(value))


@dataclass(frozen=True)
class Setup:
    data: Path
    out: Path
    scratch: Path
    effort: float
    """Scales the numbers of clips and frames."""
    recordings: Sequence[Path] = ()
    """Videos from fixed cameras."""
    dvr_scan: Path | None = None

    def count(self, usual: int, least: int = 4) -> int:
        return max(round(usual * self.effort), least)

    @cached_property
    def presets(self) -> dict[str, Config]:
        """Those that have speed targets."""
        return {name: load_config(preset=name) for name in ("default", "fast")}

    def davis_clips(self, usual: int) -> list[Clip]:
        """Sequences spread evenly over the name order."""
        clips = davis.find_clips(self.data / "davis")
        count = min(self.count(usual, 1), len(clips))
        return [clips[index * len(clips) // count] for index in range(count)]

    def scene(self, size: str, usual: int) -> Frames:
        """The demo's first frames."""
        scene = Scene(SIZES[size], duration=self.count(usual) / 30)
        return [(shot.frame, shot.timestamp) for shot in scene]

    def video(self, size: str) -> Path:
        """The demo's first seven seconds as a camera would save them: H.264 at 30 frames/s."""
        path = self.scratch / f"{size}.mp4"
        if not path.exists():
            frames = Scene(SIZES[size], duration=self.count(210, 12) / 30).frames()
            encode(path, (av.VideoFrame.from_ndarray(frame, format="bgr24") for frame in frames), size, 30)
        return path


def encode(
    path: Path, frames: Iterable[av.VideoFrame], size: str, fps: Fraction | int, *, camera: bool = False
) -> None:
    """Write H.264. As from a surveillance `camera`, it has no B-frames and a keyframe every two seconds."""
    groups = {"g": str(round(2 * fps)), "bf": "0"} if camera else {"g": str(round(fps))}
    with av.open(str(path), "w") as container:
        stream = container.add_stream("libx264", fps, {"preset": "veryfast", "crf": "21", **groups})
        stream.codec_context.width, stream.codec_context.height = SIZES[size]
        for index, frame in enumerate(frames):
            frame.pts, frame.time_base, frame.pict_type = index, 1 / Fraction(fps), 0
            container.mux(stream.encode(frame))
        container.mux(stream.encode())


def repeated(video: Path, laps: int) -> Iterator[av.Packet]:
    """A video's packets over and over, with times that go on."""
    for lap in range(laps):
        with av.open(str(video)) as container:
            stream = container.streams.video[0]
            shift = lap * (stream.duration or 0)
            for packet in container.demux(stream):
                if packet.pts is not None and packet.dts is not None:
                    packet.pts, packet.dts = packet.pts + shift, packet.dts + shift
                    yield packet


def remux(video: Path, target: str, packets: Iterable[av.Packet]) -> None:
    """Write packets of `video` to another file or to an RTSP server."""
    muxer, options = ("rtsp", {"rtsp_transport": "tcp"}) if target.startswith("rtsp:") else (None, {})
    with av.open(str(video)) as source, av.open(target, "w", muxer, options) as container:
        stream = container.add_stream_from_template(source.streams.video[0])
        for packet in packets:
            packet.stream = stream
            container.mux(packet)


def load(clip: Clip, count: int, size: str | None = None) -> Frames:
    """A clip's first frames, as they are or resized."""
    return [
        (cv2.resize(frame, SIZES[size], interpolation=cv2.INTER_CUBIC) if size else frame, timestamp)
        for _, frame, timestamp in itertools.islice(clip.frames(), count)
    ]


def processor_ms(work: Callable[[], object]) -> float:
    """The processor time that all of this process's threads spend during the work."""
    start = time.process_time()
    work()
    return 1e3 * (time.process_time() - start)
