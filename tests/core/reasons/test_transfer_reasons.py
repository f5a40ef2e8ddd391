"""Each of a transfer's reasons, on transfers few enough to check by hand."""

from dataclasses import replace

import numpy as np
import pytest

from oddnodes.core.detectors.timeline.columns import COLUMNS
from oddnodes.core.graph.building import build_graph
from oddnodes.core.graph.ids import NodeIds
from oddnodes.core.graph.transfers import NO_NODE, Category
from oddnodes.core.model.timeline.topics import topic_of
from oddnodes.core.reasons.codes import rests_on_labels
from oddnodes.core.reasons.transfers.ledger import Conventions, Ledger
from oddnodes.core.reasons.transfers.narrator import FINDERS, reasons_of

DAY = 86_400
MARCH = 1_740_787_200 - DAY  # so that day 1 is 1 March 2025, a Saturday
CONVENTIONS = Conventions(DAY, [10_000], threshold=0.5)


def graph_of(rows):
    """Rows are (source, target, amount, day), with None for a blank end."""
    names = sorted({end for row in rows for end in row[:2] if end})
    source, target, amount, day = zip(*rows, strict=True)
    ends = ([names.index(end) if end else NO_NODE for end in side] for side in (source, target))
    time = MARCH + DAY * np.array(day, float)
    return build_graph(NodeIds.from_sorted(names), *ends, amount, time, time_unit="seconds")


def reason(graph, code, number=None, scores=None):
    number = len(graph.transfers) - 1 if number is None else number
    scores = np.zeros(len(graph.transfers)) if scores is None else np.array(scores)
    [found] = reasons_of(Ledger(graph, scores, CONVENTIONS), number, [(code, 1.0)])
    return found


CASES = {
    "structuring": (
        [(None, "a", 9200, -90), (None, "a", 400, 2), (None, "a", 9100, 3), (None, "a", 9870.5, 7)],
        "a received 2 deposits of 9,100 to 9,870.50, each just under 10,000 and 18,970.50 in all, "
        "between 3 and 7 March 2025; it had 1 like them in the 93 days on record before",
        [3, 4],
    ),
    "pass_through": (
        [("x", "a", 2000, 1), ("y", "a", 90, 2), ("a", "b", 1950, 3)],
        "x sent 2,000 to a on 1 March 2025; 2 days later, a sent 1,950 to b on 3 March 2025, "
        "97.5% of it",
        [1, 3],
    ),
    "cycle": (
        [("a", "b", 5, -48), ("a", "b", 9000, 1), ("b", "c", 8900, 2), ("c", "a", 8800, 3)],
        "money went round from a to b to c to a between 1 and 3 March 2025: 9,000 left, and 8,800 "
        "came back",
        [2, 3, 4],
    ),
    "scatter_gather": (
        [("k", "z", 9, 1), *(("a", m, 10, 2) for m in "kmn"), ("m", "z", 9, 3), ("n", "z", 9, 4)],
        "a paid m and n, who each then paid z, between 2 and 4 March 2025",
        [3, 4, 5, 6],
    ),
    "amount": (
        [("a", "b", 7000, -200), ("a", "b", 320, 1), ("a", "c", 5000, 2)],
        "a sent 5,000 to c on 2 March 2025; the most that a had sent at once in the 180 days "
        "before was 320",
        [3],
    ),
    "pair": (
        [("a", "b", 10, 1), ("b", "a", 99, 2), ("a", "b", np.nan, 3), ("a", "b", 30, 4)],
        "a sent 30 to b on 4 March 2025, after 2 transfers worth 10 to it between 1 and 3 "
        "March 2025",
        [1, 3, 4],
    ),
    "time_of_day": ([("a", "b", 1, 2.125)], "the transfer was made on a Sunday at 03:00 UTC", [1]),
    "source_dormancy": (
        [("x", "a", 1, -99), ("a", "b", 1, 1), ("a", "b", 1, 2)],
        "a had no transfer for 100 days, between 21 November 2024 and 1 March 2025",
        [1, 2],
    ),
    "source_sent_flow": (
        [("a", "b", 7, -60), ("a", "b", 10, 1), ("x", "a", 99, 1), ("a", None, 20, 1.5)],
        "a sent 2 transfers worth 30 on 1 March 2025, against 1 worth 7 in the 61 days on record "
        "before",
        [2, 4],
    ),
    "target_received_new_counterparties": (
        [
            ("p", "a", 1, -60),
            ("p", "a", 5, 1),
            ("q", "a", 10, 2),
            ("q", "a", 7, 3),
            ("r", "a", 20, 4),
        ],
        "a was paid by q and r for the first time between 2 and 4 March 2025: 2 new payers worth "
        "30, against 1 worth 1 in the 62 days on record before",
        [3, 5],
    ),
    "source_sent_similar_amounts": (
        [("a", "b", 95, 1), ("a", "c", 80, 2), ("a", "d", 100, 3)],
        "a sent 2 amounts within a tenth of 100 between 1 and 3 March 2025",
        [1, 3],
    ),
}


@pytest.mark.parametrize("code", CASES)
def test_a_reason_tells_of_the_transfers_up_to_its_own(code):
    rows, text, cited = CASES[code]
    later = [(source, target, 9500, 9) for source, target, *_ in rows]
    found = reason(graph_of(rows + later), code, len(rows) - 1)
    assert (found.code, found.text) == (code, text)
    assert found.transfers == [f"row-{number}" for number in cited]


