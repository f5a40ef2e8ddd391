"""Reasons as a caller gets them, against the files that were uploaded."""

import pytest

from tests.core.reasons import bank
from tests.core.reasons.checking import check
from tests.core.reasons.oracle import Row


@pytest.fixture(scope="module")
def model(server):
    upload = {part: file for part, file in bank.upload().items() if part != "labels"}
    return server.fit(server.upload(**upload), alert_rate=0.5)


def test_stored_and_live_reasons_are_those_of_the_files(server, model):
    edges = [edge._asdict() for edge in bank.CALL.edges]
    for call, body in ((None, {}), (bank.CALL, {"edges": edges, "features": bank.CALL.features})):
        oracle = bank.oracle(call=call)
        nodes = ["acct-01", "acct-04", "acct-10", "acct-99" if call else "acct-00"]
        for row in server.score(model["id"], nodes, explain=True, **body)["scores"]:
            assert row["reasons"]
            for reason in row["reasons"]:
                check(oracle, row["node"], reason)


def test_the_alert_that_a_new_day_causes_cites_that_day(server, model):
    day = [
        Row(
            f"day-{place}", payer, "acct-20", 9400 + place, bank.START + 240 * bank.DAY + 60 * place
        )
        for place, payer in enumerate(bank.ACCOUNTS[:19])
    ]
    graph = server.upload(bank.edges_file(day), base=model["graph_id"])
    scoring = server.create("scorings", model_id=model["id"], graph_id=graph["id"])
    call = {"nodes": ["acct-20"], "explain": True}
    (row,) = server.http.post(f"/v1/scorings/{scoring['id']}/score", json=call).json()["scores"]
    oracle = bank.oracle(bank.ROWS + day)
    for reason in row["reasons"]:
        check(oracle, "acct-20", reason)
    assert row["alert"] and not server.score(model["id"], ["acct-20"])["scores"][0]["alert"]
    assert any(set(reason["transfers"]) == {each.id for each in day} for reason in row["reasons"])
