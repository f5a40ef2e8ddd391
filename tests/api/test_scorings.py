"""A day is added to a model's graph, and scored."""

from itertools import pairwise

import pytest

from oddnodes.errors import ConflictError
from oddnodes.service import catalogue, models, scorings
from oddnodes.service.specs import ScoringSpec, parse_model_spec
from tests.api.problems import detail_of
from tests.erasure.conftest import as_admin, finish, open_service, upload

PAYERS = [f"payer-{number}" for number in range(30)]
# Each payment goes through the collector and a mule, and comes back to its payer.
DAY = "txn_id,source,target,amount,time\n" + "".join(
    f"day-{number}-{hop},{source},{target},{9000 - hop},2025-03-01T1{hop}:{number:02}:00Z\n"
    for number, payer in enumerate(PAYERS)
    for hop, (source, target) in enumerate(pairwise([payer, "collector", f"mule-{number}", payer]))
)


@pytest.fixture(scope="module")
def model(server, payment_files):
    return server.fit(server.upload(payment_files["edges"]), alert_rate=0.05)


@pytest.fixture(scope="module")
def scoring(server, model):
    graph = server.upload(DAY, base=model["graph_id"])
    return server.create(
        "scorings", model_id=model["id"], graph_id=graph["id"], previous=model["id"]
    )


def call(server, scoring, nodes, **body):
    response = server.http.post(
        f"/v1/scorings/{scoring['id']}/score", json={"nodes": nodes, **body}
    )
    assert response.status_code == 200, response.text
    return response.json()


def test_a_new_alert_has_reasons_that_cite_the_days_transfers(server, model, scoring):
    (top,) = server.scores(scoring, limit=1, alert_change="new")
    assert top["node"] == "collector"
    answer = call(server, scoring, ["collector", "nobody"], explain=True)
    assert (answer["model_id"], answer["scoring_id"]) == (model["id"], scoring["id"])
    (row,) = answer["scores"]
    assert top.items() <= row.items() and answer["unknown"] == ["nobody"]
    cited = [transfer for reason in row["reasons"] for transfer in reason["transfers"]]
    assert cited and all(transfer.startswith("day-") for transfer in cited)
    page = server.http.get(f"/v1/scorings/{scoring['id']}/node", params={"id": "collector"}).text
    assert "Why it has this score" in page and "payer-" in page


def test_live_edges_lie_over_the_scored_graph(server, scoring):
    edge = {"source": "mule-0", "target": "payer-1", "weight": 350000, "time": "2025-03-01 13:00"}
    (stored,), (changed,) = (
        call(server, scoring, ["mule-0"], **body)["scores"] for body in ({}, {"edges": [edge]})
    )
    assert changed["score"] != stored["score"]
    assert changed["rank"] == 1 + sum(
        row["score"] > changed["score"] for row in server.scores(scoring)
    )
    (entry,) = server.get("/v1/audit", action="score", limit=1)["items"]
    assert entry["resource_id"] == scoring["id"]


def test_alerts_are_new_kept_or_dropped(server, model, scoring):
    def alerts(of):
        return {row["node"] for row in server.scores(of, alert=True)}

    back = server.create(
        "scorings", model_id=model["id"], graph_id=model["graph_id"], previous=scoring["id"]
    )
    before, now = alerts(model), alerts(scoring)
    for change, wanted in {
        "new": now - before,
        "kept": now & before,
        "dropped": before - now,
    }.items():
        assert {row["node"] for row in server.scores(scoring, alert_change=change)} == wanted
        assert scoring["alert_changes"][change] == len(wanted)
    assert (
        back["alert_changes"]["gone"]
        == len(now - {row["node"] for row in server.scores(model)})
        > 0
    )
    wrong = server.post(
        "scorings", model_id=model["id"], graph_id=model["graph_id"], previous="s_0"
    )
    assert "no scoring" in detail_of(wrong, 404)


def test_a_previous_scoring_is_needed_until_its_successor_is_ready(tmp_path):
    service = open_service(tmp_path)  # no worker, so jobs stay queued
    admin = as_admin(service)
    graph = finish(service, upload(service, "source,target\na,b\nb,c\nc,d\nb,d\n"))
    recipe = parse_model_spec({"graph_id": graph.id, "detector": "oddball"})
    model = finish(service, models.create(admin, recipe))

    def queue(previous):
        spec = ScoringSpec(model_id=model.id, graph_id=graph.id, previous=previous.id)
        return scorings.create(admin, spec)

    first = finish(service, queue(model))
    with pytest.raises(ConflictError, match=first.id):  # it was `previous`, and is still the model
        catalogue.delete(admin, "models", model.id)
    second = queue(first)
    with pytest.raises(ConflictError, match=second.id):
        catalogue.delete(admin, "scorings", first.id)
    finish(service, second)
    catalogue.delete(admin, "scorings", first.id)
    assert service.store.resources.find(id=first.id) is None


def test_a_report_leads_with_the_accounts_that_are_not_known(server, fusion):
    for query, is_known in (("", False), ("?show=known", True)):
        page = server.http.get(f"/v1/models/{fusion['id']}/report{query}").text
        first_heading = page.partition("<article>")[2].partition("</h3>")[0]
        assert f">{server.scores(fusion, limit=1, known=is_known)[0]['node']}<" in first_heading
    assert fusion["alerts"] - fusion["known_alerts"] == fusion["budget"]
