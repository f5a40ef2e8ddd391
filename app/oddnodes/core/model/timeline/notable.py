"""What is kept of the columns while a graph is scored, as they never all exist at once."""

import numpy as np

from oddnodes.core.detectors.timeline.model import STRUCTURING, Scored, TimelineModel
from oddnodes.core.detectors.timeline.scoring import explain
from oddnodes.core.detectors.timeline.thresholds import BEGINS_FROM
from oddnodes.core.model.explaining import MOST_IMPORTANT
from oddnodes.core.model.summaries import Importance
from oddnodes.core.model.timeline.topics import Leading
from oddnodes.core.types import Array

# Reasons are kept ready for this share of each chunk, or more in a small graph.
READY_SHARE, READY_TRANSFERS = 0.02, 20_000
RECENT_SHARE, SAMPLED = 0.2, 2000  # drift is measured on a sample of the latest transfers


class Notable:
    """Call it with each scored chunk, in time order."""

    def __init__(self, transfers: int) -> None:
        self._share = max(READY_SHARE, min(READY_TRANSFERS / transfers, 1))
        self._until_recent = int((1 - RECENT_SHARE) * transfers)
        self._stride = max((transfers - self._until_recent) // SAMPLED, 1)
        self._numbers: list[Array] = []
        self._leading: list[Leading] = []
        self._sample: list[Array] = []
        self._sizes: Array = np.zeros(())

    def __call__(
        self, model: TimelineModel, numbers: Array, scored: Scored, folds: Array | None
    ) -> None:
        is_kept = scored.table[:, STRUCTURING] >= BEGINS_FROM
        is_kept[np.argsort(-scored.log_odds)[: int(np.ceil(self._share * len(numbers)))]] = True
        found = explain(model, scored.table[is_kept], None if folds is None else folds[is_kept])
        self._numbers.append(numbers[is_kept])
        self._leading.append(Leading.of(model.columns, found))
        self._sizes = self._sizes + np.abs(found.contributions).sum(axis=0)
        self._sample.append(scored.table[max(self._until_recent, 0) :: self._stride].copy())
        self._until_recent -= len(numbers)

    @property
    def transfers(self) -> Array:
        return np.concatenate(self._numbers)

    @property
    def leading(self) -> Leading:
        """Of `transfers`."""
        return Leading.joined(self._leading)

    @property
    def recent_rows(self) -> Array:
        return np.concatenate(self._sample)

    def importance(self, model: TimelineModel) -> list[Importance]:
        """Each column's share of all contributions to the kept transfers, by size."""
        sizes, columns = self._sizes, model.columns
        return [
            Importance(columns[place].name, columns[place].title, float(sizes[place] / sizes.sum()))
            for place in np.argsort(-sizes, kind="stable")[:MOST_IMPORTANT].tolist()
            if sizes[place] > 0
        ]
