"""Stream addresses: the form that FFmpeg needs, and the form that is safe to show."""

import re
from urllib.parse import quote, unquote_to_bytes

from ..errors import SourceError

_URL = re.compile(r"([a-z][a-z0-9+]+)://(.*)", re.IGNORECASE | re.DOTALL)
_HOST = re.compile(r"(\[[0-9a-f:.]+(%\w+)?\]|[\w.-]+|(?=:))(:(?P<port>\d{1,5}))?(?=[/?#]|\Z)", re.IGNORECASE)
_NUMERIC_HOST = re.compile(r"(localhost|\[.*\]|\d{1,3}(\.\d{1,3}){3})(:\d+)?")
_LIKE_AN_ADDRESS = re.compile(
    r"""
    :(?!\\).*@                                      # USER:PASSWORD@
    | ^\W*((rtsp|rtmp|http)s?[:;/\\]|\w\w+:/)       # a scheme, perhaps mistyped
    | ://
    | ^\W*(\d{1,3}(\.\d{1,3}){3}|[\w.-]+:\d+)[/?]   # HOST/PATH
    | [?&].*= | (pass|pwd|token)\w*=
    """,
    re.IGNORECASE | re.DOTALL | re.VERBOSE,
)
_QUOTES = "\"'`\u2018\u2019\u201c\u201d"
HIDDEN = "<hidden address>"


def is_url(text: str) -> bool:
    return _URL.fullmatch(_unquoted(text)) is not None


def split_url(url: str) -> tuple[str, str]:
    """Return the URL with its credentials percent-encoded exactly once, and a name without secrets.

    The name keeps only the scheme, host and port: cameras also put passwords in the path and the query.
    A password typed as it is may hold / ? # or @, so an address can have several readings. Guessing would
    show part of the password as the host, and send the rest there.
    """
    scheme, rest = _unquoted(url).split("://", 1)
    scheme = scheme.lower()
    starts = [0, *(at.end() for at in re.finditer("@", rest))]
    hosts = [host for start in starts if (host := _host_at(rest, start))]
    if not hosts:
        raise SourceError(f"the address is not of the form {scheme}://USER:PASSWORD@HOST:PORT/PATH")
    if len(hosts) > 1 and not _NUMERIC_HOST.fullmatch(hosts[0][0]):
        raise SourceError(
            f"the {scheme} address can be read in two ways: in a password, write / as %2F, ? as %3F "
            "and @ as %40; in a path, write @ as %40"
        )
    host = hosts[0]
    login = rest[: max(host.start() - 1, 0)]
    encoded = ":".join(quote(unquote_to_bytes(part), safe="") for part in login.split(":", 1))
    return f"{scheme}://{encoded}{'@' if login else ''}{rest[host.start() :]}", f"{scheme}://{host[0]}"


def without_secrets(text: str) -> str:
    """Text from the user, unless it may be a mistyped address, of which no part is known to be safe."""
    return HIDDEN if _LIKE_AN_ADDRESS.search(text) else text


def _host_at(rest: str, start: int) -> re.Match[str] | None:
    """The host and port at this place, if what stands before and after them can be a login and a path."""
    user = rest[:start].partition(":")[0]
    host = _HOST.match(rest, start)
    if not host or int(host["port"] or 0) > 65535 or re.search(r"[/?#]", user):
        return None
    in_password = re.match(r"#.*@", rest[host.end() :], re.DOTALL)  # No stream's address has a fragment.
    return None if in_password else host


def _unquoted(text: str) -> str:
    """Without the quotes that an env file or Windows' `set` leaves around a value."""
    text = text.strip()
    return text[1:-1].strip() if len(text) > 1 and text[0] in _QUOTES and text[-1] in _QUOTES else text
