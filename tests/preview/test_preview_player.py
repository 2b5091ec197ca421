"""A recording, as the server reports it."""

import gc
import shutil
import time
import weakref
from contextlib import closing
from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from made_results import boxes_result
from media import number_of, numbered, segment, write_video
from scene_files import write_scene
from streamseg.preview import Preview
from streamseg.preview.player import store
from streamseg.preview.player.activity import Activity
from streamseg.preview.player.analysis import Analysis
from streamseg.preview.player.cursor import Cursor
from streamseg.scene import Scene
from streamseg.sources import Frame, SourceOptions
from streamseg.sources.address import locate
from viewers import Client, write_walk

EVERYTHING = [[0, 0], [1, 0], [1, 1], [0, 1]]
UNEVEN = [0, 0.04, 0.08, 0.5, 0.54, 6, 6.1, 6.2, 20, 20.04, 20.08, 31]


@pytest.fixture
def client(walk, clip):
    with Client(walk.url) as client:
        client.wish["source"] = str(clip)
        yield client


@pytest.fixture(scope="module", params=["mp4", "mkv", "images"])
def recording(request, tmp_path_factory):
    """A source of numbered frames, and their timestamps."""
    folder = tmp_path_factory.mktemp("recording")
    if request.param != "images":
        return write_video(folder / f"uneven.{request.param}", times=UNEVEN), UNEVEN
    for index in range(12):
        cv2.imwrite(str(folder / f"{index}.png"), numbered(index))
    return folder, np.arange(12) / 30


@settings(max_examples=12, deadline=None, derandomize=True)
@given(st.lists(st.tuples(st.integers(0, 11), st.sampled_from([-0.002, 0, 0.02, 3, 50])), max_size=6))
def test_the_cursor_finds_the_frame_in_view_at_any_time_in_any_order(recording, moves):
    source, times = recording
    cursor = Cursor(locate(source, SourceOptions()), SourceOptions(), 30)
    for index, offset in moves:
        goal = times[index] + offset
        assert cursor.move(goal, None, time.monotonic() + 60)
        assert number_of(cursor.frame.image) == max(np.searchsorted(times, goal + 1e-4) - 1, 0)
    cursor.close()


@settings(max_examples=30, deadline=None, derandomize=True)
@given(st.floats(0.1, 1e5), st.integers(1, 99))
def test_a_moment_of_motion_keeps_its_place_on_a_timeline_of_fixed_size(length, moment):
    activity = Activity()
    for index in range(100):
        activity.add(index * length / 100, 0.25 * (index == moment))
    step, shares = activity.report().values()
    moving = np.flatnonzero(shares) * step
    assert (len(shares), shares.max()) == (512, 0.25)
    assert moving[[0, -1]] == pytest.approx(np.array([moment - 1, moment]) * length / 100, abs=1.01 * step)


def test_any_moment_shows_its_own_frame_with_the_result_that_was_written(client):
    for index in (45, 10, 89, 44, 0):
        frame = client.seek(index / 30 + 0.01, view="frame")["frame"]
        assert number_of(client.image) == frame["index"] == index
        assert [found["id"] for found in frame["objects"]] == [7] * (30 <= index < 60)
        assert client["recording"]["next"] == (pytest.approx((index + 1) / 30) if index < 89 else None)
    assert client.seek(500)["frame"]["index"] == 89
    assert client["recording"]["end"] == pytest.approx(89 / 30)
    moving = np.flatnonzero(client["activity"]["shares"]) * client["activity"]["step"]
    assert moving[[0, -1]] == pytest.approx([1, 2], abs=0.05)


def test_a_new_zone_and_line_are_counted_over_the_whole_recording_from_stored_results(client):
    zone = [[0.75, 0], [1, 0], [1, 1], [0.75, 1]]
    client.ask({"zones": {"porch": zone}, "lines": {"gate": [[0.51, 0], [0.51, 1]]}})
    client.until(lambda _: client["recording"]["counted"], time=0)
    assert [(event["type"], event["object_id"]) for event in client["events"]] == [
        ("start", None),
        ("cross", 7),
        ("enter", 7),
        ("leave", 7),
        ("end", None),
    ]
    assert client["totals"]["visits"] == {"porch": 1}
    crossed = client["events"][1]["timestamp"]
    assert client.seek(crossed - 0.01)["counts"]["crossings"] == {"gate": {"left": 0, "right": 0}}
    assert client.seek(crossed)["counts"]["crossings"] == {"gate": {"left": 0, "right": 1}}


