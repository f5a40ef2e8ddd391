"""How much each node and each edge moved in earlier periods."""

import numpy as np

from oddnodes.core.types import Array, Floats

PRIOR_PERIODS = 3  # the weight of the belief that an item is like any other
LARGEST_LESSON = 9  # one shock must not hide the next
MEMORY = 0.9  # for each further observation


class Volatility:
    """Running means of squared scores, which are near 1 for an ordinary item."""

    def __init__(self, node_count: int, pair_count: int) -> None:
        self._sizes = {"edge": pair_count}
        self._node_count = node_count
        self._tables: dict[str, Array] = {}

    def recall_and_learn(self, test: str, items: Array, squares: Floats) -> Floats:
        """The items' variance relative to their peers, before these squares are taken in."""
        if test not in self._tables:
            size = self._sizes.get(test, self._node_count)
            self._tables[test] = np.zeros((size, 2), np.float32)
        table = self._tables[test]
        total, periods = table[items].T
        lesson = np.minimum(squares, LARGEST_LESSON)
        table[items] = np.column_stack([MEMORY * total + lesson, MEMORY * periods + 1])
        return (PRIOR_PERIODS + total.astype(np.float64)) / (PRIOR_PERIODS + periods)
