"""The reports of a comparison and of an experiment."""

from oddnodes.core.change.options import RANKINGS
from oddnodes.core.experiments.planted import MEANINGS
from oddnodes.reports.charts.network import Network
from oddnodes.reports.charts.rankings import curves_against_k, rank_plots
from oddnodes.reports.links import Links
from oddnodes.reports.rendering import render
from oddnodes.reports.wording import words
from oddnodes.service import comparisons, experiments, pages
from oddnodes.service.context import Service
from oddnodes.service.descriptions.comparisons import Comparison
from oddnodes.service.descriptions.experiments import Experiment
from oddnodes.service.resources import Resource
from oddnodes.service.specs import ComparisonSpec, ExperimentSpec

_TITLES: dict[str, str] = {ranking: words(ranking) for ranking in RANKINGS}


def comparison_report(
    service: Service, comparison: Resource, period: str | None = None, offset: int = 0
) -> str:
    spec = ComparisonSpec(**comparison.request)
    result = comparisons.load(service, comparison, period)
    pictures = comparisons.pictures(service, comparison, result)
    metrics = result.summary.metrics
    return render(
        "comparison",
        Links(comparison.id),
        query={"period": period, "offset": offset},
        comparison=pages.describe(service, Comparison, comparison.id),
        request=spec,
        files=pages.file_names(service, comparison.id),
        findings=pages.findings(service, spec, result, offset),
        summary=result.summary,
        pictures=pictures,
        network=Network(pictures.snapshots, by_planted_type=False)
        if pictures.snapshots.nodes
        else None,
        rank_plots=rank_plots(pictures),
        curves=curves_against_k(metrics, _TITLES) if metrics else [],
    )


def experiment_report(service: Service, experiment: Resource) -> str:
    spec, summary = ExperimentSpec(**experiment.request), experiments.summary(experiment)
    named = pages.model_titles(service, spec.model_ids)
    titles = _TITLES | {model: f"model {name}" for model, name in named.items()}
    pictures = experiments.pictures(service, experiment)
    results = {name: summary.results[name] for name in titles if name in summary.results}
    return render(
        "experiment",
        experiment=pages.describe(service, Experiment, experiment.id),
        request=spec,
        summary=summary,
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
