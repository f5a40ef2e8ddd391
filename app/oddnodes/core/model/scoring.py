"""A frozen model on another graph."""

from collections.abc import Callable
from dataclasses import asdict

import numpy as np

from oddnodes.core.detectors.contract import all_nodes
from oddnodes.core.graph.index import UNLABELLED, Graph
from oddnodes.core.graph.matching import carried_over
from oddnodes.core.learning import drift
from oddnodes.core.learning.metrics import all_metrics
from oddnodes.core.model.ensemble import Batch, Ensemble, batch_of, part_of
from oddnodes.core.model.folds import Folds
from oddnodes.core.model.table import NULL, build_table
from oddnodes.core.types import Floats, Nodes, Plain, Progress, no_progress
from oddnodes.errors import InvalidInputError

SAMPLE = 2000  # nodes that stand for all in drift, typical values and importance
MOST_DRIFTED = 100


def score_graph(model: Plain, graph: Graph, progress: Progress = no_progress) -> Plain:
    """A score table and a summary. The graph's labels feed only the metrics."""
    state = model["state"]
    _check_alike(state["traits"], graph)
    ensemble = Ensemble(state)
    batch = _everyone(ensemble, graph, part_of(progress, 0, 0.5))
    scored = ensemble.scored(batch, part_of(progress, 0.5, 0.95))
    table = build_table(state["scale"], scored, graph.labels, batch.fold)
    progress(0.95, "measuring drift")
    summary = {"nodes": graph.node_count, "threshold": state["scale"]["threshold"]}
    summary |= _metrics(table, batch.folds) | {"drift": _drift(ensemble, batch, table)}
    return {"table": table, "summary": summary}


def scorer(model: Plain) -> Callable[[Graph], Floats]:
    """Scores alone, for generated graphs: what such a graph lacks counts as missing."""
    ensemble = Ensemble(model["state"])
    return lambda graph: ensemble.scored(_everyone(ensemble, graph, no_progress))["score"]


def _everyone(ensemble: Ensemble, graph: Graph, progress: Progress) -> Batch:
    """The model's own labels and folds follow their ids into the graph."""
    views = {
        name: detector.view(graph, part_of(progress, 0, 1, index, len(ensemble.detectors)))
        for index, (name, detector) in enumerate(ensemble.detectors.items())
    }
    taught, ids = ensemble.folds, ensemble.state["shared"]["ids"]
    labels, fold = carried_over(np.array([taught.labels, taught.fold]), ids, graph.ids)
    return batch_of(views, all_nodes(graph), Folds(labels.copy(), fold.copy(), taught.count))


def _check_alike(traits: Plain, graph: Graph) -> None:
    if traits.get("directed", graph.directed) != graph.directed:
        lacking = f"`directed={str(traits['directed']).lower()}`"
    elif traits.get("weighted") and not graph.weighted:
        lacking = "amounts in a `weight` column"
    elif traits.get("time_unit") not in (None, graph.time_unit):
        lacking = f"{'dates' if traits['time_unit'] == 'seconds' else 'steps'} in a `time` column"
    else:
        return
    raise InvalidInputError(
        f"The model was fitted on a graph with {lacking}, and this graph differs. Upload it in the "
        "same way, or fit a model on it."
    )


def sample_of(count: int) -> Nodes:
    chosen = np.random.default_rng(0).choice(count, min(count, SAMPLE), replace=False)
    return np.sort(chosen).astype(np.int32)


def _metrics(table: Plain, folds: Folds) -> Plain:
    labelled = table["label"] != UNLABELLED
    if not labelled.any():
        return {"metrics": None, "notes": ["There are no metrics: the graph has no labels."]}
    trained_on = labelled & (folds.labels != UNLABELLED) & (folds.fold == NULL)
    notes = []
    if count := np.count_nonzero(trained_on):
        notes.append(f"The metrics leave out {count} nodes that the model was trained on.")
    tested = labelled & ~trained_on
    metrics = all_metrics(*(table[name][tested] for name in ("label", "score", "alert")))
    return {"metrics": asdict(metrics), "notes": notes}


def _drift(ensemble: Ensemble, batch: Batch, table: Plain) -> Plain:
    sample, columns = sample_of(len(batch.fold)), {}
    for name, detector in ensemble.detectors.items():
        rows = batch.views[name][0].rows(sample, batch.folds.known[NULL])
        moved = drift.Profile(**ensemble.state["members"][name]["profile"]).stability(rows).tolist()
        for column in set(range(len(moved))) - set(detector.label_columns):
            code, title = detector.names[column], detector.titles[column]
            columns[code] = {"code": code, "name": title, "psi": moved[column]}
    ladder, threshold = (ensemble.state["scale"][part] for part in ("ladder", "threshold"))
    moved_most = sorted(columns.values(), key=lambda column: (-column["psi"], column["code"]))
    scores = drift.Profile.of(ladder[:, None]).stability(table["score"][:, None])
    return {
        "score_psi": float(scores[0]),
        "alert_rate": float(table["alert"].mean()),
        "fitted_alert_rate": float(np.mean(ladder >= threshold)),
        "features": moved_most[:MOST_DRIFTED],
    }
