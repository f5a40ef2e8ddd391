import dataclasses

import numpy as np
import pytest
from scipy.stats import spearmanr

from oddnodes.core.detectors.fusion.detector import Fusion
from oddnodes.core.learning.metrics import average_precision
from oddnodes.core.model.scoring import score_graph
from oddnodes.core.patch.overlay import NewEdge, Overlay
from tests.core.model.samples import fit, live
from tests.graphs import graph_of

ACCOUNTS = 600
ONE_FIT = {"evaluation": {"kind": "none"}}


def fan_in(hub, payers, day):
    return [
        (payer, hub, 200.37 + 7 * place, day + place / 10) for place, payer in enumerate(payers)
    ]


def cycle(members, day):
    steps = enumerate(zip(members, [*members[1:], members[0]], strict=True))
    return [(a, b, 400.61 - 5 * step, day + step / 2) for step, (a, b) in steps]


def ordinary(random, sources, targets):
    return [
        (a, b, round(random.lognormal(5, 1), 2), random.uniform(0, 200))
        for a, b in zip(sources, targets, strict=True)
    ]


def accounts(random, count, prefix="n"):
    return [f"{prefix}{number}" for number in random.integers(ACCOUNTS, size=count)]


def bank(seed=0, prefix="n"):
    """Random payments, 25 fan-in hubs and 12 cycles of three."""
    random = np.random.default_rng(seed)
    rows = ordinary(random, *(accounts(random, 4 * ACCOUNTS, prefix) for _ in range(2)))
    for hub in range(25):
        rows += fan_in(f"{prefix}{hub}", accounts(random, 10, prefix), random.uniform(0, 190))
    for first in range(25, 61, 3):
        rows += cycle([f"{prefix}{first + step}" for step in range(3)], random.uniform(0, 190))
    return rows, {f"{prefix}{node}": int(node < 61) for node in range(ACCOUNTS)}


def laid_over(rows):
    return Overlay([NewEdge(*row) for row in rows])


@pytest.fixture(scope="module")
def graph():
    rows, labels = bank()
    return graph_of(rows, labels=labels)


@pytest.fixture(scope="module")
def model(graph):
    return fit(graph, "fusion", options={"trees": 80}, alert_rate=0.11)


def test_planted_schemes_are_found(model):
    assert model.summary.metrics.average_precision > 0.9


def test_shuffled_labels_give_the_base_rate(graph):
    shuffled = dataclasses.replace(graph, labels=np.random.default_rng(0).permutation(graph.labels))
    assert fit(shuffled, "fusion").summary.metrics.average_precision < 0.15


def test_without_labels_planted_schemes_rank_high(graph):
    model = fit(graph_of(bank()[0], isolated=bank()[1]), "fusion")
    assert average_precision(graph.labels, model.scores.table.score) > 0.4
    assert not model.summary.supervised


@pytest.mark.parametrize(
    ("rows", "planted"),
    [
        (fan_in("new", [f"n{100 + i}" for i in range(10)], 50), [f"n{100 + i}" for i in range(10)]),
        (cycle(["new", "n100", "n101"], 50), ["n100", "n101"]),
    ],
    ids=["fan-in", "cycle"],
)
def test_a_new_scheme_is_flagged_and_its_members_named(model, graph, rows, planted):
    cover = [("n300", "new", 77.7, 5.0), ("new", "n301", 31.2, 150.0)]
    (row,), _ = live(model, graph).score(["new"], laid_over(rows + cover), explain=True)
    assert row["alert"]
    assert sorted(row["reasons"][0].counterparties) == planted
    told = sum(reason.contribution for reason in row["reasons"])
    assert abs(row["other"]) < told / 4


def test_an_overlay_elsewhere_leaves_stored_scores_as_they_are(model, graph):
    rows, _ = live(model, graph).score(graph.ids.tolist(), laid_over([("x", "y", 5.0, 1.0)]))
    assert [row["score"] for row in rows] == model.scores.table.score.tolist()


