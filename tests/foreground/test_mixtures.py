"""The colour mixtures, and the appearance term of Eq. 5."""

import numpy as np
import pytest
from scipy.stats import multivariate_normal
from sklearn.mixture import GaussianMixture

from patchwork import photograph
from streamseg.foreground.energy.mixtures import Appearance, Mixture

FLOOR = 4 * np.eye(3)


def blob(centre, count=300, seed=0):
    shape = np.array([[6, 2, 0], [0, 4, 1], [0, 0, 3]])
    return (centre + np.random.default_rng(seed).normal(size=(count, 3)) @ shape).astype(np.float32)


def gaussian(colours, weights=None):
    covariance = np.cov(colours.T, aweights=weights, bias=True) + FLOOR
    return multivariate_normal(np.average(colours, 0, weights), covariance)


def test_one_component_is_the_gaussian_of_all_samples_with_faded_weights():
    old, new = blob((90, 100, 110)), blob((110, 100, 80), seed=1)
    weights = np.random.default_rng(2).random(300)
    mixture = Mixture(1)
    mixture.learn(old, weights)
    mixture.fade(0.25)
    mixture.learn(new, weights)
    expected = gaussian(np.vstack([old, new]), np.r_[0.25 * weights, weights])
    np.testing.assert_allclose(mixture.log_density(old), expected.logpdf(old), atol=1e-3)


def test_separate_colours_get_a_component_each():
    blobs = [blob((40, 40, 200), 100), blob((200, 60, 40), 200), blob((120, 220, 120), 300)]
    colours = np.vstack(blobs)
    mixture = Mixture(3)
    mixture.learn(colours, np.ones(600))
    expected = sum(len(one) / 600 * gaussian(one).pdf(colours) for one in blobs)
    np.testing.assert_allclose(mixture.log_density(colours), np.log(expected), atol=1e-3)


@pytest.mark.parametrize("name", ["astronaut", "coffee", "chelsea"])
def test_following_a_pan_fits_as_well_as_scikit_learn_on_the_last_frame(name):
    wide = photograph(40, 70, name).astype(np.float32)
    mixture = Mixture(8)
    for left in np.repeat(np.arange(20), 3):
        colours = wide[:, left : left + 50].reshape(-1, 3)
        mixture.fade(0.5)
        mixture.learn(colours, np.ones(2000))
    reference = GaussianMixture(8, reg_covar=4, random_state=0).fit(colours.astype(float))
    assert mixture.log_density(colours).mean() > reference.score(colours) - 0.15  # EM has many local optima


def test_components_are_reused_when_the_colours_change():
    mixture = Mixture(2)
    mixture.learn(np.vstack([blob((30, 30, 30)), blob((220, 220, 220))]), np.ones(600))
    first, second = blob((20, 60, 120)), blob((120, 60, 20))
    for _ in range(30):
        mixture.fade(0.5)
        mixture.learn(np.vstack([first, second]), np.ones(600))
    np.testing.assert_allclose(mixture.log_density(first), np.log(gaussian(first).pdf(first) / 2), atol=0.01)


@pytest.mark.parametrize("count", [0, 1, 500])
@pytest.mark.parametrize("level", [0, 255])
def test_one_flat_colour_or_none_has_a_finite_density(count, level):
    mixture = Mixture(5)
    for _ in range(3):
        mixture.learn(np.full((count, 3), level), np.ones(count))
    probes = np.array([[level] * 3, [255 - level] * 3])
    expected = multivariate_normal(probes[0], FLOOR).logpdf(probes) if count else [np.log(256.0**-3)] * 2
    np.testing.assert_allclose(mixture.log_density(probes), expected, rtol=1e-4)


@pytest.mark.parametrize("fps", [5, 60])
def test_appearance_labels_unsure_colours_and_lets_go_after_a_second(fps):
    colours = np.vstack([blob((40, 40, 200)), blob((60, 160, 60))])
    belief = np.repeat([0.9, 0.5, 0.5, 0.1], 150)
    appearance = Appearance()
    odds = appearance.update(colours, belief, 1 / fps)
    assert odds[:300].min() > 3
    assert odds[300:].max() < -3
    held = [appearance.update(colours, np.minimum(belief, 0.5), 1 / fps).any() for _ in range(2 * fps)]
    assert sum(held) == pytest.approx(fps, abs=1)
