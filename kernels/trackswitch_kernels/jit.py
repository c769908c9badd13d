"""How every kernel is compiled and cached.

numba's own cache misses a change to a callee in another file, raises when it has nowhere to write, and raises on
a file that a power cut truncated. This one is keyed on the whole package, and at worst costs a compilation.
"""

import contextlib
import functools
import hashlib
import logging
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, cast

import numba
import numpy as np
from numba.core import caching

_PACKAGE = Path(__file__).parent


def cache_folder() -> Path:
    """Under $NUMBA_CACHE_DIR, else systemd's $CACHE_DIRECTORY, else the user's cache."""
    chosen = os.environ.get("NUMBA_CACHE_DIR") or os.environ.get("CACHE_DIRECTORY")
    user = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")  # noqa: PTH111 (never raises)
    install = hashlib.sha256(bytes(_PACKAGE)).hexdigest()[:12]
    checked = "-boundscheck" if numba.config.BOUNDSCHECK else ""
    return Path(chosen or Path(user, "trackswitch"), f"kernels-{install}{checked}")


@functools.cache
def _package_digest() -> bytes:
    return hashlib.sha256(b"".join(path.read_bytes() for path in sorted(_PACKAGE.glob("*.py")))).digest()


@functools.cache
def _announce() -> None:
    logging.getLogger("trackswitch.kernels").warning("Compiling kernels for this processor. Later starts are quick.")


class _Locator(caching.InTreeCacheLocator):
    def get_cache_path(self) -> str:
        return str(cache_folder())

    def get_source_stamp(self) -> bytes:
        return _package_digest()

    def get_disambiguator(self) -> str:
        return "0"

    @classmethod
    def from_function(cls, py_func: Callable[..., Any], py_file: str) -> _Locator:
        return cls(py_func, py_file)


class _Store(caching.CompileResultCacheImpl):
    _locator_classes = (_Locator,)


class _Cache(caching.FunctionCache):
    _impl_class = _Store

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        try:
            return super().load_overload(sig, target_context)
        except Exception:  # a damaged pickle can raise nearly anything
            with contextlib.suppress(OSError):
                self.flush()
            return None

    def save_overload(self, sig: Any, data: Any) -> None:
        _announce()
        with contextlib.suppress(Exception):  # unwritable, or a damaged index that could not be replaced
            super().save_overload(sig, data)


def _compiled[Function: Callable[..., Any]](function: Function, nogil: bool) -> Function:
    """Compiled on first call, and cached. Floating-point sums may be reordered, so they vectorise."""
    fast = {"reassoc", "contract", "arcp", "nsz"}
    compiled = numba.njit(function, nogil=nogil, error_model="numpy", fastmath=fast, no_cfunc_wrapper=True)
    compiled._cache = _Cache(function)
    return cast(Function, compiled)


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """A pass over a whole picture. It releases the GIL."""
    return _compiled(function, nogil=True)


def brief[Function: Callable[..., Any]](function: Function) -> Function:
    """A kernel of some microseconds. It keeps the GIL, as on a busy box getting that back takes far longer."""
    return _compiled(function, nogil=False)


def inline[Function: Callable[..., Any]](function: Function) -> Function:
    """A helper that only kernels call. It is compiled into them."""
    return cast(
        Function,
        numba.njit(function, error_model="numpy", forceinline=True, no_cpython_wrapper=True, no_cfunc_wrapper=True),
    )


@inline
def zero() -> int:
    """For a counter that is passed to a helper, which numba would compile a second time for a literal 0."""
    return np.int64(0)  # type: ignore[return-value]
