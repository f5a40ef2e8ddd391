"""The reports of a model and of a scoring."""

from dataclasses import dataclass
from typing import Literal

from oddnodes.core.detectors.registry import DETECTORS
from oddnodes.core.model.scores import ScoredNode
from oddnodes.reports.accuracy import headline
from oddnodes.reports.charts import models as charts
from oddnodes.reports.charts.flows import flow_charts
from oddnodes.reports.links import Links
from oddnodes.reports.rendering import render
from oddnodes.service import evidence, graphs, pages
from oddnodes.service.context import Listing, Service
from oddnodes.service.descriptions.graphs import Graph
from oddnodes.service.descriptions.models import Model, Scoring
from oddnodes.service.monitoring import cases
from oddnodes.service.resources import Resource
from oddnodes.service.transfer_scores import ExplainedTransfer

ListName = Literal["cases", "transfers", "accounts", "known"]
Rows = Listing[cases.Case] | Listing[ExplainedTransfer] | Listing[ScoredNode]

MOST_DRAWINGS = 5


@dataclass(frozen=True)
class Alerts:
    counts: dict[ListName, int]  # of each list that there is
    shown: dict[ListName, Rows]


def model_report(
    service: Service,
    resource: Resource,
    show: ListName | None = None,
    offset: int = 0,
    *,
    linked: bool = True,
) -> str:
    """Without `linked` no server stands behind the page, so it has every list, and drawings."""
    model = pages.describe(service, Model, resource.id)
    graph = graphs.load(service, model.graph_id)
    drawn = [] if linked else evidence.top_accounts(service, resource, 0, known=False).items
    accounts = [evidence.account(service, resource, row["node"]) for row in drawn[:MOST_DRAWINGS]]
    laws = pages.law_plots(service, resource)
    return render(
        "model",
        Links(model.id, served=linked),
        query={"show": show, "offset": offset},
        model=model,
        headline=headline(model),
        description=DETECTORS[model.detector].description,
        graph=pages.describe(service, Graph, model.graph_id),
        files=pages.file_names(service, model.graph_id),
        time_unit=graph.time_unit or graph.node_time_unit,
        baselines=charts.baselines(model.metrics),
        curve=charts.precision_recall(model.metrics),
        by_period=charts.by_period(model.metrics.backtest if model.metrics else None),
        laws={law: charts.law_plot(law, *fitted) for law, fitted in laws.items()},
        alerts=_alerts(service, resource, show, offset, all_lists=not linked),
        drawings=[(account, flow_charts(account.neighbourhood)) for account in accounts],
    )


def scoring_report(
    service: Service, resource: Resource, show: ListName | None = None, offset: int = 0
) -> str:
    scoring = pages.describe(service, Scoring, resource.id)
    return render(
        "scoring",
        Links(scoring.id),
        query={"show": show, "offset": offset},
        scoring=scoring,
        files=pages.file_names(service, scoring.graph_id),
        curve=charts.precision_recall(scoring.metrics),
        alerts=_alerts(service, resource, show, offset, all_lists=False),
    )


def _alerts(
    service: Service, resource: Resource, show: ListName | None, offset: int, *, all_lists: bool
) -> Alerts:
    def rows(name: ListName) -> Rows:
        if name == "cases":
            return cases.in_graph(service, resource, None, offset, pages.ROWS_PER_PAGE)
        if name == "transfers":
            return evidence.top_transfers(service, resource, offset)
        return evidence.top_accounts(service, resource, offset, known=name == "known")

    alerts = evidence.alert_counts(service, resource)
    counts: dict[ListName, int] = {}
    if alerts.transfers is not None:
        counts["cases"] = cases.in_graph(service, resource, None, 0, 0).total
        counts["transfers"] = alerts.transfers
    counts["accounts"] = alerts.leads
    if alerts.known:
        counts["known"] = alerts.known
    if show is None:
        show = "cases" if counts.get("cases") else "accounts"
    names = list(counts) if all_lists else [show]
    return Alerts(counts, {name: rows(name) for name in names})