def test_live_scores_follow_a_scoring_of_the_enlarged_graph(model, graph):
    random, new = np.random.default_rng(1), [f"new{i}" for i in range(60)]
    added = ordinary(random, accounts(random, 180), new * 3) + ordinary(
        random, new, accounts(random, 60)
    )
    whole = graph_of(bank()[0] + added)
    expected = score_graph(model.model, whole).scores.table.score[
        [whole.ids.find(node) for node in new]
    ]
    rows, _ = live(model, graph).score(new, laid_over(added))
    assert spearmanr([row["score"] for row in rows], expected).statistic > 0.98


def test_a_new_graph_scores_as_well_as_without_label_columns(model, graph):
    rows, labels = bank(1, "other")
    groups = ["structure", "flow", "timing", "motifs", "neighbourhood"]
    plain = fit(graph, "fusion", options={"trees": 80, "feature_groups": groups})
    found, expected = (
        score_graph(each.model, graph_of(rows, labels=labels)).summary.metrics.average_precision
        for each in (model, plain)
    )
    assert found > expected - 0.01


def test_a_hub_keeps_its_score_under_a_small_overlay():
    rows, labels = bank()
    random = np.random.default_rng(2)
    graph = graph_of(
        rows + ordinary(random, accounts(random, 3000), ["n599"] * 3000), labels=labels
    )
    model = fit(graph, "fusion")
    scoring = live(model, graph)
    (before,), _ = scoring.score(["n599"])
    (after,), _ = scoring.score(["n599"], laid_over([("new", "n599", 150.0, 20.0)]), explain=True)
    assert after["score"] == pytest.approx(before["score"], abs=0.02)

    fusion = Fusion(model.model.options, model.model.members["fusion"].parameters)
    overlay = laid_over([("new", "n599", 1e9, 20.0)])
    features, (hub,) = fusion.transform_live(graph, model.tables, overlay, ["n599"])
    own = dict(zip(fusion.feature_names, features.own[hub], strict=False))
    assert own["in_largest"] == 1e9
    assert own["in_transfers"] > 2900


def test_the_leaves_of_a_hub_do_not_give_their_labels_away():
    # Every leaf sees the same labels but its own. Only the amount tells the classes apart.
    random = np.random.default_rng(0)
    illicit = random.random(3000) < 0.3
    rows = [
        (f"{leaf:04}", "shop", random.lognormal(1.5 * bad, 1)) for leaf, bad in enumerate(illicit)
    ]
    graph = graph_of(rows, labels={f"{leaf:04}": illicit[leaf] for leaf in range(2000)})
    scores = fit(graph, "fusion", **ONE_FIT).scores.table.score[2000:3000]
    best = average_precision(illicit[2000:], np.array([row[2] for row in rows[2000:]]))
    assert average_precision(illicit[2000:], scores) > best - 0.05


@pytest.mark.parametrize(
    "group", ["structure", "flow", "timing", "motifs", "neighbourhood", "labels"]
)
@pytest.mark.parametrize("labelled", [True, False])
def test_each_group_works_alone(graph, group, labelled):
    graph = graph if labelled else graph_of(bank()[0])
    model = fit(graph, "fusion", options={"feature_groups": [group], "trees": 5}, **ONE_FIT)
    rows, _ = live(model, graph).score(["n1", "new"], laid_over(cycle(["new", "n1"], 3)), True)
    assert all(np.isfinite(row["score"]) for row in rows)


def test_the_currency_unit_plays_no_part(graph):
    rows, labels = bank()
    for known in (labels, None):
        first, second = (
            fit(
                graph_of([(a, b, size * unit, day) for a, b, size, day in rows], labels=known),
                "fusion",
            )
            for unit in (1, 1000)
        )
        assert spearmanr(first.scores.table.score, second.scores.table.score).statistic > 0.97
