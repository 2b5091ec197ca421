"""The manual's reference pages agree with the code."""

import dataclasses
import re
import runpy
from pathlib import Path

import pytest

import streamseg

DOCS = Path(__file__).parents[2] / "docs"


def test_the_settings_page_lists_every_setting_as_it_is():
    maker = runpy.run_path(str(DOCS / "make_settings.py"))
    tables = maker["PAGE"].read_text("utf-8").partition(maker["MARK"])[2]
    assert tables == maker["tables"](), "run python docs/make_settings.py"
    assert {*re.findall(r"^\| `(\w+)`", tables, re.MULTILINE), "preset"} == set(streamseg.Config.model_fields)
    assert all(field.description for field in streamseg.Config.model_fields.values())


def test_the_example_config_file_loads(tmp_path):
    example = re.search(r"```toml\n(.*?)```", (DOCS / "settings.md").read_text("utf-8"), re.DOTALL)[1]
    (tmp_path / "door.toml").write_text(example)
    config = streamseg.load_config(tmp_path / "door.toml")
    assert (config.preset, len(config.ignore[0]), config.ignore_mask.parent) == (
        "fast",
        4,
        tmp_path / "masks",
    )


@pytest.mark.parametrize("name", ["Result", "MovingObject", "Clusters", "Cluster", "Summary"])
def test_the_api_page_lists_every_member_of_a_result(name):
    kind = getattr(streamseg, name)
    section = (DOCS / "api.md").read_text("utf-8").partition(f"# `{name}`\n")[2].partition("\n#")[0]
    listed = {
        word
        for cell in re.findall(r"^\|(.*?)\|", section, re.MULTILINE)
        for word in re.findall(r"`(\w+)", cell)
    }
    members = {field.name for field in dataclasses.fields(kind)} | set(vars(kind))
    internal = {"foreground", "geometry"} if kind is streamseg.Result else {"shape", "empty", "copy"}
    assert listed == {member for member in members if not member.startswith("_")} - internal
