"""Fitting selectors with scikit-learn and exporting them. This needs the `lab` extra."""

import itertools
import warnings
from typing import Any

import numpy as np
import onnxruntime as ort
from skl2onnx import convert_sklearn
from skl2onnx.common.data_types import FloatTensorType
from sklearn.decomposition import KernelPCA
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier
from threadpoolctl import threadpool_limits

from trackswitch_models.errors import ModelError
from trackswitch_models.paper import to_bins
from trackswitch_models.selectors import run_model

PAPER_SAMPLES = 1200
"""Kernel PCA keeps every training row, so a prediction's cost grows with this."""
REFITS, FAR = 5, 0.15


def fit_paper(features: np.ndarray, f: np.ndarray, seed: int = 0) -> Any:
    """One tracker's Gaussian kernel PCA and RBF SVM, from (N, 3) measures and per-frame F (NaN is left out).

    Its `predict` gives bins.
    """
    usable = np.flatnonzero(np.isfinite(f))
    if len(usable) < 10:
        raise ModelError(f"only {len(usable)} frames hold an object or a track, which is too few to train on")
    chosen = np.sort(np.random.default_rng(seed).permutation(usable)[:PAPER_SAMPLES])
    rows, bins = features[chosen].astype(np.float32), to_bins(f[chosen])
    if len(set(bins)) == 1:  # an SVM needs two classes
        return DecisionTreeClassifier().fit(rows, bins)
    kernel_pca = KernelPCA(n_components=2, kernel="rbf", gamma=1 / 3, random_state=seed)
    return make_pipeline(StandardScaler(), kernel_pca, SVC(kernel="rbf", C=3)).fit(rows, bins)


def fit_default(rows: np.ndarray, f: np.ndarray, weights: np.ndarray, trends: list[int]) -> Any:
    """One tracker's logistic regression, whose chance of class 1 is F. With so few views, trees learnt accidents.

    A feature is left out if it comes to move F against its trend, 1 or -1. Rows that are missed by far count for
    less, as labels include objects that nothing in the picture shows.
    """
    model = make_pipeline(StandardScaler(), LogisticRegression(C=0.1, solver="newton-cholesky"))
    classes, share = np.repeat([1, 0], len(f)), weights / weights.mean()
    trust, used = np.ones(len(f)), np.ones(len(trends), bool)
    with threadpool_limits(1):  # on a busy machine, OpenMP's spinning turns seconds into many minutes
        for fits in itertools.count(1):
            counts = np.concatenate([f, 1 - f]) * np.tile(share * trust, 2)
            model.fit(np.tile(rows * used, (2, 1)), classes, logisticregression__sample_weight=counts)
            trust = FAR / np.maximum(np.abs(model.predict_proba(rows)[:, 1] - f), FAR)
            agreement = model[-1].coef_[0] * trends
            if agreement.min() < 0:
                used[agreement.argmin()] = False
            elif fits >= REFITS:
                break
    return model


def export(model: Any, rows: np.ndarray) -> bytes:
    """The model as ONNX, once onnxruntime has been seen to agree with it on `rows`."""
    rows = rows[:: max(len(rows) // 2000, 1)].astype(np.float32)
    last = model.steps[-1][1] if hasattr(model, "steps") else model
    options = {id(last): {"zipmap": False}}
    inputs = [("features", FloatTensorType([None, rows.shape[1]]))]
    with warnings.catch_warnings(action="ignore", category=FutureWarning):  # skl2onnx reads SVC's deprecated fields
        exported = convert_sklearn(model, "selector", inputs, options=options).SerializeToString()
    binned = not isinstance(last, LogisticRegression)
    expected = model.predict(rows) if binned else model.predict_proba(rows)[:, 1]
    agreed = np.abs(run_model(ort.InferenceSession(exported), rows, binned) - expected) < 1e-3
    if agreed.mean() < 0.995:  # float32 may move a row that lies on a boundary
        raise ModelError(f"the exported model agrees with scikit-learn on only {agreed.mean():.1%} of the rows")
    return bytes(exported)
