"""Days added with `base`: transfer ids, dated labels, spans, and what is handed down."""

import tempfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from oddnodes.core.graph.growth import LateFlag
from oddnodes.core.graph.parts import Parts
from oddnodes.core.graph.records import transfer_record
from oddnodes.errors import InvalidInputError
from oddnodes.ingest.graph.named import Named, NamedAccount, NamedLabel, by_name, with_named
from oddnodes.ingest.mapping import Mapping
from oddnodes.ingest.source import Source
from oddnodes.ingest.upload import Upload, UploadRequest, read_addition, read_parts
from oddnodes.settings import Limits
from oddnodes.store.plain import to_plain
from tests.graphs import graph_of
from tests.ingest.files import feature, labels_of, pairs

HEADER = "transfer_id,from,to,amount,time,type\n"
FIRST = HEADER + "t1,b,d,5,1,cash\nt2,d,f,2,2,wire\n"
LOWER, MIXED = "0x" + 20 * "ab", "0x" + 20 * "Ab"


def reading(reader, base=None, **fields):
    with tempfile.TemporaryDirectory() as folder:
        files = {}
        for role in sorted({"edges", "edges.2", "features", "labels"} & fields.keys()):
            files[role] = Upload(role, Path(folder, role))
            files[role].path.write_text(fields.pop(role), "utf-8")
        request = UploadRequest(files, Mapping(**fields), Limits(), Path(folder))
        return reader(request, base or Parts())


def add(base=None, **fields):
    return reading(read_parts, base, **fields)[0]


def refusal(base=None, **fields):
    with pytest.raises(InvalidInputError) as raised:
        add(base, **fields)
    return str(raised.value)


def records(parts):
    graph = parts.graph()
    return [transfer_record(graph, number) for number in range(len(graph.transfers))]


def ids_of(parts):
    return [record.id for record in records(parts)]


end = st.sampled_from(["a", "b", "c", "d", ""])
row = st.tuples(
    end, end, st.sampled_from([-3, 1, 4, ""]), st.integers(0, 9), st.sampled_from("xyz")
)
day = st.lists(row.filter(lambda cells: cells[0] or cells[1]), max_size=6)


@settings(max_examples=12)
@given(st.lists(day, min_size=2, max_size=4), st.booleans())
def test_overlapping_days_give_the_graph_and_totals_of_one_file(days, directed):
    days[0].append(("c", "b", 7, 0, "y"))
    lines, parts = [], None
    for rows in days:
        new = [",".join(map(str, (f"t{len(lines) + n}", *cells))) for n, cells in enumerate(rows)]
        fields = {} if parts else {"negatives": "net", "directed": directed}
        parts = add(parts, edges=HEADER + "\n".join(lines[-2:] + new), **fields)
        lines += new
    whole = add(edges=HEADER + "\n".join(lines), negatives="net", directed=directed)
    np.testing.assert_equal(to_plain(parts.graph()), to_plain(whole.graph()))
    assert vars(parts.header.totals) == pytest.approx(vars(whole.header.totals))


def test_a_repeated_transfer_counts_once():
    base, read = reading(read_parts, edges=FIRST + "t1,b,d,5,1,cash\n")
    assert (ids_of(base), read.edges.repeated_transfers) == (["t1", "t2"], 1)
    again, read = reading(read_parts, base, edges=FIRST)
    assert (again.transfers, read.edges.repeated_transfers) == (base.transfers, 2)


@pytest.mark.parametrize(
    ("line", "field"),
    [("t1,b,d,6,1,cash", "amount"), ("t1,b,x,5,1,cash", "target"), ("t1,b,d,5,1,wire", "type")],
)
def test_an_id_with_other_content_is_refused(line, field):
    assert f"'t1' is in the base graph, with another '{field}'" in refusal(
        add(edges=FIRST), edges=HEADER + line
    )
    assert "'t1' comes twice" in refusal(edges=FIRST + line, transfer_id="transfer_id")


def test_a_flag_on_a_resent_transfer_is_not_lost_in_silence():
    header = "transfer_id,from,to,bad\n"
    base = add(edges=header + "t1,a,b,0", edge_label="bad")
    assert "'flag'" in refusal(base, edges=header + "t1,a,b,1")
    assert ids_of(add(base, edges=header + "t1,a,b,")) == ["t1"]


