"""The options --zone and --line."""

import re
from typing import TYPE_CHECKING

from ..errors import ConfigError

if TYPE_CHECKING:
    from ..config import Config


def with_shapes(config: Config, zones: list[str], lines: list[str]) -> Config:
    """The config with the shapes of --zone and --line added to its own."""
    from ..config import load_config

    if not zones and not lines:
        return config
    polygons = _shapes("--zone", zones)
    for name, corners in polygons.items():
        if len(corners) == 2:
            (x0, y0), (x1, y1) = corners
            polygons[name] = [(x0, y0), (x1, y0), (x1, y1), (x0, y1)]
    return load_config(
        config, zones={**config.zones, **polygons}, lines={**config.lines, **_shapes("--line", lines)}
    )


def _shapes(option: str, arguments: list[str]) -> dict[str, list[tuple[float, float]]]:
    shapes = {}
    for argument in arguments:
        name, _, text = (part.strip() for part in argument.rpartition("="))
        try:
            numbers = [float(number) for number in re.findall(r"[^\s,;()\[\]]+", text)]
            points = list(zip(numbers[::2], numbers[1::2], strict=True))
        except ValueError:
            points = []
        if not name or not points:
            raise ConfigError(f"{option} {argument!r:.80}: write it as NAME=X,Y,X,Y with numbers in 0..1")
        if name in shapes:
            raise ConfigError(f"{option} {name!r:.80} is given twice")
        shapes[name] = points
    return shapes
