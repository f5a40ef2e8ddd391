"""Every account's score under one scoring. NumPy only, so that a look-up loads nothing else."""

from dataclasses import dataclass, replace
from typing import Literal, NamedTuple, NotRequired

import numpy as np
from typing_extensions import TypedDict

from oddnodes.core.graph.ids import NodeIds
from oddnodes.core.graph.index import Graph
from oddnodes.core.model.scale import Scale
from oddnodes.core.model.summaries import AlertChanges
from oddnodes.core.model.table import ScoreTable
from oddnodes.core.reasons.reason import Reason
from oddnodes.core.types import Array, Floats, Nodes

AlertChange = Literal["new", "kept", "dropped"]


class ScoredNode(TypedDict):
    """Higher scores are more suspicious. `fold` names the fit that held the node out."""

    node: str
    score: float
    rank: int
    percentile: float
    alert: bool
    label: int | None
    fold: int | None
    external: NotRequired[bool]  # where the graph has other institutions' accounts
    alert_change: NotRequired[AlertChange | None]  # in a scoring with `previous`
    members: NotRequired[dict[str, float]]  # a hybrid's
    pattern: NotRequired[str | None]  # OddBall's
    # With `explain`: `baseline`, `other` and the reasons' contributions add up to `raw_score`.
    reasons: NotRequired[list[Reason]]
    baseline: NotRequired[float]
    other: NotRequired[float]
    raw_score: NotRequired[float]


class Found(NamedTuple):
    rows: list[ScoredNode]  # in the order asked
    unknown: list[str]


class Prediction(NamedTuple):
    score: Floats
    raw: Floats  # what reasons add up to
    extras: dict[str, Array]  # the detector's own columns


@dataclass(frozen=True)
class Selection:
    """Which accounts to list. None picks all."""

    alert: bool | None = None
    known: bool | None = None
    external: bool | None = None
    alert_change: AlertChange | None = None


EVERYONE = Selection()
LEADS = Selection(known=False, external=False)  # those whom the alert budget is for
KNOWN_ALERTS = Selection(known=True, alert=True)


@dataclass(frozen=True, eq=False)
class AccountScores:
    ids: NodeIds  # its own copy, so that a look-up never loads the graph
    table: ScoreTable
    raw: Floats
    known: Array  # True for an account that is known to be illicit

    @property
    def alert(self) -> Array:
        return self.table.columns["alert"]

    @property
    def external(self) -> Array:
        return self.table.columns.get("external", np.zeros(len(self.table), bool))

    def rows(self, nodes: list[int] | Array) -> list[ScoredNode]:
        return self.table.rows("node", self.ids, nodes)

    def look_up(self, node_ids: list[str]) -> Found:
        nodes = [self.ids.find(node_id) for node_id in node_ids]
        unknown = [node_id for node_id, node in zip(node_ids, nodes, strict=True) if node < 0]
        return Found(self.rows([node for node in nodes if node >= 0]), unknown)

    def select(self, selection: Selection) -> Nodes:
        """Nodes in rank order."""
        if selection == EVERYONE:
            return self.table.order
        chosen = np.ones(len(self.table), bool)
        for column, wanted in (
            (self.alert, selection.alert),
            (self.known, selection.known),
            (self.external, selection.external),
        ):
            if wanted is not None:
                chosen &= column == wanted
        if selection.alert_change:
            chosen &= self.table.columns.get("alert_change") == selection.alert_change.encode()
        return self.table.in_order(chosen)

    def export(self, nodes: Nodes) -> dict[str, Array]:
        return {"node": nodes} | self.table.export(nodes)

    def against(self, previous: "AccountScores") -> tuple["AccountScores", AlertChanges]:
        """The same scores with `alert_change`, and its counts."""
        from oddnodes.core.graph.joining import match_ids  # compiled, and look-ups need none

        place = match_ids(previous.ids, self.ids)
        before = (place >= 0) & previous.alert[place]
        change = np.array([b"", b"new", b"dropped", b"kept"])[self.alert + 2 * before]
        gone = previous.alert & ~previous.known
        gone[place[place >= 0]] = False
        counts = (np.sum(change[~self.known] == kind) for kind in (b"new", b"kept", b"dropped"))
        table = replace(self.table, columns=self.table.columns | {"alert_change": change})
        return replace(self, table=table), AlertChanges(*map(int, (*counts, gone.sum())))


def account_table(
    scale: Scale, prediction: Prediction, labels: Array, fold: Array, external: Array
) -> ScoreTable:
    """`external` is empty where all accounts are the institution's own."""
    columns = {
        "percentile": scale.percentiles(prediction.score),
        "alert": prediction.score >= scale.threshold,
        "label": np.array(labels, np.int8),
        "fold": np.array(fold, np.int8),
    }
    if len(external):
        columns |= {"alert": columns["alert"] & ~external, "external": np.array(external)}
    return ScoreTable.ranked(prediction.score, columns | prediction.extras)


def own_accounts(graph: Graph) -> Array:
    return ~graph.external if len(graph.external) else np.ones(graph.node_count, bool)
