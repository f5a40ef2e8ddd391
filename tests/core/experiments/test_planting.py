from collections import Counter

import numpy as np
import pytest
from pydantic import ValidationError

from oddnodes.core.experiments.bank import simulate_bank
from oddnodes.core.experiments.options import ExperimentOptions
from oddnodes.core.experiments.trial import make_trial
from oddnodes.errors import InvalidInputError
from tests.core.change.helpers import as_networkx, edge_rows
from tests.graphs import graph_of, row_ends
from tests.payments import demo_payments

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
QUIET = {"sigma": 0, "churn": 0}
NO_SCHEMES = {
    name: {"count": 0} for name in ("fan_in", "fan_out", "cycle", "scatter_gather", "structuring")
}


def planted(scenario, base=None, noise=QUIET, **perturbation):
    options = ExperimentOptions(scenario=scenario, noise=noise, perturbation=perturbation)
    trial = make_trial(options, base, 0)
    names = zip(trial.after.ids.tolist(), trial.type_names(), strict=True)
    return trial, {node: kind for node, kind in names if kind != "normal"}


def weights(graph):
    return {(source, target): weight for source, target, weight in edge_rows(graph)}


@pytest.mark.parametrize("kind", ["erdos_renyi", "heavy_tailed"])
@pytest.mark.parametrize("scenario", ["nodes", "links", "intermediaries", "mixed", "typologies"])
def test_no_loop_no_overwritten_edge_and_no_overlap(scenario, kind):
    options = ExperimentOptions(scenario=scenario, generator={"kind": kind})
    expected = {"nodes": 10, "links": 10, "intermediaries": 35, "mixed": 55, "typologies": 60}
    for number in range(10):
        before, after, types = make_trial(options, None, number)
        assert (before.node_count, before.pair_count) == (212, 2885)
        assert np.count_nonzero(types) == expected[scenario]
        assert (after.source != after.target).all()
        assert (after.amount > 0).all()
        assert np.count_nonzero(after.count > 1) == 2 * (scenario == "typologies")


def test_a_trial_depends_on_seed_and_number_alone():
    def edges(seed, number):
        return edge_rows(
            make_trial(ExperimentOptions(scenario="mixed", seed=seed), None, number).after
        )

    assert edges(0, 1) == edges(0, 1)
    assert edges(0, 0) != edges(0, 1) != edges(1, 0) != edges(0, 0)


def test_links_are_rescaled():
    trial, kinds = planted("links", ghost_fraction=0, mushroom_factor=20, min_weight=0.5)
    before, after = weights(trial.before), weights(trial.after)
    changed = [pair for pair in before if before[pair] != after[pair]]
    assert len(changed) == 5
    for pair in changed:
        assert kinds[pair[0]] == kinds[pair[1]]
        assert after[pair] == pytest.approx(0.5 if kinds[pair[0]] == "ghost" else 20 * before[pair])


def test_a_black_hole_or_volcano_turns_one_way():
    trial, kinds = planted("nodes", nodes_to_perturb=1, edge_fraction=1, edge_factor=2)
    [(node, kind)] = kinds.items()
    before, after = (as_networkx(graph) for graph in trial[:2])
    if kind == "volcano":
        before, after = before.reverse(), after.reverse()
    assert (after.out_degree(node), after.in_degree(node)) == (0, 3 * before.in_degree(node))
    assert after.size() == before.size() + 2 * before.in_degree(node)


def test_fresh_intermediaries_carry_the_amount_and_node_data_is_kept():
    ring = [(f"n{node}", f"n{(node + 1) % 9}", 100) for node in range(9)]
    base = graph_of(ring, features={"new-1": [7], "z": [8]}, labels={"z": 1})
    trial, kinds = planted("intermediaries", base, links_to_perturb=1, fresh_accounts=True)
    mules = [node for node, kind in kinds.items() if kind == "intermediary"]
    assert mules == ["new-2", "new-3", "new-4", "new-5", "new-6"]
    after = weights(trial.after)
    assert sum(weight for pair, weight in after.items() if pair[1] in mules) == pytest.approx(100)
    assert 97 <= sum(weight for pair, weight in after.items() if pair[0] in mules) < 100
    assert (trial.after.features[-1, 0], trial.after.labels[-1]) == (8, 1)
    assert np.isnan(trial.after.features[trial.after.ids.find("new-2"), 0])
    assert edge_rows(base) == sorted(ring)


