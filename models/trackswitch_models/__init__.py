"""The shipped ONNX models with their cards: loading, and fitting and export from arrays."""
