"""What a Segmenter's clusters promise, on generated footage."""

import functools
import itertools
import pickle

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from footage import BALL, FIXED, PAN, film, watch
from patchwork import cut_up
from streamseg import Segmenter, load_config
from streamseg.clusters.clusterer import Clusterer
from streamseg.config import PRESETS
from streamseg.evaluation import camvid_measures as measures
from streamseg.evaluation.measures import jaccard
from streamseg.frames.picture import Picture
from streamseg.geometry.result import Geometry
from streamseg.objects.result import Foreground
from streamseg.scene.drive import Block, Drive


@functools.cache
def run(preset, masks=True):
    return watch(film([BALL], PAN, 0.7), preset=preset, masks=masks)


def best_cluster(result, truth):
    regions = result.clusters.regions
    return max(result.clusters.summaries, key=lambda cluster: jaccard(regions == cluster.id, truth))


def check_consistency(clusters, history=3):
    count, (height, width) = len(clusters.ids), clusters.shape
    assert clusters.points.dtype == clusters.trails.dtype == np.float32
    assert clusters.trails.shape == (count, history, 2)
    assert clusters.regions.shape == (height, width)
    assert np.isfinite(clusters.trails).all()
    assert len(set(clusters.ids)) == count
    np.testing.assert_array_equal(clusters.trails[:, -1], clusters.points)
    np.testing.assert_array_equal(measures.at_points(clusters.regions, clusters.points), clusters.labels)
    assert [cluster.id for cluster in clusters.summaries] == sorted(set(clusters.labels))
    for cluster in clusters.summaries:
        points = clusters.points[clusters.labels == cluster.id]
        x0, y0, x1, y1 = cluster.box
        assert cluster.size == len(points)
        assert cluster.centroid == pytest.approx(points.mean(axis=0), abs=0.01)
        assert 0 <= x0 < x1 <= width
        assert 0 <= y0 < y1 <= height
        assert ((points >= (x0, y0)) & (points < (x1, y1))).all()
        assert cluster.hoof.shape == (history, 30)
        assert set(cluster.hoof.sum(axis=1).round(3)) <= {0, 1}
        assert np.isfinite(cluster.velocity).all()


@pytest.mark.parametrize("preset", ["default", "fast", pytest.param("paper", marks=pytest.mark.slow)])
def test_points_regions_and_summaries_agree(preset):
    for _, result in run(preset)[::5]:
        assert len(result.clusters.points) > 100
        check_consistency(result.clusters)


