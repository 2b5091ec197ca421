"""HTTP, playlists and virtual devices: the live sources that need no RTSP server."""

import itertools
import socket
import threading
import time

import numpy as np
import pytest

from media import (
    allowance,
    av,
    eventually,
    ffmpeg,
    number_of,
    numbers_in,
    read_all,
    segment,
    source_threads,
    write_video,
)
from servers import Http, true_age
from streamseg import SourceError
from streamseg.sources import Health, PacketTap, SourceOptions, decode, demux, open_reader
from streamseg.sources.address import locate

PATTERN = "testsrc2=s=160x96:r=30"


pytestmark = pytest.mark.slow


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
    real = demux.open_container
    return lambda fault: monkeypatch.setattr(demux, "open_container", lambda *a: Faulty(real(*a), fault))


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


@pytest.mark.parametrize("seconds", [1, 40])
def test_a_recording_sent_without_its_length_is_read_whole_and_once(tmp_path, seconds):
    write_video(tmp_path / "a.ts", 30 * seconds)
    with Http(tmp_path) as server:
        frames, health = read_all(f"{server.url}/chunked/a.ts")
    assert [number_of(frame.image) for frame in frames] == list(range(30 * seconds))
    assert (len(server.requests), health.damaged, health.truncated) == (1, 0, False)


def test_a_recording_sent_at_its_own_speed_is_not_replayed(tmp_path):
    write_video(tmp_path / "a.ts", times=np.arange(250) / 125)
    with Http(tmp_path) as server:
        numbers = numbers_in(
            f"{server.url}/slow/a.ts", drop=False, input_options={"analyzeduration": 100_000}
        )
    assert (numbers, len(server.requests)) == (list(range(250)), 2)


@pytest.fixture
def slow_decoder(monkeypatch):
    """A processor that decodes ten frames a second."""
    real = decode.Connection._decode
    monkeypatch.setattr(decode.Connection, "_decode", lambda *given: time.sleep(0.1) or real(*given))


@pytest.mark.usefixtures("slow_decoder")
def test_a_camera_that_is_too_fast_to_decode_does_not_fall_behind():
    list(segment([]))
    with Http(fps=50) as server, segment(f"{server.url}/camera") as stream:
        ages = [true_age(result.frame) for result in itertools.islice(stream, 50)]
    assert max(ages) < 2.5  # It would reach 4 s.


@pytest.mark.usefixtures("slow_decoder")
@pytest.mark.parametrize("open_gop", [0, 1])
def test_a_decoder_that_is_behind_goes_on_at_a_keyframe_and_outputs_keep_all(tmp_path, open_gop):
    def edit(track):
        track.codec_context.options = {"x264-params": f"keyint=20:scenecut=0:open-gop={open_gop}"}

    write_video(tmp_path / "a.ts", times=np.arange(250) / 125, edit=edit)
    tap, health, options = PacketTap(), Health(), SourceOptions(input_options={"analyzeduration": 100_000})
    with Http(tmp_path) as server:
        address = locate(f"{server.url}/slow/a.ts", options)
        connection = decode.Connection(address, options, 30, health, threading.Event(), [tap])
        seen = [(round(125 * frame.timestamp), number_of(frame.image)) for frame in connection.frames()]
        connection.close()
    assert len(seen) < 60
    assert seen[-1] == (249, 249)
    assert all(time == number for time, number in seen)
    assert (health.damaged, len(tap.take())) == (0, 250)


@pytest.mark.parametrize("backlog", [64 << 20, 60_000])
def test_age_includes_the_wait_of_frames_that_may_not_be_dropped(monkeypatch, backlog):
    monkeypatch.setattr(demux, "BACKLOG", backlog)
    list(segment([]))
    with Http(fps=20) as server, segment(f"{server.url}/camera", drop=False) as stream:
        for _ in range(12):
            result = next(stream)
            age = true_age(result.frame)
            time.sleep(0.3)
    assert age > 2.5
    assert 0.7 * age < result.age < age + 0.3


@pytest.mark.parametrize(
    ("address", "lacks"), [("{}/a.mpd?b=c", "DASH"), ("srt://127.0.0.1:9", "the protocol SRT")]
)
def test_what_pyav_lacks_is_named(tmp_path, address, lacks):
    ffmpeg("-i", write_video(tmp_path / "a.mp4", 5), "-c", "copy", tmp_path / "a.mpd")
    with Http(tmp_path) as server, pytest.raises(SourceError, match=f"lacks {lacks}.*ffmpeg -i"):
        read_all(address.format(server.url))
