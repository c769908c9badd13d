"""Opening an ONNX file."""

import hashlib
from pathlib import Path

import onnxruntime as ort

MAX_MODEL_BYTES = 1 << 30


class ModelError(ValueError):
    """A model that cannot be used. The message is one line that names the file and the cause."""


def open_session(path: Path | str, provider: str = "CPUExecutionProvider") -> ort.InferenceSession:
    """One thread and no spinning: cameras are the unit of parallelism, and a spinning pool idles at 38% of a core."""
    if provider not in (available := ort.get_available_providers()):
        raise ModelError(f"onnxruntime has no provider {provider!r} here; it has {', '.join(available)}")
    if not Path(path).is_file():
        raise ModelError(f"{path}: no such model file")
    if Path(path).stat().st_size > MAX_MODEL_BYTES:
        raise ModelError(f"{path}: the model is above the limit of 1 GiB")
    options = ort.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 4
    try:
        session = ort.InferenceSession(str(path), options, providers=[provider], enable_fallback=False)
    except Exception as error:  # onnxruntime's errors share no base class
        raise ModelError(f"{path}: not a usable ONNX model ({str(error).splitlines()[0].split(' : ')[-1]})") from None
    if provider not in session.get_providers():
        raise ModelError(f"onnxruntime could not start the provider {provider!r}")
    return session


def digest(path: Path | str) -> str:
    with Path(path).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
