"""The reports of a comparison and of an experiment."""

from oddnodes.core.change.options import RANKINGS
from oddnodes.reports.charts.rankings import curves_against_k, picture_charts
from oddnodes.reports.rendering import render
from oddnodes.reports.wording import words
from oddnodes.service import comparisons
from oddnodes.service.context import Service
from oddnodes.service.neighbourhood_changes import PART, comparison_pictures
from oddnodes.service.resources import Resource

_TITLES: dict[str, str] = {ranking: words(ranking) for ranking in RANKINGS}


def comparison_report(service: Service, comparison: Resource, period: str | None) -> str:
    result = comparisons.load(service, comparison.id, period).result
    metrics = result["summary"]["metrics"]
    return render(
        "comparison",
        comparison=comparison,
        summary=result["summary"],
        pictures=picture_charts(comparison_pictures(service, comparison, result), "pattern"),
        curves=curves_against_k(metrics, _TITLES) if metrics else [],
    )


def experiment_report(service: Service, experiment: Resource) -> str:
    titles = _TITLES | {
        model: f"model {', '.join(service.store.names.of(model)) or model}"
        for model in experiment.request["model_ids"]
    }
    results = experiment.summary["results"]
    results = {name: results[name] for name in titles if name in results}
    return render(
        "experiment",
        experiment=experiment,
        results=results,
        titles=titles,
        pictures=picture_charts(service.store.load(experiment, PART), "planted"),
        curves=curves_against_k(results, titles),
    )
