"""What `overwrite` must leave alone."""

from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import Image

import streamseg
from media import QUICK, numbered, write_video


@pytest.fixture(autouse=True)
def _in_a_folder_with_a_clip(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_video("clip.ts", 3)
    Path("shots").mkdir()


def files():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def run(source="clip.ts", **options):
    try:
        return streamseg.run(source, overwrite=True, **QUICK | options)[0].error
    except streamseg.OutputError as error:
        return str(error)


def test_photographs_named_by_date_are_kept():
    for name in ("20260104", "1767540000123"):
        cv2.imwrite(f"shots/{name}.png", numbered(0))
    before = files()
    assert (run(masks="shots"), run(masks="shots", max_frames=1)) == (None, None)
    assert files().keys() - before.keys() == {Path("shots/00000.png")}
    assert before.items() <= files().items()


@pytest.mark.parametrize("kind", ["photograph", "truth"])
def test_numbered_pictures_of_others_are_not_replaced(kind):
    run(masks="shots")
    with Image.open("shots/00001.png") as mask:  # A data set's truth has the same palette.
        (mask.copy() if kind == "truth" else mask.convert("RGB")).save("shots/00001.png")
    before = files()
    assert "00001.png is in the way" in run(masks="shots")
    assert files() == before


@pytest.mark.parametrize(
    ("source", "options"),
    [
        ("clip.ts", {"config": "a.toml", "jsonl": "a.toml"}),
        ("clip.ts", {"ignore_mask": "zones.png", "events": "zones.png"}),
        ("clip.ts", {"ignore_mask": "shots/00001.png", "masks": "shots"}),
        ("all.m3u8", {"video": "clip.ts"}),
        ("list.txt", {"video": "clip.ts"}),
        ("shots/episode-00h00m00.000s.mp4", {"clips": "shots"}),
    ],
)
def test_nothing_that_the_run_reads_is_replaced(source, options):
    run(masks="shots")
    Path("a.toml").write_text("sensitivity = 0.4")
    cv2.imwrite("zones.png", np.zeros((9, 9), np.uint8))
    Path("all.m3u8").write_text("#EXTM3U\n#EXT-X-STREAM-INF:BANDWIDTH=1\nshots/one.m3u8\n")
    Path("shots/one.m3u8").write_text("#EXTM3U\r\n#EXTINF:1,\r\n../clip.ts\r\n#EXT-X-ENDLIST\r\n")
    Path("list.txt").write_text("ffconcat version 1.0\nfile 'clip.ts'\n")
    write_video("shots/episode-00h00m00.000s.mp4", 1)
    before = files()
    assert "is the input" in run(source, **options)
    assert files() == before


def test_names_are_made_distinct():
    sources = [write_video(name, 1) for name in ("cam.mp4", "shots/cam.mp4", "cam-1.mp4")]
    streamseg.run(sources, jsonl="{name}.jsonl", **QUICK)
    assert {path.stem for path in Path().glob("*.jsonl")} == {"cam-1-1", "cam-2", "cam-1"}
