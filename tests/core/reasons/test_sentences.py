"""Graphs small enough to check by eye, on which a model's own figure would mislead."""

from math import nan

import numpy as np
import pytest

from oddnodes.core.patch.overlay import NewEdge, Overlay
from oddnodes.core.reasons.narrator import Narrator
from oddnodes.core.reasons.scene import Setting
from tests.graphs import graph_of
from tests.ingest.files import read

HOUR, DAY = 3600, 86400


def tell(graph, code, node="a", edges=(), **setting):
    narrator = Narrator(graph, [code], np.zeros(1), Setting(**{"window": 1.0} | setting))
    return narrator.tell(node, code, 2.0, Overlay([NewEdge(*edge) for edge in edges]))


def said(*arguments, **options):
    """Without what it is set against."""
    return tell(*arguments, **options).text.rsplit(" (", 1)[0]


def test_money_from_one_illicit_account_to_another():
    rows = [("x", "a", 6771.74, 14 * DAY), ("a", "y", 6749.15, 14 * DAY + 43 * HOUR)]
    graph = graph_of([*rows, ("a", "z", 5, 0)], labels={"x": 1, "y": 1}, time_unit="seconds")
    reason = tell(graph, "illicit_counterparties", window=DAY)
    assert reason.text == (
        "has 2 counterparties known to be illicit: received 6,771.74 from x on 15 January 1970 "
        "and sent 6,749.15 to y 43 hours later (a typical account: none)"
    )
    assert (reason.counterparties, reason.transfers) == (["x", "y"], ["row-1", "row-2"])


def test_a_payment_before_any_receipt_passes_nothing_on():
    graph = graph_of([("a", "y", 693, 1), ("x", "a", 1000, 5)])
    assert tell(graph, "passed_on").value == 0


def test_a_receipt_is_passed_on_once():
    graph = graph_of([("x", "a", 1000, 0), *(("a", f"y{n}", 990, 1) for n in range(10))])
    assert tell(graph, "relays").value == 1


def test_the_wait_runs_from_each_receipt():
    graph = graph_of([("x", "a", 9, 0), ("a", "y", 9, 2), ("a", "y", 9, 50)])
    assert tell(graph, "delay").value == 2


def test_four_equal_links_are_no_single_heavy_one():
    reason = tell(graph_of([("a", other, 100_000) for other in "wxyz"]), "eigenvalue_law")
    assert "the most on any one is 100,000 (25%)" in reason.text


def test_edges_that_leave_an_egonet_name_payees():
    graph = graph_of([("a", "y", 5), ("y", "z", 7), ("x", "a", 900)])
    reason = tell(graph, "weight_law", incident=True)
    assert (reason.value, reason.counterparties) == (12, ["y"])
    assert reason.transfers == ["row-1", "row-2"]


def test_blanks_batches_and_large_amounts():
    graph = read("source,target,amount,count\nx,a,,1\ny,a,50000,10\nz,a,6000,1\na,b,7e33,1\n")[0]
    assert said(graph, "in_smallest").startswith("received 6,000 from z, its smallest row, leaving")
    assert said(graph, "in_largest").startswith("received 50,000 in 10 transfers from y, its larg")
    assert said(graph, "in_transfers") == "received at least 56,000 in 12 transfers from y, z and x"
    assert said(graph, "out_largest") == f"sent 7{',000' * 11} to b, its only payment"


def test_netted_refunds_keep_their_sign():
    text = "source,target,amount\nx,a,500\nx,a,-200\n"
    assert tell(read(text, negatives="net")[0], "in_total").value == 300
    assert tell(read(text, negatives="absolute")[0], "in_total").value == 700


def test_a_graph_without_amounts_or_times_claims_none():
    graph = graph_of(["ab", "bc", "ca", "xa"])
    assert said(graph, "in_degree") == "received 2 transfers from 2 accounts"
    assert said(graph, "round_trips") == (
        "lies on 1 cycle that money went round: a sent to b, b sent to c and c sent to a"
    )


def test_a_search_that_stops_early_says_how_far_it_got():
    rows = [("a", "b"), ("b", "c"), *(("c", f"far{n}") for n in range(6000))]
    graph = graph_of(rows, labels={"b": 0, "c": 1, "far0": 0, "far1": 0})
    assert said(graph, "illicit_share_within_6").startswith(
        "has 2 labelled accounts within 2 steps"
    )
    assert "downstream of at least 1 account" in said(
        graph_of([row[::-1] for row in rows]), "pagerank", "b"
    )


