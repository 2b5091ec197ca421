"""What is open at the end of a stream is closed."""

import json

import pandas as pd
import pytest

import streamseg
from footage import BALL, film, save
from media import records

SETTINGS = {"preset": "fast", "zones": {"all": [[0, 0], [1, 0], [1, 1], [0, 1]]}}
WHOLE = ["start", "enter", "leave", "end"]


@pytest.fixture(scope="module")
def frames():
    return [shot.frame for shot in film([BALL], seconds=0.7, size=(213, 120))]


@pytest.fixture(scope="module")
def folder(frames, tmp_path_factory):
    save(path := tmp_path_factory.mktemp("frames"), "{}.png", frames)
    return path


@pytest.mark.parametrize("limit", [{}, {"max_frames": 18}, {"duration": 0.6}])
@pytest.mark.parametrize("source", ["frames", "folder"])
def test_the_last_result_of_a_recording_closes_what_is_open(request, source, limit):
    stream = streamseg.segment(request.getfixturevalue(source), **SETTINGS, **limit)
    *_, last = results = list(stream)
    assert len(results) == (18 if limit else 21)
    assert [event.type for result in results for event in result.events] == WHOLE
    assert {event.timestamp for event in last.events} == {last.timestamp}
    assert (last.counts.visits, last.counts.inside, stream.closing_events) == ({"all": 1}, {"all": 0}, ())


def test_a_source_whose_end_cannot_be_foreseen_leaves_closing_events(frames):
    stream = streamseg.segment(iter(frames), **SETTINGS)
    events = [event for result in stream for event in result.events]
    assert [event.type for event in events] == WHOLE[:2]
    stored = [event for result in streamseg.segment(frames, **SETTINGS) for event in result.events]
    assert [*events, *stream.closing_events] == stored


def test_outputs_close_once_and_are_the_same_whether_or_not_clusters_are_needed(folder, tmp_path):
    for name, more in (("a", {}), ("b", {"jsonl": tmp_path / "lines"})):
        streamseg.run(folder, events=tmp_path / name, tracks=tmp_path / f"{name}.csv", **SETTINGS, **more)
    events, lines = (records((tmp_path / name).read_bytes()) for name in ("a", "lines"))
    assert [event["type"] for event in events] == WHOLE
    assert [event for line in lines for event in line["events"]] == events
    assert lines[-1]["clusters"]
    assert (tmp_path / "a.csv").read_text() == (tmp_path / "b.csv").read_text()
    assert json.loads(pd.read_csv(tmp_path / "a.csv").zones.iloc[-1]) == ["all"]
