"""`streamseg demo --preview` behaves as a camera does."""

import asyncio
import re
import subprocess
import sys

import aiohttp
import pytest

from viewers import route

pytestmark = pytest.mark.slow


async def first_report_with_drops(url):
    async with aiohttp.ClientSession() as session, session.ws_connect(route(url, "live")) as line:
        while True:
            await line.send_json({"width": 64})
            while (message := await line.receive()).type is aiohttp.WSMsgType.BINARY:
                pass
            if (report := message.json()).get("dropped") and "frame" in report:
                return report


def test_the_scene_has_a_name_and_a_frame_age_and_counts_its_drops():
    too_slow = ["--set", "working_size=640", "--set", "slic_rounds=20", "--set", "superpixels=20000"]
    words = [sys.executable, "-m", "streamseg", "demo", "--preview", "--port", "0", *too_slow]
    with subprocess.Popen(words, stderr=subprocess.PIPE, text=True) as process:
        try:
            url = next(found[0] for line in process.stderr if (found := re.search(r"http://\S+", line)))
            report = asyncio.run(asyncio.wait_for(first_report_with_drops(url), 180))
        finally:
            process.kill()
    assert report["streams"] == ["demo scene"]
    assert report["frame"]["age"] > 0
