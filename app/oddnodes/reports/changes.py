"""The reports of a comparison and of an experiment."""

from oddnodes.core.change.options import RANKINGS
from oddnodes.core.experiments.planted import MEANINGS
from oddnodes.reports.charts.network import Network
from oddnodes.reports.charts.rankings import curves_against_k, rank_plots
from oddnodes.reports.rendering import render
from oddnodes.reports.wording import words
from oddnodes.service import comparisons, experiments
from oddnodes.service.context import Service
from oddnodes.service.resources import Resource

_TITLES: dict[str, str] = {ranking: words(ranking) for ranking in RANKINGS}


def comparison_report(service: Service, comparison: Resource, period: str | None) -> str:
    result = comparisons.load(service, comparison, period)
    pictures = comparisons.pictures(service, comparison, result)
    metrics = result.summary.metrics
    return render(
        "comparison",
        comparison=comparison,
        summary=result.summary,
        pictures=pictures,
        network=Network(pictures.snapshots, by_planted_type=False)
        if pictures.snapshots.nodes
        else None,
        rank_plots=rank_plots(pictures),
        curves=curves_against_k(metrics, _TITLES) if metrics else [],
    )


def experiment_report(service: Service, experiment: Resource) -> str:
    titles = _TITLES | {
        model: f"model {', '.join(service.store.names.of(model)) or model}"
        for model in experiment.request["model_ids"]
    }
    pictures = experiments.pictures(service, experiment)
    results = experiments.summary(experiment).results
    results = {name: results[name] for name in titles if name in results}
    return render(
        "experiment",
        experiment=experiment,
        results=results,
        titles=titles,
        meanings=MEANINGS,
        pictures=pictures,
        network=Network(pictures.snapshots, by_planted_type=True)
        if pictures.snapshots.nodes
        else None,
        rank_plots=rank_plots(pictures),
        curves=curves_against_k(results, titles),
    )
