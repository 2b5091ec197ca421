"""The preview's routes.

A viewer asks for each picture over a WebSocket and gets the newest, so nothing queues behind a slow one.
"""

import asyncio
import contextlib
import socket
import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from aiohttp import WSCloseCode, web
from aiohttp.typedefs import Handler
from pydantic import BaseModel, Field, ValidationError

from ..config import Config
from ..drawing import VIEWS
from ..errors import ConfigError
from ..result import Result
from .access import Access
from .channel import Channel, describe

_STATIC = Path(__file__).with_name("static")
_ASSETS = {
    "page.css": "text/css",
    "page.js": "text/javascript",
    "zones.js": "text/javascript",
    "icon.svg": "image/svg+xml",
}
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; frame-ancestors 'none'",
    "Cache-Control": "no-store",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
_ADJUSTABLE = {"sensitivity", "ignore"}
_PATIENCE = 0.2
"""Seconds that a request waits for a new frame before it is answered with the figures alone."""
_POLL = 0.005
_SHORTEST_STEP = 1 / 40
"""Seconds between one viewer's pictures, at least: a file may run much faster than eyes need."""


class _Wish(BaseModel):
    """A viewer's request for its next picture."""

    stream: int = Field(0, ge=0)
    view: str = Field("overlay", pattern=f"^({'|'.join(VIEWS)})$")
    width: int = Field(960, ge=16, le=100_000)
    mirror: bool = False


async def serve(
    listener: socket.socket, access: Access, channels: Sequence[Channel], closed: threading.Event
) -> None:
    """Answer requests until `closed` is set. `channels` may grow meanwhile."""
    # One painter, however many viewers: together they never take more than a core from the pipeline.
    with listener, ThreadPoolExecutor(1, "streamseg-painter") as painter:
        # No access log, as addresses hold the token.
        runner = web.AppRunner(_Site(access, channels, painter).app, access_log=None, shutdown_timeout=0.1)
        await runner.setup()
        await web.SockSite(runner, listener).start()
        while not closed.is_set():
            await asyncio.sleep(0.1)
        await runner.cleanup()


class _Site:
    def __init__(self, access: Access, channels: Sequence[Channel], painter: ThreadPoolExecutor) -> None:
        self._access, self._channels, self._painter = access, channels, painter
        self.app = web.Application(middlewares=[self._guard])
        self.app.add_routes(
            [
                web.get("/", self._page),
                web.get("/static/{name}", self._asset, name="asset"),
                web.get("/live", self._live),
                web.post("/streams/{number:[0-9]{1,6}}/settings", self._adjust),
                web.get("/streams/{number:[0-9]{1,6}}/streamseg.toml", self._download),
            ]
        )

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
        name = request.match_info["name"]
        if name not in _ASSETS:
            raise web.HTTPNotFound
        return web.Response(body=(_STATIC / name).read_bytes(), content_type=_ASSETS[name])

    def _channel(self, request: web.Request) -> Channel:
        try:
            return self._channels[int(request.match_info["number"])]
        except IndexError:
            raise web.HTTPNotFound(text="There is no such stream.") from None

    async def _adjust(self, request: web.Request) -> web.Response:
        stream = self._channel(request).stream
        # Another site's form can post text, but not JSON.
        if request.content_type != "application/json":
            raise web.HTTPUnsupportedMediaType(text="Settings are sent as application/json.")
        try:
            settings = await request.json()
        except (ValueError, LookupError, RecursionError):
            raise web.HTTPBadRequest(text="The settings are not JSON.") from None
        if not isinstance(settings, dict) or not settings.keys() <= _ADJUSTABLE:
            raise web.HTTPBadRequest(text="Only sensitivity and ignore can be changed here.")
        try:
            await asyncio.to_thread(stream.configure, **settings)
        except ConfigError as error:
            raise web.HTTPBadRequest(text=str(error)) from None
        return web.Response(status=204)

    async def _download(self, request: web.Request) -> web.Response:
        return web.Response(
            text=self._channel(request).toml(),
            content_type="application/toml",
            headers={"Content-Disposition": 'attachment; filename="streamseg.toml"'},
        )

    async def _live(self, request: web.Request) -> web.WebSocketResponse:
        line = web.WebSocketResponse(compress=False, max_msg_size=1024, heartbeat=30)
        await line.prepare(request)
        viewer = _Viewer(line, self._channels, self._painter)
        with contextlib.suppress(ConnectionError):
            try:
                async for message in line:
                    await viewer.answer(_Wish.model_validate_json(message.data))
            except ValidationError:
                await line.close(code=WSCloseCode.UNSUPPORTED_DATA, message=b"not a request for a picture")
        return line


class _Viewer:
    """One open page, and what it has been sent."""

    def __init__(
        self, line: web.WebSocketResponse, channels: Sequence[Channel], painter: ThreadPoolExecutor
    ) -> None:
        self._line, self._channels, self._painter = line, channels, painter
        self._shown: tuple[Result | None, _Wish] | None = None
        self._config: Config | None = None
        self._due = 0.0

    async def answer(self, wish: _Wish) -> None:
        """Send a JPEG if there is a new one, and then a JSON report."""
        report: dict[str, Any] = {"streams": [channel.stream.name for channel in self._channels]}
        if wish.stream < len(self._channels):
            channel = self._channels[wish.stream]
            if result := await self._next_result(channel, wish):
                picture, report["frame"] = await asyncio.get_running_loop().run_in_executor(
                    self._painter,
                    lambda: (channel.picture(result, wish.view, wish.width, wish.mirror), describe(result)),
                )
                await self._line.send_bytes(picture)
            config = channel.stream.segmenter.config
            if config is not self._config:
                self._config, report["settings"] = config, config.model_dump(include=_ADJUSTABLE | {"preset"})
            report |= channel.figures()
        else:
            await asyncio.sleep(_PATIENCE)
        await self._line.send_json(report | {"wish": wish.model_dump()})

    async def _next_result(self, channel: Channel, wish: _Wish) -> Result | None:
        clock = asyncio.get_running_loop().time
        await asyncio.sleep(self._due - clock())
        deadline = clock() + _PATIENCE
        while channel.result is None or self._shown == (channel.result, wish):
            if clock() > deadline:
                return None
            await asyncio.sleep(_POLL)
        result = channel.result
        self._shown, self._due = (result, wish), clock() + _SHORTEST_STEP
        return result
