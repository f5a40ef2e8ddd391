"""The reports of a model and of a scoring."""

from oddnodes.core.detectors.registry import DETECTORS
from oddnodes.reports.charts import models as charts
from oddnodes.reports.node import flows_around
from oddnodes.reports.rendering import render
from oddnodes.service import graphs, live, resources
from oddnodes.service.context import Service
from oddnodes.service.resources import Resource

FEWEST_LISTED, MOST_LISTED = 5, 20
MOST_DRAWINGS = 5


def model_report(service: Service, model: Resource, *, linked: bool = True) -> str:
    """Without `linked` no server stands behind the page, so the first drawings are in place."""
    summary = model.summary
    alerts = live.top_alerts(service, model, FEWEST_LISTED, MOST_LISTED)
    points = service.store.load(model, "law_plots") if "law_plots" in model.files else {}
    graph = graphs.load(service, model.request["graph_id"])
    drawn = [] if linked else alerts.leads[:MOST_DRAWINGS]
    return render(
        "model",
        linked=linked,
        scored_by=model,
        model=model,
        names=service.store.names.of(model.id),
        description=DETECTORS[summary["detector"]].description,
        graph=resources.get(service, "graphs", model.request["graph_id"]),
        time_unit=graph.node_time_unit or graph.time_unit,
        baselines=charts.BASELINES,
        curve=charts.precision_recall(summary["metrics"]),
        by_period=charts.by_period(summary["metrics"]),
        laws={law: charts.law_plot(law, summary["laws"][law], points[law]) for law in points},
        alerts=alerts,
        drawings=[(row, flows_around(service, model, row)) for row in drawn],
    )


def scoring_report(service: Service, scoring: Resource) -> str:
    return render(
        "scoring",
        scored_by=scoring,
        scoring=scoring,
        curve=charts.precision_recall(scoring.summary["metrics"]),
        alerts=live.top_alerts(service, scoring, FEWEST_LISTED, MOST_LISTED),
    )
