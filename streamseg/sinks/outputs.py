"""The outputs that a run asks for, and the checks that keep them from destroying anything."""

import dataclasses
import os
import stat
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..errors import OutputError
from ..sources.address import is_image
from .base import Sink, Target, is_stdout
from .jsonl import JsonLinesSink
from .masks import MaskSink
from .video import VideoSink


@dataclass(frozen=True)
class Outputs:
    """Where one source's results go. `{name}` in a path stands for the source's name."""

    jsonl: Target | None = None
    video: Target | None = None
    masks: Target | None = None
    view: str = "overlay"
    lossless: bool = False
    points: bool = False
    rle: bool = False
    overwrite: bool = False

    def __post_init__(self) -> None:
        for kind, target in self.targets.items():
            if not os.fspath(target):  # As an unset shell variable gives; it must not mean this folder.
                raise OutputError(f"the path for {kind} is empty")

    @property
    def targets(self) -> dict[str, Target]:
        given = {"jsonl": self.jsonl, "video": self.video, "masks": self.masks}
        return {kind: target for kind, target in given.items() if target is not None}

    @property
    def unused(self) -> list[tuple[str, str]]:
        """Each option that is set for an output that is not, and that output."""
        owners = {"view": "video", "lossless": "video", "points": "jsonl", "rle": "jsonl"}
        return [
            (option, kind)
            for option, kind in owners.items()
            if kind not in self.targets and getattr(self, option) != getattr(Outputs, option)
        ]

    def named(self, name: str) -> "Outputs":
        """These outputs for one source."""
        return self._with_paths(lambda path: path.replace("{name}", name))

    def inside(self, folder: Path) -> "Outputs":
        """These outputs with relative paths counted from a folder."""
        return self._with_paths(folder.joinpath)

    def _with_paths(self, change: Callable[[str], Target]) -> "Outputs":
        paths: dict[str, Any] = {kind: change(os.fspath(target)) for kind, target in self.targets.items()}
        return dataclasses.replace(self, **paths)

    def sinks(self, fps: float | None = None, *, endless: bool = False) -> list[Sink]:
        """Check that each output can be written. Nothing is touched until a sink has a result."""
        sinks: list[Sink] = []
        overwrite = self.overwrite
        if self.jsonl is not None:
            sinks.append(JsonLinesSink(self.jsonl, points=self.points, rle=self.rle, overwrite=overwrite))
        if self.video is not None:
            sinks.append(
                VideoSink(
                    self.video,
                    view=self.view,
                    lossless=self.lossless,
                    fps=fps,
                    endless=endless,
                    overwrite=overwrite,
                )
            )
        if self.masks is not None:
            sinks.append(MaskSink(self.masks, overwrite=overwrite))
        return sinks


def check_apart(outputs: Sequence[Outputs], inputs: Iterable[Path]) -> None:
    """Refuse outputs that would replace an input or each other, by whatever path or link they are named."""
    targets = [target for group in outputs for target in group.targets.values()]
    if sum(map(is_stdout, targets)) > 1:
        raise OutputError("only one output can go to stdout")
    if not targets:
        return
    read = {identity for path in inputs for identity in _identities(path)}
    written: set[object] = set()
    for target in targets:
        identity = _identity(target)
        if identity in read:
            raise OutputError(f"cannot write {target}: it is the input, or holds it")
        if identity in written:
            hint = "; put {name} in the path to give each source its own" if len(outputs) > 1 else ""
            raise OutputError(f"two outputs go to {target}{hint}")
        written.add(identity)


def _identities(path: Path) -> Iterator[object]:
    """What must not be written for an input to be safe: itself and, for an image, its folder."""
    yield _identity(path)
    for place in (path, path.resolve()) if path.is_symlink() else (path,):
        if is_image(place):
            yield _identity(place.parent)


def _identity(target: Target) -> object:
    try:
        status = os.fstat(sys.stdout.fileno()) if is_stdout(target) else Path(target).stat()
    except OSError:
        return os.path.normcase(os.path.realpath(target))
    # Any number of streams may share /dev/null, a terminal or a socket.
    shared = stat.S_ISCHR(status.st_mode) or stat.S_ISSOCK(status.st_mode)
    return object() if shared else (status.st_dev, status.st_ino)
