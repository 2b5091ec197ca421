"""What every output has in common."""

import os
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, Protocol

from ..errors import OutputError
from ..result import Result

Target = str | os.PathLike[str]
"""A path, or `-` for stdout."""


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

    def __init__(self, target: Target, *, overwrite: bool) -> None:
        self.path = None if is_stdout(target) else Path(target)
        self.name = "stdout" if self.path is None else str(target)
        self._file: BinaryIO | None = None
        self._mode = "wb"
        if self.path is None:
            return
        with writing(self.name):
            if not self.path.exists():
                check_writable(self.path.parent)
                self._mode = "wb" if overwrite else "xb"
            elif self.path.is_file() or self.path.is_dir():
                self.path.open("r+b").close()
                if not overwrite:
                    raise OutputError(f"{self.name} exists; --overwrite replaces it")

    def open(self) -> BinaryIO:
        if self._file is None:
            with writing(self.name):
                place = self.path or sys.stdout.fileno()
                self._file = open(place, self._mode, closefd=self.path is not None)  # type: ignore[assignment]  # noqa: SIM115
        assert self._file
        return self._file

    def write(self, data: bytes) -> None:
        """Write through to the system, so that a reader sees it and a crash does not lose it."""
        with writing(self.name):
            file = self.open()
            file.write(data)
            file.flush()

    def close(self) -> None:
        if self._file:
            with writing(self.name):
                self._file.close()
