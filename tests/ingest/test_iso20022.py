import re

import pytest

from oddnodes.ingest.formats import iso20022
from tests.ingest.files import questions, read, refusal, transfers, zipped
from tests.ingest.messages import camt, detail, document, entry, money, pacs, payment, xml
from tests.ingest.test_history import add

ME, X, Y = "DE01", "FR02", "NL03"
NEW_YEAR = 1_735_689_600


@pytest.mark.parametrize("version", [2, 4, 8, 13])
def test_a_statement_of_any_version(version):
    name = "Nm" if version < 8 else "Pty/Nm"
    entries = [
        entry("100.000", "CRDT", detail(X, ME), version=version),
        entry(90, "DBIT", detail("", "12345"), version=version),
        entry(7, "CRDT", detail(parties=xml(f"Dbtr/{name}", "Zoë")), version=version),
        entry(3, "CRDT", detail(parties=xml(f"Cdtr/{name}", "Myself")), version=version),
        entry(2, "DBIT", version=version),
        entry(500, "DBIT", detail(ME, Y), status="PDNG", version=version),
    ]
    file = camt({ME: entries}, version)
    expected = [(X, ME, 100), (ME, "12345", 90), ("Zoë", ME, 7), (None, ME, 3), (ME, None, 2)]
    assert transfers(file) == expected
    graph, how = read(file)
    assert set(graph.transfers.time) == {NEW_YEAR}
    assert [how["edges"][key] for key in ("format", "failed_rows")] == ["camt.053", 1]


@pytest.mark.parametrize("share", [money, lambda amount: xml("AmtDtls/TxAmt", money(amount))])
def test_a_batch_is_split_and_still_adds_up(share):
    batch = [detail("", X, share(60)), detail("", Y, share(39.5))]
    file = camt({ME: [entry(100, "DBIT", *batch, more=xml("AcctSvcrRef", "r"))]})
    assert transfers(file) == [(ME, X, 60), (ME, Y, 39.5), (ME, None, 0.5)]
    ids = read(file)[0].transfers.ids
    assert [ids[number] for number in range(3)] == ["r/1", "r/2", "r/rest"]


def test_a_batch_may_net_or_give_no_amounts():
    netted = [detail("", X, money(60)), detail(Y, "", money(10), xml("CdtDbtInd", "CRDT"))]
    assert transfers(camt({ME: [entry(50, "DBIT", *netted)]})) == [(ME, X, 60), (Y, ME, 10)]
    bare = camt({ME: [entry(50, "DBIT", detail("", X), detail("", Y))]})
    assert transfers(bare) == [(ME, X, None), (ME, Y, None), (ME, None, 50)]


@pytest.mark.parametrize("parties", [(ME, X), (X, ME), ("", X)])
def test_a_reversal_moves_the_money_back(parties):
    reference = xml("Refs/TxId", "t1")
    back = entry(9, "CRDT", detail(*parties, reference), more=xml("RvslInd", "true"))
    file = camt({ME: [entry(9, "DBIT", detail(ME, X, reference)), back]})
    assert transfers(file) == [(ME, X, 9), (X, ME, 9)]
    assert not read(file)[1]["edges"]["transfer_id_ignored"]


@pytest.mark.parametrize("version", [2, 8])
def test_credit_transfers(version):
    file = pacs(payment(X, Y, 5, "t1", version=version), payment(Y, "77", 4, "t2"), version=version)
    assert transfers(file) == [(X, Y, 5), (Y, "77", 4)]
    found = read(file)[0].transfers
    assert (found.ids[1], found.time[1]) == ("t2", NEW_YEAR)


def test_one_number_at_two_banks():
    file = pacs(payment("77", "77", 5, "t1", banks=("AAAADEFFXXX", "BBBBDEFF")))
    asked = {field: values[0] for field, values in questions(file).items()}
    assert transfers(file, **asked) == [("AAAADEFF:77", "BBBBDEFF:77", 5)]


def test_several_messages_in_a_zip_count_each_payment_once():
    messages = {
        "me.xml": camt({ME: [entry(5, "DBIT", detail(ME, X))]}),
        "quiet.xml": camt({Y: []}, 8),
        "x.xml": camt({X: [entry(5, "CRDT", detail(ME, X), version=8)]}, 8),
        "y.xml": pacs(payment(X, Y, 4, "t1")),
    }
    assert transfers(zipped(messages)) == [(ME, X, 5), (X, Y, 4)]


def test_envelopes_prefixes_and_encodings():
    body = pacs(payment(X, Y, 4, "t1")).partition("\n")[2]
    prefixed = re.sub("<(/?)", r"<\1p:", body).replace("xmlns", "xmlns:p")
    wrapped = xml("Envelope", xml("AppHdr/BizMsgIdr", "1"), prefixed)
    assert transfers(wrapped) == transfers(wrapped.encode("utf-16")) == [(X, Y, 4)]


def test_entries_survive_the_cut_into_chunks_and_leave_the_tree(monkeypatch):
    sizes, take = [], iso20022._take_finished

    def watching(parent, is_open):
        sizes.append(len(parent))
        return take(parent, is_open)

    monkeypatch.setattr(iso20022, "_CHUNK", 97)
    monkeypatch.setattr(iso20022, "_take_finished", watching)
    entries = [entry(amount, "DBIT", detail(ME, X)) for amount in range(1, 41)]
    expected = [(own, X, amount) for own in (ME, Y) for amount in range(1, 41)]
    assert transfers(camt({ME: entries, Y: entries})) == expected
    assert max(sizes) < 5


@pytest.mark.parametrize(
    ("file", "expected"),
    [
        (document("camt.053", 2, "<BkToCstmrStmt/>"), "no entries"),
        (document("pain.001", 3, "<CstmrCdtTrfInitn/>"), "'Document', which holds 'CstmrCdtTrf"),
        ("<ledger>\n<row>1</row></ledger>", "root 'ledger'"),
        (camt({ME: [entry(1, "DBIT"), entry("1,5", "DBIT")]}), "entry 2: '1,5'"),
        (camt({ME: [entry("1e-999999", "DBIT")]}), "is no amount"),
        (camt({ME: [entry(1, "DBIT")] * 30})[:-30], "cut off"),
        (camt({ME: []}).replace("\n", '<!DOCTYPE d [<!ENTITY e "x">]>'), "DOCTYPE"),
    ],
    ids=range(7),
)
def test_faults_are_named(file, expected):
    assert expected in refusal(file)


def test_entry_references_may_start_again_in_each_statement():
    monday, tuesday = (
        camt({ME: [entry(day, "DBIT", detail(ME, X), date=f"2025-01-0{day}", more=first)]})
        for day in (6, 7)
        for first in [xml("NtryRef", "1")]
    )
    assert add(add(edges=monday), edges=tuesday).graph().weight.tolist() == [13]


def test_a_credit_transfer_and_its_entry_count_once():
    uetr = xml("UETR", "8a562c67-ca16-48ba-b074-65581be6f011")
    order = pacs(payment(ME, X, 5, "t1")).replace("</PmtId>", uetr + "</PmtId>")
    booked = entry(5, "DBIT", detail(ME, X, xml("Refs", uetr)), date="2025-01-01T09:30:00")
    assert transfers([order, camt({ME: [booked]})]) == [(ME, X, 5)]
