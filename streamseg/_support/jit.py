"""The one way that this package compiles a Numba kernel."""

import functools
import logging
from collections.abc import Callable
from typing import Any, cast

import numba

# Serial and without the GIL: Numba's threading layers are process-wide and abort under threads or fork.
# NumPy's error model drops the zero-division checks that keep loops from vectorising.
# No kernel is passed as a C function pointer, so that wrapper is not compiled.
_OPTIONS: dict[str, Any] = {"nogil": True, "fastmath": True, "error_model": "numpy", "no_cfunc_wrapper": True}


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile on first call, and cache on disk if any cache folder is writable.

    The cache misses edits to a callee in another file, so keep a kernel beside its helpers. A sliced or
    read-only array compiles a second variant, so pass C-contiguous, writable arrays of one dtype.
    Arithmetic is `fastmath`: a kernel cannot test for NaN or infinity.
    """
    try:
        return cast(Function, numba.njit(cache=True, **_OPTIONS)(function))
    except RuntimeError:
        _warn_no_cache()
        return cast(Function, numba.njit(**_OPTIONS)(function))


@functools.cache
def _warn_no_cache() -> None:
    logging.getLogger("streamseg").warning(
        "No writable cache folder, so kernels compile at every start. Set NUMBA_CACHE_DIR to keep them."
    )
