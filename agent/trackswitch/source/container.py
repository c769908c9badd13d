"""Opening FFmpeg's input alike on every PyAV that we allow, and knowing which options it has."""

import ctypes
import functools
import warnings
from collections.abc import Iterator
from typing import Any

import av
from av.container import InputContainer

_ANY_TAGS: dict[str, Any] = {}
if av.__version__.startswith("18."):
    _ANY_TAGS["metadata_errors"] = "replace"  # it would refuse a tag that is not UTF-8
else:
    warnings.simplefilter("ignore", av.UnusedOptionWarning)  # which options apply is known only once it is open
_SEARCH_A_CLASS = 2


def open_input(url: str, **arguments: Any) -> InputContainer:
    return av.open(url, "r", **arguments, **_ANY_TAGS)


@functools.cache
def option_names() -> frozenset[str]:
    """Those of every format, protocol and device in this FFmpeg. PyAV does not list them, so its library is asked."""
    library, pointer = ctypes.CDLL(av.container.core.__file__), ctypes.c_void_p
    for function in (library.avformat_get_class, library.av_opt_child_class_iterate, library.av_opt_find):
        function.restype = pointer
    library.av_opt_next.restype = ctypes.POINTER(ctypes.c_char_p)  # an option begins with its name

    def names(class_: ctypes.c_void_p) -> Iterator[str]:
        option, place = None, pointer()
        while option := library.av_opt_next(ctypes.byref(class_), option):
            if library.av_opt_find(ctypes.byref(class_), option[0], None, 0, _SEARCH_A_CLASS):  # else a named value
                yield option[0].decode()
        while child := library.av_opt_child_class_iterate(class_, ctypes.byref(place)):
            yield from names(pointer(child))

    return frozenset(names(pointer(library.avformat_get_class())))
