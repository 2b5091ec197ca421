"""Clips and sound, read back as a player would."""

import base64
import shutil
import subprocess
from datetime import datetime
from pathlib import Path

import cv2
import numpy as np
import pytest

from browsers import start_chromium
from media import av, ffmpeg, ffmpeg_command, number_of, numbered, program, records, write_video
from servers import Http, Rtsp
from staged import codecs, number_at_beep, play, shown, with_beep
from streamseg import OutputError
from streamseg.sinks import ClipSink, clips, footage

BOTH = {"clips": "clips", "events": "clips/events.jsonl"}
SHORT = BOTH | {"clip_before": 0.5, "clip_after": 0.2}


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def ends():
    return [event for event in records(Path(BOTH["events"]).read_bytes()) if event["type"] == "end"]


def numbers(path):
    return [number for number, _ in shown(path)]


def payloads(path):
    with av.open(str(path)) as container:
        return {bytes(packet) for packet in container.demux(video=0) if packet.size}


def test_a_clip_is_the_sources_packets_from_two_seconds_before_to_one_after():
    play(write_video("a.mp4", 180), [(3, 3.5)], BOTH)
    (end,) = ends()
    assert (end["clip"], end["timestamp"], end["duration"]) == ("clips/episode-00h00m03.000s.mp4", 3.5, 0.5)
    assert numbers(end["clip"])[:106] == list(range(30, 136))
    assert len(numbers(end["clip"])) < 112
    assert payloads(end["clip"]) <= payloads("a.mp4")
    assert number_of(cv2.imread(end["snapshot"])) == 90


@pytest.mark.parametrize("kind", ["arrays", "mpeg4", "yuv444p"])
def test_what_browsers_cannot_play_is_encoded(kind):
    sources = {
        "arrays": lambda: map(numbered, range(60)),
        "mpeg4": lambda: write_video("a.mp4", 60, codec="mpeg4"),
        "yuv444p": lambda: write_video("a.mp4", 60, pixels="yuv444p"),
    }
    play(sources[kind](), [(1, 1.2)], SHORT)
    with av.open(ends()[0]["clip"]) as container:
        decoder = container.streams.video[0].codec_context
        assert (decoder.name, decoder.pix_fmt) == ("h264", "yuv420p")
    assert numbers(ends()[0]["clip"]) == list(range(15, 43))


def test_clips_may_overlap_and_the_last_is_closed_with_the_run():
    source = map(numbered, range(60))
    play(source, [(0.2, 0.4), (1, 9)], BOTH | {"clip_before": 0.5}, settings={"episode_gap": 0.2})
    assert [numbers(end["clip"]) for end in ends()] == [list(range(43)), list(range(15, 60))]


def test_an_endless_episode_is_cut_into_parts_that_lose_no_frame(monkeypatch):
    monkeypatch.setattr(clips, "_PART", 0.9)
    source = write_video(
        "a.mp4", 90, edit=lambda track: track.codec_context.options.update(g="10", sc_threshold="0")
    )
    play(source, [(0, 9)], BOTH)
    (end,) = ends()
    assert len(end["parts"]) == 3
    assert [number for part in end["parts"] for number in numbers(part)] == list(range(90))


def test_a_source_without_keyframes_is_encoded_rather_than_kept(monkeypatch):
    monkeypatch.setattr(footage, "_MOST_BYTES", 20_000)
    play(write_video("a.mp4", 150), [(4.5, 4.6)], SHORT)
    assert not payloads(ends()[0]["clip"]) & payloads("a.mp4")
    assert {135, 144} <= set(numbers(ends()[0]["clip"]))


def test_a_clip_plays_while_it_is_written():
    def kill(result):
        if result.index == 50:
            shutil.copy(next(Path("clips").glob("*.mp4")), "killed.mp4")

    play(write_video("a.mp4", 52), [(0, 9)], BOTH, each=kill)
    assert numbers("killed.mp4")[:35] == list(range(35))


def test_overwriting_removes_only_an_earlier_runs_clips():
    play(map(numbered, range(9)), [(0.1, 9)], {"clips": "clips"})
    kept = ["episode-20260104T101500.000Z.mp4", "holiday.mp4"]
    for name in kept:
        Path("clips", name).touch()
    with pytest.raises(OutputError, match="--overwrite"):
        ClipSink("clips")
    play(map(numbered, range(2)), [], {"clips": "clips", "overwrite": True})
    assert sorted(path.name for path in Path("clips").iterdir()) == kept


@pytest.mark.slow
def test_a_clip_is_upright():
    play(write_video("a.mp4", 9, edit=lambda track: track.set_display_rotation(90)), [(0, 9)], BOTH)
    with av.open(ends()[0]["clip"]) as container:
        assert next(container.decode(video=0)).rotation == 90


