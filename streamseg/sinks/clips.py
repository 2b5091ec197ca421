"""An MP4 and a JPEG for each episode."""

import math
import re
from collections import deque
from contextlib import ExitStack, closing
from numbers import Real
from pathlib import Path
from typing import Any

import cv2

from ..errors import OutputError
from ..events.result import Event
from ..result import Result
from ..sources import Packet, PacketTap, Track
from .base import Target
from .folder import OutputFolder
from .footage import Footage
from .muxing import Muxer
from .sound import Sound

_NAME = re.compile(r"episode-\d\d+h\d\dm\d\d\.\d{3}s(-\d+)?(-part\d+)?\.(mp4|jpg)")
"""A recording's clips. A live source's are named by date, so a later run only adds to them."""
_LONGEST_MARGIN = 600
"""Seconds before or after an episode."""
_PART = 300.0
"""Seconds after which a clip goes on in a new file, at the next keyframe."""
_LONGEST_WAIT = 10.0
"""Seconds that packets wait in memory to see whether the episode goes on."""
_SOUND_LAG = 1.5
"""Seconds for which a clip at the very start waits for the first sound."""
_JPEG_QUALITY = 90


def is_clip(path: Path) -> bool:
    """Whether a ClipSink wrote this file for a recording."""
    return bool(_NAME.fullmatch(path.name)) and path.is_file()


class ClipSink:
    """Cuts each episode out, with `before` and `after` seconds around it.

    With a `tap` on the source, clips have its sound, and its H.264 is copied. Other frames are encoded.
    """

    def __init__(
        self,
        folder: Target,
        *,
        before: float = 2.0,
        after: float = 1.0,
        fps: float | None = None,
        tap: PacketTap | None = None,
        overwrite: bool = False,
    ) -> None:
        for side, seconds in (("before", before), ("after", after)):
            if not (isinstance(seconds, Real) and 0 <= seconds <= _LONGEST_MARGIN):
                raise OutputError(f"the time {side} a clip must be 0 to {_LONGEST_MARGIN} s, not {seconds!r}")
        self.folder = OutputFolder(folder, "clips", is_clip, overwrite=overwrite)
        self.name = self.folder.name
        self.ended: deque[dict[str, Any]] = deque(maxlen=1000)
        """The files of the latest episodes that have ended, oldest first, as their `end` event names them."""
        self._before, self._after, self._footage = before, after, Footage(tap, fps)
        self._first: float | None = None
        self._current: _Clip | None = None
        self._clips: list[_Clip] = []

    def write(self, result: Result) -> None:
        self.folder.start()
        footage = self._footage
        packets = footage.advance(result)
        self._first = footage.now if self._first is None else self._first
        for clip in self._clips:
            clip.waiting += packets
        for event in result.events:
            moment = footage.now - max(footage.seconds(result.timestamp - event.timestamp), 0)
            if event.type == "start":
                self._start(event, result, max(moment - self._before, self._first))
            elif event.type == "end":
                self._end(moment)
        if self._current and result.objects:
            self._current.see(result)
            self._current.until = footage.now + self._after
        for clip in list(self._clips):
            is_open = clip is self._current
            if is_open and footage.sound and footage.now - self._first < _SOUND_LAG and not clip.sound():
                continue
            clip.write(max(clip.until, footage.now - _LONGEST_WAIT) if is_open else clip.until)
            if not is_open and footage.now >= clip.until:
                self._clips.remove(clip)
                clip.close()
        footage.trim(footage.now - self._before)

    def close(self) -> None:
        with ExitStack() as stack:
            while self._clips:
                stack.callback(self._clips.pop().close)
            if clip := self._current:
                self._end(clip.until - self._after)
                clip.write(clip.until)

    def _start(self, event: Event, result: Result, origin: float) -> None:
        if event.time:
            stem = f"episode-{event.time:%Y%m%dT%H%M%S}.{event.time.microsecond // 1000:03d}Z"
        else:
            minutes, milliseconds = divmod(round(abs(self._footage.seconds(event.timestamp)) * 1000), 60_000)
            stem = f"episode-{minutes // 60:02d}h{minutes % 60:02d}m{milliseconds / 1000:06.3f}s"
        name, uses = stem, 1
        while (self.folder.path / f"{name}.mp4").exists():  # Timestamps may repeat.
            name = f"{stem}-{(uses := uses + 1)}"
        self._current = _Clip(self.folder, name, result, origin)
        self._current.waiting += self._footage.kept()
        self._current.until = self._footage.now + self._after
        self._clips.append(self._current)

    def _end(self, moment: float) -> None:
        if clip := self._current:
            self._current, clip.until = None, moment + self._after
            clip.write(clip.until)
            self.ended.append(clip.finish_episode())


