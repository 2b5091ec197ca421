"""The preview in real Chromium. Set SCREENSHOTS to a folder to keep a picture of each test's end."""

import contextlib
import os
import select
import socket
import socketserver
import threading
from pathlib import Path
from urllib.parse import urlsplit

import numpy as np
import pytest
from selenium import webdriver
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.support.ui import Select, WebDriverWait

import streamseg
from made_results import boxes_result
from media import program
from streamseg.drawing import draw
from streamseg.preview import Preview
from streamseg.scene import Scene

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def chromium():
    options = webdriver.ChromeOptions()
    options.binary_location = program("chromium")
    # The sandbox cannot start in a container. No name but localhost resolves, so the page can use no CDN.
    for flag in ("headless", "no-sandbox", "disable-dev-shm-usage", "disable-gpu", "no-proxy-server"):
        options.add_argument(f"--{flag}")
    options.add_argument("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost")
    with webdriver.Chrome(options, webdriver.ChromeService(program("chromedriver"))) as browser:
        yield browser


class Page:
    def __init__(self, browser):
        self.browser = browser

    def __getitem__(self, selector):
        return self.browser.find_element("css selector", selector)

    def open(self, url, size=(1280, 800)):
        metrics = {"width": size[0], "height": size[1], "deviceScaleFactor": 1, "mobile": False}
        self.browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)
        self.browser.get(url)
        self.until(lambda: self["#picture"].get_attribute("data-view"))

    def until(self, condition):
        WebDriverWait(self.browser, 20, 0.05).until(lambda _: condition())

    def choose(self, view):
        self[f"button[value={view}]"].click()
        self.until(lambda: self["#picture"].get_attribute("data-view") == view)

    def mirror(self):
        self["#mirror"].click()
        self.until(lambda: self["#picture"].get_attribute("data-mirror") == "true")

    def pixel(self, x, y):
        """BGR at a place given in shares of the picture."""
        script = """const [canvas, x, y] = arguments;
            return canvas.getContext("2d").getImageData(x * canvas.width, y * canvas.height, 1, 1).data"""
        return self.browser.execute_script(script, self["#picture"], x, y)[2::-1]

    def point(self, x, y):
        """Actions that begin with the pointer at a place given in shares of the picture."""
        size = self["#stage"].size
        offset = round((x - 0.5) * size["width"]), round((y - 0.5) * size["height"])
        return ActionChains(self.browser, duration=0).move_to_element_with_offset(self["#stage"], *offset)

    def drag(self, start, end):
        self.point(*start).click_and_hold().perform()
        self.point(*end).release().perform()


@pytest.fixture
def stream():
    with streamseg.segment(Scene((320, 180), duration=None).frames()) as stream:
        yield stream


@pytest.fixture
def preview(stream):
    with Preview(port=0, token="open sesame") as preview:
        preview.attach(stream)
        yield preview


@pytest.fixture
def page(chromium, preview, request):
    chromium.get_log("browser")
    yield Page(chromium)
    if folder := os.environ.get("SCREENSHOTS"):
        chromium.save_screenshot(Path(folder, f"{request.node.name}.png"))
    chromium.get("about:blank")
    faults = [entry for entry in chromium.get_log("browser") if entry["level"] == "SEVERE"]
    assert [fault for fault in faults if "WebSocket connection" not in fault["message"]] == []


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


@contextlib.contextmanager
def tunnel(port):
    """Forward another local port, as `ssh -L` does."""

    class Forward(socketserver.BaseRequestHandler):
        def handle(self):
            with contextlib.suppress(OSError), socket.create_connection(("127.0.0.1", port)) as far:
                other = {far: self.request, self.request: far}
                while data := (ready := select.select(other, [], [])[0][0]).recv(65536):
                    other[ready].sendall(data)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Forward) as server:
        server.daemon_threads = True
        threading.Thread(target=server.serve_forever).start()
        try:
            yield server.server_address[1]
        finally:
            server.shutdown()


def test_the_built_in_scene_plays_in_every_view(page, preview, stream):
    with playing(preview, lambda: next(stream)):
        page.open(preview.url)
        page.until(lambda: page["#objects"].text)
        assert page["#state"].text.lower() == stream.state
        assert 0 < float(page["#fps"].text) < 20
        for view in ("clusters", "flow", "superpixels", "evidence", "cutout", "overlay"):
            page.choose(view)
        seen = int(page["#picture"].get_attribute("data-index"))
        page.until(lambda: int(page["#picture"].get_attribute("data-index")) > seen + 3)


def test_a_zone_drawn_over_everything_removes_the_objects(page, preview, stream):
    with playing(preview, lambda: next(stream)):
        page.open(preview.url)
        page.until(lambda: page["#objects"].text)
        page["#draw"].click()
        page.drag((0.01, 0.01), (0.99, 0.99))
        page.until(lambda: page["#zones .zone"] and not page["#objects"].text)
        assert not page["#notice"].is_displayed()
        page["#chips button"].click()
        page.until(lambda: page["#objects"].text)