@pytest.mark.slow
@pytest.mark.parametrize(
    ("source", "sound", "video", "kept"),
    [
        ("a.mp4", "aac", "b.mp4", "aac"),
        ("a.mkv", "mp3", "b.mkv", "mp3"),
        ("a.ts", "aac", "b.mov", "aac"),
        ("a.mov", "pcm_mulaw", "b.ts", "aac"),
        ("a.mkv", "libopus", "b.nut", "aac"),
    ],
)
@pytest.mark.parametrize("start", [0, 0.4])
def test_sound_stays_in_step(source, sound, video, kept, start):
    source = with_beep(Path(source), 60, 1.0, sound)
    play(source, [(1, 1.2)], SHORT | {"video": video}, start=start)
    for path in (video, ends()[0]["clip"]):
        assert codecs(path) == ["h264", kept]
        assert number_at_beep(path) == pytest.approx(number_at_beep(source), abs=1)


@pytest.mark.slow
@pytest.mark.parametrize("choice", [{"audio": False}, {"view": "mask"}])
def test_sound_can_be_left_out(choice):
    play(with_beep(Path("a.mp4"), 9, 0), [], {"video": "b.mp4", **choice})
    assert codecs("b.mp4") == ["h264"]


@pytest.mark.slow
def test_a_live_recording_plays_although_its_sound_never_comes():
    def kill(result):
        if result.timestamp < 1.5:
            shutil.copy("b.mp4", "killed.mp4")

    late = ["-itsoffset", 5, "-f", "lavfi", "-i", "sine=d=1"]
    ffmpeg("-i", write_video("a.mp4", 60), *late, "-c:v", "copy", "late.mp4")
    play("late.mp4", [], {"video": "b.mp4"}, each=kill, drop=True, start=0.5)
    number, time = shown("killed.mp4")[0]
    assert time == pytest.approx(number / 30, abs=0.01)


@pytest.mark.slow
def test_a_cameras_clip_has_the_seconds_before_and_its_sound(tmp_path):
    camera = Rtsp(program("mediamtx", "STREAMSEG_MEDIAMTX"), tmp_path)
    try:
        camera.start()
        camera.publish(sound="pcm_mulaw")
        play(camera.url(), [(3, 3.5)], BOTH | {"video": "b.mp4"}, duration=5, drop=False)
    finally:
        camera.stop()
    (end,) = ends()
    assert codecs(end["clip"]) == codecs("b.mp4") == ["h264", "aac"]
    assert shown(end["clip"])[-1][1] == pytest.approx(3 + end["duration"], abs=0.3)
    assert f"{datetime.fromisoformat(end['time']):%Y}" in end["clip"]


@pytest.mark.slow
def test_a_stream_with_b_frames_is_copied_in_step(tmp_path):
    source = with_beep(Path("a.mp4"), 300, 5, edit=lambda track: track.codec_context.options.update(g="30"))
    camera = Rtsp(program("mediamtx", "STREAMSEG_MEDIAMTX"), tmp_path)
    try:
        camera.start()
        sending = ["-nostdin", "-re", "-i", source, "-c", "copy", "-rtsp_transport", "tcp", "-f", "rtsp"]
        # The server dates sound by its arrival, so little of it may be gathered into one RTP packet.
        camera.publisher = subprocess.Popen(ffmpeg_command(*sending, "-max_delay", 70_000, camera.url()))
        play(camera.url(), [(0, 99)], BOTH, duration=7.5, drop=False, wait=True)
    finally:
        camera.stop()
    (end,) = ends()
    assert set(np.diff(numbers(end["clip"])[10:-10])) == {1}
    assert number_at_beep(end["clip"]) == pytest.approx(150, abs=6)


_FIRST_PICTURE = """
const done = arguments[0], video = document.querySelector("video");
video.onerror = () => done(null);
const canvas = Object.assign(document.createElement("canvas"), {width: 160, height: 96});
const pen = canvas.getContext("2d");
// The seek can end before its picture is there to draw.
video.onseeked = function draw() {
  pen.drawImage(video, 0, 0);
  const drawn = pen.getImageData(0, 0, 160, 96).data.some((level, i) => i % 4 < 3 && level > 127);
  drawn ? done([video.duration, canvas.toDataURL()]) : setTimeout(draw, 20);
};
video.currentTime = 0.01;
"""


@pytest.mark.slow
def test_a_browser_plays_clips_from_their_intended_start(tmp_path):
    with start_chromium() as browser, Http(tmp_path) as server:
        for name, codec in (("copied", "libx264"), ("encoded", "mpeg4")):
            play(with_beep(Path(f"{name}.mp4"), 90, 0, codec=codec), [(2, 2.3)], SHORT | {"overwrite": True})
            clip = base64.b64encode(Path(ends()[0]["clip"]).read_bytes()).decode()
            Path("page.html").write_text(f'<!doctype html><video src="data:video/mp4;base64,{clip}"></video>')
            browser.get(f"{server.url}/page.html?{name}")
            duration, picture = browser.execute_async_script(_FIRST_PICTURE)
            png = np.frombuffer(base64.b64decode(picture.partition(",")[2]), np.uint8)
            assert duration == pytest.approx(1.05, abs=0.2)
            assert number_of(cv2.imdecode(png, cv2.IMREAD_COLOR)) == 45
