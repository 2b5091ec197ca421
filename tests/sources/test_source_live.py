"""HTTP, playlists, devices and addresses: the live sources that need no RTSP server."""

import itertools
import socket
import sys
import threading
import time
import traceback
from types import SimpleNamespace
from urllib.parse import quote, unquote, urlsplit

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from typer.testing import CliRunner

from media import (
    allowance,
    av,
    eventually,
    number_of,
    numbers_in,
    read_all,
    segment,
    source_threads,
    write_video,
)
from servers import Http, free_port, true_age
from streamseg import SourceError
from streamseg.cli import app
from streamseg.sources import Health, SourceOptions, cameras, decode, open_reader
from streamseg.sources.address import locate
from streamseg.sources.urls import split_url

PATTERN = "testsrc2=s=160x96:r=30"


def test_mjpeg_is_timed_by_arrival_and_reconnects():
    with Http(fps=10, burst=8) as server, segment(f"{server.url}/camera") as stream:
        next(result for result in stream if result.after_gap)  # Warming up may outlast the first burst.
        results = list(itertools.takewhile(lambda result: not result.after_gap, stream))
    assert np.median(np.diff([result.timestamp for result in results])) > 0.09


def test_a_silent_camera_ends_with_its_duration():
    with Http() as server, segment(f"{server.url}/camera", duration=0.5, timeout=1) as stream:
        assert true_age(next(stream).frame) < 1
        server.sending.clear()
        assert len(list(stream)) < 3
        assert stream.state == "ended"


def test_a_download_is_a_file(tmp_path):
    write_video(tmp_path / "a.mp4", 40, movflags="faststart")
    write_video(tmp_path / "a.ts", 40)
    with Http(tmp_path) as server:
        assert numbers_in(f"{server.url}/a.mp4") == numbers_in(f"{server.url}/a.ts") == list(range(40))


def test_a_live_playlist_keeps_its_bursts(tmp_path):
    write_video(tmp_path / "a.ts", 40)
    playlist = "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXT-X-MEDIA-SEQUENCE:0\n#EXTINF:1.3,\na.ts\n"
    (tmp_path / "live.m3u8").write_text(playlist)
    with Http(tmp_path) as server, segment(f"{server.url}/live.m3u8") as stream:
        time.sleep(0.2)
        first = [number_of(next(stream).frame) for _ in range(20)]
        (tmp_path / "live.m3u8").write_text(playlist + "#EXT-X-ENDLIST\n")
        assert first + [number_of(result.frame) for result in stream] == list(range(40))


@pytest.mark.parametrize("scheme", ["rtsp", "http"])
def test_a_server_that_never_answers(scheme):
    with socket.create_server(("127.0.0.1", 0)) as mute, pytest.raises(SourceError, match="timed out"):
        segment(f"{scheme}://127.0.0.1:{mute.getsockname()[1]}/cam", timeout=0.3)


@pytest.mark.parametrize(
    "address",
    [
        "rtsp://admin:hunter2@{host}/cam",
        "RTSP://admin:hun/ter2#hunter2@{host}/cam",
        "rtsp://admin:a@hunter2/x@{host}/cam",
        "http://{host}/cam?token=hunter2",
        "rtsp://{host}/user=admin&password=hunter2&channel=1",
        "rtsp://admin:hunter2/cam",
        "rtsp:/admin:hunter2@{host}/cam",
        "rtsp//{host}/hunter2",
        "admin:hunter2@{host}",
        "{host}/cam?token=hunter2",
        "rstp://admin:hunter2@{host}/cam",
    ],
)
def test_an_error_never_shows_the_secret(address, caplog):
    with pytest.raises(SourceError) as caught:
        segment(address.format(host=f"127.0.0.1:{free_port()}"))
    error = caught.value
    assert "hunter2" not in "".join(traceback.format_exception(error)) + repr(error.__context__) + caplog.text


@settings(derandomize=True, max_examples=300)
@given(st.text("abZ@#/?:+& é[]!", min_size=1, max_size=12), st.booleans())
def test_any_password_is_encoded_exactly_once(password, encoded):
    url, name = split_url(f"rtsp://me:{quote(password, safe='') if encoded else password}@10.0.0.2:554/a?b=c")
    parts = urlsplit(url)
    assert (unquote(parts.password), parts.hostname, parts.path) == (password, "10.0.0.2", "/a")
    assert name == "rtsp://10.0.0.2:554"


@pytest.mark.parametrize(
    "url", ["http://host/a@b.mp4", "http://u:p@host.example/a?mail=b@c", "rtsp://[::1]:554/a@b"]
)
def test_an_at_sign_after_the_host_is_left_alone(url):
    assert split_url(url)[0] == url


def test_an_unset_variable_is_named(monkeypatch):
    monkeypatch.delenv("CAMERA", raising=False)
    with pytest.raises(SourceError, match="CAMERA is not set"):
        segment("env:CAMERA")


def test_a_virtual_device_behaves_as_a_camera():
    with segment(PATTERN, input_format="lavfi") as stream:
        first = next(stream)
        time.sleep(allowance(0.3))
        second = next(stream)
        assert (stream.live, str(stream.health.mode)[:6], stream.health.mode.fps) == (True, "160x96", 30)
    assert second.dropped == round((second.timestamp - first.timestamp) * 30) - 1 > 2


