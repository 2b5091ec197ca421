"""One open page.

The page asks for each report and gets the newest, so nothing queues behind a slow one.
"""

import asyncio
import contextlib
from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from typing import Any

import orjson
from aiohttp import web

from ..config import Config
from ..drawing import VIEWS, jpeg
from ..errors import ConfigError
from .channel import Channel, Feed
from .live import Live, Newest
from .messages import ADJUSTABLE, Picture, Wish, describe_frame, describe_settings
from .player.playback import Playback
from .player.recording import Recording

_PATIENCE = 0.2
"""Seconds that a request waits for a new picture before it is answered without one."""
_SHORTEST_STEP = 1 / 40
"""Seconds between one viewer's pictures, at least."""
_PULSE = 0.4
"""Seconds between signs of life while an answer takes long."""
_NO_SOURCE: dict[str, Any] = {
    **dict.fromkeys(("status", "recording", "activity", "counts", "totals")),
    "events": [],
}


class Painter:
    """The one thread that works for all viewers, so that together they never take more than a core."""

    def __init__(self, thread: Executor) -> None:
        self.thread = thread
        self._encoded: tuple[Any, bytes] = None, b""

    def encode(self, picture: Picture) -> bytes:
        """A JPEG. Viewers that ask for the same one share it."""
        if self._encoded[0] != picture:
            result, style = picture
            self._encoded = picture, jpeg(result, style.view, width=style.width, mirror=style.mirror)
        return self._encoded[1]


class Viewer:
    """Takes a page's messages in `hear`, and sends it pictures and reports from `answer`."""

    def __init__(self, line: web.WebSocketResponse, channels: Sequence[Channel], painter: Painter) -> None:
        self._line, self._channels, self._painter = line, channels, painter
        self._wish = Wish()
        self._asked, self._stirred = asyncio.Semaphore(0), asyncio.Event()
        self._refusal: dict[str, Any] | None = None
        self._channel: Channel | None = None
        self._feed: Feed | None = None
        self._shown: Picture | None = None
        self._frame: dict[str, Any] | None = None
        self._config: Config | None = None
        self._settings: dict[str, Any] | None = None
        self._sent: dict[str, bytes] = {}

    def hear(self, wish: Wish) -> None:
        if wish.change is not None:  # The painter works in order, so this comes before the next look.
            asyncio.get_running_loop().run_in_executor(self._painter.thread, self._apply, wish, wish.change)
        self._wish = wish
        self._stirred.set()
        if wish.ask:
            self._asked.release()

    async def answer(self) -> None:
        """For each request, send a JPEG if there is a new one, and then the report's changed parts."""
        clock, due = asyncio.get_running_loop().time, 0.0
        try:
            while await self._asked.acquire():
                await asyncio.sleep(due - clock())
                deadline = clock() + _PATIENCE
                while True:
                    due = clock() + _SHORTEST_STEP
                    self._stirred.clear()
                    image, report = await self._work(self._look, self._wish, clock() > deadline)
                    if report:
                        break
                    with contextlib.suppress(TimeoutError):
                        async with asyncio.timeout(self._feed.poll if self._feed else _PATIENCE):
                            await self._stirred.wait()
                if image:
                    await self._line.send_bytes(image)
                await self._line.send_str(report)
        finally:
            self._painter.thread.submit(self._turn_to, None)

    async def _work[T](self, function: Callable[..., T], *arguments: Any) -> T:
        work = asyncio.get_running_loop().run_in_executor(self._painter.thread, function, *arguments)
        while not (await asyncio.wait([work], timeout=_PULSE))[0]:
            await self._line.send_str("{}")
        return work.result()

    # The rest runs on the painter's thread.

    def _named(self, source: str | None) -> Channel | None:
        return next((channel for channel in self._channels if channel.name == source), None)

    def _apply(self, wish: Wish, change: dict[str, Any]) -> None:
        try:
            if not change.keys() <= set(ADJUSTABLE):
                raise ConfigError(f"only {', '.join(ADJUSTABLE)} can be changed here")
            if (channel := self._named(wish.source)) is None:
                raise ConfigError("there is no such source")
            channel.configure(**change)
        except ConfigError as error:
            self._refusal = {"serial": wish.serial, "reason": str(error)}

    def _turn_to(self, channel: Channel | None) -> None:
        if self._feed:
            self._feed.close()
        self._channel, self._feed = channel, None
        if isinstance(channel, Recording):
            self._feed = Playback(channel)
        elif isinstance(channel, Live):
            self._feed = Newest(channel)
        self._shown = self._frame = self._config = self._settings = None

    def _look(self, wish: Wish, overdue: bool) -> tuple[bytes | None, str | None]:
        """A new JPEG, if any, and a report if there is news or it is `overdue`."""
        channel = self._named(wish.source) or next(iter(self._channels), None)
        if channel is not self._channel:
            self._turn_to(channel)
        if channel and (config := channel.config) and config is not self._config:
            self._config, self._settings = config, describe_settings(config, channel.name)
        picture, image = self._feed.look(wish) if self._feed else None, None
        if picture != self._shown:
            self._shown, self._frame = picture, describe_frame(picture) if picture else None
            image = self._painter.encode(picture) if picture else None
        return image, self._report(wish) if image or overdue else None

    def _report(self, wish: Wish) -> str:
        parts = _NO_SOURCE | (self._feed.report() if self._feed else {})
        parts |= {
            "sources": [channel.name for channel in self._channels],
            "source": self._channel and self._channel.name,
            "views": VIEWS,
            "frame": self._frame,
            "settings": self._settings,
            "refusal": self._refusal,
        }
        texts = {name: orjson.dumps(part, option=orjson.OPT_SERIALIZE_NUMPY) for name, part in parts.items()}
        changed = {
            name: orjson.Fragment(text) for name, text in texts.items() if text != self._sent.get(name)
        }
        self._sent = texts
        return orjson.dumps({**changed, "serial": wish.serial}).decode()
