"""The model of the still scene: its cues, and what it learns."""

import numpy as np
import pytest

from patchwork import photograph
from streamseg.foreground.cues.background import Background
from streamseg.foreground.cues.change import NAMES
from streamseg.foreground.cues.samples import Samples
from streamseg.geometry.camera import Camera
from streamseg.geometry.estimator import Motion
from streamseg.geometry.view import View

SHAPE = (72, 96)
PATCH = np.s_[24:44, 30:54]
INSIDE = np.s_[27:41, 33:51]


class Watch:
    """A Background fed with noisy views of a photograph. `see` returns the last cues in 0..1."""

    def __init__(self):
        self.model, self.view, self.left, self.previous = Background(SHAPE, 0), View(), 0, None
        self.scene, self.rng = photograph(72, 200, "coffee") * 0.7 + 20, np.random.default_rng(0)

    def see(self, frames=1, *, pan=0, patch=None, gain=1.0, shield=0, forget=None):
        covered = np.zeros(SHAPE, np.uint8)
        covered[PATCH] = shield
        for _ in range(frames):
            self.left += pan
            bgr = self.scene[:, self.left : self.left + 96] * gain + self.rng.normal(0, 1, (*SHAPE, 3))
            if patch:
                bgr[PATCH] = patch(bgr[PATCH])
            bgr = np.uint8(bgr.clip(0, 255))
            step = np.array([[1.0, 0, pan], [0, 1, 0], [0, 0, 1]])
            before = bgr if self.previous is None else self.previous
            camera = Camera(SHAPE, np.array([(pan, 0.0), *[(0, 0)] * 5]))
            view = self.view.update(camera, 1 / 30, travelling=False, blurred=False)
            motion = Motion(1 / 30, before, None, None, camera, step, None, None, not pan, False, *view)
            found = self.model.compare(bgr, motion, 8, 1 / 30)
            self.size = found.images.shape[1:3]
            self.model.learn(covered.copy(), covered.copy(), forget, 1 / 30)
            self.previous = bgr
        images = found.images.reshape(3, -1, 4)[:, found.places] / 255
        return {name: images[i, ..., j] for i, names in enumerate(NAMES) for j, name in enumerate(names)}


def blue(_):
    return 200, 90, 30


@pytest.mark.parametrize("pan", [0, 1])
def test_only_a_new_thing_is_a_change(pan):
    watch = Watch()
    watch.see(30, pan=pan)
    cues = watch.see(pan=pan, patch=blue)
    for name in ("change", "novelty", "hue_change"):
        assert cues[name][INSIDE].mean() > 0.7
        assert cues[name][:20].mean() < 0.3


def test_the_model_is_halved_while_the_view_roams_and_keeps_the_scene_through_both_changes():
    watch = Watch()
    watch.see(30)
    for frames, pan, size in ((10, 2, (36, 48)), (120, 0, SHAPE)):
        for _ in range(frames):
            cues = watch.see(pan=pan, patch=None if pan else blue, shield=0 if pan else 255)
            assert cues["change"][:20].mean() < 0.4  # A change counts from 0.43.
        assert watch.size == size
    assert cues["change"][INSIDE].mean() > 0.7


def test_a_shadow_changes_neither_hue_nor_texture():
    watch = Watch()
    watch.see(30)
    cues = watch.see(patch=lambda pixels: (pixels + 8) * 0.6 - 8)
    assert cues["change"][INSIDE].mean() > 0.7
    assert cues["shade"][INSIDE].max() < 0.4
    assert cues["pattern"][INSIDE].max() > 0.95
    assert max(cues["hue_change"][INSIDE].mean(), cues["texture_change"][INSIDE].mean()) < 0.3


def test_what_is_darker_than_any_shadow_is_a_change_of_hue():
    watch = Watch()
    watch.scene = watch.scene.mean(axis=2, keepdims=True) / 2 + 120
    watch.see(30)
    assert watch.see(patch=lambda pixels: pixels * 0.08)["hue_change"][INSIDE].mean() > 0.7


def test_the_scene_is_known_better_with_time_and_not_where_it_has_just_come_into_view():
    watch = Watch()
    early, late = watch.see(2)["known"], watch.see(120)["known"]
    assert early.max() < 0.4 < 0.6 < late[1:].min()
    known = watch.see(pan=7)["known"]
    assert known[:, -5:].max() == 0
    assert known[2:-2, 2:80].min() > 0.6


@pytest.mark.parametrize(
    "gain", [1.15, 1 + 0.15 * np.sin(np.arange(72) / 12)[:, None, None]], ids=["exposure", "bands"]
)
def test_a_change_of_light_is_undone_at_once(gain):
    watch = Watch()
    watch.see(30)
    cues = watch.see(gain=gain)
    assert cues["change"].mean() < 0.35
    assert cues["known"].mean() > 0.6


def test_a_thing_that_has_arrived_stands_until_it_is_forgotten():
    watch = Watch()
    watch.see(30)
    cues = watch.see(300, patch=blue, shield=255)
    assert cues["change"][INSIDE].min() > 0.7
    assert cues["standing"][INSIDE].min() > 0.98 > 0 == cues["standing"][:20].max()
    forget = np.zeros(SHAPE, np.uint8)
    forget[PATCH] = 255
    watch.see(patch=blue, forget=forget)
    assert watch.see(5, patch=blue)["change"][INSIDE].mean() < 0.25


def test_the_scene_behind_a_standing_thing_is_remembered():
    watch = Watch()
    watch.see(30)
    watch.see(300, patch=blue, shield=255)
    assert watch.see()["change"][INSIDE].mean() < 0.3


def test_what_never_rests_is_learnt_despite_the_shield():
    watch = Watch()
    cues = watch.see(120, patch=lambda pixels: pixels + watch.rng.normal(0, 25, (20, 24, 1)), shield=250)
    assert cues["restless"][INSIDE].mean() > 0.6
    assert cues["change"][INSIDE].mean() < 0.35


def test_the_two_nearest_samples_equal_a_plain_search():
    pictures = np.random.default_rng(0).integers(100, 180, (2, 3, 9, 70), np.uint8)
    samples = Samples((9, 70))
    samples.learn(pictures[0], np.zeros((9, 70), np.uint8), 1)
    nearest, second = samples.distance(pictures[1])
    assert np.array_equal(nearest, np.abs(pictures[0].astype(int) - pictures[1]).sum(axis=0))
    assert (second == 255).all()


def test_traffic_does_not_make_a_place_restless_but_water_does():
    def flickering(shield):
        watch = Watch()
        watch.see(30)
        cues = watch.see(60, patch=lambda pixels: watch.rng.uniform(0, 255, pixels.shape), shield=shield)
        return cues["restless"][INSIDE].mean() ** 2

    assert flickering(255) < 0.25 < 0.5 < flickering(95)
