"""`eval`, `demo`, `bench` and `warmup`, on data sets that the tests write."""

import json
import re
import shutil
import signal
import subprocess
import sys
import urllib.request

import cv2
import numpy as np
import pytest
from PIL import Image
from typer.testing import CliRunner

import streamseg
from footage import BALL, film, mean_j, save, watch
from streamseg.cli import app
from streamseg.evaluation.methods import SUBTRACTORS, Subtractor


def command(*words):
    outcome = CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False)
    assert outcome.exit_code == 0, outcome.output
    return outcome.stdout


def evaluate(*words, jobs=1):
    printed = command("eval", *words, "--json", "--jobs", jobs)
    return json.loads(printed[printed.index("{") :])  # Click before 8.2 mixes stderr in.


def stripe(left, right):
    mask = np.zeros((40, 50), bool)
    mask[10:20, left:right] = True
    return mask


@pytest.fixture
def davis(tmp_path):
    """Two sequences of five frames, whose ready masks have J = 1/2 and 1 on the frames that are scored."""
    for name, mask in (("one", stripe(20, 50)), ("tennis", stripe(10, 40))):
        save(tmp_path / "JPEGImages/480p" / name, "{:05}.jpg", np.zeros((5, 40, 50, 3), np.uint8))
        save(tmp_path / "Annotations/480p" / name, "{:05}.png", [stripe(10, 40)] * 5)
        save(tmp_path / "masks" / name, "{:05}.png", [stripe(0, 0), mask, mask, mask, stripe(0, 0)])
    return tmp_path


def test_davis_scores_ready_masks_without_the_first_and_last_frame(davis):
    report = evaluate("davis", davis, "--masks", davis / "masks")
    one, tennis = report["clips"].values()
    assert (one["J mean"], one["J recall"], one["J decay"], one["T mean"]) == (0.5, 0, 0, 0)
    assert (tennis["J mean"], tennis["F mean"], tennis["T mean"]) == (1, 1, None)
    assert report["overall"]["J mean"] == 0.75
    assert re.search(
        r"overall +\| +0\.750", command("eval", "davis", davis, "--masks", davis / "masks", "--jobs", 1)
    )


@pytest.mark.slow
def test_two_jobs_score_as_one(davis):
    words = "davis", davis, "--masks", davis / "masks"
    assert evaluate(*words, jobs=2) == evaluate(*words)


@pytest.mark.parametrize("mode", ["1", "L", "LA", "P", "RGB", "RGBA", "I;16"])
def test_masks_of_any_picture_type_and_numbering_score_the_same(davis, mode):
    folder = davis / "other/one"
    folder.mkdir(parents=True)
    image = Image.fromarray(stripe(20, 50).astype(np.uint8) * (255 if mode == "1" else 1)).convert(mode)
    for number in range(8, 13):
        image.save(folder / f"mask-{number}.PNG")
    (folder / "._mask-8.PNG").write_text("resource fork")
    assert evaluate("davis", davis, "--masks", davis / "other")["overall"]["J mean"] == 0.5


@pytest.mark.parametrize(
    ("folder", "line"),
    [("480p", "/JPEGImages/480p/one/00000.jpg /Annotations/480p/one/00000.png "), ("2016", "one")],
)
def test_davis_image_sets(davis, folder, line):
    (davis / "ImageSets" / folder).mkdir(parents=True)
    (davis / "ImageSets" / folder / "val.txt").write_text(f"\ufeff{line}\r\n", encoding="utf-8")
    assert list(evaluate("davis", davis, "--masks", davis / "masks", "--split", "val")["clips"]) == ["one"]


def test_a_preset_scores_what_a_segmenter_gives(tmp_path):
    shots = film([BALL], seconds=0.5, fps=24)
    save(tmp_path / "JPEGImages/480p/ball", "{:05}.png", (shot.frame for shot in shots))
    save(tmp_path / "Annotations/480p/ball", "{:05}.png", (shot.mask for shot in shots))
    expected = mean_j(watch(shots, preset="fast", sensitivity=0.7)[1:-1])
    report = evaluate("davis", tmp_path, "--preset", "fast", "--set", "sensitivity=0.7")
    assert 0 < expected == pytest.approx(report["overall"]["J mean"])


