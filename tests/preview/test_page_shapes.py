"""Zones and lines in Chromium, by mouse, keyboard and touch."""

import numpy as np
import pytest
from selenium.webdriver import Keys

import streamseg
from browsers import PHONE
from made_results import boxes_result
from streamseg.preview import Preview
from viewers import playing

pytestmark = pytest.mark.slow

BOX = [(0.1, 0.2), (0.4, 0.2), (0.4, 0.6), (0.1, 0.6)]
TRIANGLE = [(0.55, 0.7), (0.9, 0.75), (0.7, 0.95)]


@pytest.fixture
def size():
    return 320, 240


@pytest.fixture
def stream(page, size):
    """A stream whose page is open."""
    result = boxes_result({}, size)
    stream = streamseg.segment([result.frame], preset="fast")
    with stream, Preview(port=0) as preview, playing(preview.attach(stream), lambda: result):
        page.open(preview.url)
        yield stream


@pytest.fixture
def becomes(page, stream):
    """Waits until a setting holds these shapes."""

    def wait(setting, wanted):
        def matches():
            found = getattr(stream.segmenter.config, setting)
            shapes = found if isinstance(found, dict) else dict(enumerate(found))
            expected = wanted if isinstance(wanted, dict) else dict(enumerate(wanted))
            return shapes.keys() == expected.keys() and all(
                np.shape(points) == np.shape(expected[key]) and np.allclose(points, expected[key], atol=0.01)
                for key, points in shapes.items()
            )

        page.until(matches)

    return wait


def test_shapes_are_drawn_also_in_the_mirror_and_downloaded(page, stream, becomes, tmp_path):
    page.draw("zones", BOX[0], BOX[2])
    page.draw("watch", BOX[0], BOX[2])
    page.mirror()
    page["#tools [value=ignore]"].click()
    for x, y in [*TRIANGLE, TRIANGLE[0]]:
        page.point(1 - x, y).click().perform()
    page.draw("lines", (0.2, 0.1), (0.3, 0.5))
    becomes("zones", {"zone 1": BOX})
    becomes("watch", [BOX])
    becomes("ignore", [TRIANGLE])
    becomes("lines", {"line 1": [(0.8, 0.1), (0.7, 0.5)]})
    stage, zone = page["#stage"].rect, page["#outlines .zones"].rect
    assert (zone["x"] - stage["x"]) / stage["width"] == pytest.approx(0.6, abs=0.01)

    downloads = {"behavior": "allow", "downloadPath": str(tmp_path)}
    page.browser.execute_cdp_cmd("Browser.setDownloadBehavior", downloads)
    page["#download"].click()
    page.until(lambda: [path.name for path in tmp_path.iterdir()] == ["frames.toml"])
    assert streamseg.load_config(tmp_path / "frames.toml") == stream.segmenter.config


def test_a_zone_is_moved_reshaped_renamed_and_removed_and_each_step_is_undone(page, becomes):
    name, moved = "<b>door</b>", np.add(BOX, (0.2, 0.1))
    page.draw("zones", BOX[0], BOX[2])
    page.drag((0.25, 0.4), (0.45, 0.5))
    becomes("zones", {"zone 1": moved})
    page.drag(moved[2], (0.9, 0.9))
    bent = [*moved[:2], (0.9, 0.9), moved[3]]
    page.actions().double_click(page[".tag"]).send_keys(name, Keys.ENTER).perform()
    becomes("zones", {name: bent})
    assert page.texts(".tag span") == [name]
    page["#shape-list .remove"].click()
    becomes("zones", {})
    for earlier in ({name: bent}, {"zone 1": bent}, {"zone 1": moved}, {"zone 1": BOX}):
        page["#undo"].click()
        becomes("zones", earlier)
    page.actions().key_down(Keys.CONTROL).send_keys("z").key_up(Keys.CONTROL).perform()
    becomes("zones", {})


@pytest.mark.parametrize(("name", "words"), [("b", "another zone"), ("a\N{ZERO WIDTH SPACE}", "printable")])
def test_a_name_that_cannot_be_used_says_why_and_loses_nothing(page, stream, name, words):
    stream.configure(zones={"a": BOX, "b": TRIANGLE})
    page.until(lambda: page.texts(".tag"))
    page.actions().double_click(page[".tag"]).send_keys(name, Keys.ENTER).perform()
    page.until(lambda: words in page["#fault"].text)
    assert page["#shape-list input"].get_property("value") == "a"
    assert list(stream.segmenter.config.zones) == ["a", "b"]


def test_the_keyboard_draws_moves_and_removes(page, becomes):
    page["#tools [value=zones]"].send_keys(Keys.ENTER)
    page.press(" ", Keys.RIGHT * 10, " ", Keys.DOWN * 10, " ")
    page["#views [value=mask]"].send_keys(Keys.ENTER)
    page.until(lambda: page.picture("view") == "mask")
    assert page["#finish"].is_displayed()
    page["#stage"].send_keys(Keys.ENTER)
    becomes("zones", {"zone 1": [(0.5, 0.5), (0.7, 0.5), (0.7, 0.7)]})
    page.press(Keys.UP * 5, Keys.ENTER, Keys.LEFT * 5)
    becomes("zones", {"zone 1": [(0.4, 0.4), (0.7, 0.4), (0.7, 0.6)]})
    page.press(Keys.DELETE)
    becomes("zones", {})
    assert page.focus == page["#undo"]


def test_a_double_click_removes_one_zone_and_the_focus_goes_to_the_next(page, stream, becomes):
    stream.configure(ignore=[BOX, TRIANGLE, BOX])
    page.until(lambda: page.texts(".tag"))
    page.actions().double_click(page["#shape-list input"]).double_click(page["#shape-list .remove"]).perform()
    assert len(page.texts(".tag")) == 2
    assert page.focus == page["#shape-list .remove"]
    becomes("ignore", [TRIANGLE, BOX])


def test_a_flat_drag_saves_nothing_and_one_from_outside_begins_at_the_edge(page, becomes):
    page.draw("ignore", (0.2, 0.5), (0.8, 0.5))
    assert "no area" in page["#hint"].text
    page.drag((-0.01, -0.01), (0.3, 0.4))
    becomes("ignore", [[(0, 0), (0.3, 0), (0.3, 0.4), (0, 0.4)]])


@pytest.mark.parametrize("size", [(180, 320)])
def test_a_finger_closes_a_polygon_on_a_portrait_clip_with_the_buttons_in_view(page, becomes):
    page.emulate(PHONE)
    page["#tools [value=zones]"].click()
    for corner in BOX:
        page.touch(corner)
    assert all(map(page.in_view, ("#finish", "#cancel", "#stage")))
    page.touch((BOX[0][0] + 0.05, BOX[0][1] + 0.03))
    becomes("zones", {"zone 1": BOX})
    page.touch((0.25, 0.4), (0.3, 0.5), (0.45, 0.6))
    becomes("zones", {"zone 1": np.add(BOX, 0.2)})
    assert min(page[part].size["height"] for part in (".tag", ".corner", ".remove")) >= 44
