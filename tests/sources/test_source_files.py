"""Files and images: every frame once, upright, on time, and honest about damage."""

import os
import re
import time
from pathlib import Path

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from media import ffmpeg, number_of, numbered, numbers_in, packet_places, read_all, segment, write_video
from servers import Http
from streamseg import SourceError
from streamseg.sources.address import in_natural_order
from streamseg.sources.clock import Clock
from streamseg.sources.convert import _deinterlaced

PATTERN = ["-f", "lavfi", "-i", "testsrc2=s=160x96:r=30:d=1"]
TONE = ["-f", "lavfi", "-i", "sine=d=1.6"]


def as_ffmpeg_reads(path, shape, *more):
    common = ["-i", path, "-an", "-fps_mode", "passthrough", *more]
    listing = ffmpeg(*common, "-enc_time_base", "1:90000", "-f", "framecrc", "-").decode()
    times = [int(line.split(",")[2]) / 90000 for line in listing.splitlines() if line[0] != "#"]
    assert re.search(r"#dimensions 0: (\S+)", listing)[1] == f"{shape[1]}x{shape[0]}"
    pixels = ffmpeg(*common, "-pix_fmt", "bgr24", "-f", "rawvideo", "-")
    return np.frombuffer(pixels, np.uint8).reshape(-1, *shape).astype(int), times


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("plain.mp4", []),
        ("ten_bit.mkv", ["-c:v", "libx264", "-pix_fmt", "yuv420p10le"]),
        ("grey.mkv", ["-c:v", "ffv1", "-pix_fmt", "gray"]),
        ("odd.mkv", ["-vf", "scale=161:97", "-c:v", "libx264", "-pix_fmt", "yuv444p"]),
        ("bt709.mp4", ["-colorspace", "bt709"]),
        ("odd_matrix.mp4", ["-colorspace", "3"]),
        ("full_range.avi", ["-c:v", "mjpeg"]),
        ("audio_first.mov", [*TONE, "-map", "1", "-map", "0"]),
        ("long_audio.mkv", TONE),
        ("variable.mkv", ["-vf", "select='lt(n,10)+not(mod(n,3))'", "-fps_mode", "vfr"]),
        ("late_start.mp4", ["-output_ts_offset", "10"]),
        ("stream.ts", ["-c:v", "libx264"]),
        ("program.mpg", []),
        ("flash.flv", ["-c:v", "libx264"]),
        ("animation.gif", []),
        ("planes.y4m", []),
    ],
)
def test_reads_as_ffmpeg_does(tmp_path, name, arguments):
    ffmpeg(*PATTERN, *arguments, tmp_path / name)
    frames, health = read_all(tmp_path / name)
    pixels, times = as_ffmpeg_reads(tmp_path / name, frames[0].image.shape)
    assert [frame.timestamp for frame in frames] == pytest.approx(times, abs=1e-3)
    tolerance = 6 if name == "ten_bit.mkv" else 1.5  # FFmpeg's versions place 10-bit chroma differently.
    assert np.abs(pixels - [frame.image for frame in frames]).mean() < tolerance
    assert all(frame.image.flags.c_contiguous for frame in frames)
    assert (health.damaged, health.truncated) == (0, False)


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("degrees", [0, 90, 180, 270])
def test_rotation_and_mirroring(tmp_path, degrees, mirrored):
    path = write_video(tmp_path / "a.mp4", 3, edit=lambda t: t.set_display_rotation(degrees, hflip=mirrored))
    expected = np.rot90(numbered(2), degrees // 90)[:, :: -1 if mirrored else 1]
    assert np.abs(read_all(path)[0][2].image - expected.astype(int)).mean() < 8


def test_pixel_aspect_turns_with_the_picture(tmp_path):
    def edit(track):
        track.codec_context.sample_aspect_ratio = 2
        track.set_display_rotation(90)

    assert next(segment(write_video(tmp_path / "a.mp4", 2, edit=edit))).pixel_aspect == 0.5


@pytest.mark.parametrize("name", ["a.h264", "a.avi"])
def test_formats_without_display_times_get_even_ones(tmp_path, name):
    ffmpeg(*PATTERN, "-c:v", "libx264", "-bf", 3, tmp_path / name)
    steps = np.diff([frame.timestamp for frame in read_all(tmp_path / name)[0]])
    assert steps == pytest.approx([1 / 30] * 29)


def test_a_stated_rate_serves_only_where_there_are_no_timestamps(tmp_path, caplog):
    assert [r.timestamp for r in segment(write_video(tmp_path / "a.h264", 3), fps=10)] == [0, 0.1, 0.2]
    assert [r.timestamp for r in segment(write_video(tmp_path / "a.mkv", times=[0, 0.5]), fps=10)] == [0, 0.5]
    assert "fps is not used" in caplog.text


@settings(derandomize=True, max_examples=200)
@given(st.lists(st.none() | st.floats(-1e5, 1e5), min_size=2, max_size=30))
def test_clock_always_rises(given_times):
    clock = Clock(0.04)
    assert (np.diff([clock(time) for time in given_times]) > 0).all()


def test_clock_keeps_good_steps_after_bad_ones():
    clock = Clock(0.1)
    assert [clock(time) for time in (5, 5, 5.3, None, 1, 1.5)] == pytest.approx([0, 0.1, 0.3, 0.4, 0.5, 1])


def test_size_changes_and_time_jumps_back(tmp_path):
    parts = [write_video(tmp_path / f"{w}.ts", 10, (w, h)).read_bytes() for w, h in ((160, 96), (224, 128))]
    (tmp_path / "both.ts").write_bytes(b"".join(parts))
    results = list(segment(tmp_path / "both.ts"))
    assert [result.mask.shape for result in results] == [(96, 160)] * 10 + [(128, 224)] * 10
    assert np.diff([result.timestamp for result in results]) == pytest.approx([1 / 30] * 19)
    assert results[10].status == "warming_up"


@pytest.mark.parametrize("order", ["tff", "bff"])
def test_interlaced_footage_loses_its_combing_without_looking_ahead(tmp_path, order):
    bar = "color=black:160x96:r=60:d=1[a];color=white:20x96:r=60:d=1[b];[a][b]overlay=x=n*6:shortest=1"
    ffmpeg("-f", "lavfi", "-i", bar, "-vf", f"interlace={order}:lowpass=0", "-flags", "+ilme+ildct",
           "-frames:v", 10, "-c:v", "mpeg2video", "-q:v", 2, tmp_path / "a.ts")  # fmt: skip
    ours = np.array([frame.image for frame in read_all(tmp_path / "a.ts")[0]], int)
    woven, _ = as_ffmpeg_reads(tmp_path / "a.ts", ours.shape[1:])
    assert len(ours) == len(woven) == 10
    assert np.abs(np.diff(woven, axis=1)).mean() > 10
    assert np.abs(np.diff(ours, axis=1)).mean() < 1


def test_deinterlacing_keeps_a_still_line_but_not_combing_that_repeats():
    woven = np.zeros((40, 8, 3), np.uint8)
    woven[5] = woven[21::2] = 255
    image = _deinterlaced(woven, woven, 0)
    assert np.flatnonzero(image[:, 0, 0] > 127).tolist() == [5]


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv"])
def test_a_larger_still_picture_is_never_the_main_track(tmp_path, name):
    cv2.imwrite(str(tmp_path / "still.png"), numbered(99, (640, 480)))
    video = write_video(tmp_path / "video.mp4", 10)
    ffmpeg("-i", tmp_path / "still.png", "-i", video, "-map", 0, "-map", 1, "-c:v:1", "copy",
           "-disposition:v:0", "default", "-disposition:v:1", 0, tmp_path / name)  # fmt: skip
    assert numbers_in(tmp_path / name) == list(range(10))


def test_music_with_cover_art_holds_no_video(tmp_path):
    cv2.imwrite(str(tmp_path / "art.png"), numbered(0))
    ffmpeg(*TONE, "-i", tmp_path / "art.png", "-map", 0, "-map", 1, "-c:v", "copy",
           "-disposition:v", "attached_pic", tmp_path / "a.m4a")  # fmt: skip
    with pytest.raises(SourceError, match="holds no video"):
        segment(tmp_path / "a.m4a")


@pytest.mark.parametrize(
    "name", ["a b.mp4", "12:30:05.mp4", "rtsp:a.mp4", "100%d.mp4", "é 猫.mp4", "[1]*.mp4", "~a.mp4"]
)
def test_awkward_names(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    write_video(tmp_path / name, 3)
    assert numbers_in(name) == numbers_in((tmp_path / name).as_uri()) == [0, 1, 2]


def test_metadata_that_is_not_utf8(tmp_path):
    ffmpeg(
        "-i",
        write_video(tmp_path / "a.mp4", 3),
        "-metadata",
        os.fsdecode(b"title=caf\xe9"),
        tmp_path / "b.avi",
    )
    assert numbers_in(tmp_path / "b.avi") == [0, 1, 2]


@pytest.fixture(params=[2, 8], ids=["one thread", "threads"])
def cores(request, monkeypatch):
    monkeypatch.setattr(cv2, "getNumberOfCPUs", lambda: request.param)


@pytest.mark.usefixtures("cores")
@pytest.mark.parametrize("place", [18, 55, 56, 57, 58, 59])
def test_a_damaged_packet_costs_one_frame(tmp_path, caplog, place):
    path = write_video(tmp_path / "a.mp4", 60)
    with path.open("r+b") as file:
        file.seek(packet_places(path)[place][0])
        file.write(b"\xff" * 8)
    frames, health = read_all(path)
    assert len(frames) == len({frame.timestamp for frame in frames}) == 59
    assert (health.damaged, health.truncated) == (1, False)
    assert "damaged" in caplog.text


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("a.mp4", {"movflags": "faststart"}),
        ("a.mkv", {}),
        ("a.ts", {}),
        ("a.avi", {"codec": "mpeg4"}),
        ("a.y4m", {"codec": "wrapped_avframe"}),
    ],
)
@pytest.mark.usefixtures("cores")
@pytest.mark.parametrize("into_packet", [0.02, 0.6])
def test_a_truncated_file_gives_what_it_has_and_says_so(tmp_path, caplog, name, options, into_packet):
    path = write_video(tmp_path / name, 60, **options)
    offset, size = packet_places(path)[40]
    os.truncate(path, offset + 1 + int(size * into_packet))
    frames, health = read_all(path)
    assert 40 <= len(frames) <= 41
    assert health.truncated
    assert "is truncated" in caplog.text


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("missing.mp4", None, "No such file"),
        ("empty.mp4", b"", "empty"),
        ("noise.mp4", bytes(range(256)) * 20, "not a video"),
        ("notes.txt", b"Some text.\n" * 400, "no video"),
        ("noise.png", b"Not a picture." * 9, "no frame could be decoded"),
        ("huge.y4m", b"YUV4MPEG2 W16000 H16000 F30:1 C420\nFRAME\n" + bytes(99), "too large"),
        ("bare.yuv", bytes(99), "size"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_reported_at_once(tmp_path, monkeypatch, name, content, cause):
    monkeypatch.setattr("streamseg.stream._warm_up_once", lambda *_: pytest.fail("compiled first"))
    if content is not None:
        (tmp_path / name).write_bytes(content)
    with pytest.raises(SourceError, match=f"{name}.*{cause}"):
        segment(tmp_path / name)


@pytest.mark.parametrize("source", ["huge.png", "."])
def test_an_oversized_picture_is_refused(tmp_path, source):
    Image.new("1", (12000, 12000)).save(tmp_path / "huge.png")
    with pytest.raises(SourceError, match="too large"):
        segment(tmp_path / source)


def test_images_in_natural_order(tmp_path):
    for number in range(12):
        cv2.imwrite(str(tmp_path / f"50%d shot{number}.{'png' if number % 2 else 'JPG'}"), numbered(number))
    (tmp_path / "._50%d shot1.png").write_bytes(b"resource fork")
    (tmp_path / "notes.txt").write_text("not a frame")
    frames, health = read_all(tmp_path, fps=10)
    assert [(number_of(f.image), f.timestamp) for f in frames] == [(n, n / 10) for n in range(12)]
    assert health.damaged == 0
    assert numbers_in(f"{tmp_path}/*.png") == [1, 3, 5, 7, 9, 11]


@pytest.mark.parametrize(
    "stems",
    [
        ["1767540000.0", "1767540000.05", "1767540000.1", "1767540000.1500001", "1767540001"],
        ["t9.5", "t9.75", "t10", "t10.125", "t10.5"],
        ["cam1.1", "cam1.2", "cam1.9", "cam1.10", "cam1.11"],
        ["2026.1.5", "2026.1.12", "2026.2.1", "2026.11.1"],
        ["a.9", "a.10", "a.11"],
    ],
)
def test_fractions_counters_and_dates_in_names(stems):
    paths = [Path(f"{stem}.png") for stem in stems]
    assert in_natural_order(paths[::-1]) == paths


@settings(derandomize=True, max_examples=50)
@given(st.sets(st.floats(1, 2e9)), st.sampled_from(["{}", "{:.3f}", "door_{}_left"]))
def test_images_named_by_their_time_are_in_order(times, form):
    paths = list(dict.fromkeys(Path(form.format(time) + ".png") for time in sorted(times)))
    assert in_natural_order(paths[::-1]) == paths


@pytest.mark.parametrize("kind", ["RGB", "L", "P", "16 bits", "48 bits", "float"])
def test_every_page_of_a_tiff_is_a_frame(tmp_path, kind):
    path, pictures = tmp_path / "stack.tif", [numbered(number) for number in range(5)]
    if kind == "48 bits":
        cv2.imwritemulti(str(path), [picture.astype(np.uint16) * 4 for picture in pictures])
    else:
        deep = {
            "16 bits": lambda g: g.astype(np.uint16) * 3 + 3000,
            "float": lambda g: np.float32(g / 99 + 20),
        }
        first, *rest = (
            Image.fromarray(deep[kind](picture[..., 1]))
            if kind in deep
            else Image.fromarray(picture).convert(kind)
            for picture in pictures
        )
        first.save(path, save_all=True, append_images=rest, compression="tiff_lzw")
    frames, health = read_all(path, fps=10, start=0.1)
    assert [(number_of(f.image), f.timestamp) for f in frames] == [(n, n / 10) for n in range(1, 5)]
    assert health.expected_frames == 4
    assert numbers_in(tmp_path) == list(range(5))


@pytest.mark.parametrize("pixels", ["gray16le", "gray12le", "gbrp16le", "images"])
def test_a_file_of_raw_values_gives_what_update_gives(tmp_path, pixels):
    raw = [numbered(number)[..., 1].astype(np.uint16) * 3 + 2000 for number in range(3)]
    source = tmp_path if pixels == "images" else tmp_path / "a.mkv"
    if pixels == "images":
        for number, values in enumerate(raw):
            cv2.imwrite(str(tmp_path / f"{number}.png"), values)
    else:
        planes = np.repeat(raw, 3 if pixels == "gbrp16le" else 1, axis=0)
        ffmpeg("-f", "rawvideo", "-s", "160x96", "-pix_fmt", pixels, "-i", "-", "-c:v", "ffv1", source,
               stdin=planes.tobytes())  # fmt: skip
    for read, given_directly in zip(segment(source), segment(raw), strict=True):
        assert np.abs(read.frame - given_directly.frame.astype(int)).max() <= 2
        assert np.ptp(read.frame) > 150


def test_results_stay_matched_to_images_when_one_is_damaged(tmp_path, caplog):
    for number in range(5):
        cv2.imwrite(str(tmp_path / f"{number}.png"), numbered(number))
    for name in ("0.png", "2.png"):
        (tmp_path / name).write_bytes(b"damaged")
    assert [(r.index, number_of(r.frame), r.dropped) for r in segment(tmp_path)] == [
        (n, n, 0) for n in (1, 3, 4)
    ]
    assert "2.png cannot be read" in caplog.text


@pytest.mark.parametrize(
    ("name", "codec"),
    [
        ("a.webm", "libvpx"),
        ("a.wmv", "wmv2"),
        ("a.mkv", "mpeg4"),
        ("a.flv", "flv"),
        ("a.nut", "mpeg4"),
        ("a.ts", "mpeg2video"),
        ("a.mp4", "mpeg4"),
        ("a.mpg", "mpeg2video"),
    ],
)
def test_a_hole_is_reported_and_later_frames_keep_their_numbers(tmp_path, caplog, name, codec):
    muxer = {"cluster_time_limit": "300"} if name in ("a.webm", "a.mkv") else {}
    path = write_video(tmp_path / name, 100, (320, 192), codec=codec, **muxer)
    assert read_all(path)[1].damaged == 0
    data = bytearray(path.read_bytes())
    data[len(data) * 2 // 5 : len(data) * 3 // 5] = bytes(len(data) * 3 // 5 - len(data) * 2 // 5)
    path.write_bytes(data)
    frames, health = read_all(path)
    assert len(frames) < 95
    assert health.damaged
    assert name in caplog.text
    assert frames[-1].serial + frames[-1].lost == 99


@pytest.mark.parametrize(
    ("name", "muxer"), [("a.webm", {}), ("a.wmv", {}), ("a.ts", {}), ("a.ts", {"muxrate": "2M"})]
)
def test_a_pause_is_no_hole(tmp_path, name, muxer):
    codec = {"a.webm": "libvpx", "a.wmv": "wmv2", "a.ts": "libx264"}[name]
    times = [n / 25 + 2 * (n // 12) for n in range(48)]
    frames, health = read_all(write_video(tmp_path / name, codec=codec, times=times, **muxer))
    assert (len(frames), frames[-1].lost, health.damaged) == (48, 0, 0)


@pytest.mark.parametrize("served", [False, True])
@pytest.mark.parametrize("step", [1, 3])
def test_the_headers_of_large_frames_are_no_hole(tmp_path, served, step):
    """A `step` of 3 leaves a pause after every second frame."""
    noise = f"color=gray:s=640x360:r=30:d=0.5,noise=alls=60:allf=t,setpts='N+{step - 1}*floor(N/2)'"
    path = tmp_path / "a.ts"
    ffmpeg("-f", "lavfi", "-i", noise, "-fps_mode", "passthrough", "-c:v", "libx264", "-qp", "10", path)
    with Http(tmp_path) as server:
        frames, health = read_all(f"{server.url}/a.ts" if served else path)
    assert (len(frames), health.damaged, frames[-1].lost) == (15, 0, 0)


@pytest.mark.parametrize("limit", [{"max_frames": 10}, {"duration": 0.4}])
def test_damage_is_reported_when_a_limit_ends_the_reading(tmp_path, caplog, limit):
    path = write_video(tmp_path / "a.mp4", 60)
    with path.open("r+b") as file:
        file.seek(packet_places(path)[4][0])
        file.write(b"\xff" * 8)
    list(segment(path, **limit))
    assert caplog.text.count("damaged packets") == 1


def test_a_damaged_image_leaves_a_gap_in_time(tmp_path):
    for number in range(3):
        cv2.imwrite(str(tmp_path / f"{number}.png"), numbered(number))
    (tmp_path / "1.png").write_bytes(b"")
    frames, health = read_all(tmp_path, fps=10)
    assert ([frame.timestamp for frame in frames], health.damaged) == ([0, 0.2], 1)


def test_images_report_the_rate_that_times_them(tmp_path):
    Image.fromarray(numbered(5)).save(tmp_path / "a.png")
    assert [read_all(tmp_path, **given)[1].mode.fps for given in ({}, {"fps": 12})] == [30, 12]


def test_a_photograph_follows_its_exif_orientation(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(numbered(5)).save(tmp_path / "a.jpg", exif=exif)
    assert number_of(np.rot90(read_all(tmp_path)[0][0].image)) == 5


@pytest.mark.slow
def test_a_slow_reader_of_a_file_gets_every_frame(tmp_path):
    seen = []
    for result in segment(write_video(tmp_path / "a.mp4", 100)):
        time.sleep(0.004)
        seen.append((result.index, number_of(result.frame), result.dropped, result.age))
    assert seen == [(number, number, 0, None) for number in range(100)]


def test_the_end_always_arrives(tmp_path):
    path = write_video(tmp_path / "a.mp4", 3)
    assert all(numbers_in(path) == [0, 1, 2] for _ in range(200))
