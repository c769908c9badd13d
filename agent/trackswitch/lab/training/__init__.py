"""Training the selectors: run each tracker on labelled sequences, and learn its F-measure from the features."""
