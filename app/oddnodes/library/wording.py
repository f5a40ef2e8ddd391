"""What a run's result says in words, in a terminal and in a notebook alike."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from oddnodes.core.graph.wording import counted, listing
from oddnodes.ingest.report import EdgesRead

if TYPE_CHECKING:
    from oddnodes.core.learning.metrics import Metrics
    from oddnodes.core.model.scores import ScoredNode
    from oddnodes.core.model.summaries import ModelMetrics
    from oddnodes.service.descriptions.graphs import Graph
    from oddnodes.service.descriptions.models import Model
    from oddnodes.service.live import TopAlerts

_REASONS_SHOWN = 2


def headline(graph: "Graph", model: "Model") -> list[str]:
    size = f"{counted(graph.nodes or 0, 'node')}, {counted(graph.transactions or 0, 'transfer')}"
    lines = [f"{size}, scored by {model.detector}."]
    if graph.read:
        lines += remarks(graph.read["edges"])
    if model.metrics:
        lines += _accuracy(model.metrics)
    return lines + (model.notes or [])


def _accuracy(metrics: "ModelMetrics") -> Iterator[str]:
    """The forward figure leads, since it is the one that a bank will meet."""
    forward = metrics.backtest
    if forward and forward.average_precision is not None:
        basis = forward.measured_on[:1].lower() + forward.measured_on[1:].removesuffix(".")
        yield f"Average precision forward in time: {_figure(forward)}. Measured on {basis}."
    is_the_same_test = forward and forward.average_precision == metrics.average_precision
    if metrics.average_precision is not None and not is_the_same_test:
        yield f"Average precision on held-out labels: {_figure(metrics)}."


def _figure(metrics: "Metrics") -> str:
    return f"{metrics.average_precision:.3f} (base rate {metrics.base_rate:.3f})"


def main_reasons(row: "ScoredNode") -> list[str]:
    return [reason.text for reason in row["reasons"] if reason.contribution > 0][:_REASONS_SHOWN]


def known_cases(top: "TopAlerts") -> list[str]:
    """They are kept apart, since nobody needs to find them again."""
    if not top.known:
        return []
    named = listing([row["node"] for row in top.known], top.known_count)
    return [f"Already known to be illicit, and above the threshold: {named}."]


def remarks(read: EdgesRead) -> Iterator[str]:
    """What was missing from the transfers, and what was left out."""
    for count, remark in (
        (read.blank_amounts, "have a blank amount, which adds 0"),
        (read.blank_times, "have a blank time"),
        (read.one_ended_rows, "have only one end"),
    ):
        if count:
            yield f"{count:,} of {read.rows:,} rows {remark}."
    for count, reason in (
        (read.failed_rows, "failed or pending"),
        (read.filtered_rows, "not kept by `where`"),
        (read.mirrored_rows, "also in the other account's statement"),
        (read.repeated_transfers, "repeats of a transfer's id"),
    ):
        if count:
            yield f"Rows left out as {reason}: {count:,}."


def printable(users_text: str) -> str:
    """A terminal's control codes take no effect."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in users_text)
