"""The user's lasting token, so that bookmarks and open pages survive a restart."""

import contextlib
import logging
import re
import secrets
import stat
import sys
import tempfile
from pathlib import Path

from platformdirs import user_state_path


def user_token() -> str:
    """The token in the user's state folder. One that is missing, damaged or open to others is replaced."""
    path = user_state_path("streamseg", appauthor=False) / "preview-token"
    with contextlib.suppress(OSError, ValueError):
        token = path.read_text("ascii").strip()
        if re.fullmatch(r"[\w-]{22,}", token) and _is_private(path):
            return token
    token = secrets.token_urlsafe(16)
    try:
        _store(token, path)
    except OSError as error:
        logging.getLogger("streamseg").warning(
            "cannot write %s (%s), so the preview's address lasts for this run only", path, error.strerror
        )
    return token


def _is_private(path: Path) -> bool:
    """Windows has no mode bits. There the user's own folder is closed to others."""
    return sys.platform == "win32" or not path.stat().st_mode & (stat.S_IRWXG | stat.S_IRWXO)


def _store(token: str, path: Path) -> None:
    path.parent.mkdir(0o700, parents=True, exist_ok=True)
    # A temporary file is its owner's alone from the start, and the rename is atomic.
    with tempfile.NamedTemporaryFile("w", dir=path.parent, delete=False) as file:
        file.write(token)
    Path(file.name).replace(path)
