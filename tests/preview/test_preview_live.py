"""A live source, as the server reports it."""

import time
import tomllib
from dataclasses import replace

import aiohttp
import cv2
import numpy as np
import pytest

import streamseg
from made_results import boxes_result
from streamseg.drawing import VIEWS
from streamseg.preview import viewer
from streamseg.preview.messages import describe_settings
from viewers import Client

ZONE = [[0.1, 0.2], [0.5, 0.2], [0.5, 1.0]]


@pytest.fixture
def stream():
    with streamseg.segment([np.zeros((48, 64), np.uint8)] * 3, preset="fast", min_size=0.01) as stream:
        yield stream


@pytest.fixture
def client(preview):
    with Client(preview.url) as client:
        client.wish["source"] = "frames"
        yield client


def test_nothing_is_encoded_unasked_and_a_slow_viewer_gets_the_newest(preview, client, monkeypatch):
    encoded, jpeg = [], viewer.jpeg

    def counting(result, *arguments, **options):
        encoded.append(result.index)
        return jpeg(result, *arguments, **options)

    monkeypatch.setattr(viewer, "jpeg", counting)
    result = boxes_result({4: (10, 10, 90, 70)}, age=0.02, dropped=2, events=(streamseg.Event("start", 0),))
    for batch in range(3):
        for index in range(100):
            preview.write(replace(result, index=100 * batch + index))
        client.ask(width=640)
    assert encoded == [99, 199, 299]
    assert client.image.shape == (480, 640, 3)
    assert (client["status"]["dropped"], client["frame"]["age"]) == (600, 0.02)
    assert (client["frame"]["objects"][0]["id"], len(client["events"])) == (4, 200)
    assert client["views"] == list(VIEWS)


@pytest.mark.slow
def test_a_viewer_that_stops_reading_holds_up_neither_frames_nor_others_nor_closing(preview, client):
    noise = np.random.default_rng(0).integers(0, 256, (720, 1280, 3), np.uint8)
    result = replace(boxes_result({}, (1280, 720)), frame=noise)
    for index in range(60):
        client.run(client.line.send_json({"width": 1280}))
        preview.write(replace(result, index=index))
        time.sleep(0.03)
    with Client(preview.url) as other:
        assert other.ask()["frame"]["index"] == 59
    preview.close()


def test_settings_apply_and_download_as_a_config(client, stream, tmp_path):
    change = {"sensitivity": 0.8, "hold_time": 5, "ignore": [ZONE], "watch": [ZONE]}
    change |= {"zones": {'the "café"': ZONE}, "lines": {"gate.1": ZONE[:2]}}
    (tmp_path / "saved.toml").write_text(client.ask(change)["settings"]["toml"], "utf-8")
    wanted = streamseg.load_config(preset="fast", min_size=0.01, **change)
    assert streamseg.load_config(tmp_path / "saved.toml") == stream.segmenter.config == wanted


def test_a_downloaded_config_finds_its_mask_from_any_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    cv2.imwrite("mask.png", np.zeros((4, 4), np.uint8))
    toml = describe_settings(streamseg.load_config(ignore_mask="mask.png"), "clip.mp4")["toml"]
    assert tomllib.loads(toml)["ignore_mask"] == str(tmp_path / "mask.png")


@pytest.mark.parametrize(
    ("source", "stem"),
    [
        ("/videos/day 1/tennis.mp4", "tennis"),
        ("C:\\videos\\café.final.mp4", "café.final"),
        ("shots/*.png", "shots"),
        ("rtsp://camera.example:554/live?token=***", "camera.example-554-live"),
        ("camera 0", "camera-0"),
        (".", "streamseg"),
    ],
)
def test_the_download_is_named_after_the_source(source, stem):
    assert describe_settings(streamseg.load_config(), source)["filename"] == f"{stem}.toml"


@pytest.mark.parametrize(
    ("change", "source", "words"),
    [
        ({"sensitivity": 7}, "frames", "sensitivity = 7"),
        ({"ignore": [[[0, 0], [1, 1]]]}, "frames", "ignore[0]"),
        ({"lines": {"gate": [[0, 0], [0, 0]]}}, "frames", "gate"),
        ({"ignore_mask": "mask.png"}, "frames", "only sensitivity"),
        ({"sensitivity": 1}, "another", "no such source"),
    ],
)
def test_a_refused_change_says_why_and_changes_nothing(client, stream, change, source, words):
    assert words in client.ask(change, source=source)["refusal"]["reason"]
    assert stream.segmenter.config == streamseg.load_config(preset="fast", min_size=0.01)


@pytest.mark.parametrize(
    ("error", "shown"),
    [(streamseg.SourceError("unplugged"), "unplugged"), (KeyError("password"), "failed with KeyError")],
)
def test_a_source_that_failed_says_why(preview, client, error, shown):
    def frames():
        yield np.zeros((48, 64), np.uint8)
        raise error

    with streamseg.segment(frames(), preset="fast") as broken:
        preview.attach(broken).close()
        with pytest.raises(type(error)):
            list(broken)
    status = client.ask(source="frames (2)")["status"]
    assert (status["state"], status["error"]) == ("failed", shown)


@pytest.mark.parametrize("text", ["hello", '{"time": -1}', '{"width": 0}', '{"change": [1]}'])
def test_a_malformed_request_ends_only_its_own_connection(preview, client, text):
    with Client(preview.url) as other:
        other.run(other.line.send_str(text))
        assert other.run(other.line.receive()).data == aiohttp.WSCloseCode.UNSUPPORTED_DATA
    assert client.ask()["source"] == "frames"
