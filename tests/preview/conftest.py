import os
from pathlib import Path

import pytest

from browsers import DESKTOP, Page, start_chromium
from media import segment, write_video
from streamseg.preview import Preview
from viewers import write_walk


@pytest.fixture(scope="session")
def clip(tmp_path_factory):
    """Three seconds of numbered frames."""
    return write_video(tmp_path_factory.mktemp("clips") / "front door.mp4", 90)


@pytest.fixture
def preview(stream):
    """A preview of the module's own `stream`."""
    with Preview(port=0) as preview:
        preview.attach(stream)
        yield preview


@pytest.fixture
def walk(clip):
    """A preview of the clip, whose results are those of `write_walk`."""
    with Preview(port=0) as preview, segment(clip) as stream:
        write_walk(preview.attach(stream))
        yield preview


@pytest.fixture(scope="session")
def chromium():
    with start_chromium() as browser:
        yield browser


@pytest.fixture
def page(chromium, request):
    """Set SCREENSHOTS to a folder to keep a picture of each test's end."""
    page = Page(chromium)
    page.emulate(DESKTOP)
    yield page
    if folder := os.environ.get("SCREENSHOTS"):
        chromium.save_screenshot(Path(folder, f"{request.node.name}.png"))
    chromium.get("about:blank")
    faults = [entry["message"] for entry in chromium.get_log("browser") if entry["level"] == "SEVERE"]
    assert [fault for fault in faults if "/live?" not in fault and "/?token" not in fault] == []
