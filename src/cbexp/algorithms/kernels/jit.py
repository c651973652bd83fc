"""How kernels are compiled and cached."""

from __future__ import annotations

import hashlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numba

_SOURCES = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
_DIGEST = hashlib.sha256(_SOURCES).hexdigest()[:12]


def kernel(function: Callable[..., Any], **options: Any) -> Any:
    """Compile a function that Python calls. It gets its memory from the caller.

    Without allocation numba needs no reference counts, which slow both compiling and running.
    """
    # Numba misses an edit to a callee in another file, so the cache is named after all of them.
    function.__qualname__ += f"_{_DIGEST}"
    compiled = numba.njit(
        function, nogil=True, error_model="numpy", no_cfunc_wrapper=True, _nrt=False, **options
    )
    with suppress(RuntimeError):  # No folder is writable: compile in each process.
        compiled.enable_caching()
    return compiled


def subroutine(function: Callable[..., Any]) -> Any:
    """Compile a function that only kernels call."""
    return kernel(function, no_cpython_wrapper=True)


def approximate_subroutine(function: Callable[..., Any]) -> Any:
    """Compile a subroutine whose arithmetic may be reordered, so that its loops vectorise."""
    return kernel(
        function, no_cpython_wrapper=True, fastmath={"reassoc", "contract", "nnan", "nsz"}
    )
