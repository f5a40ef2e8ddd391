"""Models, scores and comparisons. What a model learned stays, so that others' scores hold."""

from collections.abc import Callable
from dataclasses import fields, is_dataclass, replace
from typing import Any, TypeVar

import numpy as np

from oddnodes.core.change.results import Comparison
from oddnodes.core.detectors.fitted import Tables
from oddnodes.core.detectors.timeline.encoding import Vocabulary
from oddnodes.core.erasure.renaming import Renaming
from oddnodes.core.erasure.stand_ins import PREFIX, StandIns
from oddnodes.core.features.membership import Partition
from oddnodes.core.features.peers import PeerMedians
from oddnodes.core.features.uploaded import UploadedColumns
from oddnodes.core.graph.ids import NodeIds
from oddnodes.core.graph.index import Graph
from oddnodes.core.graph.joining import select_ids
from oddnodes.core.model.model import Model
from oddnodes.core.model.scores import AccountScores
from oddnodes.core.model.scoring import tables_of
from oddnodes.core.model.table import NULL, ScoreTable
from oddnodes.core.model.timeline.stored import Timeline, TransferTables

Value = TypeVar("Value")


class ModelErasure:
    """`graph` is the one that the model was fitted on, after the erasure."""

    def __init__(self, model: Model | Timeline, graph: Graph, stand_ins: StandIns) -> None:
        self._stand_ins = stand_ins
        self._in_use: dict[str, set[str]] = {}
        for column in filter(None, (*graph.transfers.attributes, graph.segment)):
            self._in_use.setdefault(column.name, set()).update(column.values)
        for name, values in graph.categories.items():
            self._in_use.setdefault(name, set()).update(values)
        self._segment = graph.segment.name if graph.segment else ""
        self.titles: dict[str, str] = {}  # of the columns that are named after a value
        if isinstance(model, Model):
            kept = ~Renaming.of(model.labelled, stand_ins).is_erased
            folds = model.folds.at(np.flatnonzero(kept))
            model = replace(model, labelled=select_ids(model.labelled, kept), folds=folds)
        self.model = _mapped(_mapped(model, self._piece), self._column_name)

    def _piece(self, piece: object) -> object:
        if isinstance(piece, Partition):
            renaming = Renaming.of(piece.ids, self._stand_ins)
            return replace(piece, ids=renaming.ids, community=renaming.moved(piece.community))
        if isinstance(piece, Vocabulary):
            return replace(piece, values=self._values(piece.name, piece.values))
        if isinstance(piece, PeerMedians):
            return replace(piece, segments=self._values(self._segment, piece.segments))
        if isinstance(piece, UploadedColumns):
            categories = {name: self._values(name, old) for name, old in piece.categories.items()}
            for name, values in categories.items():
                pairs = zip(piece.categories[name], values, strict=True)
                self.titles |= {
                    f"{name}={old}": f"{name}={new}" for old, new in pairs if old != new
                }
            return replace(piece, categories=categories)
        if isinstance(piece, NodeIds) and len(self._stand_ins.nodes_in(piece)):
            raise NotImplementedError("a model holds ids that an erasure does not know of")
        return None

    def _values(self, column: str, values: list[str]) -> list[str]:
        """One that only erased accounts had, such as a name, keeps just its place."""
        in_use = self._in_use.get(column, set())
        renamed = map(self._stand_ins.in_any_text, values)
        return [new if new in in_use else f"({PREFIX} {at})" for at, new in enumerate(renamed)]

    def _column_name(self, piece: object) -> str | None:
        if not isinstance(piece, str):
            return None
        start, mark, title = piece.partition("feature:")
        return start + mark + self.titles.get(title, title)


def _mapped(value: Value, change: Callable[[object], Any]) -> Value:
    """With each piece that `change` has an answer for replaced, however deep it lies."""
    changed = change(value)
    if changed is not None:
        return changed
    if is_dataclass(value) and not isinstance(value, type):
        names = [field.name for field in fields(value) if field.init]
        changed = replace(value, **{name: _mapped(getattr(value, name), change) for name in names})
    elif isinstance(value, dict):
        changed = {name: _mapped(item, change) for name, item in value.items()}
    elif isinstance(value, list):
        changed = [_mapped(item, change) for item in value]
    return value if changed is None else changed


def erased_scores(scores: AccountScores, renaming: Renaming) -> AccountScores:
    old = scores.table
    columns = {
        name: renaming.moved(column, NULL if name in ("label", "fold") else None)
        for name, column in old.columns.items()
    }
    table = ScoreTable(
        renaming.moved(old.score), renaming.places[old.order], renaming.moved(old.rank), columns
    )
    known = renaming.moved(scores.known, False)
    return AccountScores(renaming.ids, table, renaming.moved(scores.raw), known)


def erased_tables(
    model: Model | Timeline, graph: Graph, read: Callable[[], Any], renaming: Renaming
) -> Tables | TransferTables:
    """`model` and `graph` are those after the erasure, and `read` gives the tables before it."""
    if isinstance(model, Model):
        return tables_of(model, graph)  # they hold sums of neighbours' features and labels
    tables: TransferTables = read()
    return TransferTables(  # every field by name, so that a new one cannot stay in the old order
        transfers=tables.transfers,
        best_transfer=renaming.moved(tables.best_transfer),
        loops=renaming.moved(tables.loops),
        folds=tables.folds,
        ready=tables.ready,
        leading=tables.leading,
    )


def erased_comparison(old: Comparison, stand_ins: StandIns) -> Comparison:
    renaming, findings = Renaming.of(old.ids, stand_ins), old.findings
    keys = np.array(findings.keys)
    keys[:, 0] = renaming.places[keys[:, 0]]
    order = np.argsort(keys[:, 0], kind="stable")
    ends = renaming.places[findings.edge_ends]
    return Comparison(
        old.summary,
        renaming.ids,
        old.scored,
        renaming.moved(old.scores),
        old.measured,
        renaming.moved(old.values),
        renaming.moved(old.ranks),
        replace(findings, keys=keys[order], numbers=findings.numbers[order], edge_ends=ends),
    )
