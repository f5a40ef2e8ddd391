import pytest

from oddnodes.core.monitoring.case import CaseTransfer, Conventions, End, Past
from oddnodes.core.monitoring.summary import describe

DAY = 86400
DATES = Conventions("seconds", DAY)


def case(route, weight=1000, weights=None, **ends):
    """Such as "a>b b>c", a day apart. A blank end is left out."""

    def end(name):
        return ends.get(name, End(name)) if name else None

    legs = [leg.split(">") for leg in route.split()]
    weights = weights or [weight - 10 * n for n in range(len(legs))]
    return describe(
        [
            CaseTransfer(n, f"t{n}", end(source), end(target), weights[n], DAY * n, 0.9)
            for n, (source, target) in enumerate(legs)
        ],
        DATES,
    )


@pytest.mark.parametrize(
    ("route", "pattern"),
    [
        ("a>b b>c", "pass-through"),
        ("a>x b>x c>x", "fan-in"),
        ("a>x b>x c>x x>", "fan-in"),
        ("x>a x>b x>c", "fan-out"),
        ("a>x b>x x>c x>d", "gather-scatter"),
        ("x>a x>b x>c a>y b>y c>y", "scatter-gather"),
        ("a>b b>c c>a", "cycle"),
        ("a>b b>c c>d d>e", "chain"),
        ("c>d b>c a>b", "unusual activity"),  # no route runs forward in time
        ("a>b", "unusual activity"),
    ],
)
def test_the_typology_is_named(route, pattern):
    assert case(route).pattern == pattern


def test_a_fan_in_is_told_with_its_figures_and_roles():
    told = case("a>x b>x c>x x>y", x=End("x", past=Past(3, 45.5, -40 * DAY, -DAY)))
    assert told.summary == (
        "x received 3 transfers of 980 to 1,000 from a, b and c, totalling 2,970, between 1 and 3"
        " January 1970. x made 1 transfer of 970 to y on 4 January 1970. In all, the case holds 4"
        " transfers of 970 to 1,000, totalling 3,940, between 1 and 4 January 1970, involving 5"
        " accounts. Before that, x had 3 transfers on record since 22 November 1969, the largest"
        " of 45.50."
    )
    assert told.total_weight == 3940
    roles = {account.node: account.role for account in told.accounts}
    assert roles == dict.fromkeys("abc", "originator") | {"x": "intermediary", "y": "beneficiary"}


def test_a_hub_is_never_the_subject():
    told = case("desk>a desk>a desk>a", 9900, desk=End("desk", hub=True))
    assert told.pattern == "structuring"
    assert told.summary.startswith("a received 3 transfers of 9,880 to 9,900 from desk")
    assert [(one.node, one.role) for one in told.accounts] == [("a", "collector"), ("desk", "hub")]


def test_deposits_spread_over_a_customers_accounts_add_up():
    told = case(">a >b >a >b", 9900, a=End("a", "Ann"), b=End("b", "Ann"))
    assert told.pattern == "structuring"
    assert told.summary.startswith("Customer Ann (accounts a and b) received 4 deposits")


def test_a_dormant_account_says_since_when():
    told = case("a>b", b=End("b", past=Past(2, 10, -400 * DAY, -200 * DAY)))
    assert told.pattern == "dormant account"
    assert told.summary.endswith("and none after 15 June 1969.")


def test_a_dormant_account_that_passes_money_on_says_both():
    told = case("a>b b> b>c", weights=[900, 300, 550], b=End("b", past=Past(2, 9, 0, -200 * DAY)))
    assert told.pattern == "pass-through"
    assert "b made 2 transfers of 300 to 550 (1 withdrawal, and 1 to c), totalling" in told.summary
    assert told.summary.endswith("and none after 15 June 1969.")


def test_petty_payments_neither_hide_the_shape_nor_make_suspects():
    told = case("p>a a>b b>c c>a a>q b>r c>s", weights=[20, 9000, 8900, 8800, 15, 80, 40])
    assert told.pattern == "cycle"
    assert "In all, the case holds 7 transfers" in told.summary
    assert [one.node for one in told.accounts if one.role == "bystander"] == list("pqrs")


def test_the_small_legs_of_a_fan_in_are_not_petty():
    told = case(" ".join(f"p{n}>x" for n in range(30)) + " x>y", weights=[500] * 30 + [15_000])
    assert told.summary.startswith("x received 30 transfers")


def test_money_that_never_came_was_not_passed_on():
    assert case("a>b b>c", weights=[1500, 11_600]).pattern == "unusual activity"


def test_the_past_of_a_late_transfer_is_left_out():
    assert "Before" not in case(">a", a=End("a", past=Past(2, 10, -DAY, 5 * DAY))).summary


def test_cash_between_two_accounts_is_no_withdrawal_and_both_pasts_are_told():
    quiet, cash = End("a", past=Past(4, 120, -40 * DAY, -DAY)), {"channel": "cash"}

    def summary(till):
        rows = [CaseTransfer(n, f"t{n}", till, quiet, 9500, DAY * n, 1, cash) for n in range(3)]
        return describe(rows, DATES).summary

    assert summary(End("till")).startswith("till made 3 cash transfers of 9,500 to a,")
    assert "Before that, a had 4 transfers" in summary(End("till"))
    assert summary(End("till", hub=True)).startswith("a received 3 cash deposits")


def test_what_was_paid_before_the_money_came_is_not_scattered():
    told = case("x>landlord a>x b>x c>x x>y")
    assert told.pattern == "fan-in"
    assert "landlord" not in told.summary


def test_a_scheme_beside_a_larger_one_is_told_too():
    told = case("a>x p>x q>x r>x s>x a>b b>c c>d d>e")
    assert told.pattern == "fan-in"
    assert "also shows a chain" in told.summary
    assert "from a through b, c and d to e" in told.summary


def test_money_goes_round_only_in_time_order():
    assert case("a>b b>c c>a").summary.startswith("Money went round")
    assert "not in time order" in case("c>a b>c a>b").summary


def test_a_total_has_no_stray_digits():
    assert case("a>b a>b", weights=[16.96, 149.24]).total_weight == 166.2
