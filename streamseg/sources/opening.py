"""Chooses the reader for a source."""

from collections.abc import Iterable, Sequence

import numpy as np

from ..errors import SourceError
from .address import Address, Source, locate
from .decoded import DecodedReader
from .iterated import IteratedReader
from .options import SourceOptions
from .packets import PacketTap
from .reader import Reader


def open_reader(
    source: Source | Address, options: SourceOptions, fps: float, taps: Sequence[PacketTap] = ()
) -> Reader:
    """Begin to open a source. `fps` is the rate of frames that carry no timestamps."""
    if address := locate(source, options):
        return DecodedReader(address, options, fps, taps)
    if isinstance(source, np.ndarray) and (
        source.ndim < 3 or (source.ndim == 3 and source.shape[2] in (1, 3, 4))
    ):
        raise SourceError("the source is a single frame: pass a list of frames, or use Segmenter.update")
    if not isinstance(source, Iterable) or isinstance(source, bytes):
        raise SourceError(
            f"a source is a camera, URL, path or iterable of frames, not {type(source).__name__}"
        )
    return IteratedReader(source, options, fps)