@pytest.mark.slow
@settings(derandomize=True, max_examples=20, deadline=None)
@given(
    st.sampled_from(PRESETS), st.integers(1, 300), st.integers(1, 300), st.integers(1, 5), st.integers(1, 9)
)
def test_any_size_and_texture_gives_consistent_clusters(preset, width, height, history, grain):
    segmenter = Segmenter(preset, history=history, masks=False, working_size=96, superpixels=200)
    noise = np.random.default_rng(width).integers(
        0, 256, (height // grain + 1, width // grain + 1, 3), np.uint8
    )
    for step in range(3):
        frame = np.roll(cv2.resize(noise, (width, height)), 2 * step, axis=1)
        check_consistency(segmenter.update(frame).clusters, history)


@pytest.mark.parametrize("preset", ["default", "fast"])
def test_clusters_are_few_spread_out_and_steady(preset):
    found = [result.clusters for _, result in run(preset)]
    assert all(2 < len(np.unique(clusters.regions)) <= 40 for clusters in found)
    assert min(map(measures.coverage, found)) > 0.6
    lasting = [measures.survival_and_constancy(*pair) for pair in itertools.pairwise(found)]
    assert (np.mean(lasting, axis=0) > 0.9).all()


@pytest.mark.parametrize("preset", ["default", "fast"])
def test_a_moving_thing_is_one_lasting_cluster_on_its_object(preset):
    ids = set()
    for shot, result in run(preset)[-8:]:
        ball = best_cluster(result, shot.mask)
        ids.add(ball.id)
        assert jaccard(result.clusters.regions == ball.id, shot.mask) > 0.7
        assert ball.object_id == np.median(result.labels[shot.mask]) > 0
        assert max(result.clusters.summaries, key=lambda cluster: cluster.size).object_id is None
    assert len(ids) == 1


def test_a_pan_shows_in_each_clusters_velocity_and_hoof():
    texture = film([], FIXED, 0.1, (700, 400))[0].frame
    segmenter = Segmenter(masks=False)
    for step in range(5):
        clusters = segmenter.update(texture[2 * step :][:360, 6 * step :][:, :640], step / 10).clusters
    largest = max(clusters.summaries, key=lambda cluster: cluster.size)
    assert largest.velocity == pytest.approx((-60, -20), abs=4)
    assert largest.hoof.argmax(axis=1).tolist() == [16] * 3, "198 degrees, in bins of 12"


def test_motion_alone_parts_a_thing_from_a_background_of_its_own_texture():
    noise = np.random.default_rng(0).integers(0, 256, (100, 80), np.uint8)
    texture = cv2.resize(noise, (240, 300), interpolation=cv2.INTER_CUBIC)

    def fit(**settings):
        segmenter, fits = Segmenter(masks=False, superpixels=800, **settings), []
        for step in range(10):
            frame, truth = texture[:180].copy(), np.zeros((180, 240), bool)
            truth[50:130, 40 + 3 * step :][:, :80] = True
            frame[truth] = texture[200:280, :80].ravel()
            result = segmenter.update(frame)
            fits.append(jaccard(result.clusters.regions == best_cluster(result, truth).id, truth))
        return np.median(fits[1:])

    assert fit() > 0.5 > fit(merge_motion=0, merge_hoof=0)


def test_grain_alone_parts_two_still_surfaces():
    y, x = np.mgrid[:160, :240]
    stripes = 128 + 40 * np.sin(1.5 * np.where(x < 120, x, y))
    result = Segmenter(superpixels=400).update(np.random.default_rng(0).normal(stripes, 3).astype(np.uint8))
    assert jaccard(result.clusters.regions == best_cluster(result, x < 120).id, x < 120) > 0.9


def planks(height=120, width=200):
    """A wall over a floor whose boards run towards a vanishing point."""
    y, x = np.mgrid[:height, :width]
    boards = 12 * np.sin(60 * np.arctan2(x - width / 2, y))
    frame = np.where(y[..., None] < 50, (200, 190, 180), boards[..., None] + (60, 100, 150))
    return np.random.default_rng(0).normal(frame, 2).astype(np.uint8), y > 55


@pytest.mark.parametrize("masks", [True, False])
def test_a_floor_is_one_cluster_and_a_passer_by_does_not_rename_it(masks):
    room, floor = planks()
    coat = cv2.resize(np.random.default_rng(1).integers(0, 90, (20, 5, 3), np.uint8), (24, 95))
    segmenter, seen = Segmenter(masks=masks, superpixels=500), []
    for x in (*[-30] * 8, *range(-20, 230, 7)):
        frame = np.pad(room, ((0, 0), (30, 60), (0, 0)))
        frame[25:, 30 + x :][:, :24] = coat
        regions = segmenter.update(frame[:, 30:-60], len(seen) / 10).clusters.regions
        seen.append(regions[floor & (np.abs(np.arange(200) - x - 12) > 22)])
    name = np.bincount(seen[0]).argmax()
    shares = [np.mean(ids == name) for ids in seen]
    assert shares[0] > 0.97
    assert min(shares) > 0.8
    assert shares[-1] > 0.97


@pytest.mark.parametrize("at_rest", [False, True])
@pytest.mark.parametrize("limit", [0.23, 100])
def test_no_cluster_spans_the_ground_and_what_stands_on_it_however_alike_they_look(limit, at_rest):
    """The ground becomes known only after all has been one cluster."""
    bgr = np.random.default_rng(0).normal(120, 4, (120, 200, 3)).astype(np.uint8)
    picture, superpixels = Picture.from_frame(bgr, 256), cut_up(bgr, 400)
    ground = np.zeros((120, 200), bool)
    ground[50:], ground[70:100, 80:120] = True, False
    still = np.zeros((120, 200, 2), np.float32), np.zeros((len(superpixels), 2), np.float32)
    clusterer, nothing = Clusterer(load_config(merge_limit=limit)), Foreground.empty((120, 200), (120, 200))
    seen = [
        clusterer.update(picture, superpixels, *still, nothing, 0.5, Geometry(ground=known), at_rest).regions
        for known in (None, None, None, ground, ground, ground)
    ]
    assert len(np.unique(seen[2])) == 1
    inner = [cv2.erode(side.view(np.uint8), np.ones((15, 15))) > 0 for side in (ground, ~ground)]
    for regions in seen[3:]:
        assert not set(regions[inner[0]]) & set(regions[inner[1]])


def test_a_parked_car_is_apart_from_the_ground_and_has_its_time_to_contact():
    shots = list(Drive([Block((1.6, 13))], size=(320, 180), duration=1))
    shot, result = watch(shots)[-1]
    regions, summaries = result.clusters.regions, result.clusters.summaries
    grounded = np.isin(regions, [cluster.id for cluster in summaries if cluster.ground])
    assert grounded[shot.ground].mean() > 0.75
    assert grounded[shot.labels > 0].mean() < 0.1
    car = best_cluster(result, shot.labels == 1)
    assert not car.ground
    assert car.time_to_contact == pytest.approx(np.median(shot.time_to_contact[regions == car.id]), rel=0.25)


@pytest.mark.parametrize("preset", PRESETS)
def test_black_flat_and_tiny_frames_have_no_points(preset):
    tiny = np.random.default_rng(0).integers(0, 256, (20, 24, 3), np.uint8)
    for frame in (np.zeros((90, 120), np.uint8), np.full((90, 120, 3), (9, 200, 77), np.uint8), tiny):
        segmenter = Segmenter(preset)
        for _ in range(2):
            clusters = segmenter.update(frame).clusters
            assert (len(clusters.points), clusters.summaries, clusters.regions.any()) == (0, (), False)


@pytest.mark.slow
@pytest.mark.parametrize("preset", PRESETS)
def test_a_pickled_copy_goes_on_alike_whatever_is_done_to_results(preset):
    segmenter = Segmenter(preset, masks=False)
    for shot, expected in run(preset, False)[:6]:
        clusters = segmenter.update(shot.frame, shot.timestamp).clusters
        for name in ("points", "labels", "ids", "trails", "regions"):
            np.testing.assert_array_equal(getattr(clusters, name), getattr(expected.clusters, name))
            getattr(clusters, name)[:] = 0
        segmenter = pickle.loads(pickle.dumps(segmenter))


def test_ids_are_not_used_again_after_a_restart():
    segmenter, frame = Segmenter(masks=False), run("default")[0][0].frame
    before = segmenter.update(frame).clusters
    segmenter.restart()
    after = segmenter.update(frame).clusters
    assert after.ids.min() > before.ids.max()
    assert after.regions.min() > before.regions.max()
