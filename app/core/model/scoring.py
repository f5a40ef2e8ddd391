"""A frozen model on another graph."""

import numpy as np

from app.core import drift
from app.core.detectors.contract import View, all_nodes
from app.core.evaluation import all_metrics
from app.core.graph import UNLABELLED, Graph
from app.core.matching import carried_over
from app.core.model.ensemble import Ensemble, batch_of, part_of
from app.core.model.folds import Folds
from app.core.model.table import NULL, build_table
from app.core.types import Nodes, Plain, Progress, no_progress

SAMPLE = 2000  # nodes that stand for all in drift, typical values and importance
MOST_DRIFTED = 100


def score_graph(model: Plain, graph: Graph, progress: Progress = no_progress) -> Plain:
    """The model's own labels and folds follow their ids. The graph's labels feed only metrics."""
    state = model["state"]
    ensemble = Ensemble(state)
    views = {
        name: detector.view(graph, part_of(progress, 0, 0.5, index, len(ensemble.detectors)))
        for index, (name, detector) in enumerate(ensemble.detectors.items())
    }
    taught = ensemble.folds
    carried = carried_over(
        np.array([taught.labels, taught.fold]), state["shared"]["ids"], graph.ids
    )
    folds = Folds(carried[0].copy(), carried[1].copy(), taught.count)
    scored = ensemble.scored(batch_of(views, all_nodes(graph), folds), part_of(progress, 0.5, 0.95))
    table = build_table(state["scale"], scored, graph.labels, folds.fold)
    progress(0.95, "measuring drift")
    summary = {"nodes": graph.node_count, "threshold": state["scale"]["threshold"]}
    summary |= _metrics(table, folds)
    return {"table": table, "summary": summary | {"drift": _drift(ensemble, views, folds, table)}}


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
    return {"metrics": metrics, "notes": notes}


def _drift(ensemble: Ensemble, views: dict[str, View], folds: Folds, table: Plain) -> Plain:
    sample, columns = sample_of(len(folds.fold)), {}
    for name, detector in ensemble.detectors.items():
        rows = views[name].rows(sample, folds.known[NULL])
        moved = drift.stability(ensemble.state["members"][name]["profile"], rows).tolist()
        for column in set(range(len(moved))) - set(detector.label_columns):
            code, title = detector.names[column], detector.titles[column]
            columns[code] = {"code": code, "name": title, "psi": moved[column]}
    ladder, threshold = (ensemble.state["scale"][part] for part in ("ladder", "threshold"))
    moved_most = sorted(columns.values(), key=lambda column: (-column["psi"], column["code"]))
    scores = drift.stability(drift.profile(ladder[:, None]), table["score"][:, None])
    return {
        "score_psi": float(scores[0]),
        "alert_rate": float(table["alert"].mean()),
        "fitted_alert_rate": float(np.mean(ladder >= threshold)),
        "features": moved_most[:MOST_DRIFTED],
    }
