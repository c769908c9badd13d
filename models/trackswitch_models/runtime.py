"""Opening an ONNX file."""

import hashlib
from collections.abc import Callable
from pathlib import Path
from weakref import WeakValueDictionary

import onnxruntime as ort

from trackswitch_models.errors import ModelError

MAX_MODEL_BYTES = 1 << 30
_open: WeakValueDictionary[tuple[str, str, object], ort.InferenceSession] = WeakValueDictionary()


def open_session(
    path: Path | str, provider: str = "CPUExecutionProvider", rewrite: Callable[[bytes], bytes] | None = None
) -> ort.InferenceSession:
    """A session on one thread, since a pool spins while idle. Cameras with the same model share it.

    `rewrite` changes the model in memory first.
    """
    if provider not in (available := ort.get_available_providers()):
        raise ModelError(f"onnxruntime has no provider {provider!r} here; it has {', '.join(available)}")
    if not Path(path).is_file():
        raise ModelError(f"{path}: no such model file")
    if Path(path).stat().st_size > MAX_MODEL_BYTES:
        raise ModelError(f"{path}: the model is above the limit of 1 GiB")
    if shared := _open.get(key := (digest(path), provider, rewrite)):
        return shared
    options = ort.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 4
    try:
        model = rewrite(Path(path).read_bytes()) if rewrite else str(path)
        session = ort.InferenceSession(model, options, providers=[provider], enable_fallback=False)
    except Exception as error:  # onnxruntime's errors share no base class
        raise ModelError(f"{path}: not a usable ONNX model ({str(error).splitlines()[0].split(' : ')[-1]})") from None
    if provider not in session.get_providers():
        raise ModelError(f"onnxruntime could not start the provider {provider!r}")
    _open[key] = session
    return session


def digest(path: Path | str) -> str:
    with Path(path).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
