"""Publishing to mediamtx and over UDP, all on loopback."""

import socket
import threading
from contextlib import closing, contextmanager
from dataclasses import replace

import pytest

from media import av, eventually, number_of, numbered, run, segment, write_video
from publishing_server import Server
from servers import free_port
from staged import with_beep
from streamseg import OutputError
from streamseg.sinks import PublishSink
from streamseg.sinks.outputs import Outputs


@pytest.fixture
def server(tmp_path):
    with closing(Server(tmp_path)) as started:
        yield started


@contextmanager
def publishing(address, **options):
    """Publishes frames that all show the number 77."""
    result, done = segment([numbered(77)]).read(), threading.Event()

    def publish():
        with closing(PublishSink(address, view="frame", **options)) as sink:
            index = 0
            while not done.is_set():
                sink.write(replace(result, timestamp=(index := index + 1) / 30))

    thread = threading.Thread(target=publish)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()


def first_number(address):
    try:
        with av.open(address, options={"rtsp_transport": "tcp", "analyzeduration": "1"}, timeout=5) as viewer:
            return number_of(next(viewer.decode(video=0)).to_ndarray(format="bgr24"))
    except av.FFmpegError, StopIteration, IndexError:
        return None


@pytest.mark.slow
@pytest.mark.parametrize("scheme", ["rtsp", "rtmp"])
def test_a_viewer_sees_it_also_after_the_server_restarts(server, scheme, caplog):
    with publishing(server.address(scheme, "out")):
        assert eventually(lambda: first_number(server.address("rtsp", "out"))) == 77
        server.close()
        eventually(lambda: "trying again" in caplog.text)
        server.start()
        assert eventually(lambda: first_number(server.address("rtsp", "out"))) == 77


@pytest.mark.slow
@pytest.mark.parametrize("scheme", ["rtsps", "rtmps"])
@pytest.mark.parametrize("insecure", [False, True])
def test_an_encrypted_server_must_be_trusted_or_accepted(server, scheme, insecure, monkeypatch):
    sink = PublishSink(server.address(scheme, "out"))
    sink.write(segment([numbered(0)]).read())
    with pytest.raises(OutputError, match="certificate is not trusted"):
        sink.close()
    if not insecure:
        monkeypatch.setenv("SSL_CERT_FILE", str(server.authority))
    with publishing(server.address(scheme, "out"), insecure=insecure):
        assert eventually(lambda: first_number(server.address("rtsp", "out"))) == 77


@pytest.mark.slow
def test_a_viewer_sees_it_over_udp():
    address = f"udp://127.0.0.1:{free_port()}"
    with publishing(address):
        assert eventually(lambda: first_number(f"{address}?localaddr=127.0.0.1")) == 77


@pytest.mark.slow
@pytest.mark.parametrize("scheme", ["rtsp", "rtmp"])
def test_the_command_publishes_a_file_with_its_sound(server, scheme, tmp_path):
    source, done = with_beep(tmp_path / "a.mp4", 150, 0), []
    thread = threading.Thread(
        target=lambda: done.append(run(source, "--video", server.address(scheme, "out")))
    )
    thread.start()
    eventually(lambda: first_number(server.address("rtsp", "out")) is not None, 90)
    with av.open(server.address("rtsp", "out"), options={"rtsp_transport": "tcp"}, timeout=5) as viewer:
        assert next(viewer.decode(audio=0)).samples
    thread.join()
    assert done[0].returncode == 0, done[0].stderr


@pytest.mark.slow
@pytest.mark.parametrize(("password", "status"), [("s3cr@t#1", 0), ("wr0ng", 1)])
def test_a_password_is_used_and_never_shown(server, tmp_path, monkeypatch, password, status):
    monkeypatch.setenv("OUT", server.address("rtsp", "locked", f"writer:{password}@"))
    done = run(write_video(tmp_path / "a.mp4", 9), "--video", "env:OUT")
    assert (done.returncode, b"401" in done.stderr) == (status, bool(status)), done.stderr
    assert not any(secret in done.stderr.decode() for secret in ("s3cr", "wr0ng", "locked", "writer"))


@pytest.mark.slow
@pytest.mark.parametrize("scheme", ["rtsp", "rtmp"])
def test_a_server_that_never_answers_is_given_up(scheme):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        sink = PublishSink(f"{scheme}://127.0.0.1:{silent.getsockname()[1]}/a/b", timeout=0.5)
        sink.write(segment([numbered(0)]).read())
        with pytest.raises(OutputError, match="timed out"):
            sink.close()


@pytest.mark.parametrize(
    ("outputs", "cause"),
    [
        ({"video": "http://me:hunter2@127.0.0.1/a"}, "must begin with rtsp"),
        ({"video": "udp://127.0.0.1?key=hunter2"}, "HOST:PORT"),
        ({"video": "rtsp://me:hunter2@127.0.0.1:99999/a"}, "cannot publish"),
        ({"video": "rtsp:/me:hunter2@127.0.0.1/a"}, "No such file"),
        ({"video": "rtmp://127.0.0.1/hunter2", "lossless": True}, "lossless"),
        ({"jsonl": "rtsp://me:hunter2@127.0.0.1/a"}, "only video"),
    ],
)
def test_a_bad_address_is_refused_without_its_secret(outputs, cause):
    with pytest.raises(OutputError, match=cause) as caught:
        Outputs(**outputs).check()
    assert "hunter2" not in str(caught.value)
