"""Detectors that go by a name: where each is published, and where it is kept on a box."""

import os
import re
import sys
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote, unquote

from trackswitch_models.errors import ModelError

YOLOX_RELEASE = "https://github.com/Megvii-BaseDetection/YOLOX/releases/download/0.1.1rc0"
HUB = "https://huggingface.co"
SYSTEM_FOLDER = Path(sys.prefix, "share", "trackswitch", "models")
"""It belongs to the installation, so every user reads it, and no volume hides it in an image."""
_PART = r"(?!\.)[^/\\\x00-\x1f]{1,200}"
_ON_HUB = re.compile(rf"hf://(\w[\w.-]*/\w[\w.-]*)(?:@({_PART}))?/((?:{_PART}/)*{_PART}\.onnx)", re.ASCII | re.I)


@dataclass(frozen=True)
class Published:
    name: str
    file: str
    """Its path in a folder of models."""
    sha256: str | None = None
    size: int | None = None
    about: str = ""
    hub_path: str | None = None

    @property
    def url(self) -> str:
        variable, site = ("HF_ENDPOINT", HUB) if self.hub_path else ("TRACKSWITCH_MIRROR", YOLOX_RELEASE)
        base = os.environ.get(variable, "").strip() or site
        if not re.fullmatch(r"https?://[^@\s]+", base, re.I):
            raise ModelError(f"{variable} must be an http:// or https:// address, with no user name or password")
        return f"{base.rstrip('/')}/{self.hub_path or self.file}"


def _yolox(kind: str, size: int, about: str, sha256: str) -> Published:
    return Published(f"yolox-{kind}", f"yolox_{kind}.onnx", sha256, size, f"{about}; COCO, Apache-2.0")


NAMED = {
    model.name: model
    for model in (
        _yolox("nano", 3_659_407, "the fastest", "c789161ed43c8269fcd4e67c67eeeb4e80c622da2eb296a20bc6007bd18a0b7d"),
        _yolox("tiny", 20_219_662, "in between", "427cc366d34e27ff7a03e2899b5e3671425c262ea2291f88bb942bc1cc70b0f7"),
        _yolox("s", 35_858_002, "the slowest", "c5c2d13e59ae883e6af3b45daea64af4833a4951c92d116ec270d9ddbe998063"),
    )
}
CHOICES = f"{', '.join(NAMED)} or hf://OWNER/REPOSITORY/FILE.onnx"


def published(detector: str | Path | None) -> Published | None:
    """The model that a `detector` setting names, or None where it is a file's path."""
    if not isinstance(detector, str):
        return None
    text = detector.strip()
    if not re.match(r"(hf|https?)://", text, re.I):
        return NAMED.get(text.lower().replace("_", "-"))
    if not (match := _ON_HUB.fullmatch(text)):
        raise ModelError(f"the detector's address cannot be used: give a file, {CHOICES}")
    repository, revision, file = match[1], quote(unquote(match[2] or "main"), safe=""), match[3]
    if revision.startswith("."):
        raise ModelError(f"{text}: there is no such revision")
    hub_path = f"{repository}/resolve/{revision}/{quote(file)}"
    return Published(text, f"hf/{repository}/{revision}/{file}", hub_path=hub_path)


def cache_folder() -> Path:
    """$TRACKSWITCH_MODELS, else under systemd's $CACHE_DIRECTORY, else in the user's cache."""
    user = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")  # noqa: PTH111 (never raises)
    shared = os.environ.get("CACHE_DIRECTORY") or Path(user, "trackswitch")
    return Path(os.environ.get("TRACKSWITCH_MODELS") or Path(shared, "models"))
