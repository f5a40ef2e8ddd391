"""A scoring that answers calls: reasons, and scores with new transfers laid over its graph."""

import numpy as np

from oddnodes.core.detectors.fitted import Tables
from oddnodes.core.graph.index import Graph
from oddnodes.core.model.ensemble import Batch, Ensemble, Explained
from oddnodes.core.model.explaining import MergedColumns
from oddnodes.core.model.model import Model
from oddnodes.core.model.scores import AccountScores, Found, ScoredNode, account_table
from oddnodes.core.model.scoring import folds_on, known_labels, tables_of
from oddnodes.core.model.table import NULL
from oddnodes.core.patch.overlay import Overlay
from oddnodes.core.reasons.narrator import Narrator
from oddnodes.core.reasons.scene import Setting
from oddnodes.core.types import Array, Floats


class LiveScoring:
    """Thread-safe. Without `tables`, as for a scoring of format 1, it builds them."""

    def __init__(
        self, model: Model, graph: Graph, scores: AccountScores, tables: Tables | None
    ) -> None:
        self.graph, self._model, self._scores = graph, model, scores
        self._tables = tables or tables_of(model, graph)
        self._ensemble = Ensemble(model.options, model.members)
        self._folds, self._columns = folds_on(model, graph), MergedColumns(self._ensemble)
        medians = self._columns.medians(model.profiles)
        self._narrator = Narrator(graph, self._columns.codes, medians, self._setting())

    def score(
        self, nodes: list[str], overlay: Overlay | None = None, explain: bool = False
    ) -> Found:
        overlay = overlay or Overlay()
        brought = [*(end for edge in overlay.edges for end in edge[:2]), *overlay.features]
        spelled = self.graph.ids.spellings([*brought, *nodes])
        overlay, named = _respelled(overlay, spelled), {spelled[name] for name in brought}
        number = {spelled[node]: self.graph.ids.find(spelled[node]) for node in nodes}
        ids = [node for node in number if number[node] >= 0 or node in named]
        stored = np.array([number[node] for node in ids], np.int64)
        row_of = dict(
            zip(ids, self._rows(ids, stored, overlay, explain) if ids else [], strict=True)
        )
        return Found(
            [row_of[spelled[node]] for node in nodes if spelled[node] in row_of],
            [node for node in dict.fromkeys(nodes) if spelled[node] not in row_of],
        )

    def explain(self, ids: list[str], overlay: Overlay) -> Explained:
        """Every column's contribution to each account's raw score."""
        stored = np.array([self.graph.ids.find(node) for node in ids])
        return self._columns.merge(self._ensemble.explain(self._batch(ids, stored, overlay)))

    def _setting(self) -> Setting:
        parameters = [member.parameters for member in self._model.members.values()]
        communities = self._tables.communities
        return Setting(
            labels=known_labels(self.graph, self._folds),
            window=max(detector.window for detector in self._ensemble.detectors.values()),
            incident=getattr(self._model.options, "egonet", None) == "incident",
            by_distance=any(each.kind == "oddball" and each.space for each in parameters),
            community=communities.community if communities else None,
        )

    def _rows(
        self, ids: list[str], stored: Array, overlay: Overlay, explain: bool
    ) -> list[ScoredNode]:
        rows, raw = self._scores.rows(stored.clip(0)), self._scores.raw[stored]
        if not (overlay or explain):
            return rows
        batch = self._batch(ids, stored, overlay)
        if overlay:
            # An account that the call does not reach keeps what is stored, to the last digit.
            reached = [features.reached(nodes) for features, nodes in batch.features.values()]
            fresh_rows, fresh_raw = self._fresh(ids, stored, overlay, batch)
            for place in np.flatnonzero(np.any(reached, axis=0) | (stored < 0)):
                rows[place], raw[place] = fresh_rows[place], fresh_raw[place]
        if explain:
            found = self._columns.merge(self._ensemble.explain(batch))
            told = self._narrator.explain(ids, found.contributions, found.values, overlay or None)
            for row, reasons, baseline, total in zip(
                rows, told, found.baseline.tolist(), raw.tolist(), strict=True
            ):
                row["reasons"], row["baseline"] = reasons, baseline
                row["other"] = total - baseline - sum(reason.contribution for reason in reasons)
                row["raw_score"] = total
        return rows

    def _batch(self, ids: list[str], stored: Array, overlay: Overlay) -> Batch:
        features = {
            name: detector.transform_live(self.graph, self._tables, overlay, ids)
            for name, detector in self._ensemble.detectors.items()
        }
        return Batch(features, np.where(stored < 0, NULL, self._folds.fold[stored]), self._folds)

    def _fresh(
        self, ids: list[str], stored: Array, overlay: Overlay, batch: Batch
    ) -> tuple[list[ScoredNode], Floats]:
        table, is_new = self._scores.table, stored < 0
        prediction = self._ensemble.predict(batch)
        labels = np.where(is_new, NULL, table.columns["label"][stored])
        external = self.graph.external
        if len(external):  # they are the accounts that no features describe
            external = (is_new | external[stored]) & [node not in overlay.features for node in ids]
        fresh = account_table(self._model.scale, prediction, labels, batch.fold, external)
        rows: list[ScoredNode] = fresh.rows("node", ids, range(len(ids)))
        unchanged = ~is_new & (table.score[stored] == prediction.score)
        ranks = np.where(unchanged, table.rank[stored], table.rank_of(prediction.score))
        for row, rank in zip(rows, ranks.tolist(), strict=True):
            row["rank"] = rank
        return rows, prediction.raw


def _respelled(overlay: Overlay, spelled: dict[str, str]) -> Overlay:
    return Overlay(
        [
            edge._replace(source=spelled[edge.source], target=spelled[edge.target])
            for edge in overlay.edges
        ],
        {spelled[name]: given for name, given in overlay.features.items()},
    )
