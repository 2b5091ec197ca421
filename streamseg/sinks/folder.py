"""A folder of output files, in which nothing but an earlier run's outputs is ever removed."""

from collections.abc import Callable
from pathlib import Path

from ..errors import OutputError
from .base import OutputFile, Target, check_writable, is_stdout, writing


class OutputFolder:
    """Checked at once, but not touched until `start`."""

    def __init__(
        self, target: Target, kind: str, is_ours: Callable[[Path], bool], *, overwrite: bool
    ) -> None:
        """`is_ours` recognises the files of an earlier run, which `kind` names in messages."""
        if is_stdout(target):
            raise OutputError(f"{kind} go to a folder; for a pipe, use --video -")
        self.path, self.name = Path(target), str(target)
        self._started = False
        with writing(self.name):
            place = self.path.absolute()
            check_writable(next(path for path in (place, *place.parents) if path.exists()))
            self.earlier = [path for path in place.glob("*") if is_ours(path)]
        if self.earlier and not overwrite:
            raise OutputError(f"{self.name} already holds {kind}; --overwrite replaces them")

    def start(self) -> None:
        """Make the folder and remove the earlier run's files, unless that is done."""
        if not self._started:
            with writing(self.name):
                self.path.mkdir(parents=True, exist_ok=True)
                for path in self.earlier:
                    path.unlink(missing_ok=True)
            self._started, self.earlier = True, []

    def new_file(self, name: str) -> OutputFile:
        return OutputFile(self.path / name, overwrite=False)

    def write(self, name: str, data: bytes | memoryview) -> None:
        """Write a new file whole, or leave none."""
        path = self.path / name
        with writing(path):
            file = path.open("xb")
            try:
                with file:
                    file.write(data)
            except OSError:
                path.unlink()
                raise
