"""Settings for the whole process, which a command may make and the library may not."""

import atexit
import ctypes
import gc
import os
import platform
import sys

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8
_HEAP_BLOCK = 32 << 20
"""Bytes: the largest block that glibc will take from the heap. A 4K frame fits."""
_SMALL_BLOCK = 5 << 20
"""Bytes: just too few for a 1080p frame."""


def tune_for_streaming(*, video: bool = False) -> None:
    """Decoding, segmenting and writing have a thread each; pools inside them would only compete."""
    for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
        os.environ.setdefault(name, "1")
    # Modules live as long as the process, so collecting them, on import or at exit, only costs time.
    gc.disable()
    import cv2

    from .. import stream  # noqa: F401

    gc.freeze()
    gc.enable()
    atexit.register(gc.freeze)
    cv2.setNumThreads(1)
    sys.setswitchinterval(0.001)
    if platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        # One heap for all threads, so that each reuses the frames that the others free.
        mallopt(_M_ARENA_MAX, 1)
        # A frame that is given back to the system costs a fault for each of its pages when it is next needed.
        # Writing video keeps so many in flight that the holes they would leave in the heap matter more.
        block = _SMALL_BLOCK if video else _HEAP_BLOCK
        mallopt(_M_MMAP_THRESHOLD, block)
        mallopt(_M_TRIM_THRESHOLD, 2 * block)
