"""The clusters' measures, the baselines, `streamseg eval camvid` and the benchmark built on them."""

import json
import math
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest
from typer.testing import CliRunner

from footage import BALL, PAN, film, save
from streamseg import StreamsegError
from streamseg.cli import app
from streamseg.clusters.result import Clusters
from streamseg.evaluation import baselines, camvid
from streamseg.evaluation import camvid_measures as measures
from streamseg.frames.picture import Picture


def points_only(points, labels, ids=None, step=(0, 0), shape=(60, 80)):
    points = np.array(points, np.float32)
    ids = np.arange(len(points)) if ids is None else np.array(ids)
    return Clusters(shape, points, np.array(labels), ids, np.stack((points - step, points), axis=1))


def test_objects_are_8_connected_regions_of_one_class():
    objects = measures.objects_of(np.array([[0, 3, 11, 0], [3, 0, 11, 0]]))
    assert objects.tolist() == [[1, 2, 0, 3], [2, 1, 0, 3]]


def test_eq_8_and_9_match_their_definition_by_sets():
    rng = np.random.default_rng(1)
    objects = np.kron(rng.integers(0, 5, (4, 4)), np.ones((10, 10), int))
    points = rng.uniform(0, 39, (300, 2))
    labels = (points[:, 0] // 7 * 10 + points[:, 1] // 9).astype(int)

    def under(point):
        return objects[round(point[1]), round(point[0])]

    scored = [i for i in range(300) if under(points[i])]
    truth = [{i for i in scored if under(points[i]) == n} for n in range(1, 5)]
    given = [{i for i in scored if under(points[labels == labels[i]].mean(axis=0)) == n} for n in range(1, 5)]
    completeness = sum(len(a & b) for a, b in zip(given, truth, strict=True)) / len(scored)
    error = sum(len(a ^ b) for a, b in zip(given, truth, strict=True)) / len(scored)
    assert 1 - completeness < error < 2 * (1 - completeness)
    assert measures.completeness_and_error(points, labels, objects) == pytest.approx((completeness, error))


def test_the_rand_index_leaves_out_unlabelled_pixels():
    objects = np.kron([[1, 1, 2, 2, 0]], np.ones((8, 8), int))
    assert measures.rand_index(np.array([[7, 7, 4, 4, 7]]), objects) == 1
    assert measures.rand_index(np.array([[7, 7, 4, 5, 7]]), objects) == pytest.approx(4 / 7)
    assert math.isnan(measures.rand_index(np.array([[7, 7, 4, 4, 7]]), objects * 0))


def test_coverage_survival_and_constancy():
    before = points_only([(1, 1), (2, 2), (79, 59), (15, 1)], [1, 1, 2, 2])
    assert measures.coverage(before) == pytest.approx(3 / 48)
    now = points_only([(0, 0)] * 4, [1, 2, 9, 9], ids=[1, 2, 3, 4])
    assert measures.survival_and_constancy(before, now) == pytest.approx((3 / 4, 2 / 3))


def test_each_baseline_parts_two_plain_groups_at_some_setting():
    rng = np.random.default_rng(0)
    side = np.repeat([0, 1], 40)
    steps = np.where(side[:, None], (0, 5), (1, 0)) + rng.normal(0, 0.05, (80, 2))
    clusters = points_only(rng.uniform((0, 0), (25, 59), (80, 2)) + side[:, None] * (50, 0), side, step=steps)
    frame = np.zeros((60, 80, 3), np.uint8)
    frame[:, 40:] = 200
    vectors = baselines.features(Picture.from_frame(frame, 320), clusters)
    assert vectors.shape == (80, 8)
    right = {
        method
        for method, _, labels in baselines.point_baselines(vectors)
        if np.array_equal(labels != labels[0], side) and len(set(labels)) == 2
    }
    assert right == {"K-Means-8D", "EM-8D", "DBSCAN"}
    assert (side[baselines.nearest_points(clusters, measures.GRID)][:, [0, -1]] == (0, 1)).all()


def test_one_setting_is_chosen_for_all_frames():
    frames = [
        {("m", "a"): {"adjusted Rand index": a}, ("m", "b"): {"adjusted Rand index": b}}
        for a, b in ((0.9, 0.5), (0.1, 0.7))
    ]
    best = camvid.best_settings(frames)["m"]
    assert (best.setting, best.text("adjusted Rand index")) == ("b", "0.600 (0.100)")


@pytest.fixture
def data(tmp_path):
    shots = film([BALL], PAN, 1)[:6]
    save(tmp_path / "camvid/val", "park_f{:05}.png", (shot.frame for shot in shots))
    (tmp_path / "camvid/valannot").mkdir()
    for number, shot in enumerate(shots):
        cv2.imwrite(str(tmp_path / f"camvid/valannot/park_f{number:05}.png"), shot.mask.astype(np.uint8))
    save(tmp_path / "davis/JPEGImages/480p/park", "{:05}.jpg", (shot.frame for shot in shots))
    save(tmp_path / "davis/Annotations/480p/park", "{:05}.png", (shot.mask for shot in shots))
    return tmp_path


def evaluate(data, *words):
    words = ["eval", "camvid", data / "camvid", *words]
    return CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False).stdout


@pytest.mark.slow
def test_the_command_scores_every_method_and_plots_them(data):
    report = json.loads(evaluate(data, "--json", "--plot", data / "plot.png"))
    assert list(report) == ["streamseg", "K-Means-8D", "EM-8D", "DBSCAN", "three bands", "Felzenszwalb"]
    assert (report["three bands"]["mean"]["clusters"], report["three bands"]["spread"]["clusters"]) == (3, 0)
    assert cv2.imread(str(data / "plot.png")).std() > 10
    table = evaluate(data, "--no-baselines")
    assert f"{report['streamseg']['mean']['adjusted Rand index']:.3f} (" in table
    assert "DBSCAN" not in table


def test_black_frames_are_scored_without_points(data):
    for path in (data / "camvid/val").iterdir():
        cv2.imwrite(str(path), cv2.imread(str(path)) * 0)
    ours = json.loads(evaluate(data, "--json"))["streamseg"]["mean"]
    assert (ours["points"], ours["completeness"], ours["adjusted Rand index"]) == (0, None, 0)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda path: path.unlink(), "cannot read .*park_f00004"),
        (lambda path: cv2.imwrite(str(path), np.zeros((9, 9), np.uint8)), "not of its picture's size"),
        (lambda path: cv2.imwrite(str(path), cv2.imread(str(path)) + 128), "class numbers"),
        (lambda path: path.parent.rename(path.parent.with_name("labels")), "not in the CamVid layout"),
    ],
)
def test_bad_labels_are_named(data, spoil, message):
    spoil(data / "camvid/valannot/park_f00004.png")
    with pytest.raises(StreamsegError, match=message):
        evaluate(data, "--no-baselines")


@pytest.mark.slow
def test_the_benchmark_agrees_with_the_command(data):
    script = Path(__file__).parents[2] / "benchmarks/clusters.py"
    output = subprocess.check_output(
        [sys.executable, script, data, "--only=presets", "--only=objects"], text=True
    )
    ours = json.loads(evaluate(data, "--json", "--no-baselines"))["streamseg"]["mean"]
    rows = [row.split("|") for row in output.splitlines() if row.startswith("| default ")]
    assert rows[0][2].split()[0] == f"{ours['completeness']:.3f}"
    assert float(rows[1][2]) > 0.5, "the ball is a cluster"