@pytest.mark.parametrize("code", ["amount", "source_sent_flow", "source_sent_new_counterparties"])
def test_a_usual_month_is_no_reason(code):
    graph = graph_of([("a", f"shop {day}", 50, day) for day in range(0, 300, 5)])
    ledger = Ledger(graph, np.zeros(60), CONVENTIONS)
    assert [one.code for one in reasons_of(ledger, 59, [(code, 2.0), ("pair", 1.0)])] == ["pair"]


def test_a_web_prefers_a_suspect_to_a_shop():
    rows = [("a", mule, 5, 1) for mule in "kmn"] + [(mule, "shop", 5, 2) for mule in "kmn"]
    graph = graph_of([*rows, ("m", "z", 5, 3), ("n", "z", 5, 3)])
    ledger = Ledger(graph, np.repeat([0.9, 0.01, 0.9], [3, 3, 2]), CONVENTIONS)
    [found] = reasons_of(ledger, 0, [("web", 1.0)], viewer=0)
    assert found.text.startswith("a and z both dealt with m and n")


def test_earlier_alerts_attributes_and_features():
    graph = graph_of([("a", "b", 10, 1), ("c", "a", 20, 2), ("a", "d", 30, 3)])
    assert reason(graph, "source_earlier_alerts", scores=[0.9, 0.1, 0.9]).text == (
        "a had 1 earlier transfer worth 10 that reached the alert threshold on 1 March 2025"
    )
    channel = Category.of("channel", ["card", "card", "wire"])
    graph = replace(graph, transfers=replace(graph.transfers, attributes=(channel,)))
    assert reason(graph, "attributes").text == "the transfer's channel is wire"
    graph = replace(graph, features=np.arange(4.0)[:, None] * 1000.5, feature_names=["income"])
    found = reason(graph, "target_feature:income")
    assert (found.text, found.transfers) == ("income of d is 3,001.5", [])


def test_only_what_was_known_by_then_is_a_reason():
    graph = graph_of([("a", "b", 10, 1), ("a", "c", 20, 8), ("a", "d", 30, 10)])
    flags = replace(graph.transfers, flag=np.ones(3, np.int8))
    found = reason(replace(graph, transfers=flags, label_delay=7), "source_known_illicit")
    assert (found.transfers, rests_on_labels(found.code)) == (["row-1"], True)
    reported = replace(graph, labels=np.ones(4, np.int8), label_time=np.full(4, MARCH + 9.0 * DAY))
    assert reason(reported, "source_known_illicit").text.endswith("illicit since 9 March 2025")
    assert reason(reported, "source_known_illicit", number=1).code == "amount"


def test_money_that_left_before_it_came_is_no_cycle_and_was_not_passed_on():
    graph = graph_of([("b", "c", 8900, 1), ("a", "b", 9000, 2), ("c", "a", 8800, 3)])
    assert reason(graph, "cycle").code == reason(graph, "pass_through", 0).code == "amount"


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("code", FINDERS)
def test_blanks_and_zeros_leave_no_trace_in_a_sentence(code):
    rng = np.random.default_rng(0)
    rows = [
        (*rng.choice([None, "a", "b", "c"], 2), rng.choice([np.nan, 0, 9500, -9400]), day)
        for day in [*rng.integers(40, size=25), np.nan, np.nan]
    ]
    graph = graph_of([row for row in rows if row[0] or row[1]])
    for number in range(len(graph.transfers)):
        assert not {"nan", "inf"} & set(reason(graph, code, number).text.lower().split())


def test_every_column_has_a_reason_and_every_kind_of_reason_a_check():
    assert {topic_of(column) for column in COLUMNS} <= set(FINDERS)
    checked = [*CASES, "source_earlier_alerts", "attributes", "source_known_illicit"]
    kinds = {code: getattr(find, "func", find) for code, find in FINDERS.items()}
    assert set(kinds.values()) == {kinds[code] for code in checked}


def test_a_web_names_the_account_with_the_same_counterparties():
    rows = [
        ("a", "m", 5, 1),
        ("a", "n", 5, 2),
        ("m", "z", 5, 3),
        ("z", "n", 5, 4),
        ("m", "y", 5, 5),
    ]
    ledger = Ledger(graph_of([*rows, ("y", "n", 5, 99)]), np.ones(6), CONVENTIONS)
    [found] = reasons_of(ledger, 0, [("web", 1.0)], viewer=0)
    assert found.text == "a and z both dealt with m and n between 1 and 4 March 2025"
    assert found.counterparties == ["m", "n", "z"]


@pytest.mark.parametrize(
    ("first", "score", "told"), [(9000, 0.9, True), (9000, 0.1, False), (40, 0.9, False)]
)
def test_an_alert_that_brings_money_back_says_so_whatever_the_trees_read(first, score, told):
    graph = graph_of([("a", "b", first, 1), ("b", "c", 8900, 2), ("c", "a", 8800, 3)])
    found = reasons_of(Ledger(graph, np.full(3, score), CONVENTIONS), 2, [("pair", 1.0)])
    assert [(one.code, one.contribution) for one in found] == [("pair", 1), *[("cycle", 0)] * told]