class _Clip:
    """One episode's files."""

    def __init__(self, folder: OutputFolder, stem: str, first: Result, origin: float) -> None:
        self._folder, self._stem, self._origin = folder, stem, origin
        self._sound: Track | None = None
        self.waiting: list[Packet] = []
        self.until = origin
        """The time up to which the clip is known to reach."""
        self._best = (-math.inf, first)
        self._paths: list[str] = []
        self._part: _Part | None = None
        self._may_split = True

    def see(self, result: Result) -> None:
        """The best moment shows the most of confident objects. One that the border cuts counts half."""
        height, width = result.shape
        score = 0.0
        for found in result.objects:
            x0, y0, x1, y1 = found.box
            score += found.area * found.confidence * (1 if min(x0, y0, width - x1, height - y1) > 0 else 0.5)
        if score > self._best[0]:
            self._best = score, result.replaced()  # Without the arrays that other outputs have made.

    def sound(self) -> Track | None:
        """The track last heard. An MP4 is held back until each stream has a packet, so silence gets none."""
        tracks = (packet.track for packet in reversed(self.waiting) if packet.track.kind == "audio")
        return next(tracks, self._sound)

    def write(self, until: float) -> None:
        self._sound = self.sound()
        due = [packet for packet in self.waiting if packet.dts <= until + 1e-6]
        self.waiting = [packet for packet in self.waiting if packet.dts > until + 1e-6]
        for packet in due:
            part = self._part
            if packet.keyframe and packet.track.kind == "video":
                if part is None:
                    self._begin_part(packet, max(self._origin, packet.pts))
                elif self._may_split and (
                    packet.track is not part.video or packet.pts - part.origin >= _PART
                ):
                    self._begin_part(packet, packet.pts)
            if self._part:
                self._part.write(packet)

    def finish_episode(self) -> dict[str, Any]:
        """Write the JPEG, and return the names of all files. No more parts will follow."""
        image, aspect = self._best[1].frame, self._best[1].pixel_aspect
        if aspect != 1:
            image = cv2.resize(image, (max(round(image.shape[1] * aspect), 1), image.shape[0]))
        jpeg = cv2.imencode(".jpg", image, (cv2.IMWRITE_JPEG_QUALITY, _JPEG_QUALITY))[1]
        self._folder.write(f"{self._stem}.jpg", jpeg.data)
        self._may_split = False
        files: dict[str, Any] = {"clip": self._paths[0]} if self._paths else {}
        files["snapshot"] = str(self._folder.path / f"{self._stem}.jpg")
        return files | ({"parts": self._paths} if len(self._paths) > 1 else {})

    def close(self) -> None:
        if part := self._part:
            self._part = None
            part.close()

    def _begin_part(self, keyframe: Packet, origin: float) -> None:
        self.close()
        name = self._stem + (f"-part{len(self._paths) + 1}" if self._paths else "") + ".mp4"
        self._part = _Part(self._folder, name, keyframe.track, self._sound, origin)
        self._paths.append(str(self._folder.path / name))


class _Part:
    """One MP4. Frames before `origin` are stored for the decoder's sake, and an edit list hides them."""

    def __init__(
        self, folder: OutputFolder, name: str, video: Track, sound: Track | None, origin: float
    ) -> None:
        self.video, self.origin = video, origin
        self._file = folder.new_file(name)
        self._muxer = Muxer(self._file, "mp4")
        self._stream = video.add_to(self._muxer.container)
        self._sound = sound and Sound(self._muxer.container, sound)

    def write(self, packet: Packet) -> None:
        if packet.track is self.video:
            self._muxer.mux([packet.to_av(self._stream, self.origin)])
        elif self._sound and packet.track.kind == "audio":
            self._muxer.mux(self._sound.convert([packet], self.origin))

    def close(self) -> None:
        with closing(self._file), closing(self._muxer):
            if self._sound:
                self._muxer.mux(self._sound.flush())
