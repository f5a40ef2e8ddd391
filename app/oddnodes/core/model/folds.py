"""Which fit holds out which labelled node."""

from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property

import numpy as np

from oddnodes.core.detectors.contract import Known
from oddnodes.core.graph.index import UNLABELLED, Graph, TimeUnit
from oddnodes.core.model.recipe import CrossValidation, Evaluation, Holdout, Temporal
from oddnodes.core.model.table import NULL
from oddnodes.core.types import Array, Floats
from oddnodes.errors import InvalidInputError

PAST_SHARE = 0.7


@dataclass(frozen=True, eq=False)
class Folds:
    """Fit k trains on every labelled node whose `fold` is not k."""

    labels: Array
    fold: Array  # int8; NULL for a node that no fit holds out
    count: int
    remembered: bool = False  # whether these are the folds that the model was fitted on

    @cached_property
    def known(self) -> dict[int, Known]:
        """The labels that may shape the row of a node of each fold."""
        hidden = np.int8(UNLABELLED)
        by_fold = {
            fit: np.where(self.fold == fit, hidden, self.labels) for fit in range(self.count)
        }
        by_fold[NULL] = np.asarray(self.labels)
        return {
            fold: Known(labels, number if self.remembered else -1)
            for number, (fold, labels) in enumerate(by_fold.items())
        }

    @cached_property
    def tested(self) -> Array:
        return np.flatnonzero(self.fold != NULL).astype(np.int32)

    @property
    def trainable(self) -> bool:
        return all((known == 0).any() and (known == 1).any() for known, _ in self.known.values())


def make_folds(graph: Graph, evaluation: Evaluation, seed: int) -> Folds:
    fold = np.full(graph.node_count, NULL, np.int8)
    random = np.random.default_rng(seed)
    for label in (0, 1):
        members = random.permutation(np.flatnonzero(graph.labels == label))
        if isinstance(evaluation, CrossValidation):
            fold[members] = np.arange(len(members)) % evaluation.folds
        elif isinstance(evaluation, Holdout):
            wanted = round(evaluation.test_size * len(members))
            fold[members[: max(1, min(wanted, len(members) - 1))]] = 0
    if isinstance(evaluation, Temporal) and (graph.labels != UNLABELLED).any():
        fold[(node_times(graph)[0] >= split_time(graph, evaluation)) & (graph.labels >= 0)] = 0
    count = evaluation.folds if isinstance(evaluation, CrossValidation) else 1
    return Folds(graph.labels, fold, count)


def check_trainable(folds: Folds, evaluation: Evaluation) -> None:
    licit, illicit = (int(np.count_nonzero(folds.labels == label)) for label in (0, 1))
    found = f"The graph has {illicit} illicit and {licit} licit labelled nodes"
    if not licit + illicit:
        raise InvalidInputError(
            "The classifier needs labels, and the graph has none. Upload it with `labels`, or "
            "leave `options.classifier` out."
        )
    if not licit or not illicit:
        raise InvalidInputError(
            f"{found}, and a classifier needs both. If the file lists only illicit nodes, upload "
            "it with `unlisted=negative`; otherwise check `positive`."
        )
    if isinstance(evaluation, Temporal) and not (folds.trainable and len(folds.tested)):
        raise InvalidInputError(
            "The split in time needs both classes before it and some labels from it onwards. Move "
            "`evaluation.test_from`, or choose another `evaluation`."
        )
    if min(licit, illicit) < folds.count or not folds.trainable:
        raise InvalidInputError(
            f"{found}: too few to hold some of each out. Choose an `evaluation` with fewer "
            '`folds`, or {"kind": "none"}.'
        )


def node_times(graph: Graph) -> tuple[Floats, TimeUnit]:
    """Each node's own time or, failing that column, the time of its first transfer."""
    if graph.node_time_unit:
        return graph.node_time, graph.node_time_unit
    if not graph.time_unit:
        raise InvalidInputError(
            "A temporal `evaluation` needs times. Upload the graph with `node_time`, or with a "
            "`time` column in its edges."
        )
    if "first_transfer" not in graph.derived:
        first, pair_time = np.full(graph.node_count, np.nan), graph.time[graph.row_start[:-1]]
        for ends in (graph.source, graph.target):
            np.fmin.at(first, ends, pair_time)
        graph.derived["first_transfer"] = first
    return graph.derived["first_transfer"], graph.time_unit


def split_time(graph: Graph, evaluation: Temporal) -> float:
    times, unit = node_times(graph)
    if evaluation.test_from is None:
        times = np.sort(times[(graph.labels != UNLABELLED) & ~np.isnan(times)])
        if not len(times):
            return 0.0
        later_than_first = min(times.searchsorted(times[0], "right"), len(times) - 1)
        return float(times[max(int(PAST_SHARE * len(times)), later_than_first)])
    if not isinstance(evaluation.test_from, str):
        return evaluation.test_from
    if unit != "seconds":
        raise InvalidInputError(
            "The graph's times are plain numbers, so give `evaluation.test_from` as a JSON number."
        )
    try:
        moment = datetime.fromisoformat(evaluation.test_from)
    except ValueError:
        raise InvalidInputError(
            f"`evaluation.test_from` is {evaluation.test_from!r}. Give a date such as 2024-03-01, "
            "or epoch seconds as a JSON number."
        ) from None
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
