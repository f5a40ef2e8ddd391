import polars as pl
import pytest

from tests.monitoring.conftest import QUICK, deposits, transfer
from tests.monitors import Monitor, as_file


@pytest.fixture(scope="module")
def quiet(past):
    """An account that has only ever been paid small sums, and is in no scheme."""
    ends = past.unpivot(["source", "target"], index=["amount", "label"], value_name="account")
    accounts = ends.group_by("account").agg(pl.max("amount", "label"), transfers=pl.len())
    return accounts.filter(label=0).sort("amount", "account").row(0, named=True)


@pytest.mark.parametrize("model", ["flagged", "unlabelled"])
def test_twelve_deposits_make_one_case_that_stays_closed(request, server, model, quiet):
    monitor, account = (
        Monitor(server, model_id=request.getfixturevalue(model)["id"]),
        quiet["account"],
    )
    answers = [monitor.send([one])[0] for one in deposits(account)]
    (case,) = monitor.cases()
    assert answers[-1]["case_id"] == case["id"]
    assert (case["pattern"], case["total_weight"]) == ("structuring", 113_820)
    assert case["transfers"] == [one["id"] for one in deposits(account)]
    assert case["summary"].startswith(
        f"{account} received 12 deposits of 9,100 to 9,870, totalling 113,820, between 1 and 12"
        f" March 2025. Each is just under 10,000. Before that, {account} had {quiet['transfers']} "
    )

    closed = monitor.decide(case["id"], "illicit", note="Reported.").json()
    assert (closed["status"], closed["decision"]["accounts"]) == ("closed", [account])
    assert closed["decision"]["known_at"] == "2025-03-12T10:00:00Z"
    monitor.send(deposits(account))
    monitor.send(
        [transfer("lunch", account, "cafe", 14, 12), transfer("pay", "firm", account, 2100, 13)]
    )
    assert monitor.cases() == [closed]

    monitor.send(deposits(account, 20))
    (new,) = monitor.cases(status="open")
    assert new["previous_case_id"] == case["id"]
    assert set(new["transfers"]) >= {one["id"] for one in deposits(account, 20)}
    assert monitor.cases(since="2025-03-15") == [new]


def test_merged_cases_lead_to_the_oldest(server, monitor):
    older, newer = (
        monitor.send(deposits(name, day))[-1]["case_id"] for name, day in (("a", 0), ("b", 12))
    )
    assert older != newer
    monitor.send([transfer("bridge", "a", "b", 9800, 24)])
    (case,) = monitor.cases()
    assert (case["id"], case["merged_case_ids"], len(case["transfers"])) == (older, [newer], 25)
    assert server.get(f"/v1/cases/{newer}") == case
    cited = server.get(f"/v1/cases/{newer}/transfers")["items"]
    assert sum(one["weight"] for one in cited) == case["total_weight"]


def test_a_decision_becomes_dated_labels_of_the_named_accounts(server, unlabelled):
    monitor = Monitor(server, model_id=unlabelled["id"])
    case = monitor.send([one | {"source": "payer"} for one in deposits("mule")])[-1]["case_id"]
    assert monitor.decide(case, "illicit", accounts=["nobody"]).status_code == 422
    assert monitor.decide(case, "illicit", transfers_seen=3).status_code == 409
    for _ in range(2):
        assert monitor.decide(case, "illicit", accounts=["mule"]).status_code == 200
    assert monitor.decide(case, "licit").status_code == 409

    graph = server.upload(base=monitor.id)
    assert (graph["labelled"], graph["positives"]) == (1, 1)
    assert server.get(f"/v1/graphs/{graph['id']}/transfers/mule-11")["flag"] == 1

    before, after = (server.upload(base=monitor.id, until=f"2025-03-{day}") for day in (10, 20))
    assert server.get(f"/v1/graphs/{before['id']}/transfers/mule-0")["flag"] is None
    assert server.get(f"/v1/graphs/{after['id']}/transfers/mule-0")["flag"] == 1
    assert (before["positives"], after["positives"]) == (0, 1)


def test_accounts_can_be_given_owners_and_listed_as_own(server, past):
    accounts = past["target"].drop_nulls().unique().sort()
    features = pl.DataFrame({"account": accounts, "owner": accounts, "age": 3}).write_csv()
    graph = server.upload(as_file(past), features=features, customer="owner", external="unlisted")
    monitor = Monitor(server, model_id=server.fit(graph, **QUICK)["id"])
    assert not any(row["alert"] for row in monitor.send(deposits("elsewhere")))

    assert (
        monitor.post("accounts", accounts=[{"node": "a", "features": {"size": 1}}]).status_code
        == 422
    )
    owned = [{"node": "a", "customer": "Ann", "features": {"age": 40}}]
    assert monitor.post("accounts", accounts=owned).status_code == 200
    assert (
        monitor.post_file("accounts", "features", "account,owner,age\nb,Ann,40\n").status_code
        == 201
    )
    assert not any(
        row["alert"] for row in monitor.send([one | {"source": "a"} for one in deposits("b", 12)])
    )
    monitor.send(deposits("a", 60))
    (case,) = monitor.cases()
    assert case["accounts"][0] == {
        "node": "a",
        "role": "collector",
        "customer": "Ann",
        "external": False,
    }


def test_a_models_cases_follow_the_budget_and_find_its_rings(server, flagged, past):
    path = f"/v1/models/{flagged['id']}/cases"
    assert server.get(path, cases_per_day=0.5)["total"] == pytest.approx(20, abs=2)
    best = server.get(path, cases_per_day=0.5, limit=1)["items"][0]
    cited = past.filter(pl.col("transfer_id").is_in(best["transfers"]))
    assert cited["label"].max() == 1
    assert best["total_weight"] == pytest.approx(cited["amount"].sum())
    assert server.get(f"/v1/cases/{best['id']}") == best
    decision = server.http.post(f"/v1/cases/{best['id']}/decision", json={"outcome": "licit"})
    assert decision.status_code == 409


def test_metrics_give_rate_lag_open_cases_and_drift(server, monitor, feed):
    monitor.send([row | {"weight": row["weight"] * 100} for row in feed[:300]])
    label = f'monitor="{monitor.id}"'
    lines = (
        line.split() for line in server.http.get("/metrics").text.splitlines() if label in line
    )
    metrics = {
        name.replace(label, "").removeprefix("oddnodes_monitor_"): float(value)
        for name, value in lines
    }
    assert metrics["transfers_total{}"] == 300
    assert metrics["open_cases{}"] == len(monitor.cases())
    assert metrics["lag_seconds{}"] > 86400
    assert metrics['drift{,of="weight"}'] > 1
