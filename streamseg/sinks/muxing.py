"""A container whose bytes go to a file or pipe, and which is playable as far as it is written."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import av

from ..errors import OutputError
from .base import OutputFile


class Muxer:
    """Add streams to `container`, then `mux` their packets."""

    def __init__(self, file: OutputFile, muxer: str, *, endless: bool = False, eager: bool = False) -> None:
        """An `endless` file gets no index. An `eager` MP4 does not wait for a packet of every stream."""
        self._bytes = _Bytes(file)
        options = _options(muxer, seekable=self._bytes.seekable(), endless=endless, eager=eager)
        self.container = av.open(self._bytes, "w", muxer, container_options=options, buffer_size=1 << 20)

    def mux(self, packets: Iterable[av.Packet]) -> None:
        with self._checked():
            for packet in packets:
                self.container.mux(packet)

    def close(self) -> None:
        """Finish the container, but leave the file open."""
        with self._checked():
            self.container.close()

    @contextmanager
    def _checked(self) -> Iterator[None]:
        try:
            yield
        except av.FFmpegError as error:
            raise OutputError(f"cannot encode {self._bytes.name}: {error.strerror}") from None
        if self._bytes.error:
            raise self._bytes.error


class _Bytes:
    """The file as FFmpeg writes it. A failure is kept in `error`, as PyAV prints repeated ones."""

    def __init__(self, file: OutputFile) -> None:
        self._file, self.name = file, file.name
        self.error: Exception | None = None

    def seekable(self) -> bool:
        return self._file.path is not None and not self._file.piped and self._file.open().seekable()

    def write(self, data: bytes) -> None:
        try:
            if self.error is None:
                self._file.write(data)
        except (OutputError, BrokenPipeError) as error:
            self.error = error

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        return offset if self.error else self._file.open().seek(offset, whence)

    def tell(self) -> int:
        return self._file.open().tell()


def _options(muxer: str, *, seekable: bool, endless: bool, eager: bool) -> dict[str, str]:
    indexed = seekable and not endless  # Until it is written, an index grows in memory with every frame.
    # Microseconds for which one stream's packets wait for the other's.
    options = {"flush_packets": "1", "max_interleave_delta": "250000" if seekable else "1"}
    if muxer in ("mp4", "mov"):
        options["avoid_negative_ts"] = "make_non_negative" if eager else "auto"  # Else it starts at zero.
        flags = "empty_moov+frag_discont+" if eager else "delay_moov+"
        # A hybrid file is in fragments while it grows, and an ordinary one once it is closed.
        flags += "hybrid_fragmented" if indexed else "default_base_moof+skip_trailer"
        if seekable:
            return options | {"movflags": flags, "frag_duration": "250000"}
        return options | {"movflags": f"{flags}+frag_every_frame"}
    if muxer == "nut":
        return options | {"write_index": str(int(indexed))}
    return options | ({"cluster_time_limit": "250"} if muxer == "matroska" else {})
