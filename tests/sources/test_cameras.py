"""What is asked of each platform's cameras, with FFmpeg's virtual device in their place."""

import sys
import threading
from types import SimpleNamespace

import pytest
from typer.testing import CliRunner

from media import (
    av,
    read_all,
    segment,
)
from streamseg import SourceError
from streamseg.cli import app
from streamseg.sources import cameras, demux

PATTERN = "testsrc2=s=160x96:r=30"


@pytest.mark.parametrize(
    ("platform", "listed", "source", "opened", "options"),
    [
        ("linux", "/dev/video2", 2, ("/dev/video2", "v4l2"), {}),
        ("linux", "/dev/video2", "Desk Cam", ("/dev/video2", "v4l2"), {}),
        ("darwin", "0", "0", ("0", "avfoundation"), {"framerate": "30"}),
        ("darwin", "1", "desk cam", ("1", "avfoundation"), {"framerate": "30"}),
        ("win32", "@device_pnp_7", 0, ("video=@device_pnp_7", "dshow"), {"framerate": "30"}),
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


@pytest.fixture
def mac(monkeypatch):
    """One camera, which gives only 640x480 at 25 frames/s, and a screen. Returns what was opened."""
    names = ["Desk Cam  [uid:0x1420] [serial:7]", "Capture screen 0"]
    devices = [
        SimpleNamespace(name=str(n), description=name, media_types=["video"]) for n, name in enumerate(names)
    ]
    opened, real = [], av.open

    def open_mode(target, mode, demuxer, given, **_):
        if (given.get("video_size"), given["framerate"]) != ("640x480", "25"):
            raise av.error.OSError(5, "Input/output error")
        opened.append(target)
        return real(PATTERN, mode, "lavfi")

    monkeypatch.setattr(cameras, "sys", SimpleNamespace(platform="darwin"))
    monkeypatch.setattr(av, "enumerate_input_devices", lambda _: devices)
    monkeypatch.setattr(av, "open", open_mode)
    return opened


def test_a_mac_s_camera_is_found_by_name_and_its_screen_never(mac):
    assert next(segment("desk cam"))
    with pytest.raises(SourceError, match="no such file or camera"):
        read_all(1)
    assert mac == ["0"]
    assert CliRunner().invoke(app, ["devices"]).stdout == "0\tDesk Cam\t0\n"


def test_a_camera_whose_read_blocks_times_out_and_is_closed_only_afterwards(mac, monkeypatch):
    real, woken, closed = demux.open_container, threading.Event(), threading.Event()

    class Blocking:
        format = SimpleNamespace(name="avfoundation", flags=0)

        def __init__(self, *arguments):
            self._container = real(*arguments)

        def __getattr__(self, name):
            return getattr(self._container, name)

        def demux(self):
            yield next(self._container.demux())
            woken.wait()

        def close(self):
            self._container.close()
            closed.set()

    monkeypatch.setattr(demux, "open_container", Blocking)
    monkeypatch.setattr(demux, "_CAMERA_RELEASE", 0.01)
    with pytest.raises(SourceError, match="timed out"):
        read_all(0, timeout=0.2, retries=0)
    assert not closed.is_set()
    woken.set()
    assert closed.wait(20)
