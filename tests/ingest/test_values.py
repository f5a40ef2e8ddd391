from datetime import UTC, datetime

import pytest

from oddnodes.errors import InvalidInputError
from oddnodes.ingest.mapping import Mapping
from oddnodes.ingest.values.times import parse_time
from tests.ingest.files import read, refusal

DAY = datetime(2015, 3, 25, tzinfo=UTC).timestamp()
EVENING = DAY + 20 * 3600 + 30 * 60


def edges(column, values, separator=","):
    lines = [("from", "to", column), *((f"n{n:06}", "b", f'"{v}"') for n, v in enumerate(values))]
    return "\n".join(map(separator.join, lines))


@pytest.mark.parametrize(
    ("separator", "written", "expected"),
    [
        (";", ["1.234,50", "1.000", "7"], [1234.5, 1000, 7]),
        (";", ["1.234", "0.5"], [1.234, 0.5]),
        (";", ["1 234,5", "1\xa0000"], [1234.5, 1000]),
        (";", ["1'234.50"], [1234.5]),
        (",", ["1,234.50", "1,000"], [1234.5, 1000]),
        (",", ["12,34,567.5"], [1234567.5]),
        (",", ["12,5", "1,234"], [12.5, 1.234]),
        (",", ["1.234"], [1.234]),
        (",", ["5.6E7", "+.5", "1e-18"], [5.6e7, 0.5, 1e-18]),
        (",", ["$1,234.50", "-$2", "($3.00)", ""], [1234.5, 2, 3, 0]),
        (";", ["1.234,50 €", "\u22125 €"], [1234.5, 5]),
        (",", ["5 EUR", "6- EUR"], [5, 6]),
    ],
)
def test_amounts(separator, written, expected):
    graph, _ = read(edges("amount", written, separator), negatives="absolute")
    assert graph.amount.tolist() == expected


@pytest.mark.parametrize(
    ("separator", "written", "point", "comma"),
    [(";", "1.234", 1.234, 1234), (",", "1,234", 1234, 1.234), ("\t", "12,500", 12500, 12.5)],
)
def test_amounts_that_read_both_ways(separator, written, point, comma):
    file = edges("amount", ["5", written], separator)
    assert f"line 3: '{written}'" in refusal(file)
    assert "`decimal`" in refusal(file)
    assert read(file, decimal="point")[0].amount[1] == point
    assert read(file, decimal="comma")[0].amount[1] == comma


def test_a_late_row_settles_the_early_ones():
    assert read(edges("amount", ["1.234"] * 9000 + ["0,5"]))[0].amount[0] == 1234
    assert (
        read(edges("date", ["03/01/2015"] * 9000 + ["03/25/2015"]))[0].time[0] == DAY - 24 * 86400
    )


@pytest.mark.parametrize(
    "written", ["about 5", "5k", "5 mln", "€5", "1,5", "1.2.3", "1,23,4", "inf", "1e200", "(5"]
)
def test_what_is_no_amount(written):
    assert f"line 4: '{written}'" in refusal(edges("amount", ["2.5", "3.5", written]))


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ("2015-03-25", DAY),
        ("2015-03-25T20:30:00", EVENING),
        ("2015-03-25 20:30:00.250", EVENING + 0.25),
        ("2015-03-25T20:30:00Z", EVENING),
        ("2015-03-25T22:30:00+02:00", EVENING),
        ("2015-03-25 15:00 -0530", EVENING),
        ("2015-03-25 20:30:00 UTC", EVENING),
        ("2015/03/25 20:30", EVENING),
        ("2015-03", DAY - 24 * 86400),
        ("Mar 25, 2015", DAY),
        ("25 March 2015", DAY),
        ("25-Mar-15", DAY),
        ("Wed, 25 Mar 2015 20:30:00 GMT", EVENING),
        ("25.03.2015", DAY),
        ("25/03/15", DAY),
        ("3/25/2015 8:30 PM", EVENING),
        ("3/25/2015 12:00:00 AM", DAY),
        ("20150325", DAY),
        ("20150325203000", EVENING),
        (f"{EVENING:.0f}", EVENING),
        (f"{EVENING:.0f}000", EVENING),
        (f"{EVENING:.0f}000000000", EVENING),
    ],
)
def test_times(written, expected):
    graph, _ = read(edges("time", [written]))
    assert (graph.time.tolist(), graph.time_unit) == ([expected], "seconds")
    assert parse_time(written, "seconds") == expected


@pytest.mark.parametrize("numbers", [[1986, 2006], [0, 1.5], [-3, 30_000], [20240101, 20240199]])
def test_years_and_steps_stay_as_they_are(numbers):
    graph, _ = read(edges("time", numbers))
    assert (graph.time.tolist(), graph.time_unit) == (numbers, "steps")


def test_forms_of_dates_may_be_mixed():
    graph, _ = read(edges("time", ["2015-03-25", "2015-03-25 20:30", "25 Mar 2015"]))
    assert graph.time.tolist() == [DAY, EVENING, DAY]


def test_spreadsheet_days_and_a_separate_time_of_day():
    assert read(edges("date", [42088]))[0].time.tolist() == [DAY]
    assert read("from,to,date,time\na,b,25.03.2015,20:30")[0].time.tolist() == [EVENING]


def test_day_and_month_that_cannot_be_told_apart():
    file = edges("date", ["01/01/2015", "01/03/2015"])
    assert "line 3: '01/03/2015'" in refusal(file)
    assert "`date_order`" in refusal(file)
    assert "`date_order`" in refusal(edges("date", ["15-03-25"]))
    assert read(file, date_order="dmy")[0].time[1] == DAY - 24 * 86400
    assert read(file, date_order="mdy")[0].time[1] == DAY - 81 * 86400


@pytest.mark.parametrize(
    "written", ["2015-02-30", "03/25/2015", "2015-03-25 25:61", "2015-03-25 10:00 EST", "7", "soon"]
)
def test_what_is_no_time(written):
    assert f"line 4: '{written}'" in refusal(edges("time", ["25/03/2015", "26/03/2015", written]))


def test_single_times():
    assert parse_time(7, "steps") == parse_time("7", "steps") == parse_time(7, "seconds") == 7
    for value, unit in [
        ("2015-03-25", "steps"),
        ("01/02/2015", "seconds"),
        ("nan", "seconds"),
        ("\ud800", "seconds"),
        ("", "seconds"),
        (10**400, "seconds"),
    ]:
        with pytest.raises(InvalidInputError, match="`time`"):
            parse_time(value, unit)


def test_a_mapping_comes_from_a_form_and_survives_json():
    mapping = Mapping(directed="false", source="2+3", rates='{"EUR": 1.5}')
    assert (mapping.directed, mapping.rates) == (False, {"EUR": 1.5})
    assert Mapping(**mapping.model_dump(mode="json")) == mapping
    for rates in ("EUR=1", '{"EUR": NaN}', '{"EUR": 0}', "[1]"):
        with pytest.raises(ValueError, match="rates"):
            Mapping(rates=rates)
