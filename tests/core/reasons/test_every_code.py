"""Each code's reason against the input table, whether or not a model would pick it."""

import re
from dataclasses import asdict
from functools import cache

import numpy as np
import pytest

from oddnodes.core.reasons.catalogue import MEASURES, TOLD_AS
from oddnodes.core.reasons.codes import CONTRASTS, rests_on_labels
from oddnodes.core.reasons.groups import SUMMARIES
from oddnodes.core.reasons.narrator import Narrator
from oddnodes.core.reasons.scene import Setting
from tests.core.reasons import bank
from tests.core.reasons.checking import check, expected
from tests.ingest.files import read

COMMUNITY = np.arange(len(bank.ACCOUNTS), dtype=np.int32) % 3
STORED = [bank.ACCOUNTS[number] for number in (0, 1, 4, 5, 7, 9, 10, 13, 28, 29)]
LIVE = ["acct-00", "acct-01", "acct-04", "acct-10", "acct-99"]


@cache
def graph(directed):
    return read(**bank.upload(), directed=directed)[0]


def own_codes(directed):
    def needs_direction(code):
        named = re.search(r"(^|_)(in|out)(_|$)|paye|cycle|trips|mutual", code)
        return named or MEASURES[TOLD_AS.get(code, code)].topic in ("passing", "scatter")

    codes = [*MEASURES, *TOLD_AS]
    if directed:
        return [code for code in codes if "all" not in code.split("_")]
    return [code for code in codes if not needs_direction(code)]


def check_all(cases, directed, call, incident=False):
    codes = sorted({code for code, _ in cases})
    setting = Setting(window=bank.WINDOW, incident=incident, community=COMMUNITY)
    narrator = Narrator(graph(directed), codes, np.zeros(len(codes)), setting)
    oracle = bank.oracle(call=call, directed=directed)
    oracle.incident = incident
    oracle.usual.community = dict(zip(bank.ACCOUNTS, COMMUNITY, strict=True))
    for code, node in cases:
        if reason := narrator.tell(node, code, 2.0, call):
            check(oracle, node, asdict(reason))
        else:
            assert expected(oracle, code, node)[0] is None, (code, node)


@pytest.mark.parametrize("directed", [True, False])
@pytest.mark.parametrize(("call", "nodes"), [(None, STORED), (bank.CALL, LIVE)])
def test_an_accounts_own_figures(directed, call, nodes):
    codes = own_codes(directed) + [f"feature:{name}" for name in bank.FEATURES]
    check_all([(code, node) for code in codes for node in nodes], directed, call)
    laws = [(code, node) for code in codes if code.endswith("_law") for node in nodes]
    check_all(laws, directed, call, incident=True)


@pytest.mark.parametrize(("call", "nodes"), [(None, STORED), (bank.CALL, LIVE[:-1])])
def test_figures_over_groups(call, nodes):
    """Each summary meets every feature and a fifth of the other figures, in turn."""
    own = [code for code in own_codes(True) if not rests_on_labels(code) and "_law" not in code]
    codes = [
        f"{base}:{summary}" if summary in CONTRASTS else f"{summary}:{base}"
        for turn, summary in enumerate(SUMMARIES, bool(call))
        for base in own[turn % 5 :: 5] + [f"feature:{name}" for name in bank.FEATURES]
    ]
    check_all([(code, nodes[place % len(nodes)]) for place, code in enumerate(codes)], True, call)


def test_a_code_without_a_check_fails():
    for code in ("in_tempo", "tempo", "illicit_tempo", "cousins_mean:degree"):
        with pytest.raises((AttributeError, AssertionError, ValueError)):
            bank.oracle().fact(code, "acct-01")


@pytest.mark.parametrize(
    ("right", "wrong"),
    [("8,800", "8,900"), ("11 April", "12 April"), ("acct-03", "acct-02"), ("715", "716")],
)
def test_a_false_sentence_fails(right, wrong):
    narrator = Narrator(graph(True), ["in_largest"], np.zeros(1), Setting())
    reason = asdict(narrator.tell("acct-01", "in_largest"))
    check(bank.oracle(), "acct-01", reason)
    with pytest.raises(AssertionError):
        check(bank.oracle(), "acct-01", reason | {"text": reason["text"].replace(right, wrong)})


def test_only_reasons_that_rest_on_labels_change_with_them():
    codes = own_codes(True)
    told = [
        [narrator.tell(node, code) for code in codes for node in ("acct-02", "acct-04")]
        for labels in (graph(True).labels, np.full(len(bank.ACCOUNTS), -1, np.int8))
        for narrator in [Narrator(graph(True), codes, np.zeros(len(codes)), Setting(labels))]
    ]
    changed = {first.code for first, second in zip(*told, strict=True) if first != second}
    assert changed == set(filter(rests_on_labels, codes))
