"""A scoring that answers calls: reasons, and scores with new transfers laid over its graph."""

import numpy as np

from oddnodes.core.detectors import gloda
from oddnodes.core.detectors.fitted import Tables
from oddnodes.core.graph.index import Graph
from oddnodes.core.model.calls import Live, add_reasons
from oddnodes.core.model.ensemble import Batch, Ensemble, Explained
from oddnodes.core.model.explaining import MergedColumns
from oddnodes.core.model.model import Model
from oddnodes.core.model.scores import AccountScores, ScoredNode
from oddnodes.core.model.scoring import folds_on, known_labels, tables_of
from oddnodes.core.model.table import NULL
from oddnodes.core.patch.cutting import has_more_rows
from oddnodes.core.patch.overlay import Overlay
from oddnodes.core.reasons.narrator import Narrator
from oddnodes.core.reasons.scene import Setting
from oddnodes.core.types import Array


class LiveScoring(Live):
    """Without `tables`, as for a scoring of format 1, it builds them."""

    def __init__(
        self, model: Model, graph: Graph, scores: AccountScores, tables: Tables | None
    ) -> None:
        super().__init__(graph, scores, model.scale)
        self._model = model
        self._tables = tables or tables_of(model, graph)
        self._ensemble = Ensemble(model.options, model.members)
        self._folds, self._columns = folds_on(model, graph), MergedColumns(self._ensemble)
        medians = self._columns.medians(model.profiles)
        self._narrator = Narrator(graph, self._columns.codes, medians, self._setting())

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
        apart = self._changed_hubs(ids, stored, overlay)
        if apart.all() or not apart.any():
            return self._rows_together(ids, stored, overlay, explain)
        row_at: dict[int, ScoredNode] = {}
        for places in (np.flatnonzero(apart).tolist(), np.flatnonzero(~apart).tolist()):
            some = [ids[place] for place in places]
            rows = self._rows_together(some, stored[places], overlay, explain)
            row_at.update(zip(places, rows, strict=True))
        return [row_at[place] for place in range(len(ids))]

    def _changed_hubs(self, ids: list[str], stored: Array, overlay: Overlay) -> Array:
        """A hub with new features is set against a sample, which other asked nodes would join."""
        changed = (stored >= 0) & [node in overlay.features for node in ids]
        if changed.any():
            most_rows = np.full(np.count_nonzero(changed), gloda.HUB_ROWS)
            changed[np.flatnonzero(changed)] = has_more_rows(self.graph, stored[changed], most_rows)
        return changed

    def _rows_together(
        self, ids: list[str], stored: Array, overlay: Overlay, explain: bool
    ) -> list[ScoredNode]:
        rows, raw = self._scores.rows(stored.clip(0)), self._scores.raw[stored]
        if not (overlay or explain):
            return rows
        batch = self._batch(ids, stored, overlay)
        if overlay:
            # An account that the call does not reach keeps what is stored, to the last digit.
            reached = [features.reached(nodes) for features, nodes in batch.features.values()]
            fresh = self._ensemble.predict(batch)
            fresh_rows = self._fresh_rows(ids, stored, overlay, fresh, batch.fold)
            for place in np.flatnonzero(np.any(reached, axis=0) | (stored < 0)):
                rows[place], raw[place] = fresh_rows[place], fresh.raw[place]
        if explain:
            found = self._columns.merge(self._ensemble.explain(batch))
            told = self._narrator.explain(ids, found.contributions, found.values, overlay or None)
            for row, reasons, baseline, total in zip(
                rows, told, found.baseline.tolist(), raw.tolist(), strict=True
            ):
                add_reasons(row, reasons, baseline, total)
        return rows

    def _batch(self, ids: list[str], stored: Array, overlay: Overlay) -> Batch:
        features = {
            name: detector.transform_live(self.graph, self._tables, overlay, ids)
            for name, detector in self._ensemble.detectors.items()
        }
        return Batch(features, np.where(stored < 0, NULL, self._folds.fold[stored]), self._folds)
