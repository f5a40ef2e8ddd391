"""The columns of a transfer: each one's name, group and meaning, and the record that holds them.

Kernels fill the record by field name, and everything else reads it as a table of float32. A column
whose meaning changes must get a new name, since stored models select by name.
"""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

# A sum over a span of d days counts a transfer that is t days old exp(-t / d) times.
SPANS = (1, 7, 30, 120)
SCORE_SPANS = (2, 14, 90)
FLAG_SPANS = (7, 30)

Group = Literal[
    "amount",
    "calendar",
    "pair",
    "flow",
    "new_counterparties",
    "habit",
    "dormancy",
    "pass_through",
    "similar_amounts",
    "structuring",
    "cycle",
    "scatter_gather",
    "segment",
    "attributes",
    "features",
    "labels",
    "earlier_scores",
]


@dataclass(frozen=True)
class Column:
    """Times are in days. All but the transfer's own figures describe the moment before it."""

    name: str
    group: Group
    title: str
    end: Literal["source", "target"] | None = None  # the account that it describes
    side: Literal["sent", "received"] | None = None
    days: int | None = None  # the span of a fading sum


@dataclass(frozen=True)
class _Block:
    dtype: np.dtype
    columns: list[Column]


def _one(name: str, group: Group, title: str) -> _Block:
    return _Block(np.dtype([(name, "f4")]), [Column(name, group, title)])


def _by_span(name: str, group: Group, title: str, spans: tuple[int, ...] = SPANS) -> _Block:
    columns = [
        Column(f"{name}_{days}d", group, f"{title}, over about {days} d", days=days)
        for days in spans
    ]
    return _Block(np.dtype([(name, "f4", len(spans))]), columns)


def _joined(*blocks: _Block) -> _Block:
    fields = [(name, block.dtype[name]) for block in blocks for name in block.dtype.names or ()]
    return _Block(np.dtype(fields), [column for block in blocks for column in block.columns])


def _both(role: Literal["end", "side"], block: _Block) -> _Block:
    names = ("source", "target") if role == "end" else ("sent", "received")
    columns = [
        replace(
            column,
            name=f"{name}_{column.name}",
            title=f"{name}: {column.title}",
            **{role: name},  # type: ignore[arg-type]
        )
        for name in names
        for column in block.columns
    ]
    return _Block(np.dtype([(name, block.dtype) for name in names]), columns)


_SIDE = _joined(
    _by_span("count", "flow", "transfers"),
    _by_span("volume", "flow", "money"),
    _by_span("new_count", "new_counterparties", "first-time counterparties"),
    _by_span("new_volume", "new_counterparties", "money with first-time counterparties"),
    _by_span("one_offs", "new_counterparties", "counterparties met only once"),
    _one("new_surge", "new_counterparties", "first-time counterparties against the habit"),
    _one("new_idle", "new_counterparties", "days since the last first-time counterparty"),
    _one("new_share", "habit", "share of all transfers that were with first-time counterparties"),
    _one("one_off_share", "habit", "share of all counterparties that were met only once"),
    _one("usual_amount", "habit", "the usual amount, as its logarithm"),
    _one("amount_deviation", "habit", "this amount against the usual ones, in deviations"),
    _one("amount_to_largest", "habit", "this amount over the largest of late"),
    _one("idle", "dormancy", "days since the last transfer"),
    _one("match_ratio", "similar_amounts", "this amount over the best-matching recent one"),
    _one("match_age", "similar_amounts", "days since the best-matching recent amount"),
    _one("similar", "similar_amounts", "recent amounts within a tenth of this one"),
    _by_span("score_sum", "earlier_scores", "sum of earlier scores", SCORE_SPANS),
    _by_span("score_peak", "earlier_scores", "highest earlier score", SCORE_SPANS),
    _one("score_beyond", "earlier_scores", "earlier scores one counterparty further on"),
)

_END = _joined(
    _both("side", _SIDE),
    _one("age", "dormancy", "days since the first transfer, up to 180"),
    _one("idle", "dormancy", "days since the last transfer either way"),
    _one("amount_to_turnover", "habit", "this amount over the money moved in about 120 d"),
    _one("path_length", "pass_through", "recent first-time transfers in a row that lead here"),
    _one("near_limit", "structuring", "amounts just under a limit in about 30 d, with this one"),
    _one("segment_amount", "segment", "this amount against the segment's, in deviations"),
    _one("segment_volume", "segment", "money in about 30 d against the segment's, in deviations"),
    _one("new_attributes", "attributes", "an attribute has a value that is new to the account"),
    _by_span("onward", "earlier_scores", "scores of relays of its payments", SCORE_SPANS[1:]),
    _one("illicit", "labels", "known to be illicit"),
    _by_span("illicit_flags", "labels", "transfers known to be flagged", FLAG_SPANS),
    _one("illicit_flag_age", "labels", "days since the last transfer known to be flagged"),
    _one("illicit_run_age", "labels", "days since the run of flagged transfers began"),
    _one("licit_since_flag", "labels", "transfers known to be clean since the last flagged one"),
)

_ROW = _joined(
    _one("amount", "amount", "the amount"),
    _one("negative", "amount", "the amount is negative"),
    _one("roundness", "amount", "zeros that end the amount, cents included"),
    _one("hour", "calendar", "hour of the day, in UTC"),
    _one("weekday", "calendar", "day of the week, from Monday"),
    _one("history", "calendar", "days of history, up to 90"),
    _one("one_ended", "pair", "one end is blank, as with cash"),
    _one("internal", "pair", "both accounts are one customer's"),
    _one("pair_count", "pair", "earlier transfers from the source to the target"),
    _one("pair_age", "pair", "days since the first of them, up to 180"),
    _one("pair_idle", "pair", "days since the last of them"),
    _one("pair_ratio", "pair", "this amount over their usual one"),
    _one("reverse_count", "pair", "earlier transfers from the target to the source"),
    _one("reverse_idle", "pair", "days since the last transfer the other way"),
    _one("reverse_ratio", "pair", "this amount over the usual one the other way"),
    _by_span("passed_on", "pass_through", "the source's money out, with this, over its money in"),
    _by_span("new_passed_on", "pass_through", "this amount over money from first-time payers"),
    _one("relay_surprise", "pass_through", "how closely and quickly this repeats a receipt"),
    _one("chain_surprise", "pass_through", "the same, added up along a chain of unfamiliar pairs"),
    _one("relayed_surprise", "pass_through", "that sum, for the receipt that this one repeats"),
    _one("structuring", "structuring", "amounts just under a limit, beyond either end's habit"),
    _one("cycle_length", "cycle", "transfers in the cycle that this one closes"),
    _one("cycle_age", "cycle", "days since that cycle began"),
    _one("cycle_ratio", "cycle", "this amount over the least on that cycle"),
    _one("converging_paths", "scatter_gather", "paths from one account that meet in the target"),
    _one("shared_payers", "scatter_gather", "accounts whose money recently reached both ends"),
    _one("relayed_score", "earlier_scores", "the score of the receipt that this one repeats"),
    _both("end", _END),
)

ROW = _ROW.dtype
COLUMNS = (
    *_ROW.columns,
    Column("first_score", "earlier_scores", "this transfer's score before earlier scores count"),
)
PLACE = {column.name: place for place, column in enumerate(COLUMNS)}
