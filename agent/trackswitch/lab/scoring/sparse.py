"""Assignment among a few cells of a matrix that may be huge. It is plain Python, so it needs no kernel to be loaded."""

import heapq
import math

import numpy as np


def sparse_assignment(rows: np.ndarray, columns: np.ndarray, gains: np.ndarray) -> np.ndarray:
    """Which of these cells give the greatest sum with no row or column used twice.

    Rows join one at a time by Dijkstra's search, as in the dense kernel. Each has a spare column that gains nothing.
    """
    costs: dict[int, dict[int, float]] = {}
    for row, column, gain in zip(rows.tolist(), columns.tolist(), gains.tolist(), strict=True):
        costs.setdefault(row, {-1 - row: 0.0})[column] = -gain
    owner: dict[int, int] = {}
    partner: dict[int, int] = {}
    potential: dict[int, float] = {}
    for new in costs:
        queue: list[tuple[float, bool, int, int]] = []
        settled: dict[int, tuple[float, int]] = {}
        distance: dict[int, float] = {}
        row, start = new, 0.0
        while True:
            for column, cost in costs[row].items():
                through = start + cost - potential.get(column, 0.0)
                if column not in settled and through < distance.get(column, math.inf):
                    distance[column] = through
                    heapq.heappush(queue, (through, column in owner, column, row))
            reached, taken, column, row = heapq.heappop(queue)
            while column in settled:
                reached, taken, column, row = heapq.heappop(queue)
            settled[column] = reached, row
            if not taken:
                break
            row = owner[column]
            start = reached - costs[row][column] + potential.get(column, 0.0)
        for other, (length, _) in settled.items():
            potential[other] = potential.get(other, 0.0) + length - reached
        while new not in partner:
            owner[column] = row = settled[column][1]
            partner[row], column = column, partner.get(row, column)
    return np.array([partner[row] for row in rows.tolist()], int) == columns
