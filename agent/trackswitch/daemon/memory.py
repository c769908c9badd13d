"""Keeping the process as small as what it holds. Away from glibc, this does nothing."""

import contextlib
import ctypes

M_ARENA_MAX = -8
_libc = ctypes.CDLL(None)


def share_arenas() -> None:
    """Call before any thread starts. Each would get an arena of its own, which stays at its high-water mark."""
    with contextlib.suppress(AttributeError):
        _libc.mallopt(M_ARENA_MAX, 2)


def trim() -> None:
    """Returns free pages, such as those of a decoder that was closed, to the system."""
    with contextlib.suppress(AttributeError):
        _libc.malloc_trim(0)
