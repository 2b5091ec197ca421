"""The accuracy and speed benchmarks, on a tiny generated data folder."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import cv2
import pytest

from footage import BALL, FIXED, PAN, SIZE, film, mean_j, save, watch
from streamseg import load_config
from streamseg.evaluation import cdnet, davis
from streamseg.foreground.perceptron import load_model

pytestmark = pytest.mark.slow
BENCHMARKS = Path(__file__).parents[2] / "benchmarks"


def script(name, *words):
    return subprocess.check_output([sys.executable, BENCHMARKS / name, *words], text=True)


def cells(output, title):
    """The cells after the title, in each row that has it."""
    return [
        row.replace("|", " ").split() for row in re.findall(rf"^\| {re.escape(title)} +\|(.*)", output, re.M)
    ]


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    root = tmp_path_factory.mktemp("data")
    for name, camera in (("a", FIXED), ("b", PAN)):
        shots = film([BALL], camera, 0.4)
        save(root / "davis/JPEGImages/480p" / name, "{:05}.jpg", (shot.frame for shot in shots))
        save(root / "davis/Annotations/480p" / name, "{:05}.png", (shot.mask for shot in shots))
    for group, things, camera in (("fixed", [BALL], FIXED), ("parallax", [BALL], PAN), ("still", [], PAN)):
        shots = film(things, camera, 0.4)
        save(root / group / "park/input", "in{:06}.jpg", (shot.frame for shot in shots), 1)
        save(root / group / "park/groundtruth", "gt{:06}.png", (shot.mask for shot in shots), 1)
    (root / "cases").mkdir()
    for name in ("headlights", "fast-car"):
        shots = film([BALL], FIXED, 0.7)
        writer = cv2.VideoWriter(str(root / f"cases/{name}.avi"), cv2.VideoWriter.fourcc(*"MJPG"), 30, SIZE)
        for shot in shots:
            writer.write(shot.frame)
        writer.release()
    x, y, w, h = cv2.boundingRect(shots[-1].mask.astype("uint8"))
    rows = f"frame,x0,y0,x1,y1\n{len(shots) - 1},{x},{y},{x + w},{y + h}\n9,0,0,9,9\n"
    (root / "cases/fast-car.boxes.csv").write_text(rows)
    return root


@pytest.fixture(scope="module")
def accuracy(data):
    return script(
        "accuracy.py", data, "--set", "working_size=100", "--cases", data / "cases", "--out", data / "out"
    )


def test_accuracy_agrees_with_the_evaluators(data, accuracy):
    a, b = (davis.evaluate(clip, load_config())["J mean"] for clip in davis.find_clips(data / "davis"))
    (means,) = cells(accuracy, "davis, J")
    assert float(means[0]) == pytest.approx((a + b) / 2, abs=1e-3)
    assert means[1] != means[0]
    fixed = cdnet.evaluate(cdnet.find_clips(data / "fixed")[0], load_config())["F"]
    assert json.loads((data / "out/accuracy.json").read_text())["default"]["fixed"]["park"]["F"] == fixed
    assert float(cells(accuracy, "still, false alarms")[-1][2]) > 0.5, "MOG2 cannot follow a pan"
    assert cv2.imread(str(data / "out/default-davis-1.png")).shape == (450, 1600, 3)


def test_cases_are_right_or_wrong_with_their_counts(accuracy):
    assert cells(accuracy, "headlights")[0][:3] == ["no", "object", "WRONG:"]
    assert cells(accuracy, "fast-car")[0][3:7] == ["right:", "1", "of", "2"]


def test_the_peers_scores_are_kept(data, accuracy, tmp_path):
    shutil.copytree(data / "out/peers", tmp_path / "peers")
    again = script("accuracy.py", data, "--presets", "--no-peers", "--out", tmp_path)
    assert cells(again, "fixed, F")[0] == cells(accuracy, "fixed, F")[0][2:]


@pytest.mark.usefixtures("accuracy")
def test_speed_reports_against_its_targets(data):
    sections = ["davis", "fixed", "threads", "length", "superpixels", "mixture", "plot"]
    output = script("speed.py", data, "--effort", "0.05", "--out", data / "out", "--sections", *sections)
    assert re.findall(r"(\w+) \(took", output) == sections
    ratio, *target, verdict = cells(output, "default, DAVIS, against MOG2")[0]
    assert target == ["at", "most", "0.75x"]
    assert ratio == "0.75x" or (verdict == "met") == (float(ratio[:-1]) < 0.75)


def test_the_fit_gives_a_model_that_finds_things_and_folds_for_the_benchmark(data, tmp_path):
    said = script(
        "fit.py", data, "--out", tmp_path, "--model", tmp_path / "all.json", "--rounds", "0", "--worth"
    )
    folds = json.loads((tmp_path / "folds.json").read_text())
    assert set(folds) == {"davis/a", "davis/b", "fixed/park", "parallax/park", "still/park"}
    assert folds["davis/a"] != folds["davis/b"]
    assert len(cells(said, "context")) == 3
    assert mean_j(watch(film([BALL], seconds=0.6), model=tmp_path / "all.json")[8:]) > 0.5
    # A fold has seen too few takes here to be any good, but it is a model of its own.
    whole, fold = (load_model(tmp_path / name) for name in ("all.json", folds["davis/a"]))
    assert fold.motion.inputs == whole.motion.inputs
    assert (fold.motion.direct != whole.motion.direct).any()
