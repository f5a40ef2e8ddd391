from dataclasses import replace

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from oddnodes.core.graph.building import build_graph, index_transfers
from oddnodes.core.graph.ids import NodeIds
from oddnodes.core.graph.labels import LabelLog, label_ends
from oddnodes.core.graph.lookup import node_transfers
from oddnodes.core.graph.spans import cut
from oddnodes.core.graph.transfers import NO_NODE, Transfers

ends = st.integers(NO_NODE, 4)
rows = st.lists(
    st.tuples(ends, ends, st.integers(-5, 9), st.integers(0, 9), st.sampled_from([0, 0, 1, -1])),
    min_size=1,
    max_size=20,
).map(lambda drawn: [row for row in drawn if max(row[:2]) >= 0] or [(0, 1, 1, 0, 0)])


def flagged_graph(table):
    source, target, amount, time, flag = np.array(table, int).reshape(-1, 5).T
    numbers = [column.astype(np.int32) for column in (source, target)]
    transfers = Transfers(*numbers, 1.0 * amount, 1.0 * time, np.empty(0), flag.astype(np.int8))
    ids = NodeIds.from_sorted("abcde")
    graph = index_transfers(ids, transfers, directed=True, time_unit="steps", net=True)
    return graph.with_labels(LabelLog.of_flags(label_ends(transfers, np.True_, 5)))


@given(rows, st.integers(0, 10), st.integers(0, 3))
def test_a_cut_shows_nothing_of_later_transfers_flags_or_refunds(table, until, delay):
    past = cut(replace(flagged_graph(table), label_delay=delay), until=until)
    then = flagged_graph([row for row in table if row[3] < until])
    for name in ("source", "target", "weight", "amount", "time", "one_ended"):
        np.testing.assert_equal(getattr(past, name), getattr(then, name))
    known = [row for row in table if row[3] + delay < until]
    assert past.labels.tolist() == flagged_graph(known).labels.tolist()
    assert (past.transfers.flag == 1).sum() == sum(row[4] == 1 for row in known)


def test_a_flag_outlives_its_transfer():
    recent = cut(flagged_graph([(0, 1, 5, 1, 1), (1, 2, 5, 4, 0), (0, 2, 5, 8, 0)]), since=3)
    assert cut(recent, until=6).labels.tolist() == [1, 1, 0, -1, -1]


def test_a_cut_gives_each_account_the_label_that_it_had_then():
    said = [(0, 0, 1), (0, 1, 7), (1, 1, 2), (1, 1, 8), (2, 1, np.nan), (3, 1, np.nan), (3, 1, 5)]
    node, value, time = np.array(said).T
    log = LabelLog(node.astype(np.int32), value.astype(np.int8), time, np.zeros(7, bool))
    graph = build_graph(NodeIds.from_sorted("abcd"), [0], [1], time=[0.0]).with_labels(log)
    np.testing.assert_equal(graph.label_time, [7, 2, np.nan, 5])
    assert cut(graph, until=5).labels.tolist() == [0, 1, 1, -1]
    assert cut(replace(graph, unlisted_licit=True), until=5).labels.tolist() == [0, 1, 1, 0]
    assert cut(replace(graph, label_log=LabelLog()), until=5).labels.tolist() == [-1, 1, 1, -1]


@given(rows)
def test_a_nodes_transfers_come_in_time_order(table):
    graph = flagged_graph(table)
    by_time = sorted(range(len(table)), key=lambda number: table[number][3])
    for node in range(5):
        assert node_transfers(graph, node).tolist() == [n for n in by_time if node in table[n][:2]]
