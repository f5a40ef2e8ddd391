import pytest
from hypothesis import given
from hypothesis import strategies as st

from oddnodes.reports import wording
from oddnodes.reports.charts import axes
from oddnodes.reports.charts.plot import Plot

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
    assert wording.clipped("0x" + "a" * 40) == "0x" + "a" * 40
    assert wording.clipped("abcdefghijklmnop", 10) == "abcd…mnop"
    assert wording.clipped("株式会社東京銀行", 10) == "株式…銀行"
