import pytest
from hypothesis import given
from hypothesis import strategies as st

from oddnodes.core.graph.records import TransferRecord
from oddnodes.core.reasons.reason import Reason
from oddnodes.reports import wording
from oddnodes.reports.charts import axes
from oddnodes.reports.charts.plot import Plot
from oddnodes.reports.charts.sequence import MOST_DRAWN, sequence_charts
from oddnodes.service.neighbourhoods import telling_flows

positive = st.floats(1e-200, 1e200)


@given(positive, st.booleans())
def test_a_linear_axis_has_a_few_distinct_ticks(stop, whole):
    axis = axes.linear("x", stop, whole=whole)
    assert 2 <= len(set(axis.ticks.values())) == len(axis.ticks) <= 7
    assert axis.shares(list(axis.ticks)).max() <= 1 + 1e-6


@given(st.lists(positive, min_size=1))
def test_a_logarithmic_axis_holds_its_values(values):
    shares = axes.logarithmic("x", values).shares(values)
    assert -1e-9 <= shares.min() <= shares.max() <= 1 + 1e-9


def test_a_line_breaks_at_a_missing_value():
    plot = Plot("t", axes.linear("x", 4), axes.share("y"), 476, 154)
    plot.line([0, 1, 2, 4], [0, 1, None, 0.5], "c0")
    assert plot.marks[0].path == "M58.0 110.0h0L158.0 10.0M458.0 60.0h0"


def test_names_of_points_in_one_place_do_not_overlap():
    plot = Plot("t", axes.share("x"), axes.share("y"), 900, 360)
    plot.name(list("abc"), [1, 1, 1], [0, 0, 0])
    assert [plot.bottom - name.y for name in plot.names] == [40, 20, 0]


@pytest.mark.parametrize(
    ("value", "text"), [(0, "0"), (950, "950"), (999.9, "1k"), (12_540, "12.5k"), (3e20, "3e+20")]
)
def test_short_figures(value, text):
    assert wording.short(value) == text


def test_a_clipped_id_keeps_both_ends():
    assert wording.clipped("0x" + "a" * 40, 42) == "0x" + "a" * 40
    assert wording.clipped("abcdefghijklmnop", 10) == "abcd…mnop"
    assert wording.clipped("株式会社東京銀行", 10) == "株式…銀行"


def record(name, source, target, weight):
    return TransferRecord(name, source, target, weight, None, 1, None, {})


def test_only_the_flows_that_carry_a_reason_are_telling():
    rows = [record("in", "a", "me", 6771), record("out", "me", "b", 6749)]
    rows += [record(f"small{n}", "me", f"shop{n}", 40) for n in range(8)]
    rows.append(record("elsewhere", "a", "b", 1e6))
    cited = {row.id: row for row in rows}
    reasons = [
        Reason("passed_through", "", 2.0, None, None, [], ["in", "out", "elsewhere"]),
        Reason("sent", "", 1.0, None, None, [], list(cited)[1:-1]),
        Reason("lowers", "", -5.0, None, None, [], ["small0"]),
    ]
    assert telling_flows("me", reasons, cited) == [("me", "b"), ("a", "me")]


ends = st.sampled_from([None, "a", "b", "c", "a long name " * 9])


@given(st.lists(st.tuples(ends, ends, st.none() | st.floats(0, 1e30)), min_size=1, max_size=90))
def test_a_sequence_keeps_the_order_and_stays_in_its_frame(rows):
    transfers = [record(f"{number:02}", *row) for number, row in enumerate(rows)]
    for chart in sequence_charts(transfers):
        arrows = [arrow for strip in chart.strips for arrow in strip.arrows]
        ids = [arrow.transfer_id for arrow in arrows]
        assert ids == sorted(ids) and len(ids) == min(len(rows), MOST_DRAWN)
        assert all(chart.left < arrow.x < chart.width for arrow in arrows)
