"""Checking the options that a camera passes to FFmpeg's input."""

import ctypes
import difflib
import functools
from collections.abc import Iterable, Iterator

from trackswitch.config.address import redact
from trackswitch.errors import TrackswitchError

_SEARCH_A_CLASS = 2


def check_options(options: Iterable[str], where: str) -> None:
    for option in options:
        if option not in option_names():
            close = difflib.get_close_matches(option[:100].lower(), option_names(), n=1)
            hint = f"did you mean {close[0]!r}?" if close else "`ffmpeg -h full` lists those of formats and protocols"
            raise TrackswitchError(f"{where}: FFmpeg's input has no option {redact(option)!r}: {hint}")


@functools.cache
def option_names() -> frozenset[str]:
    """Those of every format, protocol and device in this FFmpeg. PyAV does not list them, so its library is asked."""
    import av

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
