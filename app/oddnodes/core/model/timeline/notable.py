"""What is kept of the columns while a graph is scored, as they never all exist at once."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from oddnodes.core.detectors.timeline.feed import Chunk
from oddnodes.core.detectors.timeline.model import STRUCTURING, Scored, TimelineModel
from oddnodes.core.detectors.timeline.scoring import explain
from oddnodes.core.detectors.timeline.thresholds import BEGINS_FROM
from oddnodes.core.model.explaining import MOST_IMPORTANT
from oddnodes.core.model.summaries import Importance
from oddnodes.core.model.timeline.topics import MOST_TOPICS, Leading
from oddnodes.core.partitions.workspace import Workspace
from oddnodes.core.types import Array, Nodes

# Reasons are kept ready for this share of each chunk, or more in a small graph.
READY_SHARE, READY_TRANSFERS = 0.02, 20_000
RECENT_SHARE, SAMPLED = 0.2, 2000  # drift is measured on a sample of the latest transfers


@dataclass(frozen=True, eq=False)
class _Seen:
    kept: Array  # places in the chunk
    leading: Leading
    sizes: Array  # of each column's contributions
    sample: Array


@dataclass(frozen=True)
class _Look:
    share: float
    first_recent: int
    stride: int

    def __call__(self, model: TimelineModel, chunk: Chunk, scored: Scored) -> _Seen:
        is_kept = scored.table[:, STRUCTURING] >= BEGINS_FROM
        is_kept[np.argsort(-scored.log_odds)[: int(np.ceil(self.share * len(is_kept)))]] = True
        kept = np.flatnonzero(is_kept)
        found = explain(model, scored.table[kept], None if chunk.fold is None else chunk.fold[kept])
        sample = scored.table[max(self.first_recent - chunk.rows.start, 0) :: self.stride].copy()
        sizes = np.abs(found.contributions).sum(axis=0)
        return _Seen(kept, Leading.of(model.columns, found), sizes, sample)


class Notable:
    """A `Watch`."""

    def __init__(self, transfers: int, workspace: Workspace) -> None:
        share = max(READY_SHARE, min(READY_TRANSFERS / transfers, 1))
        first_recent = int((1 - RECENT_SHARE) * transfers)
        self.look = _Look(share, first_recent, max((transfers - first_recent) // SAMPLED, 1))
        ready = int(share * transfers)
        self._numbers = workspace.growing(ready, np.int32)
        self._topic = workspace.growing(ready, np.int16, MOST_TOPICS)
        self._contribution = workspace.growing(ready, np.float32, MOST_TOPICS)
        self._baseline = workspace.growing(ready, np.float64)
        self._codes: list[str] = []
        self._sample: list[Array] = []
        self._sizes: Array = np.zeros(())

    def keep(self, numbers: Nodes, seen: _Seen) -> None:
        self._numbers.extend(numbers[seen.kept])
        self._codes = seen.leading.codes
        self._topic.extend(seen.leading.topic)
        self._contribution.extend(seen.leading.contribution)
        self._baseline.extend(seen.leading.baseline)
        self._sizes = self._sizes + seen.sizes
        self._sample.append(seen.sample)

    @cached_property
    def transfers(self) -> Array:
        return self._numbers.take()

    @cached_property
    def leading(self) -> Leading:
        """Of `transfers`."""
        columns = self._topic, self._contribution, self._baseline
        return Leading(self._codes, *(column.take() for column in columns))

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