def test_picture_figures_and_list_show_the_result(page, preview):
    result = boxes_result(
        {12: (32, 60, 96, 180)}, velocities={12: (30.0, -40.0)}, age=0.042, pixel_aspect=1.5
    )
    colour = draw(result)[168, 64]
    with playing(preview, lambda: result):
        page.open(preview.url)
        assert page["#age"].text == "42 ms"
        assert page["#objects"].text.split() == ["12", "50→", "10.0%", "1.5", "s"]
        assert page["#stage"].size["width"] / page["#stage"].size["height"] == pytest.approx(2, abs=0.01)
        assert page.pixel(0.2, 0.7) == pytest.approx(colour, abs=4)
        page.mirror()
        assert page.pixel(0.8, 0.7) == pytest.approx(colour, abs=4)
        assert page.pixel(0.2, 0.7) == pytest.approx([100] * 3, abs=4)


def test_settings_made_through_a_tunnel_apply_and_download(page, preview, stream, tmp_path):
    url = urlsplit(preview.url)
    box = [(0.1, 0.2), (0.4, 0.2), (0.4, 0.6), (0.1, 0.6)]
    triangle = [(0.05, 0.7), (0.3, 0.75), (0.2, 0.95)]
    with playing(preview, lambda: next(stream)), tunnel(url.port) as port:
        page.open(f"http://localhost:{port}/?{url.query}")
        page["#sensitivity"].send_keys(Keys.RIGHT * 5)
        page["#draw"].click()
        page.drag(box[0], box[2])
        page.mirror()
        page["#draw"].click()
        for x, y in [*triangle, triangle[0]]:
            page.point(1 - x, y).click().perform()
        page.until(lambda: len(stream.segmenter.config.ignore) == 2)
        config = stream.segmenter.config
        assert config.sensitivity == 0.55
        assert np.concatenate(config.ignore) == pytest.approx(np.array(box + triangle), abs=0.005)
        stage, zone = page["#stage"].rect, page["#zones .zone"].rect
        assert (zone["x"] - stage["x"]) / stage["width"] == pytest.approx(0.6, abs=0.01)

        page.browser.execute_cdp_cmd(
            "Browser.setDownloadBehavior", {"behavior": "allow", "downloadPath": str(tmp_path)}
        )
        page["#download"].click()
        page.until(lambda: [path.name for path in tmp_path.iterdir()] == ["streamseg.toml"])
        assert streamseg.load_config(tmp_path / "streamseg.toml") == config

        page.open(preview.url)
        assert page["#level"].text == "0.55"
        page["#chips button"].click()
        page.until(lambda: stream.segmenter.config.ignore == config.ignore[1:])


def test_each_stream_has_its_name_as_text_and_its_own_settings(page, preview, stream, monkeypatch):
    name = "<img src=x onerror=alert(1)> &amp; café.mp4"
    preview.write(next(stream))
    with streamseg.segment(Scene((176, 144), duration=None).frames(), sensitivity=0.2) as other:
        monkeypatch.setattr(type(other), "name", property(lambda self: name if self is other else "first"))
        with playing(preview.attach(other), lambda: next(other)):
            page.open(preview.url)
            Select(page["#streams"]).select_by_visible_text(name)
            page.until(lambda: page["#level"].text == "0.20" and "176" in page["#format"].text)
            page["#sensitivity"].send_keys(Keys.END)
            page.until(lambda: other.segmenter.config.sensitivity == 1)
    assert stream.segmenter.config.sensitivity == 0.5
    assert page.browser.title.startswith(name)
    assert page["#name"].get_attribute("textContent") == name


def test_silence_and_a_lost_server_show_and_the_page_comes_back(page, preview, stream):
    preview.write(boxes_result({1: (5, 5, 50, 50)}, dropped=7))
    page.open(preview.url)
    page.until(lambda: "No new frame" in page["#notice"].text)
    assert (page["#objects"].text, page["#dropped"].text) == ("", "7")
    preview.close()
    page.until(lambda: page["#state"].text == "Offline")
    with Preview(port=urlsplit(preview.url).port, token="open sesame") as again:
        again.attach(stream)
        again.write(boxes_result({9: (5, 5, 50, 50)}))
        page.until(lambda: page["#objects"].text.startswith("9"))


def test_a_crowd_and_a_long_name_fit_a_phone(page, preview, stream, monkeypatch):
    monkeypatch.setattr(type(stream), "name", "rtsp://camera.example/" + "long/" * 40)
    corners = [(x, y) for x in range(0, 320, 16) for y in range(0, 240, 16)]
    result = boxes_result({number: (x, y, x + 8, y + 8) for number, (x, y) in enumerate(corners, 1)})
    with playing(preview, lambda: result):
        page.open(preview.url, (360, 800))
        assert page["#count"].text == "300"
        assert page["#remark"].get_attribute("textContent") == "and 250 smaller ones"
        assert page["html"].get_property("scrollWidth") <= 360
        assert page["#stage"].size["width"] > 300
