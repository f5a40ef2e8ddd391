"""The reasons that fitted models give, in stored and live answers, against the input table."""

from dataclasses import asdict

import pytest

from oddnodes.core.model.ensemble import Ensemble
from oddnodes.core.patch.overlay import Overlay
from oddnodes.core.reasons.catalogue import measures_of
from tests.core.model.samples import fit, live
from tests.core.reasons import bank
from tests.core.reasons.checking import check, own_code
from tests.ingest.files import read

EVERY_MEMBER = {"members": ["gloda", "dnoda", "cna", "oddball"]}


@pytest.mark.parametrize(
    ("detector", "recipe", "without"),
    [
        ("fusion", {}, ()),
        ("fusion", {}, ("directed",)),
        ("fusion", {}, ("labels",)),
        ("hybrid", {"options": EVERY_MEMBER}, ("labels", "features", "segment")),
        ("hybrid", {"options": {"classifier": "naive_bayes", "pca": 0.9}}, ()),
        ("oddball", {"preset": "classic"}, ("labels",)),
    ],
)
def test_every_column_has_a_check_and_every_reason_passes_it(detector, recipe, without):
    directed = "directed" not in without
    upload = {part: file for part, file in bank.upload().items() if part not in without}
    graph = read(**upload, directed=directed)[0]
    fitted = fit(graph, detector, **recipe)
    detectors = Ensemble(fitted.model.options, fitted.model.members).detectors.values()
    codes = [code for each in detectors for code in each.feature_names]
    assert all(measures_of(codes, graph))

    scoring, communities = live(fitted, graph), fitted.tables.communities
    new_edges = bank.CALL if "features" not in without else Overlay(bank.CALL.edges)
    for call, nodes in ((None, bank.ACCOUNTS[:8]), (new_edges, ["acct-01", "acct-04", "acct-10"])):
        oracle = bank.oracle(call=call, directed=directed, without=without)
        oracle.incident = "preset" in recipe
        if communities:
            oracle.usual.community = dict(
                zip(graph.ids.tolist(), communities.community, strict=True)
            )
        rows = scoring.score(nodes, call, explain=True).rows
        assert sum(len(row["reasons"]) for row in rows) >= len(rows)
        for row in rows:
            for reason in row["reasons"]:
                check(oracle, row["node"], asdict(reason))
    for code in {own_code(code)[0] for code in codes}:
        oracle.fact(code, "acct-28")  # fails for a code that it does not know
