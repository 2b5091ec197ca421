"""Each output, read back by a library that its users would read it with."""

import dataclasses
import threading
import time
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from PIL import Image
from pycocotools import mask as coco

from made_results import result_with
from media import av, number_of, numbered, read_all, records, segment, write_video
from streamseg import OutputError
from streamseg.drawing import VIEWS, draw
from streamseg.running.job import Job
from streamseg.scene import Scene
from streamseg.sinks import JsonLinesSink, MaskSink, VideoSink
from streamseg.sinks.rle import encode_rle

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning:pycocotools")


@pytest.fixture(scope="module")
def results():
    shots = Scene(size=(320, 180), duration=0.7)
    found = list(segment(((shot.frame, shot.timestamp) for shot in shots), working_size=200))
    assert found[-1].objects
    return found


def written(sink, results):
    for result in results:
        sink.write(result)
    sink.close()


@settings(derandomize=True, max_examples=100)
@given(arrays(bool, st.tuples(st.integers(1, 9), st.integers(1, 9))), *[st.sampled_from([0, 0, 1, 700])] * 4)
def test_rle_is_what_pycocotools_writes(patch, top, bottom, left, right):
    whole = np.pad(patch, ((top, bottom), (left, right)))
    expected = coco.encode(np.asfortranarray(whole, np.uint8))
    assert encode_rle(patch, (left, top), whole.shape) == expected | {"counts": expected["counts"].decode()}


def test_json_holds_the_result(tmp_path, results):
    written(JsonLinesSink(tmp_path / "a.jsonl", points=True, rle=True), results)
    for line, result in zip(records((tmp_path / "a.jsonl").read_bytes()), results, strict=True):
        head = [line[key] for key in ("index", "timestamp", "width", "height", "status")]
        assert head == [result.index, result.timestamp, 320, 180, result.status]
        assert line["camera"] == (None if result.camera is None else result.camera.tolist())
        assert np.array_equal(coco.decode(line["mask"]), result.mask)
        assert np.array_equal(np.float32(line["points"]["xy"]).reshape(-1, 2), result.clusters.points)
        assert line["points"]["clusters"] == result.clusters.labels.tolist()
        for entry, found in zip(line["objects"], result.objects, strict=True):
            assert np.array_equal(coco.decode(entry.pop("mask")), result.labels == found.id)
            fields = dataclasses.asdict(found)
            seconds = fields.pop("time_to_contact")
            assert entry.pop("time_to_contact") == (seconds if np.isfinite(seconds) else None)
            assert entry.pop("approaching") == (None if np.isnan(seconds) else seconds < np.inf)
            assert entry == {key: pytest.approx(value) for key, value in fields.items()}
        for entry, cluster in zip(line["clusters"], result.clusters.summaries, strict=True):
            assert (entry["id"], entry["size"]) == (cluster.id, cluster.size)
            assert np.allclose(entry["hoof"], cluster.hoof)


def test_json_is_flushed_and_small_by_default(tmp_path, results):
    sink = JsonLinesSink(tmp_path / "a.jsonl")
    sink.write(results[-1])
    text = (tmp_path / "a.jsonl").read_text()
    sink.close()
    assert text.endswith("}\n")
    assert not any(key in text for key in ('"points"', '"hoof"', '"mask"'))


def test_png_indices_wrap_and_use_the_davis_palette(tmp_path):
    labels = np.array([[0, 1, 254], [255, 600, 1]])
    written(MaskSink(tmp_path / "a/b"), [result_with(np.zeros((2, 3), np.uint8), labels, index=7)])
    with Image.open(tmp_path / "a/b/00007.png") as image:
        assert (image.mode, np.array(image).tolist()) == ("P", [[0, 1, 254], [1, 92, 1]])
        assert image.getpalette()[:15] == [0, 0, 0, 128, 0, 0, 0, 128, 0, 128, 128, 0, 0, 0, 128]


def test_overwriting_masks_leaves_none_of_a_longer_run(tmp_path, results):
    written(MaskSink(tmp_path), results[:5])
    (tmp_path / "mine.png").touch()
    with pytest.raises(OutputError, match="--overwrite"):
        MaskSink(tmp_path)
    written(MaskSink(tmp_path, overwrite=True), results[:2])
    assert sorted(path.stem for path in tmp_path.iterdir()) == ["00000", "00001", "mine"]


@pytest.mark.parametrize("view", VIEWS)
def test_video_shows_the_view(tmp_path, results, view):
    written(VideoSink(tmp_path / "a.mp4", view=view), results[-3:])
    frames, _ = read_all(tmp_path / "a.mp4")
    assert len(frames) == 3
    assert np.abs(frames[-1].image - draw(results[-1], view).astype(int)).mean() < 12


