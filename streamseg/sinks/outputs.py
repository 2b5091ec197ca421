"""The outputs that a run asks for."""

import dataclasses
import os
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..drawing import VIEWS_OF_CLUSTERS
from ..errors import OutputError
from ..sources import PacketTap, SourceOptions
from ..sources.urls import is_url, without_secrets
from .base import Sink, Target
from .clips import ClipSink
from .events import EventSink
from .jsonl import JsonLinesSink
from .masks import MaskSink
from .publishing import PublishSink, checked_address
from .tracks import TrackSink
from .video import VideoSink

_KINDS = ("jsonl", "video", "masks", "events", "clips", "tracks")
_OWNERS = {
    "view": ("video",),
    "lossless": ("video",),
    "points": ("jsonl",),
    "rle": ("jsonl",),
    "audio": ("video", "clips"),
    "clip_before": ("clips",),
    "clip_after": ("clips",),
}
"""The outputs that each option applies to."""


@dataclass(frozen=True)
class Outputs:
    """Where one source's results go. `{name}` in a path stands for the source's name."""

    jsonl: Target | None = None
    video: Target | None = field(default=None, repr=False)
    """A path, an address to publish to, or `env:NAME` for either."""
    masks: Target | None = None
    view: str = "overlay"
    lossless: bool = False
    points: bool = False
    rle: bool = False
    overwrite: bool = False
    events: Target | None = None
    clips: Target | None = None
    tracks: Target | None = None
    audio: bool = True
    clip_before: float = 2.0
    clip_after: float = 1.0

    def __post_init__(self) -> None:
        if isinstance(self.video, str) and self.video.startswith("env:"):
            if not (value := os.environ.get(self.video[4:], "").strip()):
                raise OutputError(f"the environment variable {without_secrets(self.video[4:])} is not set")
            object.__setattr__(self, "video", value)
        if self.address:
            name = checked_address(self.address)[1]
            if self.lossless:
                raise OutputError(f"cannot publish lossless video to {name}: write it to a file or pipe")
        for kind, target in self.paths.items():
            if not isinstance(target, str | os.PathLike):
                raise OutputError(f"{kind} takes a path, not {type(target).__name__}")
            if not os.fspath(target):  # As an unset shell variable gives; it must not mean this folder.
                raise OutputError(f"the path for {kind} is empty")
            if is_url(os.fspath(target)):
                raise OutputError(f"{kind} takes a path; only video can be published to an address")

    @property
    def targets(self) -> dict[str, Target]:
        return {kind: getattr(self, kind) for kind in _KINDS if getattr(self, kind) is not None}

    @property
    def address(self) -> str | None:
        """Where the video is published. It may hold secrets."""
        return self.video if isinstance(self.video, str) and is_url(self.video) else None

    @property
    def paths(self) -> dict[str, Target]:
        """The targets but for an address."""
        return {kind: path for kind, path in self.targets.items() if kind != "video" or not self.address}

    @property
    def unused(self) -> list[tuple[str, str]]:
        """Each option that is set for an output that is not, and that output."""
        return [
            (option, kinds[0])
            for option, kinds in _OWNERS.items()
            if not self.targets.keys() & kinds and getattr(self, option) != getattr(Outputs, option)
        ]

    @property
    def need_clusters(self) -> bool:
        """False if there are outputs, and none of them shows the clusters."""
        drawn = self.video is not None and self.view in VIEWS_OF_CLUSTERS
        return drawn or self.jsonl is not None or not self.targets

    def named(self, name: str) -> Outputs:
        """These outputs for one source."""
        return self._changed(self.targets, lambda path: path.replace("{name}", name))

    def inside(self, folder: Path) -> Outputs:
        """These outputs with relative paths counted from a folder."""
        return self._changed(self.paths, folder.joinpath)

    def _changed(self, targets: dict[str, Target], change: Callable[[str], Target]) -> Outputs:
        paths: dict[str, Any] = {kind: change(os.fspath(target)) for kind, target in targets.items()}
        return dataclasses.replace(self, **paths)

    def taps(self) -> dict[str, PacketTap]:
        """New taps for the source, by the output that copies their packets."""
        taps = {}
        if self.video is not None and self.audio and self.view != "mask":
            taps["video"] = PacketTap(video=False)
        if self.clips is not None:
            taps["clips"] = PacketTap(audio=self.audio)
        return taps

    def check(self) -> None:
        """Raise OutputError if an output cannot be written. Nothing is touched."""
        later: dict[str, Any] = dict.fromkeys(self._in_new_folders())
        dataclasses.replace(self, **later).sinks()

    def sinks(
        self,
        fps: float | None = None,
        *,
        endless: bool = False,
        taps: dict[str, PacketTap] | None = None,
        options: SourceOptions | None = None,
    ) -> list[Sink]:
        """Each output's sink. No file is touched until a sink has a result."""
        for path in self._in_new_folders().values():
            path.parent.mkdir(parents=True, exist_ok=True)
        sinks: list[Sink] = []
        overwrite, taps, options = self.overwrite, taps or {}, options or SourceOptions()
        if self.jsonl is not None:
            sinks.append(JsonLinesSink(self.jsonl, points=self.points, rle=self.rle, overwrite=overwrite))
        video: dict[str, Any] = {"view": self.view, "fps": fps, "tap": taps.get("video")}
        if self.address:
            connecting = options.model_dump(include={"timeout", "wait", "insecure"})
            sinks.append(PublishSink(self.address, **connecting, **video))
        elif self.video is not None:
            sinks.append(
                VideoSink(self.video, lossless=self.lossless, endless=endless, overwrite=overwrite, **video)
            )
        if self.masks is not None:
            sinks.append(MaskSink(self.masks, overwrite=overwrite))
        if self.tracks is not None:
            sinks.append(TrackSink(self.tracks, overwrite=overwrite))
        clips = None
        if self.clips is not None:
            clips = ClipSink(
                self.clips,
                before=self.clip_before,
                after=self.clip_after,
                fps=fps,
                tap=taps.get("clips"),
                overwrite=overwrite,
            )
        if self.events is not None:
            sinks.append(EventSink(self.events, clips=clips, overwrite=overwrite))
        elif clips:
            sinks.append(clips)
        return sinks

    def _in_new_folders(self) -> dict[str, Path]:
        """The files whose folder does not exist yet, but will be made for the masks or clips."""
        paths = {kind: Path(path).absolute() for kind, path in self.paths.items()}
        folders = [paths.pop(kind) for kind in ("masks", "clips") if kind in paths]
        return {
            kind: path
            for kind, path in paths.items()
            if not os.path.lexists(path.parent)
            and any(folder.is_relative_to(path.parent) for folder in folders)
        }
