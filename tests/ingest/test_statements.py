"""Statements: one account's view, in which credits must point inwards."""

import pytest

from tests.ingest.files import labels_of, pairs, questions, read, refusal, transfers
from tests.ingest.test_history import add
from tests.ingest.test_history import refusal as refusal_to_add

FLOWS = [("x", "me", 100), ("me", "y", 90)]
ENDS = {"source": "Account", "target": "Counterparty"}


def statement(header, credit, debit):
    return f"Account,Counterparty,{header}\nme,x,{credit}\nme,y,{debit}\n"


@pytest.mark.parametrize("ends", [{}, ENDS])
@pytest.mark.parametrize(
    ("header", "credit", "debit"),
    [
        ("Amount,CdtDbtInd", "100,CRDT", "90,DBIT"),
        ("Amount,D/C", "100,c", "90,D"),
        ("Amount,Dr/Cr", "100,Cr.", "90,Dr."),
        ("Amount,Type", "100,Credit", "-90,Debit"),
        ("Amount,Direction", "100,IN", "90,OUT"),
        ("Betrag,Soll/Haben", "100,H", "90,S"),
        ("Amount", "100.00 CR", "90.00 DR"),
        ("Amount", "100Cr", "90"),
        ("Amount", "100", "Dr 90"),
        ("Debit,Credit", ",100", "90,"),
        ("Paid out (GBP),Paid in (GBP),Balance", "0,100,100", "-90,0,10"),
        ("Débit,Crédit", ",100", "90,"),
        ("Importe,Tipo", "100,Haber", "90,Debe"),
        ("Withdrawal Amt.,Deposit Amt.", "-,100", "90,-"),
    ],
)
def test_credits_point_inwards(header, credit, debit, ends):
    assert transfers(statement(header, credit, debit), **ends) == FLOWS


@pytest.mark.parametrize(
    ("header", "credit", "debit", "field", "value"),
    [
        ("Amount", "100", "-90", "direction", "sign"),
        ("Amount", "+100", "(90)", "direction", "sign"),
        ("Amount,Kind", "100,C", "90,D", "direction", "Kind"),
        ("Amount,Kind", "100,ACH_CREDIT", "90,DEBIT_CARD", "direction", "Kind=ACH_CREDIT"),
        ("Amount,is_credit", "100,true", "90,false", "direction", "is_credit=true"),
        ("Amount,Kind", "100,deposit", "-90,fee", "direction", "sign"),
    ],
)
@pytest.mark.parametrize("negatives", [None, "absolute"])
def test_a_doubtful_side_is_asked_about(header, credit, debit, field, value, negatives):
    file = statement(header, credit, debit)
    assert questions(file, negatives=negatives)[field][0] == value
    assert transfers(file, **{field: value}) == FLOWS


def test_an_indicator_with_values_of_its_own():
    file = statement("Amount,DrCr", "100,2", "90,1")
    assert "DrCr=2" in questions(file, direction="DrCr")["direction"]
    assert transfers(file, direction="DrCr=2") == FLOWS
    assert transfers(file, direction="none") == [("me", "x", 100), ("me", "y", 90)]


def test_a_statement_without_a_header():
    assert transfers("me,x,100,C\nme,y,90,D\n", direction="4") == FLOWS


def test_two_columns_by_any_name():
    file = statement("A,B", ",100", "90,")
    assert transfers(file, debit="A", credit="B") == FLOWS
    assert "`credit`" in refusal(file, debit="A")
    assert transfers(statement("Debit,Credit", ",100", "90,"), weight="Debit+Credit") == FLOWS
    assert "line 4" in refusal(statement("Debit,Credit", ",100", "90,") + "me,z,90,100\n")


def test_a_sign_against_its_side_is_a_correction():
    file = statement("Amount,CdtDbtInd", "100,CRDT", "90,DBIT") + "me,y,5,DBIT\nme,y,-20,DBIT\n"
    assert "negatives" in questions(file)
    assert read(file, negatives="net")[0].weight.tolist() == [75, 100]


def test_a_statement_is_not_taken_for_an_edge_list():
    assert questions(statement("Amount", "100", "90")) == {"direction": ["none"]}
    renamed = "source,target,amount,CdtDbtInd\nme,x,100,CRDT\nme,y,90,DBIT\n"
    assert questions(renamed) == {"direction": ["CdtDbtInd", "none"]}
    renamed = "source,target,debit,credit\nme,x,,100\nme,y,90,\n"
    assert questions(renamed) == {"debit": ["debit"], "credit": ["credit"]}