@pytest.mark.parametrize("name", ["b.mp4", "b.MOV", "b.mkv", "b.ts", "b.nut"])
def test_video_is_even_h264_with_the_sources_times_and_aspect(tmp_path, name):
    def edit(track):
        track.codec_context.sample_aspect_ratio = Fraction(4, 3)

    times = [0, 0.04, 0.3, 0.35, 1.5]
    source = write_video(tmp_path / "a.mp4", size=(161, 97), pixels="yuv444p", times=times, edit=edit)
    written(VideoSink(tmp_path / name), segment(source))
    frames, health = read_all(tmp_path / name)
    assert [frame.timestamp for frame in frames] == pytest.approx(times, abs=1e-3)
    assert (frames[0].image.shape, frames[0].pixel_aspect) == ((98, 162, 3), pytest.approx(4 / 3))
    with av.open(tmp_path / name) as container:
        assert (health.mode.codec, container.streams.video[0].codec_context.pix_fmt) == ("h264", "yuv420p")


@pytest.mark.parametrize("lossless", [False, True])
@pytest.mark.parametrize("size", [(160, 96), (161, 97), (162, 98), (163, 99), (33, 2)], ids=str)
def test_video_keeps_its_colours_at_any_size(tmp_path, size, lossless):
    picture = np.full((size[1], size[0], 3), (200, 120, 40), np.uint8)
    written(VideoSink(tmp_path / "a.nut", view="frame", lossless=lossless), segment([picture]))
    (frame,), _ = read_all(tmp_path / "a.nut")
    assert np.abs(frame.image - picture[0, 0].astype(int)).max() <= (0 if lossless else 6)


@pytest.mark.parametrize("unit", [1, 10**3, 10**6, 10**9])
def test_video_of_timestamps_since_1970_plays_at_its_speed(tmp_path, results, unit):
    stamped = [
        dataclasses.replace(results[0], timestamp=(1_767_540_000 + step / 25) * unit) for step in range(3)
    ]
    written(VideoSink(tmp_path / "a.mp4"), stamped)
    assert [frame.timestamp for frame in read_all(tmp_path / "a.mp4")[0]] == pytest.approx(
        [0, 0.04, 0.08], abs=1e-3
    )


@pytest.mark.parametrize("count", [1, 2])
def test_video_of_very_few_tiny_frames(tmp_path, count):
    written(VideoSink(tmp_path / "a.mp4"), segment([np.zeros((1, 1), np.uint8)] * count))
    assert len(read_all(tmp_path / "a.mp4")[0]) == count


def test_video_keeps_its_size_and_the_new_pictures_shape(tmp_path):
    frames = [numbered(0, (160, 96)), np.full((200, 100, 3), 255, np.uint8)]
    written(VideoSink(tmp_path / "a.nut", lossless=True), segment(frames))
    lit = read_all(tmp_path / "a.nut")[0][1].image[48].any(axis=1)
    assert np.flatnonzero(lit).tolist() == list(range(56, 104))


@pytest.mark.parametrize(("view", "pixels"), [("mask", "gray"), ("cut-out", "bgr24")])
def test_lossless_video(tmp_path, results, view, pixels):
    written(VideoSink(tmp_path / "a.nut", view=view, lossless=True), results)
    with av.open(tmp_path / "a.nut") as container:
        for frame, result in zip(container.decode(), results, strict=True):
            expected = 255 * result.mask if view == "mask" else draw(result, "cutout")
            assert (frame.format.name, frame.time) == (pixels, pytest.approx(result.timestamp))
            assert np.array_equal(frame.to_ndarray(), expected)


class Kept(list):
    def __init__(self, pause=0.0):
        self.pause, self.closed = pause, False

    def write(self, result):
        time.sleep(self.pause)
        self.append(result)

    def close(self):
        self.closed = True


def job_of(stream, *sinks):
    return Job(stream.name, lambda: stream, lambda _: sinks)


def test_a_slow_output_gets_all_of_a_file(tmp_path):
    slow = Kept(0.02)
    summary = job_of(segment(write_video(tmp_path / "a.mp4", 20)), slow).run()
    assert [number_of(result.frame) for result in slow] == list(range(20))
    assert (summary.frames, summary.unwritten, slow.closed) == (20, 0, True)


def test_a_stuck_output_does_not_hold_a_live_source_back(caplog):
    stuck, quick, free = Kept(), Kept(), threading.Event()
    stuck.write, quick.close = lambda result: free.wait() and stuck.append(result), free.set
    stream = segment("testsrc2=s=160x96:r=60", input_format="lavfi", max_frames=30)
    summary = job_of(stream, stuck, quick).run()
    assert len(quick) == 30
    assert summary.unwritten == 30 - len(stuck) > 15
    assert stuck[-1] is quick[-1]
    assert "too slow" in caplog.text


def test_a_failing_output_ends_the_job_and_the_others_are_closed(tmp_path):
    (tmp_path / "masks").mkdir()
    broken, other = MaskSink(tmp_path / "masks"), Kept()
    (tmp_path / "masks/00003.png").mkdir()
    summary = job_of(segment(numbered(number) for number in range(10**9)), broken, other).run()
    assert "cannot write" in summary.error
    assert other.closed
