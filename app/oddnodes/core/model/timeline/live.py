"""A `timeline` scoring that answers calls: reasons, and new transfers after its graph's last."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from threading import Lock

import numpy as np

from oddnodes.core.detectors.timeline import scoring
from oddnodes.core.detectors.timeline.borrowing import borrowed
from oddnodes.core.detectors.timeline.encoding import unit_seconds
from oddnodes.core.detectors.timeline.feed import Batch
from oddnodes.core.detectors.timeline.hindsight import LOOP_WEIGHT
from oddnodes.core.graph.index import Graph
from oddnodes.core.graph.transfers import NO_NODE
from oddnodes.core.learning.classifiers import probability
from oddnodes.core.model.calls import Live, add_reasons
from oddnodes.core.model.scores import AccountScores, Prediction, ScoredNode
from oddnodes.core.model.table import NULL
from oddnodes.core.model.timeline.explaining import StoredTopics, Topics, ledger_of
from oddnodes.core.model.timeline.stored import Timeline, TransferTables
from oddnodes.core.model.timeline.topics import Leading
from oddnodes.core.patch.features import set_features
from oddnodes.core.patch.overlay import NodeFeatures, Overlay
from oddnodes.core.reasons.reason import Reason
from oddnodes.core.reasons.transfers.ledger import Later, Statement
from oddnodes.core.reasons.transfers.narrator import reasons_of
from oddnodes.core.types import Array, Floats


@dataclass(frozen=True, eq=False)
class _Laid:
    """A call's edges as scored, in time order."""

    later: Later
    node: dict[str, int]
    log_odds: Floats
    table: Array


