"""Opening FFmpeg's input alike on every PyAV that we allow."""

import warnings
from typing import Any

import av
from av.container import InputContainer

_ANY_TAGS: dict[str, Any] = {}
if av.__version__.startswith("18."):
    _ANY_TAGS["metadata_errors"] = "replace"  # it would refuse a tag that is not UTF-8
else:
    warnings.simplefilter("ignore", av.UnusedOptionWarning)  # which options apply is known only once it is open


def open_input(url: str, **arguments: Any) -> InputContainer:
    return av.open(url, "r", **arguments, **_ANY_TAGS)
