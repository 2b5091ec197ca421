"""Rewrites the tables at the end of settings.md from the fields of Config."""

import json
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

from pydantic.fields import FieldInfo

from streamseg import Config, load_config
from streamseg.config import PRESETS, clusters, energy, masks, shared, zones

PAGE = Path(__file__).with_name("settings.md")
MARK = "<!-- make_settings.py writes the rest of this page. -->\n"
COMMON = ("sensitivity", "min_size", "hold_time", "watch", "ignore", "ignore_mask", "zones", "lines")
GROUPS = {
    "Events": zones.ZoneSettings,
    "Masks and objects": masks.MaskSettings,
    "Shared stages": shared.SharedSettings,
    "Boundary-aware flow": energy.EnergySettings,
    "Points and clusters": clusters.ClusterSettings,
}


def tables() -> str:
    """A table for each group of settings."""
    presets = [load_config(preset=name).model_dump(mode="json") for name in PRESETS]
    lines = []
    rest = {
        title: [name for name in group.model_fields if name not in COMMON] for title, group in GROUPS.items()
    }
    for title, names in {"For everyone": COMMON, **rest}.items():
        lines += ["", f"### {title}", "", _row("Setting", *PRESETS, "Range", "Meaning")]
        lines.append("|---" * (len(PRESETS) + 3) + "|")
        for name in names:
            field = Config.model_fields[name]
            default, *others = (_value(preset[name]) for preset in presets)
            others = ["" if other == default else other for other in others]
            meaning = " ".join(str(field.description).split())
            lines.append(_row(f"`{name}`", default, *others, _range(field), meaning))
    return "\n".join(lines) + "\n"


def _row(*cells: str) -> str:
    return f"| {' | '.join(cells)} |"


def _value(value: Any) -> str:
    return "none" if value is None else f"{value:g}" if isinstance(value, float) else json.dumps(value)


def _range(field: FieldInfo) -> str:
    if get_origin(field.annotation) is Literal:
        return ", ".join(map(_value, get_args(field.annotation)))
    forms = {"ge": "[{}, ", "gt": "({}, ", "le": "{}]", "lt": "{})"}
    return "".join(
        form.format(_value(getattr(limit, kind)))
        for kind, form in forms.items()
        for limit in field.metadata
        if hasattr(limit, kind)
    )


if __name__ == "__main__":
    PAGE.write_text(PAGE.read_text("utf-8").partition(MARK)[0] + MARK + tables(), "utf-8")
