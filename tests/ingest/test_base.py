import numpy as np
import pytest

from oddnodes.store.plain import to_plain
from tests.ingest.files import feature, labels_of, pairs, read, refusal
from tests.ingest.test_history import add
from tests.ingest.test_history import refusal as refusal_to_add

HEADER = "from,to,amount,time\n"
EDGES = HEADER + "b,d,5,1\nd,f,2,2\n"
FEATURES = "id,age,kind,since\nb,1,shop,1\nd,2,bank,2\n"
LABELS = "id,label\nb,1\nd,0\n"


@pytest.fixture
def base():
    graph, _ = read(EDGES, FEATURES, LABELS, node_time="since")
    for value in [*vars(graph).values(), *vars(graph.transfers).values()]:
        if isinstance(value, np.ndarray) and value.size:
            value.flags.writeable = False
    return graph


def test_added_edges_give_the_graph_of_the_joined_files(base):
    day = "a,b,1,3\nb,d,7,0\nc,e,1,\n"
    whole, _ = read(EDGES + day, FEATURES, LABELS, node_time="since")
    np.testing.assert_equal(to_plain(read(HEADER + day, base=base)[0]), to_plain(whole))
    np.testing.assert_equal(to_plain(read(base=base)[0]), to_plain(base))


def test_new_features_replace_old_ones_by_name(base):
    graph, _ = read(features="kind,id,age\n7,d,\natm,a,9", base=base)
    assert feature(graph, "age") == [9, 1, None, None]
    assert feature(graph, "kind") == ["atm", "shop", "7", None]
    assert graph.categories == {"kind": ["7", "atm", "shop"]}
    np.testing.assert_equal(graph.node_time, [np.nan, 1, 2, np.nan])


def test_new_labels_replace_old_ones(base):
    graph, _ = read(labels="id,label\nb,unknown\nf,1", base=base)
    assert labels_of(graph) == {"b": -1, "d": 0, "f": 1}


def test_a_clean_transfer_does_not_clear_a_node(base):
    graph, _ = read("from,to,amount,time,bad\nb,f,1,3,0", edge_label="bad", base=base)
    assert labels_of(graph) == {"b": 1, "d": 0, "f": 0}


def test_a_refund_nets_against_the_base(base):
    graph, _ = read(HEADER + "b,d,-2,3", negatives="net", base=base)
    assert pairs(graph)["b", "d"] == (3, 2)


def test_the_direction_is_the_bases():
    base, _ = read("a,b", directed=False)
    assert pairs(read("b,a", base=base)[0]) == {("a", "b"): (2, 2)}
    assert "base graph has none" in refusal("a,b,5", base=base)


@pytest.mark.parametrize(
    ("request_", "expected"),
    [
        ({"directed": False}, "`directed`"),
        ({"edges": "from,to,amount\na,b,1"}, "no times"),
        ({"edges": HEADER + "a,b,1,2024-03-25"}, "has dates"),
        ({"edges": "from,to,time\na,b,1"}, "has amounts"),
        ({"features": "id,age\nb,1"}, "'kind'"),
        ({"features": "id,age,kind\nb,old,shop"}, "line 2: 'old'"),
        ({"features": "id,age,kind\nb,1,x", "text_features": "age"}, "numbers in the base"),
        ({"features": "id,day\nb,2024-03-25", "node_time": "day"}, "`node_time`"),
    ],
)
def test_mismatches_are_named(base, request_, expected):
    assert expected in refusal(base=base, **request_)


def test_without_a_base_edges_are_needed():
    assert "`edges`" in refusal(labels=LABELS)


@pytest.mark.parametrize("file", ["id,outcome\nd,closed", "id,review\nd,Cleared"])
def test_outcomes_after_a_plain_list_are_not_taken_for_more_reports(file):
    listed = add(edges=EDGES, labels="id\nb", label="none")
    assert "may hold labels" in refusal_to_add(listed, labels=file)
    for more in (add(listed, labels=file, label="none"), add(listed, labels="id,case\nd,17")):
        assert labels_of(more.graph())["d"] == 1


def test_a_bases_word_for_illicit_does_not_make_a_later_report_licit():
    first = add(edges=EDGES, labels="id,label\nb,SAR\nd,closed", positive="SAR")
    assert "`positive`" in refusal_to_add(first, labels="id,label\nf,illicit")
    assert labels_of(add(first, labels="id,label\nf,closed").graph())["f"] == 0


def test_an_older_label_that_comes_later_does_not_undo_a_newer_one():
    reported = add(edges=EDGES, labels="id,label,filed\nb,1,9\nd,1,9\nf,1,9")
    both = add(reported, labels="id,label,filed\nb,0,3\nd,0,12\nf,0,")
    assert labels_of(both.graph()) == {"b": 1, "d": 0, "f": 0}
    assert labels_of(add(both, until="5").graph())["b"] == 0


def test_a_days_files_may_list_only_new_accounts(base):
    graph, how = read(features="id,age,kind\nz,9,shop", base=base)
    assert feature(graph, "age")[-1] == 9 and how["features"]["nodes_without_edges"] == 1
    assert "`label_id`" in refusal(labels="id,label\nz,1", base=base)
    assert labels_of(read(labels="id,label\nz,1", base=base, label_id="id")[0])["z"] == 1
