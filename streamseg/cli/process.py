"""Settings for the whole process, which a command may make and the library may not."""

import atexit
import ctypes
import gc
import os
import platform
import sys

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8
_SMALL_BLOCK = 5 << 20
"""Bytes: just too few for a 1080p frame."""


def _import_numba_without_blas() -> None:
    """This part of Numba loads SciPy's BLAS (16 MB, 0.1 s) for `np.convolve`, which no kernel calls."""
    if "scipy.linalg" not in sys.modules:
        sys.modules["scipy.linalg"] = None  # type: ignore[assignment]
        try:
            import numba.np.arraymath  # noqa: F401
        finally:
            del sys.modules["scipy.linalg"]


def tune_for_streaming(*, video: bool = False) -> None:
    """Decoding, segmenting and writing have a thread each; pools inside them would only compete."""
    for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
        os.environ.setdefault(name, "1")
    # Modules live as long as the process. Collecting them, on import and at exit, costs 0.6 s.
    gc.disable()
    import cv2

    _import_numba_without_blas()
    from .. import stream  # noqa: F401

    gc.freeze()
    gc.enable()
    atexit.register(gc.freeze)
    cv2.setNumThreads(1)
    if video and platform.libc_ver()[0] == "glibc":
        # Writing video keeps many frames in flight. With one heap for all threads, and frames kept out of
        # it, 1080p takes 25 MB less, which holds it under 400 MB, for 7% more processor time.
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(_M_ARENA_MAX, 1)
        mallopt(_M_MMAP_THRESHOLD, _SMALL_BLOCK)
        mallopt(_M_TRIM_THRESHOLD, 2 * _SMALL_BLOCK)