def test_a_long_list_of_events_follows_the_playhead(tmp_path):
    clip = write_video(tmp_path / "long.mkv", times=range(0, 1000, 2))
    results = boxes_result({1: (5, 5, 30, 30)}, (160, 96)), boxes_result({}, (160, 96))
    with Preview(port=0) as preview, segment(clip) as stream, Client(preview.url) as client:
        sink = preview.attach(stream)
        for index in range(500):
            sink.write(replace(results[index % 2], index=index, timestamp=2 * index))
        sink.close()
        client.until(lambda _: client["recording"]["counted"])
        for moment in (0, 500, 996):
            times = [event["timestamp"] for event in client.seek(moment)["events"]]
            assert moment in times
            assert len(times) <= 300


@pytest.mark.slow
def test_a_changed_setting_shows_at_the_playhead_and_leaves_the_outputs_alone(tmp_path):
    clip = write_scene(tmp_path / "scene.mp4", Scene((320, 180), duration=1.5))
    with Preview(port=0) as preview, segment(clip, working_size=170) as stream, Client(preview.url) as client:
        sink, config = preview.attach(stream), stream.segmenter.config
        client.until(lambda _: client["frame"], source=str(clip), time=1.2)
        assert client["recording"]["draft"]  # Nothing has been written yet.
        assert client["frame"]["count"]
        client.ask({"ignore": [EVERYTHING]}).seek(1.2)
        assert (client["frame"]["count"], client["frame"]["time"]) == (0, pytest.approx(1.2))
        written = {}
        for result in stream:
            sink.write(result)
            written[result.index] = [found.id for found in result.objects]
        client.until(lambda _: client["recording"]["counted"] and not client["recording"]["draft"])
        assert (client["events"], max(client["activity"]["shares"])) == ([], 0)
        assert stream.segmenter.config is config

        client.ask({"ignore": []}).seek(1.2)
        assert (
            [found["id"] for found in client["frame"]["objects"]] == written[client["frame"]["index"]] != []
        )
        for view in client["views"]:
            assert client.seek(1.2, view=view)["frame"]["view"] == view


def test_a_stored_result_has_the_very_pixels_of_the_written_one_in_little_room():
    with (
        closing(store.Store()) as kept,
        segment(Scene((320, 180), duration=0.5).frames(), working_size=170) as stream,
    ):
        analysis = Analysis(kept, stream.segmenter.config)
        for result in stream:
            analysis.write(result)
            again = analysis.result_for(Frame(result.frame, result.timestamp))
            assert again.objects == result.objects
            assert np.array_equal(again.labels, result.labels)
        assert result.objects
        assert kept.run("SELECT max(length(fields)) FROM frames")[0][0] < 8000


def test_only_the_part_that_was_asked_for_is_played(clip):
    with (
        Preview(port=0) as preview,
        segment(clip, start=1, duration=0.5) as stream,
        Client(preview.url) as client,
    ):
        preview.attach(stream)
        for result in stream:
            preview.write(result)
        client.until(lambda _: client["recording"]["complete"], view="frame")
        assert [number_of(client.seek(moment).image) for moment in (0, 9)] == [30, 44]
        assert client["recording"]["next"] is None


def test_a_finished_recording_keeps_neither_its_stream_nor_a_result(clip):
    with Preview(port=0) as preview:
        with segment(clip, max_frames=2) as stream:
            sink = preview.attach(stream)
            sink.write(result := next(stream))
        held = [weakref.ref(each) for each in (stream, stream.segmenter, result, result.foreground)]
        del stream, result
        gc.collect()
        assert [each() for each in held] == [None] * 4


def test_a_full_store_stops_neither_the_outputs_nor_the_player(clip, monkeypatch, caplog):
    monkeypatch.setattr(store, "_SCHEMA", store._SCHEMA + "PRAGMA max_page_count = 10;")
    with Preview(port=0) as preview, segment(clip) as stream, Client(preview.url) as client:
        write_walk(preview.attach(stream))
        assert caplog.text.count("keeps no more results") == 1
        assert number_of(client.seek(2.9, view="frame").image) == 87
        assert client["recording"]["draft"]


def test_a_file_that_has_gone_is_named(clip, tmp_path):
    copy = shutil.copy(clip, tmp_path / "gone.mp4")
    with Preview(port=0) as preview, segment(copy) as stream, Client(preview.url) as client:
        write_walk(preview.attach(stream), 5)
        copy.unlink()
        assert "gone.mp4" in client.until(lambda _: client["status"]["error"])["status"]["error"]
