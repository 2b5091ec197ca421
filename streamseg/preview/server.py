"""The preview's routes: the page, its files, and the WebSocket that carries everything else."""

import asyncio
import contextlib
import socket
import threading
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from aiohttp import WSCloseCode, web
from aiohttp.typedefs import Handler
from pydantic import ValidationError

from .access import Access
from .channel import Channel
from .messages import Wish
from .viewer import Painter, Viewer

_STATIC = Path(__file__).with_name("static")
_TYPES = {".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
"""Not from `mimetypes`, which on Windows may call a script plain text."""
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; frame-ancestors 'none'",
    "Cache-Control": "no-store",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
_LONGEST_MESSAGE = 1 << 20
"""Bytes: as much as a config file may hold."""
_RELOAD = 3.0
"""Seconds for which a page that has gone still counts as open, as it may be reloading."""
_FAREWELL = 0.3
"""Seconds that pages get to fetch a last report, which may tell of a failure, and again to hear goodbye."""


class Server:
    """`channels` may grow while it serves."""

    def __init__(self, access: Access, channels: Sequence[Channel]) -> None:
        self._access, self._channels = access, channels
        # One thread, so the viewers' work needs no locks either.
        self._painter = Painter(ThreadPoolExecutor(1, "streamseg-painter"))
        self._assets = {path.name: path for path in _STATIC.iterdir() if path.suffix in _TYPES}
        self._lines: set[web.WebSocketResponse] = set()
        self._left_at = time.monotonic() - _RELOAD

    @property
    def watched(self) -> bool:
        """Whether someone has the page open."""
        return bool(self._lines) or time.monotonic() - self._left_at < _RELOAD

    async def serve(self, listener: socket.socket, closed: threading.Event) -> None:
        """Answer requests until `closed` is set."""
        app = web.Application(middlewares=[self._guard])
        app.router.add_get("/", self._page)
        app.router.add_get("/static/{name}", self._asset, name="asset")
        app.router.add_get("/live", self._live)
        with listener, self._painter.thread:
            # No access log, as addresses hold the token.
            runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.1)
            await runner.setup()
            await web.SockSite(runner, listener).start()
            while not closed.is_set():
                await asyncio.sleep(0.1)
            if self._lines:
                await asyncio.sleep(_FAREWELL)
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(_FAREWELL):
                    await asyncio.gather(*(line.close(code=WSCloseCode.GOING_AWAY) for line in self._lines))
            await runner.cleanup()

    @web.middleware
    async def _guard(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        if refusal := self._access.refusal(request.headers):
            raise web.HTTPForbidden(text=refusal)
        # The page passes the token on by itself: a cookie would also go to the host's other ports.
        if request.match_info.route.name != "asset" and not self._access.admits(
            request.query.get("token", "")
        ):
            raise web.HTTPForbidden(text="Open the whole address that streamseg printed, with its token.")
        response = await handler(request)
        if not response.prepared:
            response.headers.update(_HEADERS)
        return response

    async def _page(self, _: web.Request) -> web.Response:
        return web.Response(body=(_STATIC / "index.html").read_bytes(), content_type="text/html")

    async def _asset(self, request: web.Request) -> web.Response:
        if (path := self._assets.get(request.match_info["name"])) is None:
            raise web.HTTPNotFound
        return web.Response(body=path.read_bytes(), content_type=_TYPES[path.suffix])

    async def _live(self, request: web.Request) -> web.WebSocketResponse:
        line = web.WebSocketResponse(compress=False, max_msg_size=_LONGEST_MESSAGE, heartbeat=30)
        await line.prepare(request)
        viewer = Viewer(line, self._channels, self._painter)
        self._lines.add(line)
        try:
            async with asyncio.TaskGroup() as tasks:
                answers = tasks.create_task(viewer.answer())
                async for message in line:
                    viewer.hear(Wish.model_validate_json(message.data))
                answers.cancel()
        except* ValidationError:
            await line.close(code=WSCloseCode.UNSUPPORTED_DATA, message=b"not a request for a picture")
        except* ConnectionError:
            pass
        finally:
            self._left_at = time.monotonic()
            self._lines.discard(line)
        return line