def test_a_file_can_be_played_as_a_camera(tmp_path):
    seen = []
    for result in segment(write_video(tmp_path / "a.mp4", 20), drop=True):
        seen.append((number_of(result.frame), result.dropped))
        time.sleep(0.1)
    assert len(seen) < 15
    assert seen[-1][0] == 19 == seen[0][0] + sum(dropped + 1 for _, dropped in seen[1:])


def test_an_endless_source_waits_for_a_stalled_reader():
    reader = open_reader(PATTERN, SourceOptions(input_format="lavfi", drop=False), 30)
    eventually(lambda: reader._last)
    time.sleep(0.3)
    assert reader._last.serial < 5
    assert [reader.get().serial for _ in range(10)] == list(range(10))
    reader.close()


class Faulty:
    """A real container whose packets pass through `fault` first."""

    def __init__(self, container, fault):
        self._container, self._fault = container, fault

    def __getattr__(self, name):
        return getattr(self._container, name)

    def demux(self):
        return self._fault(self._container.demux())


@pytest.fixture
def inject(monkeypatch):
    real = decode.open_container
    return lambda fault: monkeypatch.setattr(decode, "open_container", lambda *a: Faulty(real(*a), fault))


def test_a_camera_that_says_try_again_is_asked_again_and_can_be_released(inject):
    calls, silent, others = itertools.count(), threading.Event(), source_threads()

    def sometimes(packets):
        if next(calls) % 3 == 0 and not silent.is_set():
            yield next(packets)
        raise av.BlockingIOError(11, "Resource temporarily unavailable")

    inject(sometimes)
    with segment(PATTERN, input_format="lavfi", drop=False, timeout=30) as stream:
        assert [round(next(stream).timestamp * 30) for _ in range(5)] == [0, 1, 2, 3, 4]
        silent.set()
        while stream.read(0.1):
            pass
    assert source_threads() <= others


def test_live_frames_are_withheld_from_a_loss_to_the_next_keyframe(tmp_path, inject):
    def tear(packets):
        for number, packet in enumerate(packets):
            if number == 13:
                packet.update(bytes(packet)[: packet.size // 2].ljust(packet.size, b"\0"))
            yield packet

    def edit(track):
        track.codec_context.options = {"g": "10", "bf": "0", "sc_threshold": "0"}

    path = write_video(tmp_path / "a.h264", 30, edit=edit)
    inject(tear)
    health, options = Health(), SourceOptions()
    connection = decode.Connection(locate(path, options), options, 30, health, threading.Event())
    connection.live = True
    seen = [(frame.serial, number_of(frame.image)) for frame in connection.frames()]
    connection.close()
    assert [number for _, number in seen] == [*range(13), *range(20, 30)]
    assert health.damaged == 1


@pytest.mark.parametrize(
    ("platform", "listed", "source", "opened", "options"),
    [
        ("linux", "/dev/video2", 2, ("/dev/video2", "v4l2"), {}),
        ("linux", "/dev/video2", "Desk Cam", ("/dev/video2", "v4l2"), {}),
        ("darwin", "0", "0", ("0", "avfoundation"), {"framerate": "30"}),
        ("darwin", "1", "desk cam", ("1", "avfoundation"), {"framerate": "30"}),
        ("win32", "@device_pnp_7", 0, ("video=@device_pnp_7", "dshow"), {}),
    ],
)
def test_what_each_platform_asks_of_ffmpeg(monkeypatch, platform, listed, source, opened, options):
    asked, real = [], av.open

    def without_mjpeg(target, mode, demuxer, given, **_):
        asked.append(((target, demuxer), given))
        if "input_format" in given:
            raise av.error.ArgumentError(22, "Invalid argument")
        return real(PATTERN, mode, "lavfi", {"fflags": given["fflags"]})

    devices = [
        SimpleNamespace(name="mic", description="Desk Cam", media_types=["audio"]),
        SimpleNamespace(name=listed, description="Desk Cam", media_types=["video"]),
    ]
    monkeypatch.setattr(cameras, "sys", SimpleNamespace(platform=platform))
    monkeypatch.setattr(av, "enumerate_input_devices", lambda _: devices)
    monkeypatch.setattr(av, "open", without_mjpeg)
    with segment(source, size="160x96") as stream:
        assert next(stream).age is not None
    assert [given.get("input_format") for _, given in asked] == ["mjpeg", None][platform != "linux" :]
    assert asked[-1][0] == opened
    assert asked[-1][1].items() >= (options | {"video_size": "160x96"}).items()
    assert "Desk Cam" in CliRunner().invoke(app, ["devices"]).stdout


@pytest.mark.skipif(sys.platform != "linux", reason="asks Video4Linux")
@pytest.mark.parametrize(
    ("source", "cause"),
    [(97, "no such camera"), ("/dev/null", "is it a camera"), ("Nocam", "no such file or camera")],
)
def test_a_camera_that_is_not_there(source, cause):
    with pytest.raises(SourceError, match=cause):
        read_all(source)
