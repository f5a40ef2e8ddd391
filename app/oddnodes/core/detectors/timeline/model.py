"""A fitted `timeline` model, and the one step that fits, scorings and monitors all take."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from oddnodes.core.detectors.timeline.columns import COLUMNS, PLACE, ROW, Column
from oddnodes.core.detectors.timeline.earlier_scores import recall_scores
from oddnodes.core.detectors.timeline.encoding import Encoding
from oddnodes.core.detectors.timeline.features import describe
from oddnodes.core.detectors.timeline.feed import Batch
from oddnodes.core.detectors.timeline.options import Supervision, TimelineOptions
from oddnodes.core.detectors.timeline.state import State
from oddnodes.core.learning.classifiers import probability
from oddnodes.core.learning.trees import Trees
from oddnodes.core.types import Array, Floats
from oddnodes.errors import ConflictError

# What an end that is known to be illicit adds to the log-odds. Trees cannot learn it from reports,
# which come after the transfers that they are about.
KNOWN_ILLICIT = 1.0
ILLICIT_COLUMNS = [PLACE["source_illicit"], PLACE["target_illicit"]]
STRUCTURING, FIRST_SCORE = PLACE["structuring"], PLACE["first_score"]


@dataclass(frozen=True, eq=False)
class Stage:
    """Trees fitted on all transfers, and for each fold the trees that were fitted without it."""

    trees: Trees
    held_out: list[Trees]

    def predict(self, table: Array, folds: Array | None = None) -> Floats:
        if folds is None:
            return self.trees.predict(table)
        if len(folds) and (folds == folds[0]).all():
            return self.held_out[folds[0]].predict(table)
        log_odds = np.empty(len(table))
        for fold, trees in enumerate(self.held_out):
            log_odds[folds == fold] = trees.predict(table[folds == fold])
        return log_odds

    def reading(self, places: Array) -> "Stage":
        return Stage(self.trees.reading(places), [part.reading(places) for part in self.held_out])


@dataclass(frozen=True, eq=False)
class StructuringFloor:
    """The least log-odds of a run of amounts just under a limit, whatever the labels taught."""

    counts: Floats
    log_odds: Floats

    def at(self, structuring: Array) -> Floats:
        return np.interp(structuring, self.counts, self.log_odds, left=-np.inf)


@dataclass(frozen=True, eq=False)
class Scored:
    log_odds: Floats
    table: Array  # float32, transfers x `TimelineModel.columns`

    @property
    def scores(self) -> Floats:
        return probability(self.log_odds)


@dataclass(frozen=True, eq=False)
class TimelineModel:
    options: TimelineOptions
    supervision: Supervision
    encoding: Encoding
    column_names: list[str]  # that the trees read, in their order
    first: Stage  # reads the transfer's past
    second: Stage  # reads that too, and the first stage's scores of earlier transfers
    floor: StructuringFloor
    threshold: float = 1.0  # the score from which a transfer is an alert

    @property
    def columns(self) -> list[Column]:
        return self.encoding.columns

    @cached_property
    def stages(self) -> tuple[Stage, Stage]:
        """Both stages, reading today's table."""
        place = {column.name: at for at, column in enumerate(self.columns)}
        if lacking := [name for name in self.column_names if name not in place]:
            raise ConflictError(
                f"The model reads `{lacking[0]}`, which this version lacks. Fit it again."
            )
        places = np.array([place[name] for name in self.column_names])
        return self.first.reading(places), self.second.reading(places)

    def step(self, state: State, batch: Batch, folds: Array | None = None) -> Scored:
        """Score the transfers in turn, each from what came before it, and add them to `state`.

        With `folds`, each transfer is scored by the trees that were fitted without its fold.
        """
        return self.judge(tabulate(self.encoding, state, batch, self.stages[0], folds), folds)

    def judge(self, table: Array, folds: Array | None) -> Scored:
        """The second stage, on rows that have their earlier scores."""
        log_odds = self.stages[1].predict(table, folds)
        for place in ILLICIT_COLUMNS:
            log_odds += KNOWN_ILLICIT * table[:, place]
        return Scored(np.maximum(log_odds, self.floor.at(table[:, STRUCTURING])), table)


def tabulate(
    encoding: Encoding,
    state: State,
    batch: Batch,
    first: Stage | None = None,
    folds: Array | None = None,
) -> Array:
    """Advance the state, and give `encoding.columns`. Earlier scores are 0 without `first`."""
    described = Described(encoding, state, batch)
    if first:
        described.recall(first.predict(described.table, folds))
    return described.table


class Described:
    """Transfers that the state has taken in, but for their first stage's scores."""

    def __init__(
        self, encoding: Encoding, state: State, batch: Batch, is_wanted: bool = True
    ) -> None:
        """`table` is empty unless it is wanted."""
        self._state, self._batch = state, batch
        # The records overlay the table. With spare rows, NumPy never calls them contiguous, which
        # would make numba compile the kernels a second time.
        table = np.zeros((is_wanted * len(batch) + 2, len(encoding.columns)), np.float32)
        self._rows = np.ndarray(len(batch) + 2, ROW, table, strides=[is_wanted * table.strides[0]])
        self.table = table[:-2]
        self._trace = describe(encoding, state, batch, self._rows, is_wanted)
        if is_wanted:
            place = len(COLUMNS)
            for part in (batch.attributes, *(state.features[end + 1] for end in batch.ends)):
                self.table[:, place : place + part.shape[1]] = part
                place += part.shape[1]

    def recall(self, log_odds: Floats) -> None:
        """Fill in the earlier scores, and add these to the state."""
        self.table[:, FIRST_SCORE] = log_odds[: len(self.table)]
        recall_scores(*self._batch.ends, log_odds, self._trace, self._state.scores, self._rows)
