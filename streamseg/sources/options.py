"""How a source is opened and read."""

import re
from typing import Annotated, Any, Literal

from pydantic import Field, ValidationError, field_validator

from ..config.base import Settings
from ..errors import ConfigError

_Side = Annotated[int, Field(gt=0)]


class SourceOptions(Settings):
    """The keywords of `segment()` that concern the source rather than the Segmenter."""

    drop: bool | None = None
    """Hand over only the newest frame. By default live sources do, and files, pipes and HLS do not."""
    timeout: float = Field(5.0, gt=0, le=3600)
    """Seconds of silence after which a camera or network source counts as lost."""
    retries: int | None = Field(None, ge=0)
    """Failed reconnections in a row before giving up. By default there is no limit."""
    wait: bool = False
    """Keep trying if the first connection fails, unless the password is refused."""
    transport: Literal["tcp", "udp"] | None = None
    """RTSP transport. By default TCP, or UDP if the server refuses it."""
    size: tuple[_Side, _Side] | None = None
    """Width and height to ask of a camera, or those of raw video."""
    fps: float | None = None
    """Rate to ask of a camera, or that of frames without timestamps."""
    pixel_format: str | None = None
    """FFmpeg's name of the format to ask of a camera, or that of raw video (default bgr24)."""
    input_format: str | None = None
    """An FFmpeg demuxer or device, where it cannot be guessed."""
    input_options: dict[str, str | int | float] = Field({}, repr=False)
    """Further options for FFmpeg."""
    duration: float | None = Field(None, gt=0)
    """Stop after this many seconds of video."""
    max_frames: int | None = Field(None, ge=1)
    """Stop after this many results."""

    @field_validator("size", mode="before")
    @classmethod
    def _size_from_text(cls, size: Any) -> Any:
        if not isinstance(size, str):
            return size
        if match := re.fullmatch(r"\s*(\d+)\s*x\s*(\d+)\s*", size, re.IGNORECASE):
            return match.groups()
        raise ValueError("write it as WIDTHxHEIGHT")

    @classmethod
    def checked(cls, **values: Any) -> "SourceOptions":
        """Validate the values. The message leaves them out, as FFmpeg options can hold tokens."""
        try:
            return cls(**values)
        except ValidationError as error:
            fault = error.errors()[0]
        raise ConfigError(f"option {fault['loc'][0]}: {fault['msg'].removeprefix('Value error, ')}")
