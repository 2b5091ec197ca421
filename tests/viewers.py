"""Clients of the preview's server, and results to show them."""

import asyncio
import contextlib
import re
import subprocess
import threading
from dataclasses import replace

import aiohttp
import cv2
import numpy as np

from made_results import boxes_result


def route(url, path):
    """One of the server's addresses, with the token of the page's."""
    return url.replace("/?", f"/{path}?")


class Client:
    """Talks to the server as the page does, and keeps what it has been told."""

    def __init__(self, url, **options):
        self.state, self.image, self.wish = {}, None, {"serial": 0, "width": 160}
        self._stack, self._runner = contextlib.AsyncExitStack(), asyncio.Runner()
        self.run = self._runner.run
        try:
            self.line = self.run(self._connect(route(url, "live"), options))
        except BaseException:
            self.__exit__()
            raise

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.run(self._stack.aclose())
        self._runner.close()

    def __getitem__(self, part):
        return self.state[part]

    def ask(self, change=None, **wish):
        """Get one report. The wish lasts."""
        self.wish |= wish | {"serial": self.wish["serial"] + 1}
        self.run(asyncio.wait_for(self._ask(self.wish | {"change": change}), 120))
        return self

    def until(self, condition, **wish):
        for _ in range(400):
            if condition(self.ask(**wish)):
                return self
        raise AssertionError(f"the condition never came true: {self.state}")

    def seek(self, time, **wish):
        return self.until(lambda _: self["recording"]["time"] is not None, time=time, **wish)

    async def _connect(self, url, options):
        session = await self._stack.enter_async_context(aiohttp.ClientSession())
        return await self._stack.enter_async_context(session.ws_connect(url, **options))

    async def _ask(self, wish):
        await self.line.send_json(wish)
        while self.state.get("serial") != wish["serial"]:
            message = await self.line.receive()
            if message.type is aiohttp.WSMsgType.BINARY:
                self.image = cv2.imdecode(np.frombuffer(message.data, np.uint8), cv2.IMREAD_COLOR)
            else:
                self.state |= message.json()


@contextlib.contextmanager
def serving(command, **options):
    """Start a command with a preview. Gives the process and the page's address."""
    options = {"stdin": subprocess.DEVNULL, "stderr": subprocess.PIPE} | options
    with subprocess.Popen([*command, "--preview", "--port", "0"], text=True, **options) as process:
        try:
            yield (
                process,
                next(found[0] for line in process.stderr if (found := re.search(r"http://\S+", line))),
            )
        finally:
            process.kill()


@contextlib.contextmanager
def playing(sink, results):
    """Write results on a thread, ten a second."""
    stop = threading.Event()

    def play():
        while not stop.wait(0.1):
            sink.write(results())

    sink.write(results())
    thread = threading.Thread(target=play)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()


def write_walk(sink, count=90):
    """The results of `media.write_video`'s clip, in which object 7 crosses to the right from 1 s to 2 s."""
    empty = boxes_result({}, (160, 96))
    for index in range(count):
        left = 10 + 4 * (index - 30)
        result = boxes_result({7: (left, 50, left + 20, 70)}, (160, 96)) if 30 <= index < 60 else empty
        sink.write(replace(result, index=index, timestamp=index / 30))
    sink.close()
