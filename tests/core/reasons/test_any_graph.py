"""No graph, however degenerate, leaves a reason with a fault or a sentence with a hole."""

import re
from math import nan

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from oddnodes.core.graph.building import index_transfers
from oddnodes.core.graph.ids import NodeIds
from oddnodes.core.graph.transfers import NO_NODE, Transfers
from oddnodes.core.patch.overlay import NewEdge, Overlay
from oddnodes.core.reasons.narrator import Narrator
from oddnodes.core.reasons.scene import Setting
from tests.core.reasons.test_every_code import own_codes

ENDS = st.tuples(st.integers(NO_NODE, 3), st.integers(NO_NODE, 3)).filter(
    lambda ends: max(ends) >= 0
)
AMOUNTS = st.sampled_from([nan, 0, 1e-9, 5, 5.2, -5, 1e30])
TIMES = st.sampled_from([nan, 0, 1, 86400, -1e12, 1e15])
ROWS = st.lists(
    st.tuples(ENDS, AMOUNTS, TIMES, st.sampled_from([0, 1, 1, 3])), min_size=1, max_size=8
)


@settings(max_examples=8)
@given(ROWS, st.booleans(), st.booleans(), st.booleans(), st.sampled_from(["seconds", "steps"]))
def test_every_code_can_be_told(rows, directed, net, is_live, unit):
    ends, *columns = (np.array(column) for column in zip(*rows, strict=True))
    transfers = Transfers(*ends.T.astype(np.int32), *np.array(columns, float))
    ids = NodeIds.from_sorted("abcd")
    graph = index_transfers(ids, transfers, directed=directed, time_unit=unit, net=net)
    codes = own_codes(directed)
    codes += [
        f"{summary}:{code}" for summary in ("two_hop_mean", "difference") for code in codes[:40:3]
    ]
    setting = Setting(np.array([1, 0, -1, 1], np.int8), window=1.0)
    narrator = Narrator(graph, codes, np.zeros(len(codes)), setting)
    call = Overlay([NewEdge("a", "new"), NewEdge("new", "b", 5, 1)] if is_live else [])
    with np.errstate(all="raise"):
        reasons = [narrator.tell("b", code, 2.0, call) for code in codes]
    for reason in filter(None, reasons):
        assert not re.search(r"\bnan\b|\binf\b|None|  |: \(|\(\)|[:,] ?$", reason.text), reason
