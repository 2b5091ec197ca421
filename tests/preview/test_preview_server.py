import asyncio
import json
import socket
import time
import urllib.error
import urllib.request
from dataclasses import replace
from urllib.parse import parse_qs, urlsplit

import aiohttp
import cv2
import numpy as np
import pytest

import streamseg
from made_results import boxes_result
from media import allowance
from streamseg.preview import Preview, channel
from streamseg.preview.access import Access
from viewers import route

JSON = {"Content-Type": "application/json"}
ZONE = [[0.1, 0.2], [0.5, 0.2], [0.5, 1.0]]


@pytest.fixture
def stream():
    with streamseg.segment([np.zeros((48, 64), np.uint8)] * 3, preset="fast", min_size=0.01) as stream:
        yield stream


@pytest.fixture
def preview(stream):
    with Preview(port=0) as preview:
        preview.attach(stream)
        yield preview


@pytest.fixture
def encoded(monkeypatch):
    """The index of each result that gets encoded."""
    indices, jpeg = [], channel.jpeg

    def counting(result, *arguments, **options):
        indices.append(result.index)
        return jpeg(result, *arguments, **options)

    monkeypatch.setattr(channel, "jpeg", counting)
    return indices


def fetch(url, body=None, headers=None):
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    try:
        response = opener.open(urllib.request.Request(url, body and body.encode(), headers or {}), timeout=20)
    except urllib.error.HTTPError as error:
        response = error
    with response:
        return response.status, response.read().decode()


def watch(url, viewer, **options):
    """Run `viewer(line)` on an open WebSocket."""

    async def connect():
        async with aiohttp.ClientSession() as session, session.ws_connect(url, **options) as line:
            return await asyncio.wait_for(viewer(line), 20)

    return asyncio.run(connect())


async def next_picture(line, **wish):
    await line.send_json(wish)
    image = cv2.imdecode(np.frombuffer(await line.receive_bytes(), np.uint8), cv2.IMREAD_COLOR)
    return image, await line.receive_json()


def test_nothing_is_encoded_without_a_viewer_and_a_slow_one_gets_the_newest(preview, encoded):
    result = boxes_result({4: (10, 10, 90, 70)}, age=0.02, dropped=2)

    async def viewer(line):
        for batch in range(3):
            for index in range(100):
                preview.write(replace(result, index=100 * batch + index))
            await asyncio.sleep(0.05)
            image, report = await next_picture(line, width=640)
        return image, report

    preview.write(replace(result, index=-1, dropped=0))
    time.sleep(0.3)
    image, report = watch(route(preview.url, "live"), viewer)
    assert encoded == [99, 199, 299]
    assert image.shape == (480, 640, 3)
    assert (report["dropped"], report["frame"]["age"], report["frame"]["objects"][0]["id"]) == (600, 0.02, 4)


def test_a_viewer_that_stops_reading_holds_up_neither_frames_nor_others_nor_closing(preview):
    noise = np.random.default_rng(0).integers(0, 256, (720, 1280, 3), np.uint8)
    result = replace(boxes_result({}, (1280, 720)), frame=noise)

    async def viewer(line):
        for index in range(60):
            await line.send_json({"width": 1280})
            preview.write(replace(result, index=index))
            time.sleep(0.03)  # blocks this loop, so that nothing is read
        _, report = await asyncio.to_thread(watch, route(preview.url, "live"), next_picture)
        start = time.monotonic()
        preview.close()
        return report["frame"]["index"], time.monotonic() - start

    index, closing = watch(route(preview.url, "live"), viewer)
    assert index == 59
    assert closing < allowance(2)


def test_settings_apply_and_download_as_a_config(preview, stream, tmp_path):
    change = json.dumps({"sensitivity": 0.8, "ignore": [ZONE]})
    assert fetch(route(preview.url, "streams/0/settings"), change, JSON)[0] == 204
    (tmp_path / "saved.toml").write_text(fetch(route(preview.url, "streams/0/streamseg.toml"))[1])
    next(stream)
    wanted = streamseg.load_config(preset="fast", min_size=0.01, sensitivity=0.8, ignore=[ZONE])
    assert streamseg.load_config(tmp_path / "saved.toml") == stream.segmenter.config == wanted


