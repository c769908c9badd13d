"""Opening FFmpeg's input alike on every PyAV that we allow."""

from typing import Any

import av
from av.container import InputContainer

_ANY_TAGS: dict[str, Any] = {"metadata_errors": "replace"} if av.__version__.startswith("18.") else {}
"""PyAV 18 refuses a tag that is not UTF-8 unless told not to. Later ones take it, and lack this argument."""


def open_input(url: str, **arguments: Any) -> InputContainer:
    return av.open(url, "r", **arguments, **_ANY_TAGS)
