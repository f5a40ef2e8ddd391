"""A small payments graph whose illicit accounts take in many similar amounts."""

import numpy as np

from oddnodes.core.model.fitting import fit_model
from oddnodes.core.model.live import LiveScoring
from oddnodes.core.model.recipe import parse_recipe
from tests.graphs import graph_of

NODES = 300
ILLICIT = 30


def payments(seed=0):
    """Rows, features and labels. Two accounts in three have a label."""
    random = np.random.default_rng(seed)
    ends = random.integers(NODES, size=(4 * NODES, 2))
    ends[: 6 * ILLICIT, 1] = np.arange(6 * ILLICIT) % ILLICIT
    amounts = random.lognormal(5, 1, len(ends)).round(2)
    amounts[: 6 * ILLICIT] = random.uniform(900, 1000, 6 * ILLICIT).round()
    times = random.integers(100, size=len(ends))
    rows = [(f"n{a}", f"n{b}", *rest) for (a, b), *rest in zip(ends, amounts, times, strict=True)]
    values = random.normal(size=(NODES, 4))
    values[:ILLICIT, :2] += 2
    features = {f"n{node}": row.tolist() for node, row in enumerate(values)}
    labels = {f"n{node}": int(node < ILLICIT) for node in range(NODES) if node % 3}
    return rows, features, labels


def payments_graph(*, features=False, labels=True, seed=0):
    rows, values, known = payments(seed)
    return graph_of(rows, features=values if features else None, labels=known if labels else None)


def fit(graph, detector, **recipe):
    if detector == "fusion":
        recipe["options"] = {"trees": 30} | recipe.get("options", {})
    return fit_model(graph, parse_recipe({"detector": detector, **recipe}))


def live(fitted, graph):
    """The first scoring of a fit, ready for calls."""
    return LiveScoring(fitted.model, graph, fitted.scores, fitted.tables)


def top(fitted, graph, count=1):
    return graph.ids.take(fitted.scores.table.order[:count])
