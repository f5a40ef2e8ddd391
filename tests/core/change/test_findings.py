"""A finding says what really happened, between spans that are alike."""

from datetime import UTC, datetime

import numpy as np
import pytest

from tests.core.change.helpers import by_period, compared, rows_of
from tests.core.change.test_surprise import BASE, QUICK, SOURCE, TARGET, noisy
from tests.graphs import graph_of

DAY = 86_400


def at(day):
    return datetime.fromisoformat(day).replace(tzinfo=UTC).timestamp()


def monthly_bills(since, until):
    """Each of 280 accounts pays the same shop the same amount on its own day of every month."""
    rows = [
        (
            f"a{number}",
            f"shop{number % 40}",
            100 + number,
            at(f"2025-{month:02}-{number % 28 + 1:02}"),
        )
        for month in (1, 2, 3)
        for number in range(280)
    ]
    return [row for row in rows if at(since) <= row[3] < at(until)]


def reasons_of(result):
    return [(row["node"], reason) for row in rows_of(result) for reason in row["reasons"]]


def test_three_days_of_a_month_are_compared_with_three_days():
    graph = graph_of(monthly_bills("2025-01-01", "2025-03-04"), time_unit="seconds")
    february, march = (result.summary for result in by_period(graph, "month", **QUICK))
    assert february.compared.whole_periods
    assert (march.no_change, march.nodes_closed) == (True, 0)
    assert march.compared.before.since == at("2025-02-01")
    assert at("2025-02-03") < march.compared.before.until <= at("2025-02-04")
    assert "from 2025-03-01 up to 2025-03-03" in march.note


def test_a_month_that_the_file_joins_late_opens_no_accounts():
    graph = graph_of(monthly_bills("2025-01-20", "2025-04-01"), time_unit="seconds")
    february, _ = by_period(graph, "month", **QUICK)
    assert not february.summary.compared.whole_periods
    known = {row[0] for row in monthly_bills("2025-01-20", "2025-02-01")}
    assert not known & {node for node, why in reasons_of(february) if why["code"] == "opened"}


def test_an_unfinished_period_closes_no_ordinary_account():
    rng = np.random.default_rng(0)
    pairs = rng.integers(2000, size=(4200, 2)).tolist()
    times = at("2025-01-01") + rng.uniform(0, 62 * DAY, len(pairs))
    rows = [(*pair, rng.lognormal(4), time) for pair, time in zip(pairs, times, strict=True)]
    march = rows_of(by_period(graph_of(rows, time_unit="seconds"), "month", **QUICK)[-1])
    assert sum(row["pattern"] == "closed" for row in march) < 0.1 * len(march)
    seen = {str(end) for row in rows if row[3] < at("2025-03-01") for end in row[:2]}
    assert not seen & {row["node"] for row in march if row["pattern"] == "opened"}


def test_a_total_is_named_for_the_way_and_the_size_of_its_own_change():
    factors = np.random.default_rng(0).lognormal(-1, 0.1, 300)
    factors[:3] = 0.86, 0.02, 4
    later = graph_of([(payer, payee, paid * factors[int(payer)]) for payer, payee, paid in BASE])
    bounds = {"collapse": (0, 0.5), "fall": (0.5, 1), "rise": (1, 2), "surge": (2, np.inf)}
    named = {}
    for node, reason in reasons_of(compared(graph_of(BASE), later, **QUICK)):
        if reason["code"].startswith("outflow_"):
            named[node] = reason["code"].removeprefix("outflow_")
            low, high = bounds[named[node]]
            assert low <= factors[int(node)] <= high
    assert (named.get("000"), named["001"], named["002"]) == (None, "collapse", "surge")


@pytest.mark.parametrize(("paid_on_day", "found"), [(26, True), (1, False)])
def test_money_passes_through_only_after_it_came(paid_on_day, found):
    mules = ["m1", "m2", "m3", "m4"]
    legs = [(SOURCE, mule, 900, 25) for mule in mules]
    legs += [(mule, TARGET, 880, paid_on_day) for mule in mules]
    stray = [(mule, TARGET, 5, 0) for mule in mules]
    later = graph_of([(*row, 10) for row in noisy(1)] + legs + stray)
    reasons = reasons_of(compared(graph_of(noisy(0)), later, **QUICK))
    passing = {node: why for node, why in reasons if why["code"] in ("pass_through", "relay")}
    assert set(mules) & set(passing) == (set(mules) if found else set())
    if found:
        first = len(noisy(1)) + 1
        cited = {f"row-{first}", f"row-{first + 4}", f"row-{first + 8}"}
        assert set(passing["m1"]["transfers"]) == cited


def test_every_lost_payer_is_counted_though_some_closed():
    lasting = sorted({row[0] for row in BASE} - {TARGET})[:40]
    gone = [(payer, "hub", 900) for payer in [*lasting, *(f"closed{n}" for n in range(100))]]
    stays = [(TARGET, "hub", 900)]
    result = compared(graph_of(noisy(0) + gone + stays), graph_of(noisy(1) + stays), **QUICK)
    texts = [why["text"] for node, why in reasons_of(result) if node == "hub"]
    assert any(text.startswith("lost 140 payers;") for text in texts)


def test_an_address_in_another_case_is_the_same_account():
    def rows(spell):
        first, second, third = (f"0x{spell(letter * 40)}" for letter in "abc")
        return [(first, second, 5), (second, third, 7), (third, first, 9)]

    respelt = graph_of(rows(lambda digits: digits.upper() if "c" in digits else digits))
    summary = compared(graph_of(rows(str)), respelt).summary
    assert (summary.nodes, summary.no_change) == (3, True)


@pytest.mark.parametrize(("payee", "directed"), [("a", False), ("new", True)])
def test_a_new_accounts_money_is_counted_once(payee, directed):
    usual = [("a", "b", 10), ("c", "d", 10), ("e", "f", 10)]
    graphs = (graph_of(rows, directed=directed) for rows in (usual, [*usual, ("new", payee, 700)]))
    reasons = reasons_of(compared(*graphs, self_loops=True, **QUICK))
    [text] = [reason["text"] for _, reason in reasons if reason["code"] == "opened"]
    assert text.endswith("now has 1 flow worth 700; about 1 worth 10 is typical")
