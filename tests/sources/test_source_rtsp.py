"""Against a real RTSP server, with a publisher that is killed, frozen and resized."""

import signal
import subprocess
import time
from datetime import UTC, datetime

import numpy as np
import pytest

from media import (
    QUICK,
    allowance,
    av,
    eventually,
    ffmpeg,
    program,
    read_all,
    records,
    run,
    run_command,
    segment,
    source_threads,
)
from servers import Rtsp, true_age
from streamseg import SourceError, Stream, load_config
from streamseg.sources import PacketTap, SourceOptions

pytestmark = pytest.mark.slow


@pytest.fixture
def idle(tmp_path):
    server = Rtsp(program("mediamtx", "STREAMSEG_MEDIAMTX"), tmp_path)
    yield server
    server.stop()


@pytest.fixture
def camera(idle):
    idle.start()
    idle.publish()
    return idle


def fall_silent(stream):
    while stream.read(0.4) is not None:
        pass


def test_a_slow_reader_gets_fresh_frames(camera):
    ages, results, slack = [], [], allowance(1)
    for result in segment(camera.url(), max_frames=30):
        ages.append(true_age(result.frame))
        results.append(result)
        time.sleep(0.1)
    slack = max(slack, allowance(1))  # If every frame were kept, the last would be two seconds old.
    assert np.percentile(ages, 90) < 0.15 * slack
    assert np.median(ages[-10:]) < np.median(ages[:10]) + 0.05 * slack
    assert all(0 <= result.age <= age + 0.002 for result, age in zip(results, ages, strict=True))
    sent = (results[-1].timestamp - results[0].timestamp) * 30
    # A publisher that is short of processor time skips frames of its own.
    assert 0.9 * sent / slack < sum(result.dropped + 1 for result in results[1:]) < 1.1 * sent


def test_no_frame_comes_twice_and_none_is_dropped_on_request(camera):
    stamps = []
    for result in segment(camera.url(), drop=False, max_frames=20):
        assert result.dropped == 0
        stamps.append(result.frame.tobytes())
        time.sleep(0.05)
    assert len(set(stamps)) == 20


def test_compiling_leaves_no_stale_frames(camera, monkeypatch):
    monkeypatch.setattr("streamseg.stream._warm_up_once", lambda *_: time.sleep(1.5))
    with segment(camera.url()) as stream:
        result = next(stream)
        assert (true_age(result.frame) < 0.75, result.dropped) == (True, 0)


@pytest.mark.parametrize("transport", ["tcp", "udp"])
def test_publisher_killed_and_back_at_another_size(camera, transport):
    with segment(camera.url(), transport=transport, timeout=1.5) as stream:
        before = [next(stream) for _ in range(3)]
        camera.kill_publisher()
        fall_silent(stream)
        eventually(lambda: stream.state == "reconnecting")
        assert stream.read(0.3) is None
        camera.publish(size=(224, 128))
        first, second = stream.read(20), stream.read(20)
        assert [result.after_gap for result in (*before, first, second)] == [False] * 3 + [True, False]
        assert (first.mask.shape, first.status, stream.state) == ((128, 224), "warming_up", "streaming")
        assert first.timestamp > before[-1].timestamp + 0.7
        assert stream.health.reconnections == 1


@pytest.mark.parametrize(("timeout", "state"), [(1, "reconnecting"), (30, "stalled")])
def test_publisher_frozen(camera, timeout, state):
    with segment(camera.url(), timeout=timeout) as stream:
        next(stream)
        camera.publisher.send_signal(signal.SIGSTOP)
        eventually(lambda: stream.state == state)
        time.sleep(1)
        fall_silent(stream)
        camera.publisher.send_signal(signal.SIGCONT)
        result = stream.read(20)
        assert (result.after_gap, result.status) == (True, "warming_up")
        assert not stream.read(20).after_gap


