"""A graph and a recipe to a model: its state, its score table and its summary."""

from dataclasses import asdict, replace

import numpy as np

from oddnodes.core.detectors.contract import Detector, View, all_nodes
from oddnodes.core.detectors.registry import detector_class, members_of
from oddnodes.core.graph.index import UNLABELLED, Graph
from oddnodes.core.learning import drift
from oddnodes.core.learning.metrics import all_metrics
from oddnodes.core.model.backtest import backtest
from oddnodes.core.model.baselines import baselines
from oddnodes.core.model.ensemble import Ensemble, batch_of, part_of
from oddnodes.core.model.folds import Folds, check_trainable, make_folds, split_time
from oddnodes.core.model.leaks import likely_leaks
from oddnodes.core.model.member import Training, train_fits, training_for
from oddnodes.core.model.reasons import Explainer
from oddnodes.core.model.recipe import BaseRecipe, Evaluation, NoEvaluation, Temporal
from oddnodes.core.model.scoring import sample_of
from oddnodes.core.model.table import NULL, build_table, fix_scale
from oddnodes.core.types import Plain, Progress, no_progress

FORMAT = 1
SHARED = ("ids", "vectors")  # parts of a detector's state that are stored once for all members


def fit_model(graph: Graph, recipe: BaseRecipe, progress: Progress = no_progress) -> Plain:
    recipe, classifier, evaluation = _resolved(graph, recipe)
    names = members_of(recipe.detector, recipe.options)
    taught = [name for name in names if name != "oddball" and classifier != "none"]
    folds = replace(make_folds(graph, evaluation, recipe.seed), remembered=True)
    tested = folds.tested
    if taught:
        check_trainable(folds, evaluation)
    else:
        folds = Folds(nobody := np.full(graph.node_count, NULL, np.int8), nobody, 0)

    detectors: dict[str, Detector] = {}
    views: dict[str, View] = {}
    for index, name in enumerate(names):
        step = part_of(progress, 0, 0.3, index, len(names))
        step(0, "computing features")
        fit = detector_class(name).fit
        detectors[name], views[name] = fit(graph, recipe.options, name in taught, recipe.seed, step)
        if name in taught:
            detectors[name].remember(views[name], list(folds.known.values()))
    trainings = {name: training_for(detectors[name], classifier, recipe.seed) for name in taught}
    state = _state(graph, recipe, detectors, folds)
    for index, (name, training) in enumerate(trainings.items()):
        step = part_of(progress, 0.3, 0.65, index, len(trainings))
        state["members"][name]["fits"] = train_fits(views[name], folds, training, step)

    ensemble, everyone = Ensemble(state), batch_of(views, all_nodes(graph), folds)
    raws = ensemble.raws(everyone, part_of(progress, 0.65, 0.85))
    if ensemble.on_percentiles:
        for name, raw in raws.items():
            state["members"][name]["ladder"] = np.sort(raw)
    scored = ensemble.merged(raws, everyone)
    state["scale"] = fix_scale(scored["score"], recipe.alert_rate)
    table = build_table(state["scale"], scored, graph.labels, folds.fold)

    progress(0.85, "evaluating")
    sampled = ensemble.explained(batch_of(views, sample_of(graph.node_count), folds))
    for name, part in sampled.items():
        state["members"][name]["profile"] = vars(drift.Profile.of(part.rows))
    metrics = None
    if len(tested):
        metrics = asdict(
            all_metrics(*(table[name][tested] for name in ("label", "score", "alert")))
        )
        metrics["baselines"] = baselines(graph, recipe, trainings, folds, tested, table)
        metrics |= backtest(graph, evaluation, ensemble, views, trainings, table)
    summary = recipe.model_dump(mode="json", include=set(BaseRecipe.model_fields)) | {
        "nodes": graph.node_count,
        "supervised": bool(taught),
        "threshold": state["scale"]["threshold"],
        "alerts": int(np.count_nonzero(table["alert"])),
        "metrics": metrics,
        "laws": None,
        "importance": Explainer(ensemble).importance(sampled),
        "likely_leaks": likely_leaks(graph) if taught else [],
    }
    notes = _notes(graph, summary, trainings)
    for name, detector in detectors.items():
        told = detector.summary(views[name])
        summary |= told
        notes += told.get("notes", [])
    summary["notes"] = list(dict.fromkeys(notes))
    return {"state": state, "table": table, "summary": summary}


def _resolved(graph: Graph, recipe: BaseRecipe) -> tuple[BaseRecipe, str, Evaluation]:
    """The recipe with nothing left to a default, its classifier and its evaluation."""
    asked = getattr(recipe.options, "classifier", None)
    recipe = recipe.with_preset()
    options, evaluation = recipe.options, recipe.evaluation or NoEvaluation()
    labelled = (graph.labels != UNLABELLED).any()
    classifier = asked or (
        (getattr(options, "classifier", None) or "lightgbm") if labelled else "none"
    )
    if hasattr(options, "classifier"):
        options = options.model_copy(update={"classifier": classifier})
    if isinstance(evaluation, Temporal) and labelled:
        evaluation = Temporal(test_from=split_time(graph, evaluation))
    recipe = recipe.model_copy(update={"options": options, "evaluation": evaluation})
    return recipe, classifier, evaluation


def _state(graph: Graph, recipe: BaseRecipe, detectors: dict[str, Detector], folds: Folds) -> Plain:
    """`ladder` and `profile` join each member, and `scale` the whole, once there are scores."""
    shared, members = {"ids": graph.to_plain()["ids"]}, {}
    for name, detector in detectors.items():
        learned = {key: part for key, part in detector.state.items() if key not in SHARED}
        shared |= {key: part for key, part in detector.state.items() if key in SHARED}
        members[name] = {"learned": learned, "fits": []}
    return {
        "format": FORMAT,
        "detector": recipe.detector,
        "options": recipe.options.model_dump(mode="json"),
        "traits": {
            trait: getattr(graph, trait)
            for found in detectors.values()
            for trait in found.relies_on
        },
        "shared": shared,
        "members": members,
        "folds": {"labels": np.array(folds.labels), "fold": folds.fold, "count": folds.count},
    }


def _notes(graph: Graph, summary: Plain, trainings: dict[str, Training]) -> list[str]:
    labelled = np.count_nonzero(graph.labels != UNLABELLED)
    notes = []
    if not trainings:
        notes.append("No labels were used: a score says how unusual a node is, not how illicit.")
    elif labelled > (most := min(training.most_nodes for training in trainings.values())):
        notes.append(f"Each fit learned from a sample of at most {most} labelled nodes.")
    if summary["metrics"] is None:
        cause = (
            "the evaluation holds no labelled node out" if labelled else "the graph has no labels"
        )
        notes.append(f"There are no metrics: {cause}.")
    budget = max(1, round(summary["alert_rate"] * graph.node_count))
    if summary["alerts"] != budget:
        notes.append(f"Tied scores give {summary['alerts']} alerts for a budget of {budget}.")
    return notes + [
        f"The feature {leak['feature']!r} alone picks out illicit nodes, so it is likely a leak. "
        "Unless it is known before an investigation, remove it and fit again."
        for leak in summary["likely_leaks"]
    ]
