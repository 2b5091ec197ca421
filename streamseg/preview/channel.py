"""A source as the page sees it: what live sources and recordings have in common."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Protocol

from ..config import Config
from ..errors import StreamsegError
from ..result import Result
from .messages import Picture, Wish

if TYPE_CHECKING:
    from ..stream import Stream


class Feed(Protocol):
    """One page's pictures of one source. Only the preview's worker thread uses it."""

    poll: float
    """Seconds between looks, while the wish stays the same."""

    def look(self, wish: Wish) -> Picture | None:
        """What to show, if there is something yet. It may be an earlier wish's, while this one takes time."""

    def report(self) -> dict[str, Any]:
        """The source's state, events and counts, to go with the last look."""

    def close(self) -> None: ...


class Channel(ABC):
    """A source on the page, and the sink for its results. It can be listed before its stream is open."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.failure: Callable[[], str | None] = lambda: None
        """Tells why the source could not be opened or its outputs failed, which its stream does not know."""

    @property
    @abstractmethod
    def config(self) -> Config | None:
        """The settings that the page shows."""

    @abstractmethod
    def configure(self, **settings: Any) -> None: ...

    @abstractmethod
    def attach(self, stream: Stream) -> Channel:
        """Take the stream whose results will be written. Returns itself, as the sink."""

    @abstractmethod
    def write(self, result: Result) -> None: ...

    @abstractmethod
    def close(self) -> None:
        """No more results will come. The source stays on the page."""


def reason(error: BaseException | None) -> str | None:
    """A failure in words. Only our own messages are known to hold no passwords."""
    if error is None:
        return None
    return str(error) if isinstance(error, StreamsegError) else f"failed with {type(error).__name__}"