@pytest.mark.slow
def test_the_masks_that_run_writes_can_be_scored(tmp_path):
    shots = film([BALL], seconds=0.5)
    save(tmp_path / "ball/input", "in{:06}.png", (shot.frame for shot in shots), 1)
    save(tmp_path / "ball/groundtruth", "gt{:06}.png", (shot.mask for shot in shots), 1)
    words = ["run", tmp_path / "ball/input", "--masks", tmp_path / "masks/ball"]
    subprocess.run([sys.executable, "-m", "streamseg", *words], check=True)
    pairs = [(result.labels > 0, shot.mask) for shot, result in watch(shots)]
    recall = sum((found & true).sum() for found, true in pairs) / sum(true.sum() for _, true in pairs)
    report = evaluate("cdnet", tmp_path, "--masks", tmp_path / "masks")
    assert 0 < recall == pytest.approx(report["overall"]["recall"], abs=0.01)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda root: (root / "masks/one/00002.png").unlink(), "no mask for frame 2"),
        (lambda root: (root / "masks/one/00002.png").write_text("?"), "cannot read .*00002.png"),
        (lambda root: save(root / "masks/one", "{:05}.png", [np.ones((4, 6), bool)], 2), "6x4 .* 50x40"),
        (lambda root: save(root / "masks/one", "copy{}.png", [stripe(0, 1)], 2), "same frame number"),
        (lambda root: (root / "Annotations/480p/one/00003.png").unlink(), "no annotation for frame 3"),
        (lambda root: shutil.rmtree(root / "Annotations"), "not in the DAVIS layout"),
        (lambda root: shutil.rmtree(root / "masks"), "no folder of masks"),
    ],
)
def test_a_damaged_data_set_is_named(davis, damage, message):
    damage(davis)
    with pytest.raises(streamseg.SourceError, match=message):
        evaluate("davis", davis, "--masks", davis / "masks")


def test_conflicting_or_unknown_choices_are_refused(davis):
    with pytest.raises(streamseg.ConfigError, match="--masks"):
        evaluate("davis", davis, "--masks", davis / "masks", "--preset", "fast")
    with pytest.raises(streamseg.SourceError, match="'two'"):
        evaluate("davis", davis, "--clip", "two")
    with pytest.raises(streamseg.SourceError, match="CDnet layout"):
        evaluate("cdnet", davis)


def write_video(root, name, truths, masks, span):
    folder = root / "data" / name
    save(folder / "input", "in{:06}.jpg", np.zeros((len(truths), 40, 50, 3), np.uint8), 1)
    save(folder / "groundtruth", "gt{:06}.png", truths, 1)
    save(root / "masks" / name, "bin{:06}.png", masks, 1)
    (folder / "temporalROI.txt").write_text(span)
    return folder


def test_cdnet_counts_only_scored_pixels_and_frames(tmp_path):
    truth = np.zeros((40, 50), np.uint8)
    truth[:] = np.repeat([255, 255, 50, 85, 170, 0, 0, 0, 0, 255], 5)
    # The mask has 50 hits, 50 pixels on shadow, 100 unscored, 200 on background and 50 outside the region.
    masks = [stripe(0, 0), stripe(5, 50), stripe(5, 50), stripe(0, 0)]
    road = write_video(tmp_path, "baseline/road", [truth] * 4, masks, "2 3\r\n")
    cv2.imwrite(str(road / "ROI.bmp"), np.pad(np.full((40, 45, 3), 255, np.uint8), ((0, 0), (0, 5), (0, 0))))
    # 0.2% of the picture is four pixels, and the last frame has no scored pixel.
    specks = [np.arange(2000).reshape(40, 50) < count for count in (0, 4, 5, 0, 900)]
    write_video(tmp_path, "empty/room", [truth * 0] * 4 + [truth * 0 + 85], specks, "1 5")

    report = evaluate("cdnet", tmp_path / "data", "--masks", tmp_path / "masks")
    pixels = {"F": 2 * 50 / (300 + 400), "precision": 50 / 300, "recall": 50 / 400}
    alarms = {"false alarms": 0.25, "known": 1}
    assert report["clips"]["baseline/road"] == pytest.approx(
        pixels | {"false alarms": None, "known": None, "false all-clear": 0}
    )
    assert report["categories"]["empty"] == dict.fromkeys([*pixels, "false all-clear"]) | alarms
    assert report["overall"] == pytest.approx(pixels | alarms | {"false all-clear": 0})
    for root in (road, road.parent):
        assert evaluate("cdnet", root, "--masks", tmp_path / "masks/baseline")["clips"].keys() == {"road"}
    assert evaluate("cdnet", tmp_path / "data", "--clip", "empty")["overall"]["false alarms"] == 0


