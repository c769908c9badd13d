"""The paper's predictor: for each tracker, a classifier from the three measures to one of four bins of F."""

from pathlib import Path

import numpy as np

from trackswitch_models.card import Card, open_model, run_model
from trackswitch_models.errors import ModelError

FEATURES = ["signal_activity", "edge_entropy", "mssim"]
BINS = 4


def to_bins(f: np.ndarray) -> np.ndarray:
    return np.minimum((f * BINS).astype(np.int64), BINS - 1)


def from_bins(bins: np.ndarray) -> np.ndarray:
    """The middle of each bin."""
    return (bins + 0.5) / BINS


class PaperModel:
    def __init__(self, folder: Path, card: Card) -> None:
        if card.features != FEATURES:
            raise ModelError(f"{folder}: the selector was trained on other features than the paper's three")
        self._sessions = {name: open_model(folder, card, name) for name in card.trackers}

    def predict(self, features: np.ndarray) -> dict[str, np.ndarray]:
        """Each tracker's F for each of the (N, 3) rows."""
        return {name: from_bins(run_model(session, features)) for name, session in self._sessions.items()}
