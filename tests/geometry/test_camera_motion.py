"""Dense flow, corner matches, the camera's field and parallax, on motions that are known exactly."""

import pickle

import cv2
import numpy as np
import pytest

from patchwork import photograph
from streamseg._support.quantile import quantile
from streamseg.frames.picture import Picture
from streamseg.geometry.camera import Camera, fit_camera, solve, terms
from streamseg.geometry.parallax import fit_parallax
from streamseg.motion.flow import OpticalFlow
from streamseg.motion.matches import match_corners

SHAPE = (120, 200)
POINTS = np.random.default_rng(0).random((400, 2)) * SHAPE[::-1]
ONES = np.ones(len(POINTS))
CENTRE = np.array([100.0, 60.0])


def shifted(step, shape=SHAPE):
    """A grey texture in which each pixel shows what lay `step` away in the unshifted one."""
    noise = np.random.default_rng(0).integers(256, size=(50, 70), dtype=np.uint8)
    texture = cv2.resize(noise, None, fx=5, fy=5, interpolation=cv2.INTER_CUBIC)
    matrix = np.array([[1, 0, 30.0 + step[0]], [0, 1, 30.0 + step[1]]])
    return cv2.warpAffine(texture, matrix, shape[::-1], flags=cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP)


def match(grey, previous, flow):
    return match_corners(Picture(np.dstack([grey] * 3), grey, grey.shape), previous, flow)


def jitter(size, seed=1):
    return np.random.default_rng(seed).normal(0, size, POINTS.shape)


@pytest.mark.parametrize("shape", [SHAPE, (121, 75), (40, 160)], ids=str)
@pytest.mark.parametrize("step", [(0, 0), (3, -2), (-1.5, 0.5)], ids=str)
def test_flow_leads_back_to_the_previous_frame(shape, step):
    flow = OpticalFlow(4, 0).update(shifted(step, shape), shifted((0, 0), shape), 0.04)
    assert (flow.shape, flow.dtype) == ((*shape, 2), np.float32)
    assert np.median(np.linalg.norm(flow - step, axis=2)) < 0.25


def test_flow_remembers_its_last_step_through_a_pickle_until_told_to_forget():
    first, second, third = (shifted((4 * index, 0)) for index in range(3))
    flow = OpticalFlow(4, 0)
    kept = flow.update(second, first, 0.04)
    before, copy, forgetful = kept.copy(), pickle.loads(pickle.dumps(flow)), pickle.loads(pickle.dumps(flow))
    forgetful.forget()
    later, fresh = flow.update(third, second, 0.04), OpticalFlow(4, 0).update(third, second, 0.04)
    assert np.array_equal(copy.update(third, second, 0.04), later)
    assert np.array_equal(forgetful.update(third, second, 0.04), fresh)
    assert not np.array_equal(later, fresh)
    assert np.array_equal(kept, before)


def test_matches_refine_a_rough_flow():
    rough = np.full((*SHAPE, 2), (2, -2), np.float32)
    matches = match(shifted((2.5, -1.25)), shifted((0, 0)), rough)
    assert len(matches.points) > 100
    assert np.quantile(np.linalg.norm(matches.steps - (2.5, -1.25), axis=1), 0.9) < 0.1
    assert np.median(matches.quality) > 0.8
    assert np.array_equal(matches.read(np.dstack(np.indices(SHAPE)[::-1])), matches.points)


def test_matches_with_another_scene_are_poor():
    other = photograph(*SHAPE)[..., 1].copy()
    assert np.median(match(shifted((0, 0)), other, np.zeros((*SHAPE, 2), np.float32)).quality) < 0.15


@pytest.mark.parametrize("textured", [0, 100])
def test_flat_cells_are_blanks(textured):
    grey = shifted((0, 0))
    grey[:, textured:] = 128
    matches = match(grey, grey, np.zeros((*SHAPE, 2), np.float32))
    assert bool(len(matches.points)) == bool(textured)
    assert (matches.points[:, 0] < textured + 5).all()
    assert (matches.blanks[:, 0] > textured).mean() > 0.9
    assert (matches.blanks < SHAPE[::-1]).all()


def test_terms_worked_case():
    assert terms(np.array([(150, 40)]), SHAPE)[0] == pytest.approx([1, 0.5, -0.2, 0.25, -0.1, 0.04])


@pytest.mark.parametrize(
    "matrix",
    [
        np.eye(3),
        [[1, 0, 7], [0, 1, -3], [0, 0, 1]],
        np.vstack([cv2.getRotationMatrix2D((80, 50), 1.5, 1.02), [0, 0, 1]]),
        [[1.01, 0, 3], [0.004, 1.005, 1], [6e-5, -2e-5, 1]],
    ],
    ids=["rest", "pan", "roll and zoom", "perspective"],
)
def test_the_camera_is_found_though_a_third_of_the_picture_moves(matrix):
    def steps_of(matrix):
        return cv2.perspectiveTransform(POINTS[None], np.array(matrix, float))[0] - POINTS

    truth = steps_of(matrix)
    mover = abs(POINTS[:, :1] - 90) < 33
    camera = fit_camera(POINTS, truth + jitter(0.05) + mover * (3, 2), ONES, SHAPE)
    assert abs(camera.at(POINTS) - truth).max() < 0.1
    assert abs(steps_of(camera.homography()) - truth).max() < 0.15


