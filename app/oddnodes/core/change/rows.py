"""A stored comparison as pages of rows, or as whole columns."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from oddnodes.core.change.patterns import PATTERNS
from oddnodes.core.change.reasons import ChangeReason, reason_of
from oddnodes.core.change.results import Comparison, PeriodSummary
from oddnodes.core.change.selection import top_nodes
from oddnodes.core.graph.calendar import iso_seconds
from oddnodes.core.graph.index import Graph
from oddnodes.core.types import Array
from oddnodes.errors import InvalidInputError, NotFoundError


@dataclass(frozen=True)
class RankedNode:
    node: str
    score: float
    rank: int


@dataclass(frozen=True)
class SurprisingNode(RankedNode):
    pattern: str | None
    reasons: list[ChangeReason]


@dataclass(frozen=True)
class MovedNode(RankedNode):
    """A node by one measure. A positive residual is a rise."""

    value_before: float
    value_after: float
    rank_before: int
    rank_after: int
    residual: int


def find_period(summaries: Sequence[PeriodSummary], text: str | None) -> int:
    """The place of the summary whose label or start is `text`; by default the last."""
    if text is None:
        return len(summaries) - 1
    labels = [summary.period for summary in summaries]
    starts = [summary.start for summary in summaries]
    if labels[0] is None:
        raise InvalidInputError("period: this compares two graphs, so leave `period` out.")
    text = text.strip().upper()
    if text in labels:
        return labels.index(text)
    with suppress(ValueError):
        return starts.index(float(text))
    with suppress(ValueError):
        return starts.index(iso_seconds(text))
    raise NotFoundError(
        f"period: nothing was compared for {text[:40]!r}. "
        f"Give the later period's label or start, from {labels[0]} to {labels[-1]}."
    )


def surprising_rows(
    result: Comparison, graphs: tuple[Graph, Graph], offset: int, limit: int
) -> list[SurprisingNode]:
    """One page of the ranking by surprise. `graphs` are as for `reason_of`."""
    scores = ranking_scores(result, "surprise")
    nodes = top_nodes(scores, offset + limit)[offset:]
    rows = []
    for place, (node, first, stop) in enumerate(zip(nodes, *_findings(result, nodes), strict=True)):
        reasons = [reason_of(result, graphs, finding) for finding in range(first, stop)]
        pattern = reasons[0].code if reasons else None
        rank = offset + place + 1
        rows.append(SurprisingNode(result.ids[node], scores.item(node), rank, pattern, reasons))
    return rows


def ranked_rows(result: Comparison, ranking: str, offset: int, limit: int) -> list[RankedNode]:
    """One page of a merge or a measure. An undefined measure has no rows."""
    scores = ranking_scores(result, ranking)
    nodes = top_nodes(scores, offset + limit)[offset:]
    columns = _columns(result, ranking, scores, nodes, offset)
    cells = [column.tolist() for name, column in columns.items() if name != "node"]
    row = RankedNode if ranking in result.scored else MovedNode
    return [row(*values) for values in zip(result.ids.take(nodes), *cells, strict=True)]


def ranked_columns(result: Comparison, ranking: str) -> dict[str, Array]:
    """All rows, without reasons. `node` holds numbers in `result.ids`; `pattern`, objects."""
    scores = ranking_scores(result, ranking)
    nodes = top_nodes(scores, len(scores))
    columns = _columns(result, ranking, scores, nodes, 0)
    if ranking == "surprise":
        first, stop = _findings(result, nodes)
        columns["pattern"] = np.full(len(nodes), None, object)
        codes = result.findings.keys[first[first < stop], 1]
        columns["pattern"][first < stop] = np.array(PATTERNS, object)[codes]
    return columns


def ranking_scores(result: Comparison, ranking: str) -> Array:
    """Each node's score, in the order of the ids."""
    if ranking in result.scored:
        return result.scores[result.scored.index(ranking)]
    if ranking not in result.summary.measures:
        offered = ", ".join([*result.scored, *result.summary.measures])
        raise InvalidInputError(f"ranking: {ranking} was not computed. Use one of {offered}.")
    before, after = _of_measure(result, ranking, result.ranks)
    return np.abs(before - after)


def _of_measure(result: Comparison, measure: str, table: Array) -> Array:
    if measure not in result.measured:
        return np.empty((2, 0), table.dtype)
    return table[result.measured.index(measure)]


def _columns(
    result: Comparison, ranking: str, scores: Array, nodes: Array, offset: int
) -> dict[str, Array]:
    rank = np.arange(offset + 1, offset + 1 + len(nodes))
    columns = {"node": nodes, "score": scores[nodes].astype(np.float64), "rank": rank}
    if ranking not in result.scored:
        values = _of_measure(result, ranking, result.values)[:, nodes]
        ranks = _of_measure(result, ranking, result.ranks)[:, nodes]
        columns |= {"value_before": values[0], "value_after": values[1]}
        columns |= {"rank_before": ranks[0], "rank_after": ranks[1]}
        columns["residual"] = ranks[0] - ranks[1]
    return columns


def _findings(result: Comparison, nodes: Array) -> tuple[Array, Array]:
    """Each node's first finding, and the one after its last."""
    owners = np.ascontiguousarray(result.findings.keys[:, 0])
    return np.searchsorted(owners, nodes), np.searchsorted(owners, nodes, "right")
