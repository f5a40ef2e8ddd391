from dataclasses import replace
from datetime import UTC, datetime

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import average_precision_score

from oddnodes.core.change.options import MEASURES, RANKINGS
from oddnodes.core.change.periods import period_graphs, split_periods
from oddnodes.core.change.rows import find_period, ranked_columns, ranked_rows, ranking_scores
from oddnodes.core.experiments.options import ExperimentOptions
from oddnodes.core.experiments.trial import make_trial
from oddnodes.errors import InvalidInputError, NotFoundError
from tests.core.change.helpers import by_node, by_period, compared, edge_rows, rows_of
from tests.graphs import graph_of
from tests.payments import demo_payments

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


@pytest.fixture(scope="module")
def trial():
    return make_trial(ExperimentOptions(scenario="mixed"), None, 0)


def test_identical_snapshots_are_no_change(trial):
    result = compared(trial.before, trial.before)
    assert result.summary.no_change
    assert result.summary.metrics is None
    for measure in result.summary.measures.values():
        assert (measure.kendall_word, measure.used) == ("perfect", False)
        assert "no change" in measure.reason
    assert not any(ranking_scores(result, ranking).any() for ranking in RANKINGS)
    assert rows_of(result)[0] == {
        "node": "000",
        "score": 0,
        "rank": 1,
        "pattern": None,
        "reasons": [],
    }


def test_without_cycles_eigenvector_is_left_out():
    result = compared(graph_of(["ab", "bc", "xy"]), graph_of(["ab", "ac", "xy"]), top_k=1000)
    assert "no cycles" in result.summary.measures["eigenvector"].reason
    assert ranked_rows(result, "eigenvector", 0, 10) == []
    assert by_node(result, "outdegree", "residual") == {"a": 0, "b": -2, "c": 1, "x": -1, "y": 1}


@pytest.mark.parametrize("kind", ["erdos_renyi", "heavy_tailed"])
@pytest.mark.parametrize("edges", [500, 2885])
def test_row_order_names_and_measure_order_change_nothing(kind, edges):
    options = ExperimentOptions(scenario="mixed", generator={"kind": kind, "edges": edges})
    graphs = make_trial(options, None, 0)[:2]
    rng = np.random.default_rng(0)
    name = {
        old: f"é{new}"
        for old, new in zip(graphs[0].ids.tolist(), rng.permutation(212), strict=True)
    }
    renamed = [
        graph_of([(name[s], name[t], w) for s, t, w in edge_rows(g)[::-1]], isolated=name.values())
        for g in graphs
    ]
    plain, other = compared(*graphs), compared(*renamed, measures=MEASURES[::-1])
    for ranking in RANKINGS:
        expected = {name[node]: score for node, score in by_node(plain, ranking).items()}
        assert by_node(other, ranking) == pytest.approx(expected, abs=1e-8), ranking


def test_metrics_count_only_labelled_nodes_of_the_later_graph(trial):
    labels = (trial.types > 0).astype(np.int8)
    labels[::3] = -1
    result = compared(trial.before, replace(trial.after, labels=labels), top_k=5000)
    known = labels >= 0
    for ranking in RANKINGS:
        found = result.summary.metrics[ranking]
        expected = average_precision_score(labels[known], ranking_scores(result, ranking)[known])
        assert found.average_precision == pytest.approx(expected)
        assert len(found.precision_at_k) == known.sum()


def test_without_licit_labels_the_unlabelled_count_as_licit(trial):
    is_illicit = trial.types > 0
    after = replace(trial.after, labels=np.where(is_illicit, 1, -1).astype(np.int8))
    found = compared(trial.before, after, measures=["degree"]).summary.metrics["degree"]
    assert found.base_rate == pytest.approx(is_illicit.mean()) and found.average_precision < 1


@pytest.mark.parametrize("ranking", ["surprise", "strict_summation", "degree"])
def test_pages_agree_with_the_whole_and_break_ties_by_id(trial, ranking):
    result = compared(trial.before, trial.after)
    rows = rows_of(result, ranking)
    assert rows == sorted(rows, key=lambda row: (-row["score"], row["node"]))
    assert [row for at in range(0, 220, 7) for row in rows_of(result, ranking, at, 7)] == rows
    columns = ranked_columns(result, ranking)
    assert trial.after.ids.take(columns.pop("node")) == [row["node"] for row in rows]
    for name, column in columns.items():
        assert column.tolist() == [row[name] for row in rows]


