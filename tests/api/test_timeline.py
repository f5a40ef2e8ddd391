from io import BytesIO

import polars as pl
import pytest

from oddnodes.core.experiments.bank import simulate_bank
from oddnodes.core.graph.tables import transfer_table
from tests.api.problems import detail_of

QUICK = {"detector": "timeline", "options": {"trees": 20}}


@pytest.fixture(scope="module")
def table():
    graph = simulate_bank(people=150, days=90).labelled("flags")
    return transfer_table(graph, graph.transfers.time_order())


@pytest.fixture(scope="module")
def past(server, table):
    return server.upload(table[:-1500].write_csv(), edge_label="flag")


@pytest.fixture(scope="module")
def model(server, past):
    return server.fit(past, **QUICK)


@pytest.fixture(scope="module")
def scoring(server, table, past, model):
    whole = server.upload(table[-1500:].write_csv(), base=past["id"])
    return server.create("scorings", model_id=model["id"], graph_id=whole["id"])


def test_a_model_leads_with_its_forward_test(server, model):
    metrics = model["metrics"]
    assert (model["supervision"], metrics["judged"]) == ("flags", "transfers")
    assert sum(period["nodes"] for period in metrics["backtest"]["periods"]) == metrics["nodes"]
    assert model["alerts"] - model["known_alerts"] == model["budget"]
    assert server.http.get(model["report"]).status_code == 200


def test_transfers_come_in_rank_order_and_by_filter(server, table, scoring):
    path = f"/v1/scorings/{scoring['id']}/transfers"
    whole = pl.read_parquet(BytesIO(server.http.get(path, params={"format": "parquet"}).content))
    assert whole["score"].is_sorted(descending=True)
    assert sorted(whole["id"]) == sorted(table["transfer_id"])
    node, since = whole["source"].drop_nulls()[0], table["time"][-1500]
    expected = whole.filter(
        (pl.col("source") == node) | (pl.col("target") == node), pl.col("time") >= since
    )
    page = server.get(path, node=node, since=since.isoformat(), limit=5)
    assert page["total"] == len(expected)
    assert [row["id"] for row in page["transfers"]] == expected["id"][:5].to_list()
    assert server.get(path, alert=True)["total"] == whole["alert"].sum() > 0
    assert scoring["metrics"]["nodes"] == (table["time"] > table["time"][-1501]).sum()


def test_an_accounts_reasons_are_those_of_its_best_transfer(server, model):
    path = f"/v1/models/{model['id']}/transfers"
    node = server.scores(model, 1)[0]["node"]
    [row] = server.score(model["id"], [node], explain=True)["scores"]
    own = server.get(path, node=node, limit=30)["transfers"]
    told = [server.get(f"{path}/{transfer['id']}")["reasons"] for transfer in own]
    assert [why["text"] for why in row["reasons"]] in [[why["text"] for why in of] for of in told]
    assert any(why["transfers"] and why["contribution"] > 0 for why in row["reasons"])


def test_live_edges_score_as_a_scoring_would_and_leave_no_trace(server, table, past, model):
    edges = [
        {"source": "desk", "target": "quiet", "weight": 9100 + 50 * n, "time": f"2031-01-{n:02}"}
        for n in range(1, 13)
    ]
    first, again = (server.score(model["id"], ["quiet"], edges=edges, explain=True) for _ in "12")
    assert first == again
    [row] = first["scores"]
    assert (row["alert"], row["reasons"][0]["code"]) == (True, "structuring")
    assert row["reasons"][0]["transfers"][:2] == ["edges[0]", "edges[1]"]
    day = pl.DataFrame(edges).with_columns(transfer_id=pl.col("time"), flag=0).write_csv()
    added = server.upload(day, base=past["id"])
    scoring = server.create("scorings", model_id=model["id"], graph_id=added["id"])
    stored = server.get(f"/v1/scorings/{scoring['id']}/transfers", node="quiet")["transfers"]
    assert row["score"] == pytest.approx(stored[0]["score"])


def test_it_is_the_default_only_for_enough_dated_transfers_without_labels(server, table):
    def detector(rows, **recipe):
        graph = server.upload(rows.drop("flag").write_csv())
        model = server.post("models", graph_id=graph["id"], wait=0, **recipe).json()
        server.http.delete(f"/v1/models/{model['id']}")
        return model["detector"]

    assert detector(table) == "timeline"
    assert detector(table[:500]) == detector(table, options={"trees": 20}) == "fusion"


def test_what_it_cannot_do_is_refused_by_name(server, fusion):
    assert "timeline" in detail_of(server.http.get(f"/v1/models/{fusion['id']}/transfers"), 422)
    steps = server.upload("source,target,amount,step\na,b,5,1\nb,c,4,2\n")["id"]
    assert "step_seconds" in detail_of(server.post("models", graph_id=steps, **QUICK), 422)
