"""The accuracy and speed benchmarks, on a tiny generated data folder."""

import json
import re
import subprocess
import sys
from pathlib import Path

import cv2
import pytest

from footage import BALL, FIXED, PAN, film, save
from streamseg import load_config
from streamseg.evaluation import cdnet, davis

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
    return root


@pytest.fixture(scope="module")
def accuracy(data):
    return script("accuracy.py", data, "--set", "working_size=100", "--out", data / "out")


def test_accuracy_agrees_with_the_evaluators(data, accuracy):
    a, b = (davis.evaluate(clip, load_config())["J mean"] for clip in davis.find_clips(data / "davis"))
    tuning, confirming, both = cells(accuracy, "DAVIS, mean J")
    assert [float(row[0]) for row in (tuning, confirming, both)] == pytest.approx(
        [a, b, (a + b) / 2], abs=1e-3
    )
    assert both[1] != both[0]
    fixed = cdnet.evaluate(cdnet.find_clips(data / "fixed")[0], load_config())["F"]
    assert json.loads((data / "out/accuracy.json").read_text())["default"]["fixed"]["park"]["F"] == fixed
    assert float(cells(accuracy, "still scenes, false alarms")[-1][2]) > 0.5, "MOG2 cannot follow a pan"
    assert cv2.imread(str(data / "out/default-davis-1.png")).shape == (450, 1600, 3)


@pytest.mark.usefixtures("accuracy")
def test_speed_reports_against_its_targets(data):
    sections = ["davis", "fixed", "threads", "length", "superpixels", "mixture", "plot"]
    output = script("speed.py", data, "--effort", "0.05", "--out", data / "out", "--sections", *sections)
    assert re.findall(r"(\w+) \(took", output) == sections
    ratio, *target, verdict = cells(output, "default, DAVIS, against MOG2")[0]
    assert target == ["at", "most", "1.25x"]
    assert ratio == "1.25x" or (verdict == "met") == (float(ratio[:-1]) < 1.25)
