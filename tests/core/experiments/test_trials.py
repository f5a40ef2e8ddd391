import json
from dataclasses import asdict

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from oddnodes.core.change.options import RANKINGS
from oddnodes.core.experiments.options import ExperimentOptions
from oddnodes.core.experiments.planted import TYPES
from oddnodes.core.experiments.summary import summarise
from oddnodes.core.experiments.trial import Scored, make_trial, run_trial
from oddnodes.errors import InvalidInputError

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
HEAVY = {"generator": {"kind": "heavy_tailed"}, "noise": {"sigma": 0.5, "churn": 0.1}}


def run(scorers=None, **given):
    options = ExperimentOptions(**{"scenario": "mixed"} | given)
    trials = [run_trial(options, None, number, scorers) for number in range(options.trials)]
    return json.loads(json.dumps(asdict(summarise(trials)), allow_nan=False))


@pytest.mark.parametrize(
    ("setting", "target"),
    [
        ({"noise": {"sigma": 0, "churn": 0}}, 0.95),
        ({}, 0.95),
        (HEAVY, 0.85),
        (HEAVY | {"generator": {"kind": "heavy_tailed", "nodes": 2000, "edges": 27_000}}, 0.85),
    ],
)
def test_surprise_finds_what_is_planted(setting, target):
    summary = run(perturbation={"conserve_amount": False}, measures=["degree"], **setting)
    assert summary["results"]["surprise"]["average_precision"]["mean"] >= target


def test_surprise_beats_rank_fusion_where_accounts_open_and_close():
    sparse = {"kind": "heavy_tailed", "nodes": 5000, "edges": 6500}
    results = run(generator=sparse, noise={"turnover": 0.1}, trials=3)["results"]
    ours, theirs = (results[name]["average_precision"]["mean"] for name in RANKINGS[:2])
    assert ours >= max(2 * theirs, 0.8)


def test_scorers_are_judged_beside_every_ranking():
    types = make_trial(ExperimentOptions(scenario="mixed"), None, 0).types
    scorers = {
        "oracle": lambda graph: Scored((types > 0) - 5.0, types == TYPES.index("intermediary")),
        "blind": lambda graph: Scored(np.ones(212), np.zeros(212, bool)),
    }
    summary = run(scorers, trials=1, top_k=55)
    assert list(summary["results"]) == [*RANKINGS, "oracle", "blind"]
    oracle, blind = summary["results"]["oracle"], summary["results"]["blind"]
    assert oracle["average_precision"] == {"mean": 1, "sd": 0}
    assert oracle["precision_at_k"] == [1] * 55
    assert oracle["recall_by_type"] == dict.fromkeys(summary["planted"], 1)
    assert {kind for kind, share in oracle["alerted_by_type"].items() if share} == {"intermediary"}
    short = run(scorers, trials=1, top_k=30)["results"]["oracle"]
    assert short["found_by_type"] == oracle["recall_by_type"] != short["recall_by_type"]
    assert blind["average_precision"]["mean"] == pytest.approx(55 / 212)
    assert summary["base_rate"] == pytest.approx(55 / 212)


@settings(max_examples=100)
@given(
    scenario=st.sampled_from(["nodes", "links", "intermediaries", "mixed", "typologies"]),
    nodes=st.sampled_from([2, 5, 70]),
    density=st.sampled_from([0, 0.1, 0.3, 1]),
    distribution=st.sampled_from(["normal", "lognormal", "uniform", "exponential"]),
    mean=st.sampled_from([0, 1, 30]),
    sd=st.sampled_from([0, 10]),
    noise=st.fixed_dictionaries(dict.fromkeys(["churn", "turnover"], st.sampled_from([0, 0.2, 1]))),
    fresh=st.booleans(),
)
def test_any_options_give_a_result_or_a_clear_refusal(
    scenario, nodes, density, distribution, mean, sd, noise, fresh
):
    generator = {
        "nodes": nodes,
        "edges": max(int(density * nodes * (nodes - 1)), 1),
        "weights": {"distribution": distribution, "mean": mean, "sd": sd},
    }
    counts = {"links_to_perturb": 1, "nodes_to_perturb": 1, "fresh_accounts": fresh}
    try:
        summary = run(
            scenario=scenario,
            generator=generator,
            noise=noise,
            perturbation=counts,
            trials=2,
            top_k=999,
        )
    except InvalidInputError as error:
        assert "graph has" in str(error)
    else:
        assert 0 < summary["results"]["surprise"]["average_precision"]["mean"] <= 1


def test_the_spread_is_the_sample_standard_deviation():
    trials = [run_trial(ExperimentOptions(scenario="links"), None, number) for number in range(4)]
    curves = np.array([trial.results["pagerank"].recall_at_k for trial in trials])
    found = summarise(iter(trials)).results["pagerank"]
    assert found.recall_at_k == pytest.approx(curves.mean(axis=0))
    assert found.recall_at_k_sd == pytest.approx(curves.std(axis=0, ddof=1))
