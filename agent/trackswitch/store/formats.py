"""The files in the state folder. Every later release must read them, so a change here needs a new `version`."""

from typing import Annotated, Any, Literal

import msgspec
import numpy as np

from trackswitch.analytics.alarms.baseline import Baseline
from trackswitch.messages import LineTotals
from trackswitch.selector.audits import is_whole


class TotalsFile(msgspec.Struct):
    version: Literal[1]
    lines: dict[str, LineTotals]
    serial: int | None = None
    """The history has the crossings since this serial, which the totals may lack."""


class BaselineFile(msgspec.Struct):
    version: Literal[1]
    baseline: Baseline = msgspec.field(name="normal")


class AuditsFile(msgspec.Struct):
    version: Literal[1]
    basis: dict[str, str]
    """The models' digests and the settings under which they were made."""
    findings: dict[str, dict[str, list[Annotated[float, msgspec.Meta(ge=0, le=1e9)]]]]

    def __post_init__(self) -> None:
        if not all(is_whole(sums) for by_detector in self.findings.values() for sums in by_detector.values()):
            raise ValueError("a detector's findings are incomplete")


class _Array(msgspec.Struct):
    shape: tuple[int, ...]
    float32: bytes
    """Little-endian, in base 64."""


def _pack(array: np.ndarray) -> _Array:
    return _Array(array.shape, array.astype("<f4").tobytes())


def _unpack(_: type, packed: Any) -> np.ndarray:
    array = msgspec.convert(packed, _Array)
    return np.frombuffer(array.float32, "<f4").reshape(array.shape).astype(np.float32)


encode = msgspec.json.Encoder(enc_hook=_pack).encode
decode_totals = msgspec.json.Decoder(TotalsFile).decode
decode_audits = msgspec.json.Decoder(AuditsFile).decode
decode_baseline = msgspec.json.Decoder(BaselineFile, dec_hook=_unpack).decode