def test_named_ends_and_kinds_of_card_turn_nothing():
    assert transfers("from,to,amount,direction\na,b,5,IN\nb,c,4,OUT")[0] == ("a", "b", 5)
    cards = "customer,shop,amount,card_type\na,b,5,credit\na,c,4,debit"
    assert transfers(cards, source="customer", target="shop")[0] == ("a", "b", 5)


def test_a_statement_without_an_account_column():
    file = "Date;Payee;Money out;Money in\n2024-01-01;;;\n2024-01-01;x;;100\n2024-01-02;y;90;\n"
    assert "`account`" in refusal(file)
    assert transfers(file, account="me") == FLOWS


def test_a_payment_in_both_accounts_statements_counts_once():
    file = "Account,Counterparty,Amount,Bad\na,b,-5,0\na,b,-5,0\nb,a,5,1\nb,a,5,0\nb,c,5,0\n"
    assert transfers(file, direction="sign") == [("a", "b", 5), ("a", "b", 5), ("c", "b", 5)]
    graph, how = read(file, direction="sign", edge_label="Bad")
    assert (how["edges"]["mirrored_rows"], labels_of(graph)) == (2, {"a": 1, "b": 1, "c": 0})


def test_a_base_hands_its_direction_only_to_statements():
    base = add(edges=statement("Amount", "100", "-90"), direction="sign")
    day = add(base, edges=statement("Amount", "1", "-2"))
    day = add(day, edges="from,to,amount\nme,y,3")
    assert pairs(day.graph()) == {("x", "me"): (101, 2), ("me", "y"): (95, 3)}


def test_berka():
    file = (
        "trans_id;account_id;date;type;operation;amount;balance;bank;account\n"
        '1;7;930101;"PRIJEM";"VKLAD";700.00;700.00;;\n'
        '2;7;930215;"VYDAJ";"PREVOD NA UCET";250.00;450.00;"AB";"123"\n'
    )
    mapping = {"source": "account_id", "target": "bank+account"}
    assert questions(file, **mapping) == {"direction": ["type", "none"]}
    assert transfers(file, **mapping, direction="type") == [(None, "7", 700), ("7", "AB:123", 250)]
    assert read(file, **mapping, direction="type")[0].transfers.time[0] == 725_846_400


def test_venmo():
    file = (
        "Account Statement - (@me) ,,,,,,,,,,,,\nAccount Activity,,,,,,,,,,,,\n"
        ",ID,Datetime,Type,Status,From,To,Amount (total),Amount (fee),Funding Source,Destination,"
        "Beginning Balance,Disclaimer\n,,,,,,,,,,,$0.00,\n"
        ",1,2024-01-01T10:00:00,Payment,Complete,Ann,Me,+ $20.00,,,Venmo balance,,\n"
        ",2,2024-01-02T10:00:00,Charge,Complete,Me,Bo,+ $5.50,,,Venmo balance,,\n"
        ",3,2024-01-03T10:00:00,Payment,Cancelled,Me,Cy,- $1.00,,Visa,,,\n"
        ",4,2024-01-04T10:00:00,Standard Transfer,Issued,,,- $25.00,,,Bank *1,,\n"
        ',,,,,,,,,,,,"In case of errors,\n call us"\n'
    )
    assert transfers(file) == [("Ann", "Me", 20), ("Bo", "Me", 5.5), ("Me", None, 25)]


@pytest.mark.parametrize(
    ("header", "credit", "debit"),
    [
        ("Account,Counterparty,Amount,Art", "E", "A"),
        ("Account,Counterparty,Amount,Art", "Tulo", "Meno"),
        ("Cuenta,Nombre,Amount,Art", "2", "1"),
        ("Tili,Saaja,Amount,Art,Saldo", "Tulo,100", "Meno,10"),
    ],
)
def test_an_unknown_indicator_is_asked_about_though_the_ends_are_named(header, credit, debit):
    file = f"{header}\nme,x,100,{credit}\nme,y,90,{debit}\n"
    answer = "Art=" + credit.split(",")[0]
    assert answer in questions(file, source="1", target="2")["direction"]
    assert transfers(file, source="1", target="2", direction=answer) == FLOWS


