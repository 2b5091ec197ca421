"""Fetches an HLS stream's files for FFmpeg, which does not pass its TLS options on to them."""

import base64
import http.client
import io
import re
import ssl
import urllib.request
from urllib.error import HTTPError
from urllib.parse import unquote_to_bytes, urljoin, urlsplit

import av

from ..errors import SourceError
from . import tls
from .failures import RefusedError, http_failure
from .options import SourceOptions

_MARK = b"#EXTM3U"
_LARGEST = 512 << 20
"""Bytes in one segment: minutes of 4K video."""


class PlaylistFiles:
    """The `io_open` of a container. It opens nothing on this machine, whatever a playlist names."""

    def __init__(self, options: SourceOptions) -> None:
        self._options = options
        self._begun = False
        self._opener = urllib.request.build_opener(
            urllib.request.HTTPSHandler(context=tls.context(options)), urllib.request.HTTPCookieProcessor()
        )

    def __call__(self, url: str, flags: int, asked: dict[str, str]) -> io.BytesIO:
        """The whole of a file, or of the range that is asked for. Errors never quote the URL."""
        plain = re.sub(r"^crypto[+:]", "", url)
        if not plain.startswith(("http://", "https://", "data:")):
            raise RefusedError("its playlist names a file that is not on the web")
        failure: SourceError
        try:
            data = self._fetch(plain, asked)
            return io.BytesIO(data if plain == url else _decrypted(data, asked["key"], asked["iv"]))
        except HTTPError as error:
            failure = http_failure(error.code)
        except av.FFmpegError:
            failure = SourceError("a segment of it cannot be decrypted")
        except (OSError, ValueError, http.client.HTTPException) as error:
            cause = getattr(error, "reason", None) if isinstance(error, urllib.error.URLError) else error
            if isinstance(cause, ssl.SSLCertVerificationError):
                failure = RefusedError(tls.describe(cause))
            elif isinstance(cause, TimeoutError):
                failure = SourceError(f"timed out after {self._options.timeout:g} s")
            else:
                failure = SourceError(getattr(cause, "strerror", None) or "the connection broke off")
        raise failure

    def _fetch(self, url: str, asked: dict[str, str]) -> bytes:
        login = urlsplit(url).netloc.rpartition("@")[0]
        bare = url.replace(f"{login}@", "", 1) if login else url
        request = urllib.request.Request(bare, headers=self._headers())
        if login:
            request.add_unredirected_header(
                "Authorization", f"Basic {base64.b64encode(unquote_to_bytes(login)).decode()}"
            )
        first, end = int(asked.get("offset", 0)), int(asked.get("end_offset", 0))
        if end:
            request.add_header("Range", f"bytes={first}-{end - 1}")
        with self._opener.open(request, timeout=self._options.timeout) as response:
            data = response.read(len(_MARK))
            if not self._begun and data != _MARK:  # No playlist, and perhaps without an end.
                return data
            self._begun = True
            data += response.read(_LARGEST - len(data))
            if len(data) == _LARGEST:
                raise RefusedError(f"a segment is too large: the limit is {_LARGEST >> 20} MB")
            if getattr(response, "length", None):
                raise http.client.IncompleteRead(b"")
            if end and response.status != http.client.PARTIAL_CONTENT:
                return data[first:end]
            return _based_on(response.url, data) if response.url != bare and data.startswith(_MARK) else data

    def _headers(self) -> dict[str, str]:
        """What FFmpeg's options `headers`, `user_agent` and `referer` ask for."""
        given = {key: str(value) for key, value in self._options.input_options.items()}
        headers = dict(re.findall(r"^([\w-]+):[ \t]*([^\r\n]*)", given.get("headers", ""), re.MULTILINE))
        named = {"User-Agent": given.get("user_agent", "streamseg"), "Referer": given.get("referer")}
        return {key: value for key, value in named.items() if value} | headers


def _based_on(url: str, playlist: bytes) -> bytes:
    """A playlist with whole addresses, as FFmpeg does not learn where a redirection led."""
    names = r'(?<=URI=")[^"]+|^[^#\s][^\r\n]*'
    return re.sub(names, lambda name: urljoin(url, name[0]), playlist.decode(), flags=re.MULTILINE).encode()


def _decrypted(data: bytes, key: str, iv: str) -> bytes:
    """AES-128 in CBC mode, as HLS uses it, by FFmpeg's own protocol. `key` and `iv` are hexadecimal."""
    source = f"crypto:data:application/octet-stream;base64,{base64.b64encode(data).decode()}"
    with av.open(source, "r", "data", {"key": key, "iv": iv, "raw_packet_size": "1048576"}) as container:
        return b"".join(bytes(packet) for packet in container.demux())
