"""Scores for a few nodes, with new transfers and features laid over the model's graph."""

from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from oddnodes.core.graph.index import Graph
from oddnodes.core.model.table import NULL, build_table, score_rows
from oddnodes.core.patch.overlay import Overlay
from oddnodes.core.types import Array, Plain

if TYPE_CHECKING:
    from oddnodes.core.model.reasons import Explainer


class LiveModel:
    """Thread-safe. Look-ups need NumPy alone; the rest loads at the first call that needs it."""

    def __init__(self, model: Plain, graph: Graph) -> None:
        self._state, self._table, self._graph = model["state"], model["table"], graph

    def score(
        self, nodes: list[str], overlay: Overlay | None = None, explain: bool = False
    ) -> tuple[list[Plain], list[str]]:
        """Rows in the order asked, and the ids that neither the graph nor the overlay has."""
        overlay = overlay or Overlay()
        number = {node: self._graph.ids.find(node) for node in nodes}
        new = {end for edge in overlay.edges for end in edge[:2]} | set(overlay.features)
        unknown = [node for node, place in number.items() if place < 0 and node not in new]
        for node in unknown:
            del number[node]
        if not number:
            return [], unknown
        if overlay or explain:
            rows = self._computed(list(number), np.array(list(number.values())), overlay, explain)
        else:
            rows = score_rows(self._table, self._graph.ids, list(number.values()))
        row_of = dict(zip(number, rows, strict=True))
        return [row_of[node] for node in nodes if node in row_of], unknown

    def _computed(
        self, ids: list[str], stored: Array, overlay: Overlay, explain: bool
    ) -> list[Plain]:
        ensemble, table = self._explainer.ensemble, self._table
        label, fold = (
            np.where(stored < 0, NULL, table[name][stored]) for name in ("label", "fold")
        )
        batch = ensemble.live_batch(self._graph, overlay, ids, fold)
        if overlay:
            scored, ladder = ensemble.scored(batch), self._state["scale"]["ladder"]
            unchanged = (stored >= 0) & (table["score"][stored] == scored["score"])
            higher = len(ladder) - ladder.searchsorted(scored["score"], "right")
            rank = np.where(unchanged, table["rank"][stored], higher + 1)
            fresh = build_table(self._state["scale"], scored, label, fold) | {"rank": rank}
            rows, raw = score_rows(fresh, ids, range(len(ids))), scored["raw"]
        else:
            rows, raw = score_rows(table, self._graph.ids, stored), table["raw"][stored]
        if explain:
            for row, reasons in zip(rows, self._explainer.explain(batch, raw), strict=True):
                row.update(reasons)
        return rows

    @cached_property
    def _explainer(self) -> "Explainer":
        from oddnodes.core.model.ensemble import Ensemble
        from oddnodes.core.model.reasons import Explainer

        return Explainer(Ensemble(self._state))
