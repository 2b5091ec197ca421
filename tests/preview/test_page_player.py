"""Reviewing a recording, in Chromium and in Firefox."""

import pytest
from selenium.webdriver import Keys

import streamseg
from browsers import Page, start_firefox

pytestmark = pytest.mark.slow


def stands_at(page, index):
    page.until(lambda: page.state == "paused" and page["#format"].text.endswith(f"frame {index}"))


def review(page, walk, downloads):
    page.open(walk.url)
    stands_at(page, 89)
    assert page["#time"].text == page["#length"].text == "0:02.97"
    page.point(0.51, 0.5, "#seek").click().perform()
    stands_at(page, 45)
    assert page.texts("#objects b") == ["7"]
    page["#forward"].click()
    stands_at(page, 46)
    page.press(",")
    stands_at(page, 45)

    page.draw("lines", (0.64, 0.2), (0.64, 0.9))
    page.actions().double_click(page[".tag"]).send_keys("gate, west", Keys.ENTER).perform()
    page.until(lambda: "#7 crosses gate, west →" in page["#events"].text)
    assert (page.texts(".tag b"), page.texts(".total")) == (["← 0 → 0"], ["← 0 → 1"])
    page["#events li:nth-child(2) button"].click()
    stands_at(page, 51)
    page.until(lambda: page.texts(".tag b") == ["← 0 → 1"])

    page.browser.refresh()
    stands_at(page, 51)
    page["#play"].click()
    stands_at(page, 89)

    walk.close()
    page.until(lambda: page.state == "stopped")
    page["#download"].click()
    page.until(
        lambda: [path.name for path in downloads.iterdir() if path.stat().st_size] == ["front-door.toml"]
    )
    assert list(streamseg.load_config(downloads / "front-door.toml").lines) == ["gate, west"]


def test_a_recording_is_reviewed_in_chromium(page, walk, tmp_path):
    downloads = {"behavior": "allow", "downloadPath": str(tmp_path)}
    page.browser.execute_cdp_cmd("Browser.setDownloadBehavior", downloads)
    review(page, walk, tmp_path)


def test_a_recording_is_reviewed_in_firefox(walk, tmp_path):
    with start_firefox(tmp_path) as firefox:
        review(Page(firefox), walk, tmp_path)


def test_it_plays_no_faster_than_the_file_and_the_timeline_shows_the_motion(page, walk):
    page.open(walk.url)
    shown, open_for = page.run("return [picture.dataset.time, performance.now() / 1000]")
    assert float(shown) <= open_for
    stands_at(page, 89)
    assert page.run("return performance.now() / 1000") > 2.9
    script = """const pen = activity.getContext("2d");
        const green = (x) => pen.getImageData(x * activity.width, activity.height / 2, 1, 1).data[1];
        return [0.2, 0.5, 0.8].map(green)"""
    assert [green > 128 for green in page.run(script)] == [False, True, False]
