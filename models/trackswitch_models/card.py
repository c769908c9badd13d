"""A selector on disk: a folder of ONNX files and `card.json`, which says what they are and where they came from."""

import hashlib
from pathlib import Path
from typing import Any, Literal

import msgspec

from trackswitch_models.errors import ModelError

FORMAT = 1
CARD = "card.json"
MAX_CARD_BYTES = 1 << 20
SHIPPED = Path(__file__).parent / "shipped"


class Card(msgspec.Struct, kw_only=True):
    format: int = FORMAT
    profile: Literal["default", "paper"]
    trackers: list[str]
    features: list[str]
    files: dict[str, str] = {}
    """The SHA-256 of each ONNX file."""
    probe: dict[str, float] = {}
    """Each tracker's F-measure on a fixed simulated scene at training time. A change shows that it has moved on."""
    net: str | None = None
    """The SHA-256 of the net that it was trained for."""
    command: str = ""
    data: list[str] = []
    credits: list[str] = []
    validation: dict[str, Any] = {}

    @property
    def digest(self) -> str:
        return hashlib.sha256(msgspec.json.encode(self.files)).hexdigest()


class _Versioned(msgspec.Struct):
    format: int


def read_card(folder: Path) -> Card:
    path = folder / CARD
    if not path.is_file():
        raise ModelError(f"{folder}: no {CARD} here, so this is not a folder that `trackswitch train` wrote")
    if path.stat().st_size > MAX_CARD_BYTES:
        raise ModelError(f"{path}: the card is above the limit of 1 MiB")
    try:
        text = path.read_text("utf-8-sig")
        if (found := msgspec.json.decode(text, type=_Versioned).format) != FORMAT:
            raise ModelError(f"{path}: the selector has format {found}, and this release reads format {FORMAT}")
        return msgspec.json.decode(text, type=Card)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise ModelError(f"{path}: not a selector's card ({error})") from None


def write_selector(folder: Path, card: Card, models: dict[str, bytes]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name, model in models.items():
        (folder / f"{name}.onnx").write_bytes(model)
    card.files = {f"{name}.onnx": hashlib.sha256(model).hexdigest() for name, model in models.items()}
    (folder / CARD).write_bytes(msgspec.json.format(msgspec.json.encode(card)) + b"\n")
