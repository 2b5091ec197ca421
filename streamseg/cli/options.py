"""Options that several commands share."""

import tomllib
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ..errors import ConfigError

if TYPE_CHECKING:
    from ..config import Config

PresetOption = Annotated[str | None, typer.Option("--preset", metavar="NAME", help="default, fast or paper.")]
ConfigOption = Annotated[Path | None, typer.Option("--config", metavar="FILE", help="Settings in TOML.")]
SetOption = Annotated[
    list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Change one setting; may be repeated.")
]


def build_config(preset: str | None, config: Path | None, settings: list[str] | None) -> Config:
    """The Config that --preset, --config and --set describe."""
    from ..config import load_config

    values = {key: _typed(value) for key, value in key_values("--set", settings).items()}
    return load_config(config, **({"preset": preset} | values))


def key_values(option: str, pairs: list[str] | None) -> dict[str, str]:
    """The KEY=VALUE arguments of a repeated option."""
    values = {}
    for pair in pairs or ():
        key, equals, value = pair.partition("=")
        if not equals or not key.strip():
            raise ConfigError(f"{option} takes KEY=VALUE")
        values[key.strip()] = value.strip()
    return values


def _typed(text: str) -> Any:
    """A value as a config file would hold it; a bare word or path needs no quotes."""
    try:
        return tomllib.loads(f"value = {text}")["value"]
    except ValueError, RecursionError:
        return text
