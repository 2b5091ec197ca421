"""Stream addresses: the form that FFmpeg needs, and the form that is safe to show."""

import re
from urllib.parse import quote, unquote_to_bytes

from ..errors import SourceError

_URL = re.compile(r"([a-z][a-z0-9+]+)://(.*)", re.IGNORECASE | re.DOTALL)
_HOST = re.compile(r"(\[[0-9a-f:.]+\]|[\w.-]*)(:(?P<port>\d{1,5}))?", re.IGNORECASE)
_SURE_HOST = re.compile(r"(localhost|\[.*\]|[\w-]+(\.[\w-]+)+)(:\d+)?|[\w-]+:\d+")


def is_url(text: str) -> bool:
    return _URL.fullmatch(text.strip()) is not None


def split_url(url: str) -> tuple[str, str]:
    """Return the URL with its credentials percent-encoded exactly once, and a name without secrets.

    The name keeps only the scheme, host and port: cameras also put passwords in the path and the query.
    """
    scheme, rest = url.strip().split("://", 1)
    scheme = scheme.lower()
    authority = _authority(rest)
    login, _, host = authority.rpartition("@")
    # A password typed as it is may hold / ? # or @. An @ after a proper host belongs to the path or query.
    host_is_proper = _SURE_HOST.fullmatch(host) or (not login and ":" not in host)
    if "@" in rest[len(authority) :] and (not host_is_proper or rest[len(authority)] == "#"):
        login, _, after = rest.rpartition("@")
        host = _authority(after)
        authority = f"{login}@{host}"
    match = _HOST.fullmatch(host)
    if not match or int(match["port"] or 0) > 65535:
        raise SourceError(f"the address is not of the form {scheme}://USER:PASSWORD@HOST:PORT/PATH")
    encoded = ":".join(quote(unquote_to_bytes(part), safe="") for part in login.split(":", 1))
    tail = rest[len(authority) :]
    return f"{scheme}://{encoded}{'@' if login else ''}{host}{tail}", f"{scheme}://{host}"


def without_secrets(text: str) -> str:
    """A name that matched no file, less what would be secret if it is a mistyped address."""
    text = re.sub(r"^.*:(?!\\).*@", "***@", text, flags=re.DOTALL)
    if text.startswith("***@") or re.match(r"(rtsp|rtmp|http)s?\W", text, re.IGNORECASE):
        return re.sub(r"(?<=\w)(?<!rtsp)(?<!http)[/?].*", "/***", text, flags=re.DOTALL)
    return re.sub(r"=.*", "=***", text, flags=re.DOTALL) if re.search(r"[?&].*=", text) else text


def _authority(text: str) -> str:
    return re.split(r"[/?#]", text, maxsplit=1)[0]
