"""Settings of the events: named zones and lines, and what ends an episode."""

from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import Field, ValidationError, ValidationInfo, ValidatorFunctionWrapHandler, field_validator

from .base import Settings, plain
from .shared import Polygon

_Relative = Annotated[float, Field(ge=0, le=1)]
Line = tuple[tuple[_Relative, _Relative], tuple[_Relative, _Relative]]

_MOST = 100
"""Zones or lines in a setting, and characters in a name."""
_FORMS = {
    "zones": ("zone", "3 to 1000 corners [x, y] in 0..1", "[[0, 0], [0.5, 0], [0.5, 0.2]]"),
    "lines": ("line", "two points [x, y] in 0..1", "[[0, 0.5], [1, 0.5]]"),
}


class _Named(dict[str, Any]):
    """Shapes by name. Hashable, as every value of a frozen model must be."""

    def __hash__(self) -> int:  # type: ignore[override]
        return hash(frozenset(self.items()))


class ZoneSettings(Settings):
    """Settings of the events."""

    zones: dict[str, Polygon] = Field(default_factory=_Named)
    """Polygons of (x, y) corners in 0..1, by name. Objects `enter` and `leave` them."""
    lines: dict[str, Line] = Field(default_factory=_Named)
    """Pairs of (x, y) points in 0..1, by name. Objects `cross` them."""
    episode_gap: float = Field(1.0, ge=0, le=3600)
    """Seconds for which objects must be absent before their episode or visit ends."""

    @field_validator("zones", "lines", mode="wrap")
    @classmethod
    def _check_shapes(cls, given: Any, check: ValidatorFunctionWrapHandler, info: ValidationInfo) -> _Named:
        kind, form, example = _FORMS[str(info.field_name)]
        if not isinstance(given, Mapping) or len(given) > _MOST:
            raise ValueError(f"it takes up to {_MOST} {kind}s by name, such as {{door = {example}}}")
        shapes = _Named()
        for name, points in given.items():
            if not (isinstance(name, str) and name.strip() and name.isprintable() and len(name) <= _MOST):
                raise ValueError(f"a {kind}'s name is 1 to {_MOST} printable characters, not {name!r:.40}")
            try:
                shapes |= check({name: plain(points, 2, switch=False)})
            except ValidationError, ValueError:
                raise ValueError(f"{kind} {name!r} needs {form}, such as {example}") from None
            if kind == "line" and len(set(shapes[name])) < 2:
                raise ValueError(f"line {name!r} has no length")
            if kind == "zone" and _is_flat(shapes[name]):
                raise ValueError(f"zone {name!r} has no area: its corners lie on one line")
        return shapes


def _is_flat(corners: Polygon) -> bool:
    (x0, y0), (x1, y1) = min(corners), max(corners)
    return all(abs((x - x0) * (y1 - y0) - (y - y0) * (x1 - x0)) < 1e-12 for x, y in corners)
