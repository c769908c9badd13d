"""The best one-to-one pairing of rows and columns."""

import functools
import importlib.machinery
import importlib.util
from collections.abc import Callable
from pathlib import Path

import numpy as np


@functools.cache
def solver() -> Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]:
    """SciPy's `linear_sum_assignment`, loaded alone: importing `scipy.optimize` takes a fifth of a start."""
    scipy = importlib.util.find_spec("scipy")
    folder = Path(scipy.origin or "").with_name("optimize") if scipy else ""
    spec = importlib.machinery.PathFinder.find_spec("scipy.optimize._lsap", [str(folder)])
    if spec is None or spec.loader is None:
        return importlib.import_module("scipy.optimize").linear_sum_assignment
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module.linear_sum_assignment
