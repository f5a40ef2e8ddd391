import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from oddnodes.core.algorithms import paths
from oddnodes.core.change.options import MEASURES, ComparisonOptions
from oddnodes.core.change.ranks import gate, merge, ranks_of
from oddnodes.core.experiments.generators import generate
from oddnodes.core.experiments.options import GeneratorOptions
from tests.core.change.helpers import as_networkx, by_node, compared, public_table
from tests.graphs import graph_of


def networkx_measures(graph):
    hubs, authorities = nx.hits(graph)
    directed = graph.to_directed()
    return {
        "degree": nx.degree_centrality(graph),
        "indegree": nx.in_degree_centrality(directed),
        "outdegree": nx.out_degree_centrality(directed),
        "strength": dict(graph.degree(weight="weight")),
        "instrength": dict(directed.in_degree(weight="weight")),
        "outstrength": dict(directed.out_degree(weight="weight")),
        "betweenness": nx.betweenness_centrality(graph),
        "closeness": nx.closeness_centrality(graph),
        "eigenvector": nx.eigenvector_centrality(graph, max_iter=5000, tol=1e-12),
        "hits_hubs": hubs,
        "hits_authorities": authorities,
        "pagerank": nx.pagerank(graph, tol=1e-12, max_iter=1000),
    }


@pytest.mark.parametrize("directed", [True, False])
@pytest.mark.parametrize("edges", [130, 900])
def test_all_measures_equal_networkx_with_absent_nodes_and_loops(directed, edges):
    rng = np.random.default_rng(edges)
    rows = zip(*rng.integers(90, size=(2, edges)), rng.lognormal(3, 1.5, edges), strict=True)
    before = graph_of([*rows, (1, 1, 7)], directed=directed)
    result = compared(
        before, graph_of([("x", "y", 1), ("y", "x", 2)], directed=directed), self_loops=True
    )
    oracle = as_networkx(before)
    oracle.add_nodes_from("xy")
    for name, expected in networkx_measures(oracle).items():
        assert by_node(result, name, "value_before") == pytest.approx(expected, abs=1e-7), name


@pytest.mark.parametrize("run", ["links_1", "links_2", "nodes_1", "nodes_2"])
def test_the_authors_values_and_ranks(run):
    sides = ("before", "after")
    tables = (public_table(f"weirdnodes/{run}/{side}.csv") for side in sides)
    graphs = [graph_of([(r["source"], r["target"], r["weight"]) for r in rows]) for rows in tables]
    result = compared(*graphs, self_loops=True)
    for side in sides:
        table = public_table(f"weirdnodes/{run}/{side}_centralities.csv")
        for name in MEASURES:
            values, ranks = (by_node(result, name, f"{part}_{side}") for part in ("value", "rank"))
            ours = np.array([(values[row["node_id"]], ranks[row["node_id"]]) for row in table])
            theirs = np.array([(row[name], row[f"{name}_rank"]) for row in table], float)
            tolerance = 1e-5 if name in ("eigenvector", "pagerank") else 1e-9
            assert ours[:, 0] == pytest.approx(theirs[:, 0], abs=tolerance, rel=1e-12), name
            # A rank may differ only by the nodes that their tolerance cannot tell apart.
            close = np.abs(theirs[:, :1] - theirs[:, 0]) <= 2 * tolerance
            assert (np.abs(ours[:, 1] - theirs[:, 1]) < close.sum(axis=1)).all(), name


def test_sampled_paths_are_marked_seeded_and_close(monkeypatch):
    graph = generate(GeneratorOptions(kind="heavy_tailed", nodes=600), np.random.default_rng(0))
    exact = compared(graph, graph)
    monkeypatch.setattr(paths, "EXACT_WORK", 0)
    monkeypatch.setattr(paths, "SAMPLED_WORK", 200 * graph.pair_count)
    sampled = compared(graph, graph)
    marked = [name for name, found in sampled.summary.measures.items() if found.sampled]
    assert marked == ["betweenness", "closeness"]
    for name in marked:
        assert not any(by_node(sampled, name).values())
        truth, guess = (r.values[MEASURES.index(name), 0] for r in (exact, sampled))
        assert not np.allclose(guess, truth)
        assert np.corrcoef(truth, guess)[0, 1] > 0.95
        assert guess.sum() == pytest.approx(truth.sum(), rel=0.1)


def test_splitting_the_sources_changes_nothing(monkeypatch):
    graph = generate(GeneratorOptions(), np.random.default_rng(0))
    whole = compared(graph, graph).values
    monkeypatch.setattr(paths, "WORK_WORTH_A_THREAD", 1)
    assert compared(graph, graph).values == pytest.approx(whole, rel=1e-12)


def test_equal_components_share_the_hits_scores():
    graph = graph_of([("a", "b"), ("c", "d")])
    hubs = by_node(compared(graph, graph), "hits_hubs", "value_after")
    assert hubs == pytest.approx({"a": 0.5, "b": 0, "c": 0.5, "d": 0})


def test_rounding_is_a_tie():
    assert ranks_of(np.array([0.1 + 0.2, 0, 0.3, 0.3000001, 0])).tolist() == [2, 4, 2, 1, 4]


@given(st.lists(st.tuples(st.integers(0, 6), st.integers(0, 30)), min_size=1, max_size=60))
def test_correlations_equal_scipy(pairs):
    before, after = np.array([*pairs, (7, 31)], float).T
    found = gate(ranks_of(before), ranks_of(after), ComparisonOptions())
    assert found.kendall == pytest.approx(stats.kendalltau(before, after).statistic)
    assert found.spearman == pytest.approx(stats.spearmanr(before, after).statistic)


def test_the_gate_keeps_a_lone_swap_and_says_why_it_drops_a_measure():
    ranks = np.arange(1, 100_001, dtype=np.int32)
    swapped = np.concatenate([ranks[1::-1], ranks[2:]])
    assert gate(ranks, swapped, ComparisonOptions()).used
    assert gate(ranks, swapped, ComparisonOptions()).kendall_word == "very strong"
    assert "rho" in gate(ranks, swapped, ComparisonOptions(min_spearman=1)).reason
    turned = gate(ranks, ranks[::-1], ComparisonOptions())
    assert (turned.used, turned.kendall_word) == (False, "negative")


def test_merges_by_hand():
    merged = merge([np.array([9, 4, 0, 1]), np.array([0, 2, 0, 2])], node_count=4, top_k=2)
    assert merged["rank_fusion"] == pytest.approx([1 / 11, 1 / 12 + 1 / 11.5, 0, 1 / 13 + 1 / 11.5])
    assert merged["summation"].tolist() == [4, 3 + 3.5, 0, 2 + 3.5]
    assert merged["strict_summation"].tolist() == [2, 1 + 1.5, 0, 1.5]
