"""What the page sends, and what it is told of a frame and of the settings."""

import re
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath
from typing import Any, NamedTuple

import tomlkit
from pydantic import BaseModel, Field

from ..config import Config
from ..drawing import VIEWS
from ..drawing.canvas import colour_of
from ..result import Result

ADJUSTABLE = ("sensitivity", "min_size", "hold_time", "ignore", "watch", "zones", "lines")
"""The settings that the page may change. None of them names a file."""
_LISTED = 50
"""Only this many of the largest objects are listed."""


class Wish(BaseModel):
    """A message from the page: what it wants to see now."""

    source: str | None = None
    """A source's name. The first source stands in for an unknown one."""
    view: str = Field("overlay", max_length=100)
    width: int = Field(960, ge=16, le=100_000)
    mirror: bool = False
    time: float = Field(0.0, ge=0, le=1e9)
    """The playhead in a recording, in seconds."""
    playing: bool = False
    change: dict[str, Any] | None = None
    """New settings for the source."""
    ask: bool = True
    """Whether it wants one more report."""
    serial: int = 0

    @property
    def style(self) -> Style:
        """The overlay stands in for an unknown view, which a bookmark may hold."""
        return Style(self.view if self.view in VIEWS else "overlay", self.width, self.mirror)


@dataclass(frozen=True)
class Style:
    """How a result is drawn."""

    view: str
    width: int
    mirror: bool


class Picture(NamedTuple):
    """A result and how it is drawn. Two are equal only if they hold the very same result."""

    result: Result
    style: Style


def describe_frame(picture: Picture) -> dict[str, Any]:
    result, style = picture
    height, width = result.shape
    largest = sorted(result.objects, key=lambda found: -found.area)[:_LISTED]
    return {
        "index": result.index,
        "time": result.timestamp,
        "view": style.view,
        "mirror": style.mirror,
        "size": (width, height),
        "aspect": width * result.pixel_aspect / height,
        "status": result.status,
        "known": result.status.known,
        "age": result.age,
        "count": len(result.objects),
        "objects": [
            {
                "id": found.id,
                "colour": "#" + bytes(colour_of(found.id)[::-1]).hex(),
                "share": found.area / (width * height),
                "velocity": found.velocity,
                "age": found.age,
                "confidence": found.confidence,
            }
            for found in sorted(largest, key=lambda found: found.id)
        ],
    }


def describe_settings(config: Config, source: str) -> dict[str, Any]:
    """The values that can change, and the whole config as a file to download."""
    values = config.overrides()
    # A config file's paths count from its own folder, and a download may be saved anywhere.
    if "ignore_mask" in values:
        values["ignore_mask"] = str(Path(values["ignore_mask"]).absolute())
    return {
        "preset": config.preset,
        "values": config.model_dump(include=set(ADJUSTABLE)),
        "toml": tomlkit.dumps(values),
        "filename": f"{_stem(source)}.toml",
    }


def _stem(source: str) -> str:
    """A file's name without its folders and suffix, or an address with dashes for its punctuation."""
    _, is_url, rest = source.partition("://")
    path = PureWindowsPath(source)  # It takes either kind of slash.
    stem = rest.partition("?")[0] if is_url else path.parent.name if "*" in path.name else path.stem
    return re.sub(r"[^\w.-]+", "-", stem).strip("-.")[:80] or "streamseg"