class LiveTimeline(Live):
    def __init__(
        self, model: Timeline, graph: Graph, scores: AccountScores, tables: TransferTables | None
    ) -> None:
        assert tables, "only format 1 has scorings without tables"
        super().__init__(graph, scores, model.scale)
        self._tables = tables
        seconds = unit_seconds(graph, model.detector.options)
        encoding = replace(model.detector.encoding, unit_seconds=seconds)
        self._detector = replace(model.detector, encoding=encoding)
        self._topics = StoredTopics(model.detector, graph, tables)
        self._ledger = ledger_of(model.detector, graph, tables.transfers.score)
        self._after_graph: scoring.Scoring | None = None
        self._stepping = Lock()

    def is_prompt(self, nodes: list[str], has_overlay: bool, explain: bool) -> bool:
        if has_overlay and self._after_graph is None:
            return False
        stored = [self.graph.ids.find(node) for node in nodes] if explain else []
        best = [self._tables.best_transfer.item(node) for node in stored if node >= 0]
        return not self._topics.need_replay([number for number in best if number >= 0])

    def explain_transfer(self, number: int) -> tuple[list[Reason], float]:
        """Its reasons, and the baseline of its log-odds."""
        [topics] = self._topics.of([number])
        return reasons_of(self._ledger, number, topics.contributions), topics.baseline

    def _rows(
        self, ids: list[str], stored: Array, overlay: Overlay, explain: bool
    ) -> list[ScoredNode]:
        rows, is_new = self._scores.rows(stored.clip(0)), stored < 0
        raw = np.where(is_new, self._scores.raw.min(), self._scores.raw[stored])
        best = np.where(is_new, -1, self._tables.best_transfer[stored])
        laid, stored_transfers = self._lay(overlay) if overlay else None, len(self.graph.transfers)
        if laid:
            edges = laid.later.rows
            for place, node in enumerate(laid.node.get(name, NO_NODE) for name in ids):
                own = np.where(
                    (edges.source == node) | (edges.target == node), laid.log_odds, -np.inf
                )
                if own.max(initial=-np.inf) > (raw[place] if best[place] >= 0 else -np.inf):
                    raw[place], best[place] = own.max(), stored_transfers + own.argmax()
            prediction = Prediction(probability(raw), raw, {})
            fresh = self._fresh_rows(ids, stored, overlay, prediction, np.full(len(ids), NULL))
            for place in np.flatnonzero(is_new | (best >= stored_transfers)).tolist():
                rows[place] = fresh[place]
        if explain:
            nodes = [
                laid.node.get(name, node) if laid else node
                for name, node in zip(ids, stored, strict=True)
            ]
            self._add_reasons(rows, nodes, best.tolist(), raw, laid)
        return rows

    def _add_reasons(
        self,
        rows: list[ScoredNode],
        nodes: list[int],
        best: list[int],
        raw: Floats,
        laid: _Laid | None,
    ) -> None:
        """Those of each account's best transfer. What its score has faded by is in `other`."""
        first_edge, ledger = len(self.graph.transfers), self._ledger
        old = [number for number in best if 0 <= number < first_edge]
        topics = dict(zip(old, self._topics.of(old) if old else [], strict=True))
        if laid and (edges := [number - first_edge for number in best if number >= first_edge]):
            found = scoring.explain(self._detector, laid.table[edges])
            leading, ledger = (
                Leading.of(self._detector.columns, found),
                ledger.with_later(laid.later),
            )
            for row, edge in enumerate(edges):
                topics[first_edge + edge] = Topics(found.baseline.item(row), leading.topics(row))
        for scored, node, number, total in zip(rows, nodes, best, raw.tolist(), strict=True):
            if number < 0:
                add_reasons(scored, [], total, total)
                continue
            shares = topics[number].contributions
            if number < first_edge and (loops := self._tables.loops.item(node)):
                shares = [*shares, ("web", LOOP_WEIGHT * math.log1p(loops))]
                shares.sort(key=lambda topic: -topic[1])
            reasons = reasons_of(ledger, number, shares, viewer=node)
            add_reasons(scored, reasons, topics[number].baseline, total)

    def _lay(self, overlay: Overlay) -> _Laid:
        graph, encoding = self.graph, self._detector.encoding
        names = [*(end for edge in overlay.edges for end in edge[:2]), *overlay.features]
        node = {name: graph.ids.find(name) for name in names}
        newcomers = dict(enumerate([name for name in node if node[name] < 0], graph.node_count))
        node |= {name: number for number, name in newcomers.items()}
        features = {
            node[name]: self._by_name(name, given) for name, given in overlay.features.items()
        }

        time = np.array([edge.time for edge in overlay.edges], float)
        order = np.argsort(time, kind="stable")
        edges, count = [overlay.edges[place] for place in order], len(order)
        source, target = (np.array([node[edge[end]] for edge in edges], np.int32) for end in (0, 1))
        amount = np.array([edge.weight for edge in edges], float)
        with self._stepping:
            self._after_graph = self._after_graph or scoring.score(self._detector, graph)
            state, account = self._after_graph.state, self._after_graph.account

            def accounts(nodes: Array) -> Array:
                is_stored = nodes < graph.node_count
                return np.where(is_stored, account.take(nodes, mode="clip"), nodes).astype(np.int32)

            batch = Batch(
                accounts(source),
                accounts(target),
                np.nan_to_num(amount, nan=1),
                time[order],
                encoding.encode_attributes({}, count),
            )
            with borrowed(state, batch.source, batch.target):
                for number in features.keys() & {*source.tolist(), *target.tolist()}:
                    given = {name: [value] for name, value in features[number].items()}
                    encoding.set_accounts(state, accounts(np.array([number])), given)
                scored = self._detector.step(state, batch)
        numbers = len(graph.transfers) + np.arange(count)
        rows = Statement(
            numbers, source, target, amount, time[order], np.ones(count), scored.scores
        )
        later = Later(rows, [f"edges[{place}]" for place in order], newcomers, features=features)
        return _Laid(later, node, scored.log_odds, scored.table)

    def _by_name(self, node_id: str, given: NodeFeatures) -> dict[str, float | str | None]:
        """Checked as for any detector. Text stays text, as the model has its own numbers for it."""
        graph, names = self.graph, self.graph.feature_names
        numbers = np.full(len(names), np.nan)
        set_features(graph, numbers, node_id, given)
        values = dict(given) if isinstance(given, Mapping) else dict(zip(names, given, strict=True))
        for name, value in values.items():
            if value is not None and name not in graph.categories:
                values[name] = numbers.item(names.index(name))
            elif isinstance(value, float | int):
                values[name] = f"{value:.15g}"
        return values
