"""The linear assignment problem, by shortest augmenting paths (Crouse, 2016)."""

import numpy as np

from trackswitch_kernels.jit import brief, inline


@inline
def _owners(costs: np.ndarray) -> np.ndarray:
    """Each column's row, or -1, where there are no more rows than columns.

    Rows join one at a time, along the cheapest path to a free column. The potentials keep every reduced cost,
    costs[i, j] - row_potential[i] - column_potential[j], at or above 0, so Dijkstra's search finds that path.
    """
    rows, columns = costs.shape
    row_potential, column_potential, distance = np.zeros(rows), np.zeros(columns), np.zeros(columns)
    owner, partner = np.full(columns, -1), np.full(rows, -1)
    came_from, order = np.full(columns, -1), np.full(columns, -1)
    for new in range(rows):
        for place in range(columns):
            order[place], distance[place] = columns - 1 - place, np.inf
        row, unsettled, reached, column = new, columns, 0.0, -1
        while row >= 0:
            nearest, least = -1, np.inf
            for place in range(unsettled):
                j = order[place]
                through = reached + costs[row, j] - row_potential[row] - column_potential[j]
                if through < distance[j]:
                    distance[j], came_from[j] = through, row
                if distance[j] < least or (distance[j] == least and owner[j] < 0):
                    nearest, least = place, distance[j]
            if least == np.inf:
                raise ValueError("the costs allow no assignment")
            column, reached, unsettled = order[nearest], least, unsettled - 1
            order[nearest], order[unsettled] = order[unsettled], column
            row = owner[column]
        row_potential[new] += reached
        for j in order[unsettled + 1 :]:
            row_potential[owner[j]] += reached - distance[j]
            column_potential[j] -= reached - distance[j]
        while column >= 0:
            owner[column] = row = came_from[column]
            partner[row], column = column, partner[row]
    return owner


@brief
def linear_assignment(costs: np.ndarray) -> np.ndarray:
    """Each row's column, or -1, in the complete pairing of least cost. Ties fall as in SciPy, which TrackEval uses."""
    if costs.shape[0] > costs.shape[1]:
        return _owners(costs.T.copy())
    partner = np.full(len(costs), -1)
    for column, row in enumerate(_owners(costs)):
        if row >= 0:
            partner[row] = column
    return partner


def assign(costs: np.ndarray, limit: float) -> list[tuple[int, int]]:
    """The pairs of row and column that together save most, when leaving a pair unmade costs `limit`."""
    partners = linear_assignment(np.minimum(costs, limit, order="C")).tolist()
    return [pair for pair in enumerate(partners) if pair[1] >= 0 and costs.item(pair) < limit]
