"""Why a source cannot be opened, in words that never quote its address as FFmpeg's own do."""

import re

import av

from ..errors import SourceError
from .address import Address, Kind
from .options import SourceOptions
from .tls import certificate_fault

_STATUSES: dict[type, int] = {
    av.error.HTTPUnauthorizedError: 401,
    av.error.HTTPForbiddenError: 403,
    av.error.HTTPNotFoundError: 404,
}
_PIPE_IT = "pipe it through an ffmpeg that has it: ffmpeg -i SOURCE -c copy -f nut - | streamseg run -"


class RefusedError(SourceError):
    """A failure that waiting will not cure."""


def http_failure(status: int) -> SourceError:
    if status == 401:
        return RefusedError("the user name or password was refused (401)")
    if status == 403:
        return RefusedError("access is forbidden (403): check the password or token")
    if status == 404:
        return SourceError("the server has no stream at that path (404 not found)")
    return SourceError(f"the server answered with status {status}")


def explain(error: av.FFmpegError, address: Address, options: SourceOptions) -> SourceError:
    if status := _STATUSES.get(type(error)):
        return http_failure(status)
    if isinstance(error, av.error.ProtocolNotFoundError) or address.target.startswith("srt:"):
        scheme = address.target.partition(":")[0].upper()
        return RefusedError(f"PyAV's FFmpeg lacks the protocol {scheme}; if that is no typo, {_PIPE_IT}")
    if address.kind is Kind.CAMERA:
        if isinstance(error, FileNotFoundError):
            return SourceError("no such camera; `streamseg devices` lists the cameras")
        return SourceError(f"{error.strerror}; is it a camera, free, and able to give that size and rate?")
    if address.kind is Kind.NETWORK and isinstance(error, OSError) and error.strerror == "Input/output error":
        if fault := certificate_fault(address.target, options):
            return RefusedError(fault)
        return SourceError("the host name is unknown, or the connection broke off")
    if address.kind is Kind.FILE and address.files[0].exists() and not address.files[0].stat().st_size:
        return SourceError("the file is empty")
    if isinstance(error, ValueError | EOFError):
        if re.search(r"\.mpd(\?|$)", address.target, re.IGNORECASE):
            return RefusedError(f"PyAV's FFmpeg lacks DASH; {_PIPE_IT}")
        hint = " (raw video needs its size stated)" if address.kind is Kind.PIPE else ""
        return SourceError(f"it is not a video, or is truncated or damaged{hint}")
    return SourceError(error.strerror)
