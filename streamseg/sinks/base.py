"""What every output has in common."""

import array
import errno
import os
import select
import stat
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from io import FileIO
from pathlib import Path
from typing import Protocol

from ..errors import OutputError
from ..result import Result
from ..sources.urls import without_secrets

Target = str | os.PathLike[str]
"""A path, or `-` for stdout."""

_READER_POLL_MS = 2


class Sink(Protocol):
    """Takes each result in order, and is closed once."""

    def write(self, result: Result) -> None: ...

    def close(self) -> None: ...


def is_stdout(target: Target) -> bool:
    return os.fspath(target) in ("-", "/dev/stdout")


@contextmanager
def writing(name: object) -> Iterator[None]:
    """Turn a failure of the disk into an OutputError. A closed pipe is not a failure, and passes."""
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise OutputError(f"cannot write {name}: {error.strerror}") from None


def check_writable(folder: Path) -> None:
    """Raise OSError unless a file can be made here. Permissions alone do not tell."""
    tempfile.TemporaryFile(dir=folder).close()


class OutputFile:
    """A file that is checked at once but not touched until there is something to write."""

    def __init__(self, target: Target | int, *, overwrite: bool, name: str = "stdout") -> None:
        """`target` may be a descriptor, which is never closed here and is called `name`."""
        if not isinstance(target, int) and is_stdout(target):
            target = sys.stdout.fileno()
        self._place = target
        self.path = None if isinstance(target, int) else Path(target)
        self.name = name if self.path is None else str(target)
        self._file: FileIO | None = None
        self._mode, kind = "wb", stat.S_IFREG
        if self.path is None:
            kind = os.stat(target).st_mode  # noqa: PTH116
        else:
            with writing(without_secrets(self.name)):  # It may be a mistyped address.
                if not self.path.exists():
                    check_writable(self.path.parent)
                    self._mode = "wb" if overwrite else "xb"
                elif self.path.is_file() or self.path.is_dir():
                    self.path.open("r+b").close()
                    if not overwrite:
                        raise OutputError(f"{self.name} exists; --overwrite replaces it")
                else:
                    kind = self.path.stat().st_mode
        self.piped = stat.S_ISFIFO(kind) or stat.S_ISSOCK(kind)
        """Whether another program reads it as it is written, and so can hold the writer up."""

    def open(self) -> FileIO:
        if self._file is None:
            with writing(self.name):
                self._file = FileIO(self._place, self._mode, self.path is not None)
        return self._file

    def write(self, data: bytes) -> None:
        """Write through to the system, so that a reader sees it and a crash does not lose it.

        If the disk takes only a part, that part is removed again, so that no half line is left.
        """
        file, written = self.open(), 0
        with writing(self.name):
            try:
                while written < len(data):
                    written += os.write(file.fileno(), memoryview(data)[written:])
            except OSError as error:
                if self.piped and error.errno in (errno.EINVAL, errno.ECONNRESET):  # EINVAL is Windows'.
                    raise BrokenPipeError from None
                if written:
                    with suppress(OSError):
                        file.truncate(file.seek(-written, os.SEEK_CUR))
                raise

    def has_unread(self) -> bool:
        """Whether a pipe's reader is behind, after waiting a moment for it.

        Only Linux tells. Its pipes hold 64 KB, which is many seconds of lines for a slow reader.
        """
        if sys.platform != "linux" or not self.piped or self._file is None:
            return False
        import fcntl
        import termios

        count, poll = array.array("i", [0]), select.poll()
        is_fifo = stat.S_ISFIFO(os.fstat(self._file.fileno()).st_mode)
        fcntl.ioctl(self._file, termios.FIONREAD if is_fifo else termios.TIOCOUTQ, count)
        poll.register(self._file, 0)  # Wakes only if the reader has gone.
        return count[0] > 0 and not poll.poll(_READER_POLL_MS)

    def close(self) -> None:
        if self._file:
            with writing(self.name):
                self._file.close()


class FileSink:
    """The base of a sink that writes one file or pipe."""

    def __init__(self, target: Target, *, overwrite: bool = False) -> None:
        self._file = OutputFile(target, overwrite=overwrite)
        self.name, self.piped, self.has_unread = self._file.name, self._file.piped, self._file.has_unread

    def close(self) -> None:
        self._file.close()
