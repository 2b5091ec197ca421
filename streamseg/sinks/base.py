"""What every output has in common."""

from typing import Protocol

from ..result import Result


class Sink(Protocol):
    """Takes each result in order, and is closed once."""

    def write(self, result: Result) -> None: ...

    def close(self) -> None: ...
