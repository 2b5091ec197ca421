"""Reads a TOML file of settings, and says where it is mistyped."""

import os
import re
import tomllib
from pathlib import Path
from typing import Any

from ..errors import ConfigError

_LONGEST = 1_000_000
"""Characters in a config file: room for tens of thousands of polygon corners."""
_EXAMPLES = r"""values are written like 0.6, false, "fast" or 'C:\masks\door.png'"""


def read_settings(path: Path) -> dict[str, Any]:
    """The file's values, unchecked. A relative `ignore_mask` or `model` counts from the file's folder."""
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(_LONGEST + 1)
    except UnicodeDecodeError:
        raise ConfigError(f"config {path} is not UTF-8 text: save it in that encoding") from None
    except (OSError, ValueError) as error:
        raise ConfigError(f"cannot read config {path}: {getattr(error, 'strerror', error)}") from None
    if len(text) > _LONGEST:
        raise ConfigError(f"config {path} is too large: the limit is {_LONGEST:,} characters")
    try:
        values = tomllib.loads(text)
    except RecursionError:
        raise ConfigError(f"config {path} nests brackets too deeply") from None
    except ValueError as error:
        raise ConfigError(f"config {path} is not valid TOML: {_explain(str(error), text)}") from None
    for key in ("ignore_mask", "model"):
        if isinstance(name := values.get(key), str) and name.strip():
            values[key] = path.parent / from_home(name)
    return values


def from_home(path: str | os.PathLike[str]) -> Path:
    """The path with a leading ~ expanded. `Path.expanduser` would raise for a user who does not exist."""
    return Path(os.path.expanduser(path))  # noqa: PTH111


def _explain(message: str, text: str) -> str:
    """The parser's message with the line that it means, which is the last unless it gives a number."""
    number = re.search(r"\(at line (\d+), column \d+\)$", message)
    line = text.split("\n")[int(number[1]) - 1] if number else text.rstrip().rpartition("\n")[2]
    shown = "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in line.strip()[:100])
    hint = f"; {_EXAMPLES}" if "=" in line and "overwrite" not in message else ""
    return f"{message[0].lower()}{message[1:]} in `{shown}`{hint}"