@pytest.mark.parametrize(("sound", "name"), [("aac", "a.mp4"), ("pcm_mulaw", "a.mov")])
def test_packets_of_a_camera_can_be_copied_across_a_reconnection(idle, tmp_path, sound, name):
    idle.start()
    idle.publish(sound=sound)
    tap = PacketTap()
    with Stream(idle.url(), load_config(**QUICK), SourceOptions(), [tap]) as stream:
        first = next(stream)
        assert abs((datetime.now(UTC) - first.time).total_seconds() - time.monotonic() + first.arrival) < 0.5
        idle.kill_publisher()
        idle.publish(sound=sound)
        results = [next(r for r in stream if r.after_gap), *(next(stream) for _ in range(25))]
    taken = [packet for packet in tap.take() if packet.track in (tap.video, tap.audio)]
    video = [packet for packet in taken if packet.track is tap.video]
    assert all(min(abs(p.pts - result.timestamp) for p in video) < 1e-3 for result in results)
    begins = next(packet.dts for packet in video if packet.keyframe)
    with av.open(str(tmp_path / name), "w") as container:
        streams = {track: track.add_to(container) for track in (tap.video, tap.audio)}
        container.mux([p.to_av(streams[p.track], begins) for p in taken if p.dts >= begins])
    assert len(read_all(tmp_path / name)[0]) >= 26
    assert len(ffmpeg("-i", tmp_path / name, "-f", "s16le", "-")) > 4000


def test_server_restarted(camera):
    with segment(camera.url()) as stream:
        next(stream)
        camera.stop()
        fall_silent(stream)
        camera.start()
        camera.publish()
        assert stream.read(20).after_gap


def test_retries_can_be_limited(camera):
    with segment(camera.url(), retries=2) as stream:
        next(stream)
        camera.stop()
        with pytest.raises(SourceError, match=r"lost rtsp://.*refused"):
            list(stream)
        assert stream.state == "failed"


def test_waiting_for_a_server_that_has_only_udp(idle):
    with segment(idle.url(), wait=True) as stream:
        assert (stream.read(0.3), stream.state) == (None, "connecting")
        idle.start("udp")
        idle.publish(transport="udp")
        assert not stream.read(20).after_gap


def test_keyframes_rarer_than_the_time_out(idle):
    idle.start()
    idle.publish(keyframes=75)
    time.sleep(0.2)
    with segment(idle.url(), timeout=1, retries=0) as stream:
        assert stream.read(20)


def test_passwords(idle):
    idle.start()
    idle.publish("locked")
    for login in ("viewer:s3cr@t#1@", "viewer:s3cr%40t%231@"):
        with segment(idle.url("locked", login)) as stream:
            assert "s3cr" not in f"{next(stream)!r} {stream!r} {vars(stream)} {vars(stream._reader)}"
    with pytest.raises(SourceError, match="password was refused"):
        read_all(idle.url("locked", "viewer:wrong@"), wait=True)
    with pytest.raises(SourceError, match="no stream at that path"):
        segment(idle.url("cam"))


def test_a_password_that_changes_is_reported(idle, caplog):
    idle.start()
    idle.publish("locked")
    with segment(idle.url("locked", "viewer:s3cr@t#1@")) as stream:
        next(stream)
        idle.stop()
        idle.start(password="another")
        eventually(lambda: "password was refused" in (stream.health.fault or ""))
    assert caplog.text.count("password was refused") == 1


def test_no_secret_in_what_the_command_writes(idle, tmp_path, monkeypatch):
    idle.start()
    idle.publish("locked")
    monkeypatch.setenv("CAMERA", idle.url("locked?token=t0ken", "viewer:s3cr@t#1@"))
    done = run("env:CAMERA", "--max-frames", 3, "--jsonl", "-", "--video", tmp_path / "{name}.mp4")
    (video,) = tmp_path.glob("*.mp4")
    assert (done.returncode, len(records(done.stdout))) == (0, 3)
    assert b"160x96 h264" in done.stderr
    written = done.stdout + done.stderr + video.read_bytes() + video.name.encode()
    assert not any(secret in written for secret in (b"s3cr", b"t0ken"))


def test_leaving_the_loop_releases_a_silent_source(camera):
    others, limit = source_threads(), allowance(2)
    for _ in segment(camera.url(), timeout=30):
        camera.publisher.send_signal(signal.SIGSTOP)
        time.sleep(0.2)
        start = time.monotonic()
        break
    assert time.monotonic() - start < limit
    eventually(lambda: source_threads() <= others, start + limit - time.monotonic())


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_finishes_the_outputs_while_the_source_is_silent(camera, tmp_path, number):
    command = run_command(camera.url(), "--jsonl", "-", "--video", tmp_path / "a.mp4", "--timeout", 30)
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        lines = [process.stdout.readline() for _ in range(10)]
        camera.publisher.send_signal(signal.SIGSTOP)
        time.sleep(0.3)
        limit = allowance(2)
        process.send_signal(number)
        assert process.wait(limit) == 128 + number
        lines += process.stdout.readlines()
        assert b"Traceback" not in process.stderr.read()
    assert len(read_all(tmp_path / "a.mp4")[0]) == len(lines)
