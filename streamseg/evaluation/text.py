"""The small text files of a data set."""

from pathlib import Path

from ..errors import SourceError


def read_text(path: Path) -> str:
    """The file as UTF-8, with or without a byte order mark."""
    try:
        return path.read_text(encoding="utf-8-sig")
    except (OSError, UnicodeError) as error:
        raise SourceError(f"cannot read {path}: {getattr(error, 'strerror', 'it is not UTF-8')}") from None
