"""One flat set of settings, filled from a preset, then a TOML file, then keywords."""

import difflib
import os
import re
import reprlib
from pathlib import Path
from typing import Any

from pydantic import ValidationError, ValidationInfo, field_validator

from ..errors import ConfigError
from . import clusters, energy, masks, shared, zones
from .file import from_home, read_settings
from .migration import migrate

PRESETS = ("default", "fast", "paper")
_POLYGONS = (
    "it takes a list of polygons of [x, y] in 0..1, such as [[[0, 0], [0.5, 0], [0.5, 0.2]]], "
    "with up to 1000 polygons of 3 to 1000 corners"
)


class Config(
    zones.ZoneSettings,
    clusters.ClusterSettings,
    energy.EnergySettings,
    masks.MaskSettings,
    shared.SharedSettings,
):
    """Every setting of a Segmenter. Build one with `load_config`."""

    preset: str = "default"
    """The preset that the other values started from."""

    @field_validator("ignore_mask", "model", mode="before")
    @classmethod
    def _as_path(cls, path: Any, info: ValidationInfo) -> Path | None:
        if path is None:
            return None
        if not isinstance(path, str | os.PathLike) or str(path).strip() in ("", "."):
            kind = "an image" if info.field_name == "ignore_mask" else "a file"
            raise ValueError(f"it takes the path of {kind}; leave it out to have none")
        if re.search(r"[\x00-\x1f\x7f]", str(path)):
            raise ValueError("the path holds a control character; write / in place of each backslash")
        return from_home(path).absolute()  # It is read again after each change, perhaps from another folder.

    def overrides(self) -> dict[str, Any]:
        """The preset and the values that differ from it, as a config file holds them."""
        base = load_config(preset=self.preset).model_dump(mode="json")
        mine = self.model_dump(mode="json")
        return {"preset": self.preset} | {key: value for key, value in mine.items() if value != base[key]}


def load_config(
    config: Config | str | os.PathLike[str] | None = None, /, *, preset: str | None = None, **settings: Any
) -> Config:
    """Combine a preset, a config (or its TOML file) and keywords; the later of these win."""
    if isinstance(config, Config):
        values = config.overrides()
    elif isinstance(config, str | os.PathLike):
        values = read_settings(from_home(config))
    elif config is None:
        values = {}
    else:
        raise ConfigError(f"config must be a Config or the path of a TOML file, not {type(config).__name__}")
    values = migrate(values) | migrate(settings if preset is None else {**settings, "preset": preset})
    name = values.setdefault("preset", "default")
    if not isinstance(name, str) or name not in PRESETS:
        raise ConfigError(f"unknown preset {reprlib.repr(name)}: choose {', '.join(PRESETS)}")
    for group in (shared, masks, energy, clusters):
        values = group.PRESETS.get(name, {}) | values
    try:
        return Config(**values)
    except ValidationError as error:
        first = {fault["loc"][0]: fault for fault in reversed(error.errors())}
    raise ConfigError("; ".join(_explain(fault) for fault in list(reversed(first.values()))[:3]))


def _explain(fault: Any) -> str:
    key, given = fault["loc"][0], reprlib.repr(fault["input"])
    if fault["type"] == "extra_forbidden":
        if isinstance(fault["input"], dict):
            return f"unknown setting {key!r}: settings stand at the top level, not in a [table]"
        close = difflib.get_close_matches(key.lower(), Config.model_fields, n=1)
        return f"unknown setting {key!r}" + (f" (did you mean {close[0]!r}?)" if close else "")
    if key in ("ignore", "watch"):
        place = key + "".join(f"[{index}]" for index in fault["loc"][1:])
        return f"setting {place} = {given}: {_POLYGONS}"
    reason = fault["msg"].removeprefix("Value error, ")
    return f"setting {key} = {given}: {reason[0].lower()}{reason[1:]}"