def test_a_column_with_several_legs_under_one_id_is_ignored_unless_the_base_knows_it():
    legs = HEADER + "t3,b,d,5,1,cash\nt3,b,f,1,1,fee\nt3,b,f,1,1,fee\n"
    parts, read = reading(read_parts, edges=legs)
    assert ids_of(parts) == ["row-1", "row-2", "row-3"]
    assert read.edges.transfer_id_ignored and "transfer_id" in read.edges.ignored_columns
    assert "'t3' comes twice" in refusal(add(edges=FIRST), edges=legs + "t1,b,d,5,1,cash")


def test_a_file_without_ids_is_refused_the_second_time_unless_a_cut_dropped_it():
    first, second = ("from,to,time\n" + rows for rows in ("a,b,1\na,b,1", "b,c,5"))
    base = add(add(edges=first), edges=second)
    assert "already holds this file" in refusal(base, edges=first)
    assert "one of these files" in refusal(base, edges=first + "\nc,d,7", **{"edges.2": second})
    past = add(base, until="5")
    assert "already holds this file" in refusal(past, edges=first)
    assert ids_of(add(past, edges=second)) == ["row-1", "row-2", "row-4"]


def test_made_ids_that_come_back_in_a_file_are_known_and_never_made_again():
    base = add(edges="from,to\na,b\nb,c")
    more = add(base, edges="transfer_id,from,to\nrow-2,b,c\nrow-4,c,d")
    assert ids_of(add(more, edges="from,to\nd,e")) == ["row-1", "row-2", "row-4", "row-6"]
    assert "'row-1' is in the base" in refusal(base, edges="transfer_id,from,to\nrow-1,b,c")


def test_the_mapping_is_handed_down():
    header = "from,to,net,gross,currency,when,bad\n"
    base = add(
        edges=header + "a,b,1,2,EUR,01/02/2024,0",
        labels="id,label\nz,1\na,0",
        weight="gross",
        time="when",
        edge_label="bad",
        rates={"EUR": 1, "JPY": 0.0067},
        date_order="dmy",
        unlisted="negative",
    )
    base = add(base, edges=header)
    parts = add(base, edges=header + "b,c,1,15000,JPY,03/02/2024,1\nd,e,1,1,EUR,03/02/2024,")
    assert records(parts)[1].weight == pytest.approx(100.5)
    assert records(parts)[1].time == "2024-02-03T00:00:00Z"
    assert labels_of(parts.graph()) == {"a": 0, "b": 1, "c": 1, "d": 0, "e": 0, "z": 1}
    assert "'USD'" in refusal(base, edges=header + "b,c,1,1,USD,03/02/2024,0")


def test_another_currency_than_the_bases_needs_a_rate():
    header = "from,to,amount,currency\n"
    base, yen = add(edges=header + "a,b,1,EUR"), header + "b,c,15000,JPY"
    assert "`rates`" in refusal(base, edges=yen)
    assert "`rates`" in refusal(base, edges=yen, rates={"JPY": 0.0074, "EUR": 1.1})
    both = add(add(base, edges=yen, rates={"JPY": 0.0067}), edges=header + "c,d,2,EUR")
    assert both.header.totals.weight == pytest.approx(103.5)


def test_a_bases_plain_list_does_not_make_a_later_file_all_illicit():
    base = add(edges=FIRST, labels="id\nb", label="none")
    assert labels_of(add(base, labels="id,label\nd,0").graph()) == {"b": 1, "d": 0, "f": -1}
    assert labels_of(add(base, labels="id\nd").graph()) == {"b": 1, "d": 1, "f": -1}


def test_a_span_keeps_its_transfers_and_what_was_known_by_its_end():
    days = ["a,b,2025-01-01,1", "c,d,2025-01-08,1", "d,e,2025-01-09,0", "e,f,2025-01-10,1"]
    base = add(
        edges="\n".join(["from,to,date,bad", *days]),
        labels="id,label,filed\ne,1,2025-01-09\ne,1,2025-03-01\nf,1,2025-01-10\nd,0,",
        edge_label="bad",
        label_delay=3,
    )
    span, read = reading(read_parts, base, since="2025-01-08", until="2025-01-10")
    assert [(each.id, each.flag) for each in records(span)] == [("row-2", None), ("row-3", None)]
    assert labels_of(span.graph()) == {"a": 1, "b": 1, "c": -1, "d": 0, "e": 1}
    assert vars(read.span) == {"dropped_transfers": 2, "dropped_nodes": 1, "undated_labels": 1}
    assert "No transfer" in refusal(base, until="2025-01-01")
    assert "`since` is 'soon'" in refusal(base, since="soon")


