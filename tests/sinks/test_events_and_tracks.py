"""Events and tracks, read back by the libraries that their users would read them with."""

import json
from contextlib import closing
from dataclasses import replace
from datetime import UTC, datetime

import motmetrics
import pandas as pd
import pytest

from made_results import boxes_result
from media import numbered, records
from staged import play
from streamseg import Event, OutputError
from streamseg.sinks import EventSink, JsonLinesSink, TrackSink

LEFT = [[0, 0], [0.5, 0], [0.5, 1], [0, 1]]


def test_events_are_flushed_as_they_happen_and_closed_with_the_run(tmp_path):
    path, seen = tmp_path / "events.jsonl", []
    play(
        [(numbered(number), number / 10) for number in range(6)],
        [(0.2, 9)],
        {"events": path},
        settings={"zones": {"door": LEFT}},
        each=lambda _: seen.append(len(records(path.read_bytes()))),
    )
    assert seen == [0, 0, 2, 2, 2, 2]
    assert records(path.read_bytes()) == [
        {"type": "start", "timestamp": 0.2},
        {"type": "enter", "timestamp": 0.2, "name": "door", "object_id": 7},
        {"type": "leave", "timestamp": 0.5, "name": "door", "object_id": 7, "duration": 0.3},
        {"type": "end", "timestamp": 0.5, "duration": 0.3},
    ]


@pytest.mark.parametrize("kind", [EventSink, JsonLinesSink])
def test_live_lines_have_the_time_in_utc(tmp_path, kind):
    now = datetime(2026, 1, 4, 10, 15, 0, 250_000, UTC)
    with closing(kind(tmp_path / "a")) as sink:
        sink.write(boxes_result({}, time=now, timestamp=5.0, events=(Event("start", 5.0).dated(5.0, now),)))
    assert {datetime.fromisoformat(line["time"]) for line in records((tmp_path / "a").read_bytes())} == {now}


def test_csv_loads_in_pandas_and_names_stay_text(tmp_path):
    names = ["=1+1", "007", 'a;=b,"c"', "Tür"]
    zones = dict.fromkeys(names, LEFT)
    play(map(numbered, range(4)), [(0.05, 9)], {"tracks": tmp_path / "a.csv"}, settings={"zones": zones})
    table = pd.read_csv(tmp_path / "a.csv")
    assert table[["index", "id", "x0", "y1", "area", "x", "moving"]].to_numpy().tolist() == [
        [index, 7, 20, 70, 1600, 39.5, True] for index in (2, 3)
    ]
    assert json.loads(table["zones"][0]) == names
    assert ";" not in (tmp_path / "a.csv").read_text("utf-8")


def test_a_csv_without_objects_still_has_its_header(tmp_path):
    play([numbered(0)], [], {"tracks": tmp_path / "a.csv"})
    assert "confidence" in pd.read_csv(tmp_path / "a.csv")


def test_txt_loads_in_motmetrics(tmp_path):
    result = boxes_result({3: (10, 20, 40, 80), 5: (100, 0, 110, 10)})
    with closing(TrackSink(tmp_path / "a.txt")) as sink:
        for index in (0, 1):
            sink.write(replace(result, index=index))
    table = motmetrics.io.loadtxt(tmp_path / "a.txt", fmt="mot15-2D")
    assert table.index.tolist() == [(1, 3), (1, 5), (2, 3), (2, 5)]
    assert table.loc[2, 3][["X", "Y", "Width", "Height", "Confidence"]].tolist() == [10, 20, 30, 60, 0.75]


def test_another_suffix_is_refused(tmp_path):
    with pytest.raises(OutputError, match=r"\.csv"):
        TrackSink(tmp_path / "a.xlsx")
