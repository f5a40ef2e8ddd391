import networkx as nx
import numpy as np
import pytest

from oddnodes.core.features.laws import PowerLaw
from tests.core.model.samples import fit, live, payments, top
from tests.graphs import graph_of, public_data


@pytest.fixture(scope="module")
def enron():
    return graph_of(np.loadtxt(public_data("enron/Email-Enron.txt"), int).tolist())


def test_enron_gives_the_published_figures(enron):
    model = fit(enron, "oddball", preset="classic")
    wanted = {"coefficient": 45.4244334, "exponent": 1.18985321}
    assert vars(model.details.laws["density"]) == pytest.approx(wanted, rel=1e-8)
    first = [5038, 5022, 5069, 33806, 20764, 9137, 36135, 8344, 36150, 36163]
    assert top(model, enron, 10) == list(map(str, first))


def test_enron_with_induced_egonets(enron):
    model = fit(enron, "oddball")
    wanted = {"coefficient": 1.055186, "exponent": 1.492652}
    assert vars(model.details.laws["density"]) == pytest.approx(wanted, abs=1e-6)
    assert top(model, enron, 5) == ["5038", "5022", "5069", "5033", "8344"]
    plot = model.details.law_plots["density"]
    assert vars(plot.outliers[0]) == {"node": "5038", "x": 1383, "y": 1831}


@pytest.mark.parametrize("kind", [nx.Graph, nx.DiGraph])
def test_incident_egonets_equal_networkx(kind):
    plain = kind(nx.gnm_random_graph(40, 120, seed=0, directed=kind is nx.DiGraph))
    graph = graph_of(plain.edges, directed=plain.is_directed())
    egonets = [[int(node), *plain[int(node)]] for node in graph.ids.tolist()]
    x, y = np.array([(len(ego), len(plain.edges(ego))) for ego in egonets], float).T
    counted = y > 0
    fitted = np.exp(np.polyval(np.polyfit(np.log(x[counted]), np.log(y[counted]), 1), np.log(x)))
    wanted = np.maximum(y, fitted) / np.minimum(y.clip(1), fitted) * np.log1p(abs(y - fitted))
    assert fit(graph, "oddball", preset="classic").scores.table.score == pytest.approx(
        wanted * counted
    )


PLANTED = {
    "near-clique": ("all", [(f"p{a}", f"p{b}", 150) for a in range(14) for b in range(a)]),
    "near-star": ("density", [("p0", f"leaf{leaf}", 150) for leaf in range(300)]),
    "heavy vicinity": ("all", [("p0", f"p{other}", 1e6) for other in range(1, 9)]),
    "dominant pair": (
        "eigenvalue",
        [("p0", "p1", 1e5)] + [("p0", f"p{at}", 9) for at in range(2, 9)],
    ),
}


@pytest.mark.parametrize("pattern", PLANTED)
def test_a_planted_pattern_comes_first_and_is_named(pattern):
    law, planted = PLANTED[pattern]
    random = np.random.default_rng(0)
    ordinary = nx.powerlaw_cluster_graph(400, 3, 0.5, seed=0).edges
    graph = graph_of([(*edge, random.uniform(100, 200)) for edge in ordinary] + planted)
    model = fit(graph, "oddball", options={"law": law})
    (row,), _ = live(model, graph).score(top(model, graph), None, True)
    assert (row["node"][0], row["pattern"]) == ("p", pattern)
    assert any(reason.code.endswith("_law") and reason.counterparties for reason in row["reasons"])


def test_merged_laws_do_not_depend_on_the_currency_unit():
    rows = payments()[0]
    in_units, in_cents = (
        fit(graph_of((a, b, amount * rate) for a, b, amount, _ in rows), "oddball").scores.table
        for rate in (1, 100)
    )
    assert in_units.score == pytest.approx(in_cents.score)
    assert {"laws.density", "laws.weight", "laws.eigenvalue"} < set(in_units.columns)


def test_binned_medians_ignore_outliers_and_zeros():
    x = np.repeat(2.0 ** np.arange(10), 5)
    y = 3 * x**1.5
    y[-1], y[0] = 1e12, 0
    law = PowerLaw.fit(x, y, "binned_median")
    assert (law.coefficient, law.exponent) == pytest.approx((3, 1.5))
