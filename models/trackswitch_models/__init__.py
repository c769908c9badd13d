"""The shipped ONNX models with their cards: loading, and fitting and export from arrays."""

import os

# onnxruntime's wheel reports usage to its makers unless this is set before it is first imported.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
