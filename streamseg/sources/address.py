"""Works out what kind of source the user named, without opening it."""

import glob
import os
import re
import stat
from collections.abc import Iterable
from dataclasses import dataclass, field
from decimal import Decimal
from enum import Enum, auto
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit
from urllib.request import url2pathname

from ..errors import SourceError
from .options import SourceOptions
from .urls import is_url, split_url, without_secrets

Source = int | str | os.PathLike[str] | Iterable[Any]
"""A camera's number or name, a URL, `-`, `env:NAME`, a path, a glob, a list of image paths, or frames."""

_IMAGE_SUFFIX = re.compile(r"\.(bmp|exr|jp2|jpe?g|p[bgnp]m|png|tga|tiff?|webp)", re.IGNORECASE)
_DECIMAL = r"(?<!\d)(?<!\d\.)\d+\.\d+(?!\.?\d)"
"""A number with a fraction, and not a part of a date such as 2026.1.12."""
_DEVICES = ("avfoundation", "dshow", "fbdev", "gdigrab", "lavfi", "v4l2", "video4linux2", "x11grab")


class Kind(Enum):
    FILE = auto()
    IMAGES = auto()
    PIPE = auto()
    CAMERA = auto()
    NETWORK = auto()


@dataclass(frozen=True)
class Address:
    """A source that FFmpeg reads. Only `target` can hold a secret."""

    kind: Kind
    name: str
    target: str = field(default="", repr=False)
    files: tuple[Path, ...] = field(default=(), repr=False)
    """What is read from the disk, in order."""
    reread: bool = False
    """Whether an earlier reading gives the warnings about this source."""


STDIN = Address(Kind.PIPE, "stdin", "fd:", (Path("/dev/stdin"),))
"""Unlike pipe:, FFmpeg's fd: can seek when stdin is a file."""


def is_image(source: Any) -> bool:
    """Whether this is the path of a still picture, going by its name."""
    if not isinstance(source, str | os.PathLike) or is_url(os.fspath(source)):
        return False
    return _IMAGE_SUFFIX.fullmatch(Path(source).suffix) is not None


def locate(source: Source | Address, options: SourceOptions) -> Address | None:
    """The address of a source; None if it is an iterable of frames."""
    if isinstance(source, Address):
        return source
    if isinstance(source, list | tuple) and source and all(map(is_image, source)):
        return _images(f"{len(source)} images", [Path(path).absolute() for path in source])
    if isinstance(source, os.PathLike):
        return _on_disk(os.fspath(source), without_secrets(os.fspath(source)))
    if isinstance(source, bool) or not isinstance(source, int | str):
        return None
    text = str(source)
    shown = without_secrets(text)
    if text.startswith("env:"):
        if not (value := os.environ.get(text[4:], "").strip()):
            raise SourceError(f"the environment variable {without_secrets(text[4:])} is not set")
        text, shown = value, text
    if not text:
        raise SourceError("the source is an empty string")
    if options.input_format in _DEVICES:
        return Address(Kind.CAMERA, f"{options.input_format} {shown}", text)
    if text == "-":
        if os.isatty(0):
            raise SourceError("stdin is a terminal: pipe video into it, or name a file or camera")
        return STDIN
    if text.startswith("file://"):
        path = url2pathname(urlsplit(text).path)
        return _on_disk(path, without_secrets(path))
    if is_url(text):
        target, name = split_url(text)
        return Address(Kind.NETWORK, name, target)
    if text.isdecimal():
        return Address(Kind.CAMERA, f"camera {text}", text)
    return _on_disk(text, shown)


def _on_disk(text: str, shown: str) -> Address:
    """`shown` stands for the text unless that proves to be a path."""
    path = Path(os.path.expanduser(text)).absolute()  # noqa: PTH111  Path.expanduser raises on "~odd.mp4".
    try:
        mode = path.stat().st_mode
        if stat.S_ISDIR(mode):
            return _images(text, in_natural_order(path.iterdir()))
    except OSError as error:
        if re.search(r"[*?[]", text) and (matches := glob.glob(str(path), recursive=True)):  # noqa: PTH207
            return _images(text, in_natural_order(map(Path, matches)))
        if without_secrets(text) != text:
            raise SourceError(
                f"cannot read {shown}: it is no file, nor of the form rtsp://USER:PASSWORD@HOST:PORT/PATH"
            ) from None
        if _may_name_a_camera(text):
            return Address(Kind.CAMERA, shown, text)
        raise SourceError(f"cannot read {shown}: {error.strerror}") from None
    if stat.S_ISCHR(mode) and text != "/dev/stdin":
        return Address(Kind.CAMERA, text, str(path))
    return Address(Kind.FILE if stat.S_ISREG(mode) else Kind.PIPE, text, f"file:{path}", (path,))


def _may_name_a_camera(text: str) -> bool:
    return text.startswith(("/dev/video", "/dev/v4l/", "video=")) or not re.search(r"[/\\*]|\.\w{2,4}$", text)


def _images(name: str, paths: list[Path]) -> Address:
    if not paths:
        raise SourceError(f"cannot read {name}: it holds no images (name videos one by one)")
    return Address(Kind.IMAGES, name, files=tuple(paths))


def in_natural_order(paths: Iterable[Path]) -> list[Path]:
    """The images among the paths, with 2.png before 10.png and 0.05.png before 0.1.png.

    Hidden files, as macOS leaves, are not images.
    """
    names = {
        path: str(path.with_suffix("")).casefold()
        for path in paths
        if is_image(path) and not path.name.startswith(".")
    }
    fractions = {found.partition(".")[2] for path in names for found in re.findall(_DECIMAL, path.stem)}
    # No program prints a fraction as 1.10 beside 1.9. Those are two counters.
    counters = len({len(digits) for digits in fractions}) > 1 and any(
        re.fullmatch(r"[1-9]\d*0", digits) for digits in fractions
    )
    number = re.compile(r"(\d+)" if counters else rf"({_DECIMAL}|\d+)")

    def key(path: Path) -> tuple[list[Any], str]:
        parts = number.split(names[path])
        return [Decimal(part) if place % 2 else part for place, part in enumerate(parts)], path.name

    return sorted(names, key=key)
