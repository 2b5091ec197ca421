"""The page in Chromium, with live sources: pictures, figures, the menu and the connection."""

import contextlib
import select
import signal
import socket
import socketserver
import threading
from urllib.parse import urlsplit

import pytest
from selenium.webdriver import Keys
from selenium.webdriver.support.ui import Select

import streamseg
from browsers import PHONE
from made_results import boxes_result
from media import program, run_command
from servers import Rtsp
from streamseg.drawing import VIEWS, draw
from streamseg.preview import Preview
from streamseg.scene import Scene
from viewers import playing, serving

pytestmark = pytest.mark.slow


@pytest.fixture
def stream():
    with streamseg.segment(Scene((320, 180), duration=None).frames(), preset="fast") as stream:
        yield stream


@contextlib.contextmanager
def named_sources(names, port=0):
    """A preview of silent sources. Each shows one object, whose id is its name's length."""
    frames = [boxes_result({}).frame]
    with Preview(port=port) as preview, contextlib.ExitStack() as streams:
        for name in names:
            stream = streams.enter_context(
                streamseg.segment(frames, preset="fast", sensitivity=len(name) / 200)
            )
            sink = preview.announce(name, None, stream.segmenter.config, stream.options).attach(stream)
            result = boxes_result({len(name): (5, 5, 50, 50)})
            streams.enter_context(playing(sink, lambda result=result: result))
        yield preview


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
        page.until(lambda: page["#objects"].text and page.texts("#events li"))
        assert page.state == "streaming"
        assert 0 < float(page["#fps"].text) < 20
        assert not page["#player"].is_displayed()
        for view in reversed(VIEWS):
            page.choose(view)
        seen = float(page.picture("time"))
        page.until(lambda: float(page.picture("time")) > seen + 0.1)


def test_a_zone_drawn_over_everything_removes_the_objects(page, preview, stream):
    with playing(preview, lambda: next(stream)):
        page.open(preview.url)
        page.until(lambda: page["#objects"].text)
        page.draw("ignore", (0.01, 0.01), (0.99, 0.99))
        page.until(lambda: stream.segmenter.config.ignore and not page["#objects"].text)
        page["#shape-list .remove"].click()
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


def test_the_sliders_work_through_a_tunnel_and_show_any_value(page, preview, stream):
    url = urlsplit(preview.url)
    stream.configure(hold_time=50)
    with playing(preview, lambda: next(stream)), tunnel(url.port) as port:
        page.open(f"http://localhost:{port}/?{url.query}")
        assert page["output[for=hold_time]"].text == "50 s"
        page["#sensitivity"].send_keys(Keys.RIGHT * 5)
        page["#hold_time"].send_keys(Keys.RIGHT)
        page.until(lambda: stream.segmenter.config.hold_time == 60)
        assert stream.segmenter.config.sensitivity == 0.55


def test_names_are_text_and_a_long_path_shows_its_file(page):
    odd, deep = "<img src=x onerror=alert(1)> &amp;", "/recordings" * 12 + "/yard.mp4"
    with named_sources([deep, odd]) as preview:
        page.open(preview.url)
        assert page.texts("#sources option") == ["…/recordings/recordings/yard.mp4", odd]
        Select(page["#sources"]).select_by_index(1)
        page.until(lambda: page["output[for=sensitivity]"].text == "0.17")
        assert page.browser.title.startswith(odd)


def test_the_choices_survive_a_reload_and_a_restart_in_another_order(page):
    with named_sources(["a", "bb", "ccc"]) as preview:
        page.open(preview.url)
        Select(page["#sources"]).select_by_value("ccc")
        page.choose("mask")
        page.mirror()
        page.until(lambda: "mirror" in page.browser.current_url)
        page.browser.refresh()
        page.until(lambda: page.texts("#objects b") == ["3"])
        assert (page.picture("view"), page.picture("mirror")) == ("mask", "true")
        assert page["#mirror"].is_selected()
    page.until(lambda: page.state == "stopped")
    with named_sources(["bb", "ccc", "a"], urlsplit(preview.url).port):
        page.until(lambda: page.state == "streaming" and page.texts("#objects b") == ["3"])


def test_switching_source_and_back_at_once_leaves_the_page_whole(page):
    with named_sources(["a", "bb"]) as preview:
        page.open(preview.url)
        script = """for (const name of ["bb", "a"]) {
            arguments[0].value = name;
            arguments[0].dispatchEvent(new Event("change"));
        }"""
        page.run(script, page["#sources"])
        page.until(lambda: page["#sensitivity"].is_enabled() and page.picture("view"))
        assert page.texts("#objects b") == ["1"]


