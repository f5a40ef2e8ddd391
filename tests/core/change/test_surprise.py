import numpy as np
import pytest

from oddnodes.core.change.signals.two_hops import two_hops
from oddnodes.core.change.snapshots import changes_between, snapshot_of
from oddnodes.core.experiments.generators import generate
from oddnodes.core.experiments.options import GeneratorOptions
from tests.core.change.helpers import by_node, by_period, compared, edge_rows, public_table, rows_of
from tests.graphs import graph_of

QUICK = {"measures": ["outstrength"]}
BASE = edge_rows(generate(GeneratorOptions(nodes=300, edges=1800), np.random.default_rng(1)))
WEIGHT = {(source, target): weight for source, target, weight in BASE}
LINK = SOURCE, TARGET = max(WEIGHT, key=WEIGHT.get)
STRANGERS = [
    node
    for node in sorted({row[0] for row in BASE} - {*LINK})
    if not any((node, end) in WEIGHT or (end, node) in WEIGHT for end in LINK)
][:12]


def noisy(seed, changed=()):
    """The base with ordinary change, and then these pairs set to these weights."""
    rng = np.random.default_rng(seed)
    weights = {pair: weight * rng.lognormal(0, 0.2) for pair, weight in WEIGHT.items()}
    weights |= {
        (f"{s:03}", f"{t:03}"): rng.uniform(1, 2000) for s, t in rng.integers(300, size=(60, 2))
    }
    return [(*pair, weight) for pair, weight in (weights | dict(changed)).items()]


def top(changed, count):
    result = compared(graph_of(noisy(0)), graph_of(noisy(1, changed)), **QUICK)
    return {row["node"]: row for row in rows_of(result)[:count]}


def patterns(rows):
    return {node: row["pattern"] for node, row in rows.items()}


@pytest.mark.parametrize(("factor", "pattern"), [(0.02, "ghost"), (50, "mushroom")])
def test_a_jump_names_its_edge(factor, pattern):
    rows = top({LINK: WEIGHT[LINK] * factor}, 2)
    assert patterns(rows) == {SOURCE: pattern, TARGET: pattern}
    reason = rows[SOURCE]["reasons"][0]
    assert reason["counterparties"] == [TARGET]
    assert reason["edges"][0]["after"] == WEIGHT[LINK] * factor
    assert f"from {SOURCE} to {TARGET}" in reason["text"]


def test_a_black_hole_names_its_new_payers():
    stopped = {pair: 0 for pair in WEIGHT if pair[0] == SOURCE}
    rows = top(stopped | {(node, SOURCE): 800 for node in STRANGERS}, 1)
    assert patterns(rows) == {SOURCE: "black_hole"}
    reason = rows[SOURCE]["reasons"][0]
    assert set(STRANGERS) <= set(reason["counterparties"])
    assert "gained 12 payers;" in reason["text"]


def test_rerouting_credits_both_ends_and_each_intermediary():
    mules = STRANGERS[:4]
    legs = {(SOURCE, mule): 900 for mule in mules} | {(mule, TARGET): 500 for mule in mules}
    rows = top(legs | {LINK: 0}, 6)
    roles = {SOURCE: "indirect_source", TARGET: "indirect_target"}
    assert patterns(rows) == roles | dict.fromkeys(mules, "intermediary")
    assert set(rows[SOURCE]["reasons"][0]["counterparties"]) == {TARGET, *mules}
    assert f"{SOURCE} stopped paying {TARGET}" in rows[mules[0]]["reasons"][0]["text"]


def test_new_accounts_that_pass_amounts_on():
    mules = ["m1", "m2", "m3", "m4"]
    legs = {(SOURCE, mule): 900 for mule in mules} | {(mule, TARGET): 880 for mule in mules}
    roles = {SOURCE: "scatter", TARGET: "gather"}
    assert patterns(top(legs, 6)) == roles | dict.fromkeys(mules, "pass_through")


def test_a_cycle_of_like_amounts():
    ring = STRANGERS[:5]
    legs = {(ring[step - 1], ring[step]): 1000 - 10 * step for step in range(5)}
    assert patterns(top(legs, 5)) == dict.fromkeys(ring, "relay")


def test_a_whole_business_that_collapses():
    shrunk = {pair: weight / 8 for pair, weight in WEIGHT.items() if pair[0] == SOURCE}
    assert patterns(top(shrunk, 1)) == {SOURCE: "outflow_collapse"}


def test_a_busy_new_account_outranks_ordinary_openings():
    ordinary = {(f"new{number}", f"{number:03}"): 500 for number in range(30)}
    rows = top(ordinary | {(f"{node:03}", "hub"): 900 for node in range(100, 160)}, 1)
    assert patterns(rows) == {"hub": "opened"}


def test_growth_of_the_whole_graph_is_no_surprise():
    tenfold = graph_of([(source, target, 10 * weight) for source, target, weight in BASE])
    assert max(by_node(compared(graph_of(BASE), tenfold, **QUICK)).values()) < 1e-6


def test_an_edge_that_always_swings_is_less_surprising():
    def last_score(factors):
        rows = [
            (*row, time)
            for time, factor in enumerate(factors)
            for row in noisy(time, {LINK: WEIGHT[LINK] * factor})
        ]
        *_, last = by_period(graph_of(rows), 1.0, **QUICK)
        return by_node(last)[SOURCE]

    assert last_score([1, 9, 1, 9, 1, 9]) < 0.6 * last_score([1, 1, 1, 1, 1, 9])


def test_paths_through_a_hub_are_not_walked():
    spokes = [
        pair for node in range(3000) for pair in ((f"in{node}", "hub"), ("hub", f"out{node}"))
    ]
    after = graph_of([*spokes, "sm", "mt"])
    before = graph_of(["st"], isolated=after.ids.tolist())
    paths = two_hops(changes_between(snapshot_of(before, False), snapshot_of(after, False)))
    assert (paths.through.sum(), len(paths.first), paths.bridged[0] >= 0) == (1, 1, True)


def test_kuwait_is_first_in_1991():
    table = public_table("trade/edges.csv.gz")
    graph = graph_of([(r["exporter"], r["importer"], r["trade"], r["year"]) for r in table])
    years = {r.summary.period: r for r in by_period(graph, 1.0, **QUICK)}
    assert rows_of(years["1991"], "outstrength")[0]["node"] == "KWT"
    first = rows_of(years["1991"])[0]
    assert (first["node"], first["pattern"]) == ("KWT", "outflow_collapse")