def test_a_video_with_boxes_alone_is_scored_beside_one_with_masks(tmp_path):
    shots = film([BALL], seconds=0.7, size=(214, 120))
    for name in ("boxes", "masks"):
        save(tmp_path / name / "input", "in{:06}.png", (shot.frame for shot in shots), 1)
    save(tmp_path / "masks/groundtruth", "gt{:06}.png", (shot.mask for shot in shots), 1)
    boxes = (cv2.boundingRect(shot.mask.astype(np.uint8)) for shot in shots)
    rows = (f"{number},{x},{y},{x + w},{y + h}" for number, (x, y, w, h) in enumerate(boxes, 1))
    (tmp_path / "boxes/boxes.csv").write_text("\n".join(["frame,x0,y0,x1,y1", *rows]))
    report = evaluate("cdnet", tmp_path)
    assert report["overall"]["followed"] == report["clips"]["boxes"]["followed"] > 0.5
    assert report["overall"]["F"] == report["clips"]["masks"]["F"] > 0


@pytest.mark.parametrize(
    ("file", "text"), [("temporalROI.txt", "1"), ("fps.txt", "fast"), ("fps.txt", "1/0")]
)
def test_cdnet_names_a_malformed_text_file(tmp_path, file, text):
    folder = write_video(tmp_path, "road", [stripe(0, 9)] * 2, [], "1 2")
    (folder / file).write_text(text)
    with pytest.raises(streamseg.SourceError, match=file):
        evaluate("cdnet", folder)


@pytest.mark.parametrize("name", SUBTRACTORS)
def test_the_subtractors_find_a_ball_before_a_fixed_camera(name):
    subtractor = Subtractor(SUBTRACTORS[name]())
    for shot in film(seconds=2):
        subtractor.update(shot.frame)
    shot = film([BALL], seconds=0.04)[0]
    mask = subtractor.update(shot.frame).mask
    assert mask[shot.mask].mean() > 0.6
    assert mask[~shot.mask].mean() < 0.01


@pytest.mark.slow
def test_demo_replaces_its_video_and_prints_speed_and_j(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "streamseg-demo.mp4").write_text("old")
    output = command("demo", "--duration", 0.5)
    assert float(re.search(r"([\d.]+) frames/s", output)[1]) > 0
    assert 0.1 < float(re.search(r"J = ([\d.]+)", output)[1]) < 1
    results = streamseg.segment("streamseg-demo.mp4", masks=False, clusters=False)
    assert [result.frame.shape for result in results] == [(480, 854, 3)] * 15


@pytest.mark.skipif(sys.platform == "win32", reason="sends SIGINT")
@pytest.mark.slow
def test_demo_serves_the_preview_until_stopped(tmp_path):
    words = [sys.executable, "-m", "streamseg", "demo", "--preview", "--port", "0"]
    with subprocess.Popen(words, cwd=tmp_path, stderr=subprocess.PIPE, text=True) as process:
        try:
            url = next(found[0] for line in process.stderr if (found := re.search(r"http://\S+", line)))
            with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url, timeout=30) as page:
                assert b"streamseg" in page.read()
            process.send_signal(signal.SIGINT)
            assert "Traceback" not in process.communicate(timeout=60)[1]
        finally:
            process.kill()
    assert not list(tmp_path.iterdir())


def test_bench_accounts_for_the_whole_time():
    output = command("bench", "--max-frames", 8, "--preset", "fast")
    assert "8 frames of 854x480" in output
    stages = [float(ms) for ms in re.findall(r"([\d.]+) \| +\d+%", output)]
    ours, theirs = (float(re.search(rf"\| {name} +\| +([\d.]+)", output)[1]) for name in ("fast", "MOG2"))
    assert sum(stages) == pytest.approx(ours, abs=0.1)
    assert float(re.search(r"([\d.]+)x MOG2", output)[1]) == pytest.approx(ours / theirs, abs=0.02)


@pytest.mark.slow
def test_warmup_leaves_nothing_to_compile():
    script = """
from numba.core import event
import streamseg
from streamseg.cli import app
from streamseg.scene import Scene

app(["warmup"], standalone_mode=False)
shots = list(Scene((320, 180), duration=0.5))
with event.install_recorder("numba:compiler_lock") as recorder:
    for preset in ("default", "fast", "paper"):
        segmenter = streamseg.Segmenter(preset)
        for shot in shots:
            result = segmenter.update(shot.frame)
            result.mask, result.labels, result.objects, result.clusters.regions, result.clusters.summaries
print("compilations:", len(recorder.buffer))
"""
    output = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert output.endswith("compilations: 0\n")
