"""Certificates of encrypted sources, and of servers that are published to."""

import os
import socket
import ssl
from pathlib import Path
from urllib.parse import urlsplit

from ..errors import SourceError
from .options import SourceOptions

_PORTS = {"https": 443, "rtmps": 443, "rtsps": 322, "tls": 443}


def ffmpeg_options(options: SourceOptions) -> dict[str, str]:
    """FFmpeg's options to verify a server. PyAV's Linux wheel looks for roots only where Fedora has them."""
    if options.insecure:
        return {"tls_verify": "0"}
    roots = _roots(options)
    return {"tls_verify": "1"} | ({"ca_file": roots} if roots else {})


def context(options: SourceOptions) -> ssl.SSLContext:
    """The same checks for Python's own connections."""
    try:
        made = ssl.create_default_context(cafile=_roots(options))
    except OSError:
        raise SourceError(f"no certificates could be read from {_roots(options)}") from None
    made.verify_flags &= ~ssl.VERIFY_X509_STRICT  # It would refuse many a private CA that FFmpeg takes.
    if options.insecure:
        made.check_hostname, made.verify_mode = False, ssl.CERT_NONE
    return made


def certificate_fault(url: str, options: SourceOptions) -> str | None:
    """What is wrong with a server's certificate, if anything. FFmpeg says only "Input/output error"."""
    parts = urlsplit(url)
    if parts.scheme not in _PORTS or options.insecure:
        return None
    checks = context(options)
    try:
        with socket.create_connection(
            (parts.hostname, parts.port or _PORTS[parts.scheme]), options.timeout
        ) as plain:
            checks.wrap_socket(plain, server_hostname=parts.hostname).close()
    except ssl.SSLCertVerificationError as error:
        return describe(error)
    except OSError, ValueError:
        pass
    return None


def describe(error: ssl.SSLCertVerificationError) -> str:
    return (
        f"its certificate is not trusted ({error.verify_message.rstrip('.')}); name its issuer's certificate "
        "in SSL_CERT_FILE, or accept any with --insecure"
    )


def _roots(options: SourceOptions) -> str | None:
    """The file of trusted certificates: SSL_CERT_FILE, else the system's. None where a keychain has them."""
    if given := options.input_options.get("ca_file") or os.environ.get("SSL_CERT_FILE"):
        return str(given)
    paths = ssl.get_default_verify_paths()
    bundle = Path(paths.capath or "/etc/ssl/certs", "ca-certificates.crt")  # Ubuntu has no default file.
    return paths.cafile or (str(bundle) if bundle.is_file() else None)