def test_label_times_are_found_only_where_they_fit_the_transfers():
    assert add(edges=FIRST, labels="id,label,filed\nb,1,7").graph().label_time[0] == 7
    for column in ("closed\nb,1,1", "filed\nb,1,2025-01-09"):
        assert not len(add(edges=FIRST, labels="id,label," + column).graph().label_time)
    dated = "id,label,day\nb,1,2025-01-09"
    assert "has dates, but" in refusal(edges=FIRST, labels=dated, label_time="day")
    assert "also on line 2" in refusal(edges=FIRST, labels="id,label,filed\nb,1,7\nb,0,7")


def test_neither_a_label_nor_its_date_becomes_a_feature():
    both = "id,age,label,filed\nb,30,1,7\nd,40,0,"
    assert add(edges=FIRST, features=both, labels=both).graph().feature_names == ["age"]


def test_customers_segments_and_external_accounts_carry_over():
    header = "account,customer_id,kind,age\n"
    options = {"customer": "customer_id", "segment": "kind", "external": "unlisted"}
    base = add(edges=FIRST, features=header + "b,007,1,30\nd,N/A,2,", **options)
    graph = add(base, edges=HEADER + "t3,a,c,1,3,cash", features=header + "a,007,2,5").graph()
    assert graph.ids.tolist() == list("abcdf")
    assert [graph.customer[node] for node in range(5)] == ["007", "007", None, None, None]
    assert [graph.segment[node] for node in range(5)] == ["2", "1", None, "2", None]
    assert graph.external.tolist() == [False, False, True, False, True]
    assert graph.feature_names == ["kind", "age"]
    assert "`features`" in refusal(edges=FIRST, external="unlisted")


def test_all_spellings_are_the_account_that_was_stored_first():
    base = add(edges=f"from,to\nx\xa0y,{MIXED}\n{LOWER},x y", labels=f"id,label\n{LOWER},1")
    graph = add(base, edges=f"from,to\nx y,{LOWER}").graph()
    assert pairs(graph) == {("x\xa0y", MIXED): (2, 2), (MIXED, "x\xa0y"): (1, 1)}
    assert labels_of(graph)[MIXED] == 1


def test_spellings_that_format_1_kept_apart_stay_apart():
    base = Parts.of(graph_of([(LOWER, MIXED)]))
    graph = add(base, edges=f"from,to\n{MIXED},{LOWER}\n{LOWER.upper()},x").graph()
    assert set(pairs(graph)) == {(LOWER, MIXED), (MIXED, LOWER), (LOWER, "x")}


def test_rows_by_name_give_the_graph_of_their_files(tmp_path):
    base = add(edges=FIRST, features="id,age,kind,owner\nb,1,shop,p", customer="owner")
    files = {
        "edges": HEADER + "t3,a,b,,3,card\n,,d,2,4,",
        "labels": "id,label,filed\na,1,9",
        "features": "id,age,kind,owner\na,,bank,q",
    }
    named = by_name(base, reading(read_addition, base, **files)[0])
    assert (named.transfers.id, named.transfers.source) == (["t3", None], ["a", None])
    log = Source("log", "edges", Limits(), tmp_path)
    parts = with_named(base, named, log)
    np.testing.assert_equal(to_plain(parts.graph()), to_plain(add(base, **files).graph()))

    update = NamedAccount("b", {"age": 2})
    flags = {"t3": LateFlag(1, 8)}
    later = Named(labels=[NamedLabel("z", 1, 5)], accounts=[update], late_flags=flags)
    changed = with_named(parts, later, log)
    assert changed.transfers[0] is base.transfers[0]
    assert [record.flag for record in records(changed)] == [None, None, 1, None]
    graph = changed.graph()
    assert (feature(graph, "age")[1], feature(graph, "kind")[:2]) == (2, ["bank", "shop"])