def test_other_columns_with_two_values_are_no_indicators():
    file = statement("Amount,channel,checked,is_fraud", "100,web,1,0", "90,app,0,1")
    assert transfers(file, **ENDS) == [("me", "x", 100), ("me", "y", 90)]


@pytest.mark.parametrize(
    ("debits", "credits", "expected"),
    [
        ([3], [6], [3]),
        ([3], [10], [3, 10]),
        ([8, 15], [2, 9], [8, 15, 2]),
        (range(1, 10), range(2, 11), range(1, 10)),
    ],
    ids=["over a weekend", "a week apart", "weekly", "daily"],
)
def test_a_payment_booked_on_two_days_counts_once(debits, credits, expected):
    file = "Account,Counterparty,Amount,Date\n"
    file += "".join(f"a,b,-5,2025-01-{day:02}\n" for day in debits)
    file += "".join(f"b,a,5,2025-01-{day:02}\n" for day in credits)
    times = read(file, direction="sign")[0].transfers.time
    assert sorted((times - 1_735_689_600) / 86400 + 1) == sorted(expected)


def test_the_next_statement_is_not_taken_for_the_same_accounts():
    base = add(edges="Payee,Amount\nx,100", account="me", direction="sign")
    assert "`account`" in refusal_to_add(base, edges="Payee,Amount\ny,-90")
    both = add(base, edges="Payee,Amount\ny,-90", account="you")
    assert set(pairs(both.graph())) == {("x", "me"), ("you", "y")}


def test_a_credit_in_the_next_days_file_repeats_the_debit_with_its_id():
    header = "txn_id,Account,Counterparty,Amount,Dr/Cr,Date,Type\n"
    base = add(edges=header + "t1,a,b,5,D,2025-01-03,wire\nt2,a,,7,D,2025-01-03,atm")
    monday = add(base, edges=header + "t1,b,a,5,C,2025-01-06,got")
    assert monday.header.totals.weight == 12
    for row, field in [
        ("t1,b,a,5,C,2025-01-13,wire", "'time'"),
        ("t1,b,a,6,C,2025-01-06,got", "'amount'"),
        ("t2,a,,7,D,2025-01-04,atm", "'time'"),
    ]:
        assert field in refusal_to_add(base, edges=header + row)


def test_a_balance_is_no_counterparty():
    file = statement("Debit,Credit,Balance", ",100,100", "90,,10")
    assert transfers(file + "me,Closing balance,,,10") == FLOWS
    assert "line 4" in refusal(file + "me,Balance carried forward,,10,10")


@pytest.mark.parametrize(
    ("name", "day"), [("Buchungstag", "15.01.25"), ("Datum", "15-01-25"), ("POST_DT", "15-JAN-25")]
)
def test_dates_with_short_years_are_not_dropped(name, day):
    graph, _ = read(f"from,to,{name}\na,b,{day}", date_order="dmy")
    assert graph.transfers.time.tolist() == [1736899200]


def test_the_currency_of_a_foreign_amount_does_not_convert_the_booked_one():
    file = "from,to,Amount,Foreign amount,Foreign currency\na,b,9,10,USD\na,c,12,10,GBP"
    assert transfers(file, weight="Amount") == [("a", "b", 9), ("a", "c", 12)]
    assert "rates" in questions(file, weight="Foreign amount")


@pytest.mark.parametrize("header", ["TimeZone", "Time Zone"])
def test_a_zone_column_moves_the_times_that_have_no_zone(header):
    def export(*clocks):
        rows = "".join(f"a,b,5,1970-01-02,{clock}\n" for clock in clocks)
        return f"From,To,Amount,Date,Time,{header}\n{rows}"

    def hours(*clocks, **fields):
        return (read(export(*clocks), **fields)[0].transfers.time / 3600 - 24).tolist()

    assert hours("10:00:00,-08:00", "10:00,GMT+0530", "10:00,UTC", "10:00,") == [18, 4.5, 10, 10]
    assert hours("10:00:00,+01:00", time="Date+Time") == [9]
    assert hours("10:00:00+02:00,PST", "10:00:00Z,+01:00", ",PST") == [8, 10, 0]
    assert questions(export("10:00:00,PST")) == {"time_zone": ["none"]}
    assert hours("10:00:00,PST", time_zone="none") == [10]
