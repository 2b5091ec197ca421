"""One flat set of settings, filled from a preset, then a TOML file, then keywords."""

import difflib
import os
import tomllib
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from ..errors import ConfigError
from . import clusters, energy, masks, shared

PRESETS = ("default", "fast", "paper")


class Config(clusters.ClusterSettings, energy.EnergySettings, masks.MaskSettings, shared.SharedSettings):
    """Every setting of a Segmenter. Build one with `load_config`."""

    preset: str = "default"
    """The preset that the other values started from."""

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
    else:
        values = {} if config is None else _read_file(Path(config))
    values |= settings if preset is None else {**settings, "preset": preset}
    name = values.setdefault("preset", "default")
    if name not in PRESETS:
        raise ConfigError(f"unknown preset {name!r}: choose {', '.join(PRESETS)}")
    for group in (shared, masks, energy, clusters):
        values = group.PRESETS.get(name, {}) | values
    try:
        return Config(**values)
    except ValidationError as error:
        raise ConfigError("; ".join(_explain(fault) for fault in error.errors()[:3])) from None


def _read_file(path: Path) -> dict[str, Any]:
    try:
        values = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise ConfigError(f"cannot read config {path}: {error.strerror}") from None
    except ValueError as error:
        raise ConfigError(f"config {path} is not TOML in UTF-8: {error}") from None
    if isinstance(values.get("ignore_mask"), str):
        values["ignore_mask"] = path.parent / Path(values["ignore_mask"]).expanduser()
    return values


def _explain(fault: Any) -> str:
    key, *inner = fault["loc"]
    if fault["type"] == "extra_forbidden":
        close = difflib.get_close_matches(key.lower(), Config.model_fields, n=1)
        return f"unknown setting {key!r}" + (f" (did you mean {close[0]!r}?)" if close else "")
    place = key + "".join(f"[{index}]" for index in inner)
    return f"setting {place} = {fault['input']!r:.60}: {fault['msg'][0].lower()}{fault['msg'][1:]}"
