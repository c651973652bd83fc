"""How kernels are compiled and cached."""

from __future__ import annotations

import pickle
import sys
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from typing import Any

import numba
from numba.core.serialize import dumps

from cbexp.errors import WriteError
from cbexp.files.checksums import hash_file, read_sealed, write_sealed

_SOURCES = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
_DIGEST = sha256(_SOURCES).hexdigest()


@dataclass(frozen=True)
class _SealedFiles:
    """Stands in for numba's cache files, whose machine code is run even when it is damaged."""

    folder: Path
    name: str
    sources: tuple[str, ...]

    def load(self, key: object) -> Any:
        content = read_sealed(self._path(key))
        return pickle.loads(content) if content else None

    def save(self, key: object, compiled: object) -> None:
        with suppress(WriteError):  # Then the next process compiles it too.
            write_sealed(self._path(key), dumps(compiled))

    def _path(self, key: object) -> Path:
        version = repr([key, self.sources, numba.__version__, sys.version]).encode()
        return self.folder / f"{self.name}-{sha256(version).hexdigest()[:24]}.nbc"


def kernel(function: Callable[..., Any], **options: Any) -> Any:
    """Compile a function that Python calls. It gets its memory from the caller.

    Without allocation numba needs no reference counts, which slow both compiling and running.
    """
    compiled = numba.njit(
        function, nogil=True, error_model="numpy", no_cfunc_wrapper=True, _nrt=False, **options
    )
    with suppress(RuntimeError):  # No folder is writable: compile in each process.
        compiled.enable_caching()
        # Numba misses an edit to a callee in another file, so all of them count.
        sources = (_DIGEST, hash_file(Path(function.__code__.co_filename)))
        folder = Path(compiled.stats.cache_path)
        compiled._cache._cache_file = _SealedFiles(folder, function.__name__, sources)
    return compiled


def subroutine(function: Callable[..., Any]) -> Any:
    """Compile a function that only kernels call."""
    return kernel(function, no_cpython_wrapper=True)


def approximate_subroutine(function: Callable[..., Any]) -> Any:
    """Compile a subroutine whose arithmetic may be reordered, so that its loops vectorise."""
    return kernel(
        function, no_cpython_wrapper=True, fastmath={"reassoc", "contract", "nnan", "nsz"}
    )
