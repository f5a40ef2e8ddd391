"""A reason against the oracle: its figures, its evidence, and every number and name in its text."""

import re
from datetime import UTC, datetime
from itertools import pairwise
from math import isnan, nan
from statistics import fmean, median

from pytest import approx

from tests.core.reasons.oracle import total, transfers

MONTHS = "January February March April May June July August September October November December"
DATE = re.compile(
    rf"(?:(\d+)(?: [A-Z][a-z]+)?(?: \d{{4}})? and )?(\d+ (?:{MONTHS.replace(' ', '|')}) \d{{4}})"
)
NUMBER = re.compile(
    r"(about |over |under )?(?<![\w-])(\d[\d,]*(?:\.\d+)?)(%| (?:second|minute|hour|day))?"
)
SCALE = {None: 1, "%": 0.01, " second": 1, " minute": 60, " hour": 3600, " day": 86400}
# These compare in words, since their figure would tell an analyst nothing.
UNSTATED = re.compile(r"(spread|range|irregularity|strongest_tie|_lag|size_ratio)(:against_\w+)?$")
SEARCHES = re.compile(
    r"^(?!feature:).*(tie[sd]?(_|$)|tria|clus|resid|rank|core|belong|cycle|trips|scat|gath)"
)


def own_code(code):
    """The code without what it is set against, and that."""
    if code.startswith(("difference:", "peer:")):
        return code.partition(":")[::-2]
    return code.partition(":against_")[::2]


def expected(oracle, code, node, sampled=False):
    """The fact behind a code, what it is set against, and the sizes of that group."""
    own, against = own_code(code)
    fact, stored = oracle.fact(own, node), oracle.usual
    base = own if own.startswith("feature:") else own.split(":", 1)[-1]
    if stored is not oracle and SEARCHES.search(base):  # no live call makes one from each neighbour
        if base != own:
            return None, nan, ()
        against = "" if against in ("difference", "neighbours") else against
    if fact is None or isnan(fact.value):
        return fact, nan, ()
    if against in ("difference", "neighbours"):
        members = oracle.members("neighbours", node, own)[0]
        if values := oracle.figures(own, members):
            return fact, fmean(values.values()), (len(members), len(values))
    elif against and not sampled:
        name, summary = {"community": ("community", fmean), "peer": ("segment", median)}[against]
        groups = getattr(stored, name)
        members = [each for each in groups if groups[each] == groups.get(node)]
        if len(members) >= (20 if against == "peer" else 1):
            values = stored.figures(own, members)
            return fact, summary(values.values()) if values else nan, ()
    if sampled:
        return fact, nan, ()
    if "illicit_share" in own:
        return fact, fmean(stored.labels.values()), ()
    return fact, stored.typical(base), ()


def check(oracle, node, reason, sampled=False):
    """`reason` is one as the API gives it. A median that is `sampled` is taken on trust."""
    code, text = reason["code"], reason["text"]
    fact, typical, sizes = expected(oracle, code, node, sampled)
    where = node, code, text
    assert fact is not None, where
    assert reason["value"] == (
        None if isnan(fact.value) else approx(fact.value, rel=1e-9, abs=1e-11)
    ), where
    if code.endswith("_law") or (sampled and isnan(typical)):
        typical = reason["typical"] or nan
    elif reason["typical"] is not None or (not isnan(typical) and not reason["contribution"]):
        assert reason["typical"] == approx(typical, rel=1e-9, abs=1e-11), where

    rows = [row for flow in fact.flows for row in flow]
    parties = fact.parties
    if parties is None:
        parties = {end for row in rows for end in row[1:3]} - {node, None}
    assert set(reason["counterparties"]) <= parties, where
    if not re.search("quickest_cycle|cycle_time", code):  # which is any of equally quick ones
        assert len(reason["counterparties"]) == min(len(parties), 20), where
    cited = reason["transfers"]
    assert set(cited) <= {row.id for row in rows} and bool(cited) == bool(rows), where
    assert len(cited) == len(set(cited)) <= 20, where

    involved = {end for row in rows for end in row[1:3]} | parties
    assert set(re.findall(r"[a-z]+-\d+", text)) <= involved, where
    times = [row.time for row in rows] + [fact.value, typical, *fact.numbers]
    days = {day(time) for time in times if time > 1e9}
    for opening, closing in DATE.findall(text):
        assert closing in days and any(each.startswith(opening) for each in days), where
    allowed = [abs(fact.value), typical, *fact.numbers, *sizes]
    for flow in fact.flows:
        allowed += figures_of(flow)
    for first, second in pairwise(fact.flows):  # receipts and payments share one span of dates
        allowed.append(transfers(row for row in (*first, *second) if isnan(row.time)))
    stated = NUMBER.findall(DATE.sub("", text))
    for number in stated:
        assert any(agrees(number, figure) for figure in allowed), (number, where)
    if abs(fact.value) != 1 and 0 < abs(fact.value) < 1e9 and not UNSTATED.search(code):
        assert any(agrees(number, abs(fact.value)) for number in stated), where
    assert not re.search(
        r"nan|None|\de[+-]\d|does not apply|  |(?<![\d.,-])1 [a-z]+[^sa]s\b", text
    ), where


def figures_of(flow):
    ends = [{row[end] for row in flow} - {None} for end in (1, 2)]
    parties = {*map(len, ends), len(ends[0] | ends[1]) - 1}
    unnamed = transfers(row for row in flow if None in row[1:3])
    undated = transfers(row for row in flow if isnan(row.time))
    return [total(flow), transfers(flow), unnamed, undated, *parties, *(n - 2 for n in parties)]


def agrees(number, figure):
    """To the last digit shown or, after "about", to two digits."""
    about, digits, unit = number
    if (digits, unit) in (("99.9", "%"), ("0.01", "%")) and about in ("over ", "under "):
        return 0.999 < figure < 1 if about == "over " else 0 < figure < 1e-4
    about = about == "about "
    scale, places = SCALE[unit or None], len(digits.partition(".")[2])
    slack = 0.051 * abs(figure) if about else (0.501 * 10**-places) * scale + 1e-14 * abs(figure)
    if not (about or unit or places) and figure < 100:
        slack = 0.005 * abs(figure)
    return abs(float(digits.replace(",", "")) * scale - figure) <= slack


def day(time):
    when = datetime.fromtimestamp(min(time, 1e11), UTC)
    return f"{when.day} {when:%B %Y}"
