import httpx
import pandas as pd
import pytest

import oddnodes
from oddnodes import errors
from oddnodes.client import analyses, connection, filters, monitoring, resources
from tests.servers import KEY

EDGES = pd.DataFrame({"source": ["a", "b", "c"], "target": ["b", "c", "d"], "amount": [5, 4, 3]})


class Unreliable(httpx.HTTPTransport):
    """Reaches the server, but first loses or replaces as many answers as it has faults."""

    def __init__(self, *faults):
        super().__init__()
        self.faults = list(faults)

    def handle_request(self, request):
        answer = super().handle_request(request)
        if not self.faults:
            return answer
        answer.close()
        if isinstance(fault := self.faults.pop(0), Exception):
            raise fault
        return fault


@pytest.fixture
def pauses(monkeypatch):
    taken = []
    monkeypatch.setattr(connection, "sleep", taken.append)
    return taken


@pytest.fixture
def small_pages(monkeypatch):
    for module in (resources, analyses, monitoring):
        monkeypatch.setattr(module, "PAGE", 200)


def test_scores_and_reasons_are_the_servers(server, client, fusion, payments, tmp_path):
    expected = server.scores(fusion)
    assert client.scores(fusion["id"]).to_dicts() == expected
    assert len(client.scores(fusion["id"], alert=True)) == fusion["alerts"]
    node = expected[0]["node"]
    told = server.score(fusion["id"], [node], explain=True)["scores"][0]
    assert [vars(each) for each in client.explain(fusion["id"], node).reasons] == told["reasons"]
    scoring = client.score_graph(client.models.get(fusion["id"]), payments["id"])
    assert client.score(scoring, [node, "nobody"]).unknown == ["nobody"]
    lead = server.scores(fusion, limit=1, known=False)[0]["node"]
    assert lead in client.report(fusion["id"], tmp_path / "report.html").read_text()
    client.delete(scoring)


def test_comparisons_and_experiments(server, client, payments, small_pages):
    comparison = client.compare(payments["id"], period="month", measures=["degree"])
    rows = list(client.changes(comparison))
    assert [row.node for row in rows] == client.scores(comparison)["node"].to_list()
    assert len(rows) > 200 and rows[0].reasons
    started = client.experiment("nodes", trials=1, measures=["degree"], wait=False)
    assert "degree" in client.wait(started).results


def test_a_monitor_from_tables_to_a_decision(client, ledger, small_pages, tmp_path):
    past, future = ledger[: len(ledger) * 2 // 3], ledger[len(ledger) * 2 // 3 :]
    model = client.fit(client.upload(past, edge_label="label"), "timeline", trees=20)
    assert client.explain_transfer(model, client.transfers(model).id[0]).rank == 1
    monitor = client.start_monitor(model, cases_per_day=2)
    calls = future.rename(columns={"transfer_id": "id", "amount": "weight"})[:300]
    sent = client.send(monitor, calls.drop(columns=["type", "label"]))
    assert [row["id"] for row in sent] == list(map(str, calls.id))
    assert client.feed(monitor, future[300:], labels=[1000]).labels == 1
    kept = list(client.journal(monitor))
    assert len(kept) == len(future) and not any("." in (row.source or "") for row in kept)
    case = client.cases(monitor, status="open")[0]
    assert [row.id for row in client.case_transfers(case)] == case.transfers
    assert case.id in client.report(case, tmp_path / "case.html").read_text()
    with pytest.raises(errors.InvalidInputError, match="journal"):
        client.transfers(monitor)
    assert client.decide(case, "illicit", note="Reported.").decision.note == "Reported."
    assert client.case(case.id).status == "closed"
    assert client.set_model(monitor, model, cases_per_day=5).cases_per_day == 5
    assert client.upload(base=monitor).transactions == len(ledger)
    client.delete(monitor)


def test_listings_are_paged(server, client, monkeypatch):
    made = [client.upload(EDGES).id for _ in range(3)]
    monkeypatch.setattr(resources, "PAGE", 2)
    found = [job.id for job in client.jobs]
    assert found[:3] == made[::-1] and len(found) == server.get("/v1/jobs")["total"]


def test_problems_are_exceptions_with_their_type_and_questions(server, client):
    unclear = EDGES.rename(columns={"amount": "paid"}).assign(other=[1, 2, 2])
    assert not client.preview(unclear).ready
    for upload in (client.upload, lambda table: client.wait(client.upload(table, wait=False))):
        with pytest.raises(errors.InvalidInputError) as refusal:
            upload(unclear)
        assert refusal.value.type == "urn:oddnodes:invalid-input"
        assert "paid" in refusal.value.questions[0].values
    with pytest.raises(errors.NotFoundError, match="no model"):
        client.models.get("what?")
    with pytest.raises(errors.UnauthorizedError):
        list(oddnodes.Client(server.url, "wrong", trust_env=False).graphs)


def test_a_filter_that_the_server_would_ignore_is_refused(server, client, fusion, payments):
    with pytest.raises(errors.InvalidInputError, match=r"`alerts` is no filter.*alert, known"):
        client.scores(fusion["id"], alerts=True)
    with pytest.raises(errors.InvalidInputError, match="`alert` is no filter"):
        client.transfers(payments["id"], alert=True)
    routes = server.get("/openapi.json")["paths"]
    for part, kinds in filters.FILTERS.items():
        for kind, names in kinds.items():
            taken = {
                each["name"] for each in routes[f"/v1/{kind}/{{id}}/{part}"]["get"]["parameters"]
            }
            assert set(names) == taken - {"id", "offset", "limit", "format"}


def test_a_wrong_address_or_a_missing_key_is_named(server, client):
    with pytest.raises(errors.InvalidInputError, match="http://"):
        oddnodes.Client(server.url.removeprefix("http://"), KEY)
    with pytest.raises(errors.InvalidInputError, match="`key` is empty"):
        oddnodes.Client(server.url, None)
    with pytest.raises(errors.NotFoundError, match="no such address"):
        client.request("GET", "nothing")
    assert client.request("GET", "/v1/names").json() == server.get("/v1/names")


def test_a_lost_answer_creates_nothing_twice(server, pauses):
    jobs = server.get("/v1/jobs")["total"]
    transport = Unreliable(
        httpx.ReadError("lost"), httpx.Response(503, headers={"Retry-After": "7"})
    )
    client = oddnodes.Client(server.url, KEY, transport=transport)
    graph = client.upload(EDGES)
    assert graph.transactions == 3 and server.get("/v1/jobs")["total"] == jobs + 1
    assert len(pauses) == 2 and pauses[0] < 1 and pauses[1] == 7
    transport.faults.append(httpx.ReadError("lost"))
    client.delete(graph)
    assert server.get("/v1/jobs")["total"] == jobs


def test_retries_end(server, pauses):
    transport = Unreliable(*[httpx.ReadError("lost")] * 3)
    with pytest.raises(errors.UnreachableError):
        list(oddnodes.Client(server.url, KEY, retries=2, transport=transport).models)
    assert len(pauses) == 2
