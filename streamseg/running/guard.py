"""Keeps a run's outputs from replacing each other, or anything that the run reads."""

import os
import re
import stat
import sys
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from urllib.parse import unquote

from ..errors import OutputError
from ..sinks.base import Target, is_stdout
from ..sinks.clips import is_clip
from ..sinks.masks import is_mask
from ..sinks.outputs import Outputs
from ..sinks.publishing import checked_address
from ..sources.address import Address, Kind, is_image

_PLAYLIST = re.compile(rb"(\xef\xbb\xbf)?(#EXTM3U|ffconcat version)")
_ENTRY = re.compile(r"""URI="([^"]+)"|^\s*file\s+'?(.+?)'?\s*$|^\s*([^#\s].*?)\s*$""", re.MULTILINE)
"""A file in an HLS tag, in a line of FFmpeg's concat format, or on a line of its own."""


def check_apart(outputs: Sequence[Outputs], sources: Iterable[Address], others: Iterable[Path] = ()) -> None:
    """Refuse outputs that would replace a source, one of the `others` that are read, or each other.

    Files are compared by identity, so neither a link nor another spelling of a path hides a clash.
    """
    targets = [target for group in outputs for target in group.paths.values()]
    if sum(map(is_stdout, targets)) > 1:
        raise OutputError("only one output can go to stdout")
    hint = "; put {name} in the path to give each source its own" if len(outputs) > 1 else ""
    addresses = [checked_address(group.address) for group in outputs if group.address]
    if twice := [address for address in addresses if addresses.count(address) > 1]:
        raise OutputError(f"two outputs go to {twice[0][1]}{hint}")
    if not targets:
        return
    read = {_identity(path) for path in others}
    read.update(identity for source in sources for identity in _identities(source))
    written: set[object] = set()
    for target in targets:
        identity = _identity(target)
        if identity in read:
            raise OutputError(f"cannot write {target}: it is the input, a part of it or a file of settings")
        if identity in written:
            raise OutputError(f"two outputs go to {target}{hint}")
        written.add(identity)
    for group in outputs:
        for folder, is_ours in ((group.masks, is_mask), (group.clips, is_clip)):
            for path in Path(folder).glob("*") if folder else ():
                if _identity(path) in read and is_ours(path):
                    raise OutputError(
                        f"cannot write {folder}: {path.name} is the input or a file of settings"
                    )


def _identities(source: Address) -> Iterator[object]:
    """What must not be written for a source to be safe: its files, and the folders of its images."""
    for path in source.files:
        yield _identity(path)
        for place in (path, path.resolve()) if path.is_symlink() else (path,):
            if is_image(place):
                yield _identity(place.parent)
    if source.kind is Kind.FILE:
        yield from map(_identity, _listed_in(source.files[0]))


def _listed_in(playlist: Path) -> set[Path]:
    """The files that a playlist names, and those that these name in turn. Any other file names none."""
    found: set[Path] = set()
    unread = [playlist]
    while unread:
        path = unread.pop()
        entries = {entry for match in _ENTRY.findall(_playlist_text(path)) for entry in match if entry}
        for entry in entries | set(map(unquote, entries)):
            listed = Path(os.path.realpath(path.parent / entry.removeprefix("file:").replace("\0", "")))
            if listed not in found and os.path.isfile(listed):  # noqa: PTH113  Path's raises on long names.
                found.add(listed)
                unread.append(listed)
    return found


def _playlist_text(path: Path) -> str:
    try:
        with path.open("rb") as file:
            head = file.read(32)
            return os.fsdecode(head + file.read()) if _PLAYLIST.match(head) else ""
    except OSError:
        return ""  # The source reports it.


def _identity(target: Target) -> object:
    try:
        status = os.fstat(sys.stdout.fileno()) if is_stdout(target) else Path(target).stat()
    except OSError:
        return os.path.normcase(os.path.realpath(target))
    # Any number of streams may share /dev/null, a terminal or a socket.
    shared = stat.S_ISCHR(status.st_mode) or stat.S_ISSOCK(status.st_mode)
    return object() if shared else (status.st_dev, status.st_ino)
