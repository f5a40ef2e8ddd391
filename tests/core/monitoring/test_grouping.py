from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from oddnodes.core.monitoring.budget import calibrate
from oddnodes.core.monitoring.casebook import Casebook
from oddnodes.core.monitoring.grouping import group
from oddnodes.core.monitoring.watchlist import Watchlist
from tests.core.monitoring.feeds import CASH, DAYS, Feed, batch


def test_transfers_that_share_an_account_are_one_case():
    feed = Feed()
    rows = [(1, 2, 100, 0, 0.9), (7, 8, 50, 1, 0.9), (2, 3, 500, 2, 0.9), (2, 9, 7, 3, 0.01)]
    assert feed.send(rows) == [0, 1, 0, None]
    assert feed.cases == {0: [0, 2], 1: [1]}


def test_merged_cases_keep_the_oldest_number():
    feed = Feed()
    feed.send([(payer, 1, 900, 0, 0.9) for payer in range(10, 15)])
    feed.send([(payer, 2, 300, 1, 0.9) for payer in range(20, 25)])
    assert feed.send([(2, 1, 1500, 2, 0.9)]) == [0]
    assert feed.cases == {0: list(range(11))}


def test_two_rings_that_only_share_a_mule_stay_apart():
    feed = Feed()
    feed.send([(payer, 1, 900, 0, 0.9) for payer in range(10, 15)])
    feed.send([(payer, 2, 300, 1, 0.9) for payer in (20, 21, 22, 23, 10)])
    assert feed.cases == {0: [0, 1, 2, 3, 4], 5: [5, 6, 7, 8, 9]}


@pytest.mark.parametrize("pays", [True, False])
def test_a_hub_chains_nothing(pays):
    def with_hub(account, *rest):
        return (0, account, *rest) if pays else (account, 0, *rest)

    feed = Feed()
    feed.send([with_hub(customer, 20, 0, 0) for customer in range(100, 160)])
    assert feed.send([with_hub(one, 9000, 1, 0.9) for one in (1, 2, 1)]) == [60, 61, 60]


def test_cash_chains_nothing():
    assert Feed().send([(CASH, 1, 9000, 0, 0.9), (CASH, 2, 9000, 0, 0.9)]) == [0, 1]


def test_a_collector_does_not_become_a_hub_by_its_own_ring():
    assert set(Feed().send([(payer, 1, 900, 0, 0.9) for payer in range(100, 200)])) == {0}


def test_one_customers_accounts_open_nothing_among_themselves_but_are_one_party():
    feed = Feed(customers=[(1, 2)])
    assert feed.send([(1, 2, 5000, 0, 0.9)]) == [None]
    assert feed.send([(7, 1, 80, 40, 0.9), (2, 8, 700, 41, 0.9)]) == [1, 1]


def test_external_accounts_raise_no_alert_among_themselves():
    rows = [(1, 2, 10, 0, 0.9), (CASH, 1, 10, 0, 0.9), (1, 3, 10, 0, 0.9)]
    feed = Feed(external=(1, 2))
    assert feed.send(rows) == [None, None, 2]
    assert feed.cases == {2: [2]}


def test_a_rings_first_transfers_are_pulled_in_and_everyday_ones_are_not():
    feed = Feed()
    deposits = [(CASH, 1, 9500 + day, day, 0.01 if day < 5 else 0.9) for day in range(6)]
    assert feed.send([(1, 2, 30, 0, 0.1), *deposits, (CASH, 1, 9400, 7, 0.01)]) == [None] * 6 + [
        6,
        6,
    ]
    assert feed.cases == {6: list(range(1, 8))}


def test_a_closed_case_is_followed_only_by_something_new():
    feed = Feed()
    feed.send([(CASH, 1, 9500, day, 0.9) for day in range(5)])
    feed.book.close(0, [1], 9500)
    assert feed.send([(1, 2, 40, 6, 0.9), (3, 1, 2500, 7, 0.9)]) == [None, None]
    assert feed.send([(CASH, 1, 9600, 8, 0.9)]) == [7]
    assert feed.headers[7].previous == 0
    assert feed.cases[0] == [0, 1, 2, 3, 4]


