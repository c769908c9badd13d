"""The paper's three measures from OpenCV calls, as someone without the kernels would write them."""

import cv2
import numpy as np

from trackswitch_kernels.quality import C1, C2


def measures(luma: np.ndarray, previous: np.ndarray) -> tuple[float, float, float]:
    rows, columns = luma.shape[0] // 8, luma.shape[1] // 8
    a, b = luma[: rows * 8, : columns * 8], previous[: rows * 8, : columns * 8]
    across, down = cv2.absdiff(a[:, 1:], a[:, :-1]), cv2.absdiff(a[1:], a[:-1])
    across[:, 7::8] = down[7::8] = 0
    activity = (cv2.sumElems(across)[0] + cv2.sumElems(down)[0]) / (112 * rows * columns)

    gx, gy = cv2.spatialGradient(luma)
    edges = cv2.add(cv2.absdiff(gx, np.zeros(1)), cv2.absdiff(gy, np.zeros(1)))[1:-1, 1:-1].view(np.uint16)
    shares = cv2.calcHist([edges], [0], None, [256], [0, 2048]).ravel() / edges.size
    entropy = -float((shares[shares > 0] * np.log2(shares[shares > 0])).sum())

    def means(plane: np.ndarray) -> np.ndarray:
        return cv2.resize(plane, (columns, rows), interpolation=cv2.INTER_AREA)

    p, q = a.astype(np.float32), b.astype(np.float32)
    mp, mq = means(p), means(q)
    squares, product = means(cv2.multiply(p, p)) + means(cv2.multiply(q, q)), means(cv2.multiply(p, q))
    level = mp * mp + mq * mq
    ssim = (2 * mp * mq + C1) * (2 * (product - mp * mq) + C2) / ((level + C1) * (squares - level + C2))
    return activity, entropy, float(ssim.mean())