def test_a_cycle_runs_in_time_order_within_the_graphs_span():
    base = demo_payments(300)
    trial, kinds = planted("typologies", base, **NO_SCHEMES | {"cycle": {"count": 1, "size": 5}})
    after, old = trial.after, weights(base)
    rows = zip(after.time, after.amount, *map(after.ids.take, row_ends(after)), strict=True)
    times, amounts, payers, payees = zip(
        *sorted(row for row in rows if row[2:] not in old), strict=True
    )
    assert payees == (*payers[1:], payers[0])
    assert set(payers) == set(kinds)
    assert list(amounts) == sorted(amounts, reverse=True)
    assert base.time.min() <= times[0] < times[-1] <= base.time.max()


def test_noise_replaces_edges_and_opens_and_closes_accounts():
    trial, _ = planted("links", noise={"sigma": 0.5, "churn": 0.1})
    before, after = weights(trial.before), weights(trial.after)
    assert len(after.keys() - before) == len(before.keys() - after) == 288
    ratios = [after[pair] / before[pair] for pair in before.keys() & after]
    assert np.log(ratios).std() == pytest.approx(0.5, abs=0.05)
    trial, _ = planted("mixed", noise={"turnover": 0.1})
    before, after = ({*graph.source, *graph.target} for graph in trial[:2])
    assert (len(after - before), len(before - after)) == (11, 10)


def test_an_undirected_base_gets_no_second_copy_of_a_pair():
    base = graph_of(as_networkx(planted("links")[0].before).to_undirected().edges, directed=False)
    trial, kinds = planted("mixed", base)
    assert (len(kinds), trial.after.directed, trial.after.count.max()) == (55, False, 1)


@pytest.mark.parametrize(
    ("scenario", "perturbation", "message"),
    [
        ("links", {"links_to_perturb": 107}, "links_to_perturb"),
        ("links", {"links_to_perturb": 0}, "every count"),
        ("nodes", {"nodes_to_perturb": 213}, "nodes_to_perturb"),
        ("nodes", {"edge_factor": 1e6}, "nodes_to_perturb"),
        ("intermediaries", {"intermediaries": 200}, "links_to_perturb"),
        ("typologies", {"cycle": {"size": 200}}, "cycle"),
    ],
)
def test_a_count_that_the_graph_cannot_supply_is_refused(scenario, perturbation, message):
    with pytest.raises(InvalidInputError, match=message):
        planted(scenario, **perturbation)


@pytest.mark.parametrize(
    "options",
    [
        {"generator": {"nodes": 3, "edges": 7}},
        {"generator": {"weights": {"distribution": "lognormal", "sd": 1000}}},
        {"perturbation": {"edge_fraction": [0.9, 0.1]}},
    ],
)
def test_impossible_options_are_refused(options):
    with pytest.raises(ValidationError):
        ExperimentOptions(scenario="mixed", **options)


def test_demo_payments_have_repeats_honest_hubs_and_some_laundering():
    graph = demo_payments()
    assert (graph.node_count, graph.time_unit) == (3000, "seconds")
    assert len(graph.amount) > 3 * graph.pair_count
    assert 0.02 < graph.labels.mean() < 0.08
    busiest = np.argsort(np.diff(graph.in_start))[-20:]
    assert Counter(graph.labels[busiest].tolist())[0] >= 15
    assert np.array_equal(demo_payments().amount, graph.amount)


def test_a_trial_keeps_what_a_timeline_reads():
    base = simulate_bank(people=150, days=60).labelled("flags")
    trial, kinds = planted("typologies", base, **NO_SCHEMES | {"structuring": {"count": 1}})
    own, after = base.transfers, trial.after.transfers
    assert (len(after), len(trial.after.one_ended)) == (len(own) + 6, len(base.one_ended))
    assert after.ids.take(np.arange(len(own))) == own.ids.take(np.arange(len(own)))
    assert after.flag.tolist() == [*own.flag, *[0] * 6]
    channels = [[each.attributes[0][row] for row in range(len(each))] for each in (own, after)]
    assert channels[1][:-6] == channels[0] and channels[1][-1] in channels[0]
    assert trial.after.customer is base.customer
    assert set(trial.after.ids.take(np.append(after.source[-6:], after.target[-6:]))) == set(kinds)
    limit = 10 ** np.ceil(np.log10(after.amount[-1]))
    assert ((0.9 * limit <= after.amount[-6:]) & (after.amount[-6:] < limit)).all()