def test_weight_decides_which_motion_is_the_cameras():
    mover = np.arange(len(POINTS)) % 4 > 0
    steps = np.where(mover[:, None], (4.0, 0), (-1.0, 1))
    for weights, expected in [(ONES, (4, 0)), (np.where(mover, 0.05, 1), (-1, 1))]:
        assert abs(fit_camera(POINTS, steps, weights, SHAPE).at(POINTS) - expected).max() < 0.05


@pytest.mark.parametrize("points", [POINTS[:1], POINTS[:1].repeat(9, 0), POINTS[:9] * (1, 0)])
def test_too_few_or_collinear_matches_extrapolate_tamely(points):
    camera = fit_camera(points, np.full_like(points, 2), np.ones(len(points)), SHAPE)
    assert abs(camera.at(points) - 2).max() < 0.05
    assert abs(camera.at(POINTS)).max() < 4


def test_a_wild_field_still_gives_an_invertible_matrix():
    for coefficients in np.random.default_rng(0).normal(0, 300, (50, 6, 2)):
        assert np.isfinite(np.linalg.inv(Camera(SHAPE, coefficients).homography())).all()


@pytest.mark.parametrize("seed", range(20))
def test_quantile_equals_sorting(seed):
    rng = np.random.default_rng(seed)
    values, weights = rng.normal(size=1 + 3 * seed).round(seed % 3), rng.random(1 + 3 * seed)
    below = weights[values.argsort()].cumsum()
    for share in (0, 0.25, 0.5, 0.8, 1):
        expected = np.sort(values)[(below / below[-1]).searchsorted(share)]
        assert quantile(values, weights, float(share)) == expected


@pytest.mark.parametrize("ridge", [0.0, 0.5])
@pytest.mark.parametrize("size", [1, 3, 8])
def test_solve_equals_numpy(size, ridge):
    rng = np.random.default_rng(size)
    rows, sides = rng.normal(size=(20, size)), rng.normal(size=(size, 2))
    system = np.hstack([rows.T @ rows, sides])
    solve(system, ridge)
    assert system[:, size:] == pytest.approx(np.linalg.solve(rows.T @ rows + ridge * np.eye(size), sides))


def steps_back(points, depth, travel, turn=(0, 0, 0)):
    """The steps of still points, for a pinhole camera of focal length 200 that travels and turns."""
    rays = np.column_stack([(points - CENTRE) / 200, np.ones(len(points))])
    before = (rays * np.reshape(depth, (-1, 1)) + travel) @ cv2.Rodrigues(np.array(turn, float))[0].T
    return 200 * before[:, :2] / before[:, 2:] + CENTRE - points


def fitted(steps):
    return fit_parallax(fit_camera(POINTS, steps, ONES, SHAPE), POINTS, steps, ONES)


def unexplained(parallax, points, steps):
    return np.linalg.norm(parallax.nearest_still(points, steps) - steps, axis=1)


@pytest.mark.parametrize("turn", [(0, 0, 0), (0.004, -0.006, 0.003)], ids=["straight", "turning"])
def test_parallax_explains_still_points_and_not_one_that_leaves_its_line(turn):
    truth = steps_back(POINTS, np.random.default_rng(2).uniform(4, 20, len(POINTS)), (0.15, 0, 0), turn)
    parallax = fitted(truth + jitter(0.03))
    assert np.linalg.norm(parallax.camera.at(POINTS) - truth, axis=1).max() > 3
    assert np.quantile(unexplained(parallax, POINTS, truth), 0.9) < 0.05
    assert np.median(unexplained(parallax, POINTS, truth + np.array([0, 1.5]))) == pytest.approx(
        1.5, abs=0.05
    )
    assert unexplained(parallax, POINTS, truth + np.array([40, 0])).min() > 25
    assert parallax.ground == 0


def test_without_parallax_no_direction_is_excused():
    truth = steps_back(POINTS, 10, (0, 0, 0), (0, 0.01, 0))
    parallax = fitted(truth + jitter(0.03))
    for own in np.array([(2, 0), (0, 2), (-1.4, 1.4)]):
        assert unexplained(parallax, POINTS, truth + own).min() > 1.6


def test_driving_finds_the_epipole_and_a_car_that_keeps_its_distance():
    road = 1.5 * 200 / np.maximum(POINTS[:, 1] - 60, 1)
    depth = np.minimum(road, np.random.default_rng(2).uniform(8, 40, len(POINTS)))
    parallax = fitted(steps_back(POINTS, depth, (0.03, 0, 0.3)) + jitter(0.02))
    assert 100 * parallax.epipole[:2] / parallax.epipole[2] == pytest.approx((20, 0), abs=2)
    ahead = np.array([(120.0, 105.0)])
    road_step = steps_back(ahead, 1.5 * 200 / 45, (0.03, 0, 0.3))
    assert unexplained(parallax, ahead, road_step) < 0.05
    assert unexplained(parallax, ahead, 0 * ahead) > 0.4 * np.linalg.norm(road_step)


def test_with_few_matches_only_the_cameras_field_is_still():
    camera = fit_camera(POINTS, np.full_like(POINTS, 2), ONES, SHAPE)
    parallax = fit_parallax(camera, POINTS[:5], jitter(1)[:5], ONES[:5])
    assert abs(parallax.nearest_still(POINTS, jitter(3)) - 2).max() < 0.01


def test_quantile_returns_on_values_that_are_no_numbers():
    assert np.isnan(quantile(np.full(9, np.nan), np.ones(9), 0.5))
