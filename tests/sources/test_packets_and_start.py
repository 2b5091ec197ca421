"""Packets for outputs that copy them, and beginning part-way through."""

import cv2
import numpy as np
import pytest

from media import av, ffmpeg, number_of, numbered, read_all, segment, write_video
from streamseg import ConfigError, SourceError
from streamseg.sources import PacketTap, SourceOptions, packets


def short_groups(track):
    track.codec_context.options = {"g": "12", "sc_threshold": "0"}


def copy(tap, path):
    with av.open(str(path), "w") as container:
        streams = {track: track.add_to(container) for track in (tap.video, tap.audio) if track}
        for packet in tap.take():
            container.mux(packet.to_av(streams[packet.track]))
    return path


def seen(frames):
    return [(number_of(frame.image), round(frame.timestamp, 3)) for frame in frames]


@pytest.mark.slow
@pytest.mark.parametrize("name", ["b.mp4", "b.mkv", "b.ts"])
def test_packets_share_the_frames_clock_and_outlive_the_source(tmp_path, name):
    beep = ["-f", "lavfi", "-i", "sine=d=0.5,adelay=500"]
    silent = write_video(tmp_path / "a.mp4", 30)
    ffmpeg("-i", silent, *beep, "-c:v", "copy", "-c:a", "aac", tmp_path / name)
    taps = both, sound = PacketTap(), PacketTap(video=False)
    frames, _ = read_all(tmp_path / name, taps=taps)
    copied, _ = read_all(copy(both, tmp_path / "c.mkv"))
    assert [number_of(frame.image) for frame in copied] == list(range(30))
    decoder, early = sound.audio.decoder(), sound.take(0.25)
    assert sound.video is None
    assert 0.22 < early[-1].dts <= 0.25
    loud = [
        packet.pts
        for packet in early + sound.take()
        for frame in decoder.decode(packet.to_av())
        if np.abs(frame.to_ndarray()).max() > 0.05
    ]
    assert loud[0] == pytest.approx(frames[15].timestamp, abs=0.03)


def test_packets_follow_a_clock_that_starts_again(tmp_path):
    (tmp_path / "twice.ts").write_bytes(write_video(tmp_path / "a.ts", 20).read_bytes() * 2)
    tap = PacketTap()
    frames, _ = read_all(tmp_path / "twice.ts", taps=[tap])
    taken = tap.take()
    assert sorted(p.pts for p in taken) == pytest.approx([frame.timestamp for frame in frames], abs=1e-4)
    assert (np.diff([packet.dts for packet in taken]) > 0).all()


def test_a_neglected_tap_is_bounded(tmp_path, monkeypatch):
    monkeypatch.setattr(packets, "TAP_BYTES", 10_000)
    tap = PacketTap()
    read_all(write_video(tmp_path / "a.mp4", 60), taps=[tap])
    assert 0 < tap.lost == 60 - len(tap.take())


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.ts", "a.h264", "a.avi", "a.flv", "twice.ts"])
def test_start_gives_the_frames_of_a_whole_reading(tmp_path, name):
    path = write_video(tmp_path / name, 60, edit=short_groups)
    if name == "twice.ts":
        path.write_bytes(path.read_bytes() * 2)
    whole = read_all(path)[0]
    for start in (0.01, 0.79, 1.2, whole[-5].timestamp):
        frames, health = read_all(path, start=start)
        assert seen(frames) == seen(frame for frame in whole if frame.timestamp >= start - 1e-6)
        assert (health.damaged, health.truncated) == (0, False)
    with pytest.raises(SourceError, match="ends before the start at 90 s"):
        read_all(path, start="1:30")


def test_start_in_images_and_in_own_frames(tmp_path):
    for number in range(6):
        cv2.imwrite(str(tmp_path / f"{number}.png"), numbered(number))
    for source in (tmp_path, map(numbered, range(6))):
        results = segment(source, fps=10, start=0.3, duration="0:00.2")
        assert [(number_of(r.frame), r.timestamp) for r in results] == [(3, 0.3), (4, 0.4)]


def test_a_live_source_has_no_start():
    with pytest.raises(SourceError, match="only to recordings"):
        read_all("testsrc2", input_format="lavfi", start=1)


@pytest.mark.parametrize(
    ("text", "seconds"), [("90", 90), ("1:30", 90), ("00:01:30.5", 90.5), ("90:00", 5400)]
)
def test_times_as_typed(text, seconds):
    assert SourceOptions(start=text).start == SourceOptions(duration=text).duration == seconds


@pytest.mark.parametrize("text", ["1:75", "1:60:00", "-3", "1m30", "", "1,5", "1:2:3:4"])
def test_a_bad_time_is_named(text):
    with pytest.raises(ConfigError, match=f"start: '{text}' is not a time"):
        segment([], start=text)
