"""A stored comparison as pages of rows, or as whole columns."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime

import numpy as np

from oddnodes.core.change.patterns import PATTERNS, SENTENCES
from oddnodes.core.change.selection import top_nodes
from oddnodes.core.features.wording import number
from oddnodes.core.graph.ids import NodeIds
from oddnodes.core.types import Array, Plain
from oddnodes.errors import InvalidInputError, NotFoundError


def find_period(summaries: Sequence[Plain], text: str | None) -> int:
    """The place of the summary whose label or start is `text`; by default the last."""
    if text is None:
        return len(summaries) - 1
    labels, starts = ([summary[key] for summary in summaries] for key in ("period", "start"))
    if labels[0] is None:
        raise InvalidInputError("period: this compares two graphs, so leave `period` out.")
    text = text.strip().upper()
    if text in labels:
        return labels.index(text)
    with suppress(ValueError):
        return starts.index(float(text))
    with suppress(ValueError):
        moment = datetime.fromisoformat(text)
        return starts.index(moment.replace(tzinfo=moment.tzinfo or UTC).timestamp())
    raise NotFoundError(
        f"period: nothing was compared for {text[:40]!r}. "
        f"Give the later period's label or start, from {labels[0]} to {labels[-1]}."
    )


def ranked_rows(result: Plain, ranking: str, offset: int, limit: int) -> tuple[int, list[Plain]]:
    """The number of rows, and one page of them. An undefined measure has none."""
    scores, ids = ranking_scores(result, ranking), NodeIds(**result["ids"])
    if offset >= len(scores):
        return len(scores), []
    nodes = top_nodes(scores, offset + limit)[offset:]
    columns = _columns(result, ranking, scores, nodes, offset)
    lists = {name: column.tolist() for name, column in columns.items()} | {"node": ids.take(nodes)}
    rows = [dict(zip(lists, cells, strict=True)) for cells in zip(*lists.values(), strict=True)]
    if ranking == "surprise":
        for row, first, stop in zip(rows, *_finding_spans(result, nodes), strict=True):
            row["reasons"] = [_reason(result["findings"], ids, at) for at in range(first, stop)]
    return len(scores), rows


def ranked_columns(result: Plain, ranking: str) -> dict[str, Array]:
    """All rows, without reasons. `node` holds numbers in `result["ids"]`; `pattern`, objects."""
    scores = ranking_scores(result, ranking)
    return _columns(result, ranking, scores, top_nodes(scores, len(scores)), 0)


def ranking_scores(result: Plain, ranking: str) -> Array:
    """Each node's score, in the order of the ids."""
    if ranking in result["scored"]:
        return result["scores"][result["scored"].index(ranking)]
    if ranking not in result["summary"]["measures"]:
        offered = ", ".join([*result["scored"], *result["summary"]["measures"]])
        raise InvalidInputError(f"ranking: {ranking} was not computed. Use one of {offered}.")
    before, after = _measure(result, ranking, "ranks")
    return np.abs(before - after)


def _measure(result: Plain, name: str, table: str) -> Array:
    if name not in result["measured"]:
        return np.empty((2, 0), result[table].dtype)
    return result[table][result["measured"].index(name)]


def _columns(
    result: Plain, ranking: str, scores: Array, nodes: Array, offset: int
) -> dict[str, Array]:
    rank = np.arange(offset + 1, offset + 1 + len(nodes))
    columns = {"node": nodes, "score": scores[nodes].astype(np.float64), "rank": rank}
    if ranking == "surprise":
        first, stop = _finding_spans(result, nodes)
        columns["pattern"] = np.full(len(nodes), None, object)
        codes = result["findings"]["keys"][first[first < stop], 1]
        columns["pattern"][first < stop] = np.array(PATTERNS, object)[codes]
    elif ranking not in result["scored"]:
        values, ranks = (_measure(result, ranking, name)[:, nodes] for name in ("values", "ranks"))
        columns |= {"value_before": values[0], "value_after": values[1]}
        columns |= {"rank_before": ranks[0], "rank_after": ranks[1]}
        columns["residual"] = ranks[0] - ranks[1]
    return columns


def _finding_spans(result: Plain, nodes: Array) -> tuple[Array, Array]:
    owners = np.ascontiguousarray(result["findings"]["keys"][:, 0])
    return np.searchsorted(owners, nodes), np.searchsorted(owners, nodes, "right")


def _reason(findings: Plain, ids: NodeIds, at: int) -> Plain:
    node, code, first, stop = findings["keys"][at].tolist()
    surprise, contribution, *facts = findings["numbers"][at].tolist()
    ends, weights = (findings[name][first:stop].tolist() for name in ("edge_ends", "edge_weights"))
    edges = [
        {"source": ids[source], "target": ids[target], "before": before, "after": after}
        for (source, target), (before, after) in zip(ends, weights, strict=True)
    ]
    others = dict.fromkeys(end for pair in ends for end in pair if end != node)
    lead = edges[0] | {key: _Figure(edges[0][key]) for key in ("before", "after")} if edges else {}
    return {
        "code": PATTERNS[code],
        "text": SENTENCES[PATTERNS[code]].format(*map(_Figure, facts), **lead),
        "surprise": surprise,
        "contribution": contribution,
        "counterparties": [ids[other] for other in others],
        "edges": edges,
    }


class _Figure(float):
    """A number in a sentence. Its format is the noun that it counts, if any."""

    def __format__(self, noun: str) -> str:
        text = number(float(self))
        return f"{text} {noun}{'s' * (self != 1)}" if noun else text