def test_mismatches_are_refused(trial):
    with pytest.raises(InvalidInputError, match="pagerank was not computed"):
        ranked_rows(compared(*trial[:2], measures=["degree"]), "pagerank", 0, 1)
    with pytest.raises(InvalidInputError, match="directed"):
        compared(trial.before, graph_of(["ab"], directed=False))


def test_self_loops_count_only_when_asked():
    before, after = (graph_of([("a", "b", 1), ("b", "b", weight)]) for weight in (1, 50))
    assert compared(before, after).summary.no_change
    assert rows_of(compared(before, after, self_loops=True))[0]["pattern"] == "mushroom"


WEIGHTS = st.sampled_from([0, 1e-30, 0.98, 1, 1, 50, 1e30])
ROWS = st.lists(st.tuples(st.integers(0, 7), st.integers(0, 7), WEIGHTS), max_size=30)


@settings(max_examples=150)
@given(ROWS, ROWS, st.booleans(), st.booleans())
def test_any_small_pair_gives_finite_explained_scores(earlier, later, directed, self_loops):
    before, after = (graph_of(rows, isolated=[0], directed=directed) for rows in (earlier, later))
    result = compared(before, after, self_loops=self_loops)
    assert all(row["score"] >= 0 for ranking in RANKINGS for row in rows_of(result, ranking))
    for row in rows_of(result):
        assert bool(row["reasons"]) == (row["score"] > 0)
        assert all(reason["edges"] for reason in row["reasons"])


def test_a_period_equals_its_two_graphs_compared():
    graph = demo_payments(200)
    results = by_period(graph, "week")
    assert [result.summary.period for result in results[:2]] == ["2025-01-06", "2025-01-13"]
    for result in results[::8]:
        apart = compared(*period_graphs(graph, "week", result.summary))
        assert np.array_equal(apart.ids.text, result.ids.text)
        assert np.array_equal(apart.ranks, result.ranks)
        assert apart.values == pytest.approx(result.values, abs=1e-9)
        assert apart.summary.metrics["rank_fusion"] == result.summary.metrics["rank_fusion"]


def dated(*days):
    times = [datetime.fromisoformat(day).replace(tzinfo=UTC).timestamp() for day in days]
    return graph_of([("a", "b", 1, time) for time in [*times, np.nan]], time_unit="seconds")


@pytest.mark.parametrize(
    ("period", "labels"),
    [
        ("day", ["1969-12-31", "2024-03-31", "2024-04-01"]),
        ("week", ["1969-12-29", "2024-03-25", "2024-04-01"]),
        ("month", ["1969-12", "2024-03", "2024-04"]),
        ("quarter", ["1969-Q4", "2024-Q1", "2024-Q2"]),
        ("year", ["1969", "2024"]),
        (3600.0, ["1969-12-31T12:00:00", "2024-03-31T23:00:00", "2024-04-01T00:00:00"]),
    ],
)
def test_calendar_periods_skip_empty_ones_and_blank_times(period, labels):
    graph = dated("1969-12-31 12:00", "2024-03-31 23:59:59", "2024-04-01")
    assert split_periods(graph, period).labels == labels


def test_a_period_is_found_by_label_or_start():
    graph = dated("2024-02-10", "2024-03-10", "2024-04-10")
    summaries = [r.summary for r in by_period(graph, "month")]
    texts = ["2024-03", "2024-03-01", "2024-03-01T00:00:00Z", "1709251200", None]
    assert [find_period(summaries, text) for text in texts] == [0, 0, 0, 0, 1]
    with pytest.raises(NotFoundError, match="from 2024-03 to 2024-04"):
        find_period(summaries, "2024-02")


@pytest.mark.parametrize(
    ("rows", "period", "message"),
    [
        ([("a", "b", 1)], 1.0, "no times"),
        ([("a", "b", 1, 1), ("a", "b", 1, 2)], "month", "plain numbers"),
        ([("a", "b", 1, 1), ("a", "b", 1, 2)], 10.0, "shorter"),
        ([("a", "b", 1, 1), ("a", "b", 1, 2)], 1e-320, "longer"),
        ([("a", "b", 1, time) for time in range(3000)], 1.0, "longer"),
    ],
)
def test_useless_periods_are_refused(rows, period, message):
    with pytest.raises(InvalidInputError, match=message):
        split_periods(graph_of(rows), period)
