"""A page in the browser that shows live sources, plays recordings, and changes their settings."""

import asyncio
import itertools
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from typing import Self

from ..config import Config
from ..errors import OutputError
from ..result import Result
from ..sources import SourceOptions
from ..sources.address import Address, Kind
from ..stream import Stream
from .access import Access
from .channel import Channel
from .live import Live
from .player.recording import Recording
from .player.store import Store
from .server import Server
from .token import user_token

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
        """The address to open, with the token."""
        self._channels: list[Channel] = []
        self._listing = threading.Lock()
        self._store = Store()
        self._analyser = ThreadPoolExecutor(1, "streamseg-analyser")
        self._closed = threading.Event()
        self._server = Server(access, self._channels)
        job = self._server.serve(listener, self._closed)
        self._thread = threading.Thread(
            target=asyncio.run, args=(job,), name="streamseg-preview", daemon=True
        )
        self._thread.start()

    def attach(self, stream: Stream) -> Channel:
        """Offer a stream on the page. Returns the sink for its results; closing that leaves the page up."""
        channel = self.announce(stream.name, stream.address, stream.segmenter.config, stream.options)
        return channel.attach(stream)

    def announce(self, name: str, address: Address | None, config: Config, options: SourceOptions) -> Channel:
        """List a source whose stream will be attached to the returned channel later, if it opens."""
        with self._listing:
            name = self._unused(name.encode(errors="replace").decode())
            channel: Channel
            if address and address.kind in (Kind.FILE, Kind.IMAGES) and not options.drop:
                channel = Recording(name, address, config, options, self._store, self._analyser)
            else:
                channel = Live(name)
            self._channels.append(channel)
        return channel

    def write(self, result: Result) -> None:
        """Show a result of the only attached stream."""
        if len(self._channels) != 1:
            raise OutputError("attach one stream first; with several, write to what attach() returns")
        self._channels[0].write(result)

    def wait(self) -> None:
        """Return when nobody has the page open."""
        while self._server.watched and not self._closed.is_set():
            time.sleep(0.1)

    def close(self) -> None:
        """Disconnect the viewers and free the port."""
        self._closed.set()
        self._thread.join()
        for channel in self._channels:
            if isinstance(channel, Recording):
                channel.abandon()
        self._analyser.shutdown(cancel_futures=True)
        self._store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _unused(self, name: str) -> str:
        """The page tells sources apart by name."""
        taken = {channel.name for channel in self._channels}
        names = itertools.chain([name], (f"{name} ({number})" for number in itertools.count(2)))
        return next(each for each in names if each not in taken)


def _listen(host: str, port: int) -> socket.socket:
    if not 0 <= port <= 65535:
        raise OutputError(f"the preview's port must be from 0 to 65535, not {port}")
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, TypeError) as error:
        reason = getattr(error, "strerror", str(error)).partition(" (while")[0]
        raise OutputError(f"cannot serve the preview on {host} port {port}: {reason}") from None