def test_silence_an_end_and_a_failure_each_say_what_they_are(page, preview, stream):
    sink = preview.attach(stream)
    preview.announce("lost.mp4", None, stream.segmenter.config, stream.options).failure = lambda: (
        "it is <gone>"
    )
    sink.write(boxes_result({1: (5, 5, 50, 50)}, dropped=7))
    page.open(preview.url + "#source=frames (2)")
    page.until(lambda: "No new frame" in page["#notice"].text)
    assert (page["#objects"].text, page["#dropped"].text) == ("", "7")
    sink.close()
    page.until(lambda: page.state == "ended")
    assert page["#fps"].text == "\N{EN DASH}"
    Select(page["#sources"]).select_by_value("lost.mp4")
    page.until(lambda: page.state == "failed")
    assert (page["#notice"].text, page["#format"].text) == ("it is <gone>", "")


def test_the_failure_that_ends_a_run_stays_on_the_page(page, stream):
    with Preview(port=0) as preview:
        sink = preview.attach(stream)
        sink.write(boxes_result({}))
        page.open(preview.url)
        sink.failure = lambda: "the disk is full"
    page.until(lambda: page.state == "stopped")
    assert page["#notice"].text.startswith("the disk is full")


def test_a_refused_token_is_not_called_a_lost_connection(page, preview):
    preview.write(boxes_result({}))
    page.open(preview.url)
    preview.close()
    with Preview(port=urlsplit(preview.url).port, token="another"):
        page.until(lambda: page.state == "refused")
        assert "token" in page["#notice"].text


def test_a_suspended_server_shows_and_a_lost_change_is_forgotten_once_it_is_back(page):
    with serving(run_command("testsrc2=size=160x96:rate=5", "--input-format", "lavfi")) as (process, url):
        page.open(url)
        process.send_signal(signal.SIGSTOP)
        page["#sensitivity"].send_keys(Keys.END)
        page.until(lambda: page.state == "unresponsive")
        assert page["#objects"].text == ""
        process.kill()
        page.until(lambda: page.state == "offline")
    assert page["#fault"].text == "Not applied: no connection"
    with named_sources([page["#name"].get_attribute("title")], urlsplit(url).port):
        page.until(lambda: page.state == "streaming")
        assert not page["#fault"].is_displayed()


def test_an_rtsp_camera_drops_and_returns(page, tmp_path):
    camera = Rtsp(program("mediamtx", "STREAMSEG_MEDIAMTX"), tmp_path)
    with contextlib.ExitStack() as stack:
        stack.callback(camera.stop)
        camera.start()
        camera.publish("locked", fps=10)
        _, url = stack.enter_context(
            serving(run_command(camera.url("locked", "viewer:s3cr%40t%231@"), "--wait"))
        )
        page.open(url)
        page.until(lambda: page.state == "streaming" and page["#age"].text.endswith("ms"))
        page.draw("lines", (0.5, 0.1), (0.5, 0.9))
        camera.kill_publisher()
        page.until(lambda: page.state == "reconnecting")
        assert page["#notice"].is_displayed()
        lost = float(page.picture("time"))
        camera.publish("locked", fps=10)
        page.until(lambda: page.state == "streaming" and not page["#notice"].is_displayed())
        assert float(page.picture("time")) > lost
        assert page.texts(".tag span") == ["line 1"]
        assert "s3cr" not in page.browser.page_source + page.browser.current_url


def test_a_crowd_and_a_long_name_fit_a_phone(page, stream):
    corners = [(x, y) for x in range(0, 320, 16) for y in range(0, 240, 16)]
    boxes = {number: (x, y, x + 8, y + 8) for number, (x, y) in enumerate(corners, 1)}
    result = boxes_result(
        boxes, events=tuple(streamseg.Event("enter", 0, "hall " * 20, each) for each in boxes)
    )
    name = "rtsp://camera.example/" + "long/" * 40
    with Preview(port=0) as preview:
        sink = preview.announce(name, None, stream.segmenter.config, stream.options).attach(stream)
        with playing(sink, lambda: result):
            page.emulate(PHONE)
            page.open(preview.url)
            page.until(lambda: page["#count"].text == "300")
            assert page.texts("#remark") == ["and 250 smaller ones"]
            assert len(page.texts("#events li")) == 200
            assert page["html"].get_property("scrollWidth") <= 360
            assert page["#stage"].size["width"] > 300