@pytest.fixture(scope="module")
def with_a_hub():
    rows = [(f"p{n}", "hub", 100, n) for n in range(6000)]
    return graph_of([*rows, ("big", "hub", 900_000, 7), ("a", "hub", 5, 1), ("a", "b", 70, 1)])


def test_a_hubs_stored_figures_are_exact(with_a_hub):
    largest = tell(with_a_hub, "in_largest", "hub")
    assert (largest.value, largest.counterparties) == (900_000, ["big"])
    assert tell(with_a_hub, "in_mean", "hub").value == 1_500_005 / 6002
    assert tell(with_a_hub, "payees_max:in_degree").value == 6002
    cited = tell(with_a_hub, "in_total", "hub").transfers
    assert len(cited) == 20 and {"row-6000", "row-6001"} <= set(cited)  # the latest and the largest


def test_a_live_call_says_what_it_left_out_at_a_hub(with_a_hub):
    small, record = [("new", "hub", 10, 6000)], [("new", "hub", 2e6, 6000)]
    assert said(with_a_hub, "in_mean", "hub", small).endswith("on average, before this call")
    assert tell(with_a_hub, "in_largest", "hub", small).counterparties == ["big"]
    largest = tell(with_a_hub, "in_largest", "hub", record)
    assert (largest.value, largest.transfers) == (2e6, ["edges[0]"])
    assert "in this call alone" in largest.text
    payees = tell(with_a_hub, "payees_max:in_total", "a", small)
    assert payees.value == 70
    assert "leaving out 1 very busy payee" in payees.text


def explain(graph, columns, overlay=None):
    """`columns` gives each code its contribution, the model's value, and its median."""
    contributions, values, medians = np.array(list(columns.values()), float).T
    narrator = Narrator(graph, list(columns), medians, Setting(window=1.0))
    (reasons,) = narrator.explain(["a"], contributions[None], values[None], overlay)
    return [(reason.code, reason.contribution) for reason in reasons]


@pytest.fixture(scope="module")
def fan_in():
    rows = [(f"p{n}", "a", 100, 5) for n in range(9)] + [(f"p{n}", f"q{n}", 9, 1) for n in range(9)]
    return graph_of([*rows, ("a", "y", 700, 1)], labels={"p0": 0, "q0": 1})


def test_columns_of_one_topic_share_a_reason_that_the_clearest_gives(fan_in):
    columns = {"in_transfers": (1, 9, 1), "fan_in": (0.5, 9, 1), "in_span": (-0.25, 0, 3)}
    assert explain(fan_in, columns | {"out_largest": (2, 700, 9)}) == [
        ("out_largest", 2),
        ("fan_in", 1.25),
    ]


def test_a_column_that_the_transfers_do_not_bear_out_gives_way(fan_in):
    columns = {"passed_on": (3, 0.78, 0), "illicit_counterparties": (2, 1, 0), "fan_in": (1, 9, 1)}
    assert explain(fan_in, columns) == [("fan_in", 1)]


def test_a_live_call_tells_one_topic_about_other_accounts(fan_in):
    columns = {"payers_max:out_degree": (2, 2, 1), "payees_max:in_total": (1, 700, 9)}
    assert len(explain(fan_in, columns)) == 2
    call = Overlay([NewEdge("q1", "q2", 5, 1)])
    assert explain(fan_in, columns, call) == [("payers_max:out_degree", 2)]


def test_an_absence_lowers_a_score_but_never_raises_it(fan_in):
    for sign, told in ((1, []), (-1, [("cycles", -1)])):
        assert explain(fan_in, {"cycles": (sign, 0, 0), "cycle_time": (0, nan, 5)}) == told


def test_passing_money_on_says_what_had_no_time():
    graph = graph_of([("x", "a", 100, 1), ("a", "y", 25, 2), *[("a", "z", 25, nan)] * 3])
    quick = said(graph, "sent_quickly")
    assert quick.endswith("100% of its payments, leaving out 3 transfers with no time")
    assert "at least 25% of what came in went out" in said(graph, "passed_through")
    assert tell(graph_of([("x", "a", 100, 1), ("a", "y", 100, nan)]), "passed_through") is None
