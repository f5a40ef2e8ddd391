"""What every family does with a scoring call: ids in any spelling, and rows for fresh scores."""

from abc import ABC, abstractmethod

import numpy as np

from oddnodes.core.graph.index import Graph
from oddnodes.core.model.scale import Scale
from oddnodes.core.model.scores import AccountScores, Found, Prediction, ScoredNode, account_table
from oddnodes.core.model.table import NULL
from oddnodes.core.patch.overlay import Overlay
from oddnodes.core.reasons.reason import Reason
from oddnodes.core.types import Array


class Live(ABC):
    """A scoring that answers calls. Threads share it."""

    def __init__(self, graph: Graph, scores: AccountScores, scale: Scale) -> None:
        self.graph, self._scores, self._scale = graph, scores, scale

    def score(
        self, nodes: list[str], overlay: Overlay | None = None, explain: bool = False
    ) -> Found:
        """Unknown are the ids that neither the graph nor the overlay has."""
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

    def is_prompt(self, nodes: list[str], has_overlay: bool, explain: bool) -> bool:
        """False if that call would first have to go through the whole graph."""
        return True

    @abstractmethod
    def _rows(
        self, ids: list[str], stored: Array, overlay: Overlay, explain: bool
    ) -> list[ScoredNode]:
        """`stored` has each id's node, or -1 for one that only the overlay has."""

    def _fresh_rows(
        self, ids: list[str], stored: Array, overlay: Overlay, prediction: Prediction, fold: Array
    ) -> list[ScoredNode]:
        table, is_new = self._scores.table, stored < 0
        labels = np.where(is_new, NULL, table.columns["label"][stored])
        external = self.graph.external
        if len(external):  # they are the accounts that no features describe
            external = (is_new | external[stored]) & [node not in overlay.features for node in ids]
        fresh = account_table(self._scale, prediction, labels, fold, external)
        rows: list[ScoredNode] = fresh.rows("node", ids, range(len(ids)))
        unchanged = ~is_new & (table.score[stored] == prediction.score)
        ranks = np.where(unchanged, table.rank[stored], table.rank_of(prediction.score))
        for row, rank in zip(rows, ranks.tolist(), strict=True):
            row["rank"] = rank
        return rows


def add_reasons(row: ScoredNode, reasons: list[Reason], baseline: float, raw: float) -> None:
    row["reasons"], row["baseline"] = reasons, baseline
    row["other"] = raw - baseline - sum(reason.contribution for reason in reasons)
    row["raw_score"] = raw


def _respelled(overlay: Overlay, spelled: dict[str, str]) -> Overlay:
    return Overlay(
        [
            edge._replace(source=spelled[edge.source], target=spelled[edge.target])
            for edge in overlay.edges
        ],
        {spelled[name]: given for name, given in overlay.features.items()},
    )