def test_a_new_case_points_to_the_latest_one_though_an_older_was_closed_last():
    feed = Feed(threshold=0.05)
    feed.send([(2, 1, 50, 0, 0.06), (CASH, 1, 9500, 1, 0.9)])
    feed.book.close(1, [1], 9500)
    feed.book.close(0, [1, 2], 50)
    assert feed.send([(1, 3, 90, 2, 0.9), (CASH, 1, 9500, 3, 0.9)]) == [None, 3]
    assert feed.headers[3].previous == 1


def test_a_decision_quietens_a_challenger_that_grouped_otherwise():
    feed = Feed()
    feed.send([(CASH, 1, 9500, day, 0.9) for day in range(3)])
    feed.book.close_in_shadow(2, [1], 9500)
    assert feed.send([(1, 2, 40, 4, 0.9)]) == [None]


def test_a_generous_threshold_does_not_bury_a_scheme_in_everyday_payments():
    feed = Feed(threshold=0.05)
    feed.send([(1, 2, 20, 0, 0.06), (2, 3, 80, 1, 0.06), (3, 4, 10, 2, 0.06)])
    assert feed.send([(CASH, 1, 9500, day, 0.9) for day in (3, 4, 5)]) == [3, 3, 3]
    assert feed.send([(1, 7, 35, 6, 0.06), (1, 8, 7000, 7, 0.06)]) == [None, 3]
    assert feed.cases == {0: [0, 1, 2], 3: [3, 4, 5, 7]}


def test_weak_cases_do_not_chain_across_months():
    feed = Feed(threshold=0.05)
    assert feed.send([(1, 2, 20, 0, 0.06), (2, 3, 80, 60, 0.06)]) == [0, 1]


def random_rows(seed, count, days):
    random = np.random.default_rng(seed)
    time = np.sort(random.uniform(0, days, count)) - 30 * (random.random(count) < 0.05)
    ends = random.integers(-1, 150, count), (300 * random.random(count) ** 3).astype(int)
    weight = random.choice([20, 900, 950, 9500], count)
    return list(zip(*ends, weight, time, random.random(count) ** 8, strict=True))


@given(st.integers(0, 1000), st.lists(st.integers(1, 1999), max_size=30, unique=True))
def test_the_split_of_a_feed_changes_nothing(seed, cuts):
    rows, whole, split = random_rows(seed, 2000, 1500), Feed(0.7), Feed(0.7)
    bounds = [0, *sorted(cuts), len(rows)]
    answers = [case for a, b in pairwise(bounds) for case in split.send(rows[a:b])]
    assert answers == whole.send(rows)
    assert (split.cases, split.headers) == (whole.cases, whole.headers)


def test_what_is_remembered_levels_off():
    feed, rows, sizes = Feed(0.9), random_rows(0, 20_000, 4000), []
    for first in range(0, len(rows), 100):
        feed.send(rows[first : first + 100])
        sizes.append(len(feed.watchlist.rows) + len(feed.book.taken) + len(feed.book.cases))
    assert max(sizes[100:]) < 1.2 * max(sizes[:100]) < len(rows) / 5


@pytest.mark.parametrize("wanted", [5, 40, 200])
def test_the_threshold_gives_the_history_its_budget(wanted):
    random = np.random.default_rng(1)
    ends = random.integers(0, 5000, (2, 20_000))
    rows = zip(
        *ends,
        random.lognormal(4, 1, 20_000),
        np.arange(20_000) / 100,
        random.random(20_000) ** 500,
        strict=True,
    )
    history = batch(list(rows), accounts=5000)
    cutoffs, _ = calibrate(history, DAYS, wanted)
    watchlist = Watchlist.empty(DAYS, cutoffs.floor)
    changes = group(Casebook(cutoffs.threshold, 100), watchlist, watchlist.add(history))
    assert len(changes.cases) - len(changes.merged) == pytest.approx(wanted, rel=0.02)


def test_a_budget_too_large_for_a_bank_is_not_filled_with_everyday_payments():
    random = np.random.default_rng(1)
    ends, days = random.integers(0, 200, (2, 5000)), np.arange(5000) / 50
    everyday = zip(*ends, np.full(5000, 40), days, random.random(5000) / 1000, strict=True)
    _, changes = calibrate(batch(list(everyday)), DAYS, 200)
    assert 0 < len(changes.members) <= 150
