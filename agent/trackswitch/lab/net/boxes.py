"""Arithmetic on arrays of x1, y1, x2, y2."""

import numpy as np

MIN_IN_VIEW = 0.25


def area(boxes: np.ndarray) -> np.ndarray:
    return np.maximum(boxes[..., 2:4] - boxes[..., :2], 0).prod(-1)


def shared_area(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """(N, M)"""
    a, b = first[:, None], second[None]
    return np.maximum(np.minimum(a[..., 2:4], b[..., 2:4]) - np.maximum(a[..., :2], b[..., :2]), 0).prod(-1)


def iou(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """(N, M)"""
    shared = shared_area(first, second)
    return shared / np.maximum(area(first)[:, None] + area(second) - shared, 1e-9)


def clip_to(boxes: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """The (N, 6) labels that reach into a picture of `size`. One with too little left in it no longer counts."""
    inside = boxes.copy()
    inside[:, :4] = np.clip(boxes[:, :4], 0, size * 2)
    inside[:, 5] *= (area(inside) > MIN_IN_VIEW * area(boxes)) & (inside[:, 2:4] - inside[:, :2] >= 4).all(1)
    return inside[area(inside) > 0]


def window(box: np.ndarray, margin: float = 0) -> tuple[slice, slice]:
    """The rows and columns of an image that `box` touches."""
    left, top, right, bottom = np.maximum(box[:4] + np.array([-margin, -margin, margin + 0.999, margin + 0.999]), 0)
    return slice(int(top), int(bottom)), slice(int(left), int(right))
