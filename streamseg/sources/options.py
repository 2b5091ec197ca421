"""How a source is opened and read."""

import re
import reprlib
from typing import Annotated, Any, Literal

from pydantic import Field, ValidationError, ValidationInfo, field_validator

from ..config.base import Settings
from ..errors import ConfigError

_Side = Annotated[int, Field(gt=0)]


def parse_time(text: str) -> float:
    """The seconds in 90, 1:30 or 00:01:30.5. Raises ValueError for anything else."""
    match = re.fullmatch(r"(?:(?:(\d{1,9}):)?(\d{1,9}):)?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?", text.strip())
    if not match or (match[2] and float(match[3]) >= 60) or (match[1] and int(match[2]) >= 60):
        raise ValueError(f"{reprlib.repr(text)} is not a time: write it as 90, 1:30 or 00:01:30.5")
    return 3600 * int(match[1] or 0) + 60 * int(match[2] or 0) + float(match[3] + (match[4] or ""))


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
    insecure: bool = False
    """Accept any TLS certificate, such as a camera's self-signed one."""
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
    start: float = Field(0.0, ge=0, le=1e9)
    """Begin at this time of a recording, keeping its timestamps. Seconds, or text such as 1:30."""
    duration: float | None = Field(None, gt=0)
    """Stop after this much video. Seconds, or text such as 1:30."""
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

    @field_validator("start", "duration", mode="before")
    @classmethod
    def _time_from_text(cls, time: Any, info: ValidationInfo) -> Any:
        if time is None and info.field_name == "start":
            return 0.0
        return parse_time(time) if isinstance(time, str) else time

    @classmethod
    def checked(cls, **values: Any) -> SourceOptions:
        """Validate the values. The message leaves them out, as FFmpeg options can hold tokens."""
        try:
            return cls(**values)
        except ValidationError as error:
            fault = error.errors()[0]
        raise ConfigError(f"option {fault['loc'][0]}: {fault['msg'].removeprefix('Value error, ')}")

    def drops(self, *, live: bool, playlist: bool) -> bool:
        """Whether such a source drops stale frames. A playlist comes in bursts, so by default it does not."""
        return live and not playlist if self.drop is None else self.drop
