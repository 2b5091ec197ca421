"""The manual's Python examples run, a page at a time, in a folder that holds a short clip.mp4."""

import re
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

from scene_files import write_scene

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"^( *)```python *\n(.*?)^\1```", re.MULTILINE | re.DOTALL)


def examples(text):
    """A page's examples as one program, with each line where it stands on the page."""
    program = ""
    for block in BLOCK.finditer(text):
        program += "\n" * (text.count("\n", 0, block.start(2)) - program.count("\n")) + textwrap.dedent(
            block[2]
        )
    return program


def test_examples_are_found_and_keep_their_line_numbers():
    page = "```python\na\n```\n```python notest\nb\n```\n- item\n  ```python\n  c\n  ```\n```sh\nd\n```\n"
    assert examples(page).splitlines() == ["", "a", "", "", "", "", "", "", "c"]


@pytest.mark.parametrize(
    "page",
    [
        pytest.param(page, id=page.name, marks=() if page.parent == ROOT else pytest.mark.slow)
        for page in PAGES
        if examples(page.read_text("utf-8"))
    ],
)
def test_examples_run(page, tmp_path):
    write_scene(tmp_path / "clip.mp4")
    script = tmp_path / f"{page.stem}_examples.py"
    script.write_text(examples(page.read_text("utf-8")), "utf-8")
    run = subprocess.run([sys.executable, script], cwd=tmp_path, capture_output=True, text=True, timeout=180)
    assert run.returncode == 0, run.stderr


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    targets = re.findall(r"\]\((?!\w+:)([^)#\s]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