def test_a_downloaded_config_finds_its_mask_from_any_folder(preview, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    cv2.imwrite("mask.png", np.zeros((4, 4), np.uint8))
    saved = tmp_path / "downloads" / "saved.toml"
    saved.parent.mkdir()
    with streamseg.segment([], ignore_mask="mask.png") as other:
        preview.attach(other)
        saved.write_text(fetch(route(preview.url, "streams/1/streamseg.toml"))[1])
    assert streamseg.load_config(saved).ignore_mask.samefile("mask.png")


@pytest.mark.parametrize(
    ("body", "headers", "status", "words"),
    [
        ('{"sensitivity": 7}', JSON, 400, "sensitivity = 7"),
        ('{"sensitivity": NaN}', JSON, 400, "finite"),
        ('{"ignore": [[[0, 0], [1, 1]]]}', JSON, 400, "ignore[0]"),
        ('{"ignore_mask": "mask.png"}', JSON, 400, "Only sensitivity and ignore"),
        ("[1]", JSON, 400, "Only"),
        ("{", JSON, 400, "not JSON"),
        ('{"sensitivity": 1}', {"Content-Type": "text/plain"}, 415, "application/json"),
        ('{"sensitivity": 1}', JSON | {"Origin": "http://other.example"}, 403, "other sites"),
        ('{"sensitivity": 1}', JSON | {"Origin": "http://127.0.0.1:1"}, 403, "other sites"),
        ('{"sensitivity": 1}', JSON | {"Origin": "null"}, 403, "other sites"),
        (
            '{"sensitivity": 1}',
            JSON | {"Host": "other.example", "Origin": "http://other.example"},
            403,
            "host",
        ),
    ],
)
def test_a_refused_change_says_why_and_changes_nothing(preview, stream, body, headers, status, words):
    answer = fetch(route(preview.url, "streams/0/settings"), body, headers)
    assert answer[0] == status
    assert words in answer[1]
    next(stream)
    assert stream.segmenter.config == streamseg.load_config(preset="fast", min_size=0.01)


def test_a_source_that_failed_is_not_shown_as_ended(preview):
    async def viewer(line):
        await line.send_json({"stream": 1})
        return await line.receive_json()

    def frames():
        yield np.zeros((48, 64), np.uint8)
        raise streamseg.SourceError("unplugged")

    with streamseg.segment(frames()) as broken:
        preview.attach(broken).close()
        with pytest.raises(streamseg.SourceError, match="unplugged"):
            list(broken)
    assert watch(route(preview.url, "live"), viewer)["state"] == "failed"


def test_another_site_cannot_watch(preview):
    with pytest.raises(aiohttp.WSServerHandshakeError, match="403"):
        watch(route(preview.url, "live"), next_picture, origin="http://other.example")


@pytest.mark.parametrize("request_text", ["hello", '{"view": "heat"}', '{"stream": -1}', '{"width": 0}'])
def test_a_malformed_request_ends_only_its_own_connection(preview, request_text):
    async def viewer(line):
        await line.send_str(request_text)
        return (await line.receive()).data

    assert watch(route(preview.url, "live"), viewer) == aiohttp.WSCloseCode.UNSUPPORTED_DATA
    assert fetch(preview.url)[0] == 200


def test_a_token_guards_page_pictures_and_settings(stream):
    with Preview(port=0, token="s3 &é") as preview:
        preview.attach(stream)
        preview.write(boxes_result({}))
        base, query = preview.url.split("?")
        for path, body in [("", None), ("streams/0/streamseg.toml", None), ("streams/0/settings", "{}")]:
            assert fetch(base + path, body, JSON)[0] == fetch(f"{base}{path}?token=s3", body, JSON)[0] == 403
            assert fetch(f"{base}{path}?{query}", body, JSON)[0] in (200, 204)
        with pytest.raises(aiohttp.WSServerHandshakeError, match="403"):
            watch(base + "live", next_picture)
        assert watch(f"{base}live?{query}", next_picture)[1]["streams"] == [stream.name]


@pytest.mark.parametrize("address", ["0.0.0.0", "::", "192.0.2.7"])
def test_off_loopback_addresses_are_ours_and_other_names_are_not(address):
    access = Access(address, address, "sesame")
    url = urlsplit(access.url(80))
    assert not access.admits("")
    assert access.admits(parse_qs(url.query)["token"][0])
    assert access.refusal({"Host": url.netloc}) is None
    assert access.refusal({"Host": "192.0.2.7:80"}) is None
    assert access.refusal({"Host": "other.example"})


@pytest.mark.parametrize(
    ("host", "ours"),
    [(host, True) for host in ("localhost:9000", "LOCALHOST", "127.0.0.1:1", "[::1]:8765")]
    + [
        (host, False) for host in ("", "[", "192.0.2.7", "localhost.other.example", "127.0.0.1.other.example")
    ],
)
def test_on_loopback_only_loopback_names_are_ours(host, ours):
    assert (Access("127.0.0.1", "127.0.0.1", "sesame").refusal({"Host": host}) is None) == ours


def test_a_busy_port_is_named_and_closing_frees_it(preview):
    url = urlsplit(preview.url)
    assert url.hostname == "127.0.0.1"
    with pytest.raises(streamseg.OutputError, match=rf"port {url.port}: Address already in use$"):
        Preview(port=url.port)
    preview.close()
    socket.create_server((url.hostname, url.port)).close()
