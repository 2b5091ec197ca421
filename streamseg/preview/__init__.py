"""A live page in the browser that shows streams and changes their settings."""

import asyncio
import socket
import threading
from typing import TYPE_CHECKING, Self

from ..errors import OutputError
from ..result import Result
from .access import Access
from .channel import Channel
from .server import serve
from .token import user_token

if TYPE_CHECKING:
    from ..stream import Stream

__all__ = ["Preview"]


class Preview:
    """Serves the page on a thread of its own until it is closed.

    Port 0 picks a free one. Every request needs the token, which by default is the user's lasting one.
    """

    def __init__(self, host: str = "127.0.0.1", port: int = 8765, token: str | None = None) -> None:
        listener = _listen(host, port)
        address, port = listener.getsockname()[:2]
        access = Access(host, address, token or user_token())
        self.url = access.url(port)
        """The address to open, with the token if there is one."""
        self._channels: list[Channel] = []
        self._closed = threading.Event()
        job = serve(listener, access, self._channels, self._closed)
        self._thread = threading.Thread(
            target=asyncio.run, args=(job,), name="streamseg-preview", daemon=True
        )
        self._thread.start()

    def attach(self, stream: "Stream") -> Channel:
        """Offer a stream on the page. Returns the sink for its results; closing that leaves the page up."""
        channel = Channel(stream)
        self._channels.append(channel)
        return channel

    def write(self, result: Result) -> None:
        """Show a result of the only attached stream."""
        if len(self._channels) != 1:
            raise OutputError("attach one stream first; with several, write to what attach() returns")
        self._channels[0].write(result)

    def close(self) -> None:
        """Disconnect the viewers and free the port."""
        self._closed.set()
        self._thread.join()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _listen(host: str, port: int) -> socket.socket:
    if not 0 <= port <= 65535:
        raise OutputError(f"the preview's port must be from 0 to 65535, not {port}")
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, TypeError) as error:
        reason = getattr(error, "strerror", str(error)).partition(" (while")[0]
        raise OutputError(f"cannot serve the preview on {host} port {port}: {reason}") from None
