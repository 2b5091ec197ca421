"""What every group of settings has in common."""

from typing import Any, get_args

from pydantic import BaseModel, ConfigDict, ValidationInfo, field_validator

_DEEPEST = 3
"""Levels of lists in a setting: polygons, corners, coordinates."""


class Settings(BaseModel):
    """Immutable, checked values. A field's docstring is its description in the manual."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, use_attribute_docstrings=True, defer_build=True
    )

    @field_validator("*", mode="before")
    @classmethod
    def _as_plain_value(cls, value: Any, info: ValidationInfo) -> Any:
        kind = cls.model_fields[str(info.field_name)].annotation
        return plain(value, _DEEPEST, switch=bool in (kind, *get_args(kind)))


def plain(value: Any, depth: int, *, switch: bool) -> Any:
    """NumPy's arrays and scalars as Python's. Only a switch takes a bool, which would pass for 0 or 1."""
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, bool) and not switch:
        raise ValueError("it is not a switch, so it cannot be true or false")
    if isinstance(value, list | tuple) and depth:
        return [plain(item, depth - 1, switch=switch) for item in value]
    return value
