"""Every route of the OpenAPI document, with each role. A new route needs a line in `ROUTES`."""

import re
from typing import NamedTuple

import pytest

from oddnodes.core.reasons.codes import rests_on_labels
from oddnodes.service import keys
from oddnodes.service.access import Role
from oddnodes.service.context import Service
from oddnodes.settings import Settings
from oddnodes.store.store import Store
from tests.reports.pages import Page

ACCOUNT = re.compile(r"acct-\d+")
ROLES = ["score", "analyst", "admin"]


class Route(NamedTuple):
    least_role: str | None
    action: str | None = None  # of its audit entry; without one, its answer may name no account


def routes(least_role, action, *operations):
    return dict.fromkeys(operations, Route(least_role, action))


SCORED = ("models", "scorings")
KINDS = (
    "graphs",
    *SCORED,
    "comparisons",
    "experiments",
    "monitors",
    "feeds",
    "changeovers",
    "erasures",
)

# In an order in which they can run.
ROUTES = {
    **routes(None, None, "GET /health", "GET /ready"),
    **routes("score", None, "GET /metrics", "GET /v1/names"),
    **routes("score", "read_audit", "GET /v1/audit"),
    **routes("score", "score", *(f"POST /v1/{kind}/{{id}}/score" for kind in SCORED)),
    **routes("score", "score", "POST /v1/monitors/{id}/transfers"),
    **routes("analyst", None, "GET /", "GET /v1/jobs", "GET /v1/jobs/{id}"),
    **routes("analyst", None, *(f"GET /v1/{kind}{end}" for kind in KINDS for end in ("", "/{id}"))),
    **routes(
        "analyst",
        "read",
        *(f"GET /v1/{kind}/{{id}}/report" for kind in (*KINDS[:6], "cases")),
        *(f"GET /v1/{kind}/{{id}}/{end}" for kind in KINDS[:3] for end in ("node", "transfer")),
        "GET /search",
        *(
            f"GET /v1/{kind}/{{id}}/{part}"
            for kind in ("graphs", *SCORED, "monitors")
            for part in ("transfers", "transfers/{transfer_id}")
        ),
        *(f"GET /v1/{kind}/{{id}}/{end}" for kind in SCORED for end in ("scores", "cases")),
        "GET /v1/graphs/{id}/statistics",
        "GET /v1/graphs/{id}/edges",
        "GET /v1/comparisons/{id}/scores",
        "GET /v1/experiments/{id}/trials/{n}/{part}",
        "GET /v1/monitors/{id}/cases",
        "GET /v1/monitors/{id}/challenger",
        "GET /v1/cases/{id}",
        "GET /v1/cases/{id}/transfers",
    ),
    **routes("analyst", "labels", "POST /v1/monitors/{id}/labels"),
    **routes("analyst", "decide", "POST /v1/cases/{id}/report", "POST /v1/cases/{id}/decision"),
    **routes("admin", "read", "POST /v1/graphs/preview"),
    **routes("admin", "accounts", "POST /v1/monitors/{id}/accounts"),
    **routes("admin", "name", "PUT /v1/names/{name}"),
    **routes("admin", "unname", "DELETE /v1/names/{name}"),
    **routes(
        "admin", "webhook", *(f"{verb} /v1/monitors/{{id}}/webhook" for verb in ("PUT", "DELETE"))
    ),
    **routes("admin", "withdraw_challenger", "DELETE /v1/monitors/{id}/challenger"),
    **routes(
        "admin", "create", *(f"PUT /v1/monitors/{{id}}/{end}" for end in ("model", "challenger"))
    ),
    **routes("admin", "create", *(f"POST /v1/{kind}" for kind in KINDS[:6])),
    **routes("admin", "hold", "PUT /v1/holds/{name}"),
    **routes("admin", "read", "GET /v1/holds"),
    **routes("admin", "lift", "DELETE /v1/holds/{name}"),
    **routes("admin", "create", "POST /v1/erasures"),
    **routes("admin", "cancelled", "POST /v1/jobs/{id}/cancel"),
    **routes("admin", "delete", *(f"DELETE /v1/{kind}/{{id}}" for kind in reversed(KINDS))),
}


def edge_list(rows):
    return "transfer_id,source,target,amount,time\n" + "".join(
        f"t{n},acct-{n % 40},acct-{(n * n // 7 + 1) % 41},{20 + n * 37 % 300},"
        f"2025-0{1 + n // 140}-{1 + n % 140 // 5:02}T1{n % 5}:00:00Z\n"
        for n in rows
    )


class World:
    """One resource of each kind, and the request that suits each route."""

    def __init__(self, server):
        self.server, self.forms = server, {}
        graph = server.upload(edge_list(range(280)))
        timeline = {"detector": "timeline", "options": {"trees": 10}}
        model, challenger = (server.fit(graph, **timeline, seed=seed)["id"] for seed in (0, 1))
        self.bodies = {
            "models": {"graph_id": graph["id"], "detector": "oddball"},
            "scorings": {"model_id": model, "graph_id": graph["id"]},
            "comparisons": {"graph_id": graph["id"], "period": "month"},
            "experiments": {"scenario": "links", "trials": 1, "graph_id": graph["id"]},
            "monitors": {"model_id": model},
        }
        self.ids = {"graphs": graph["id"], "jobs": graph["id"], "models": model} | {
            kind: server.create(kind, **self.bodies[kind])["id"] for kind in KINDS[2:6]
        }
        self.other_model = {"model_id": challenger}
        monitor = f"/v1/monitors/{self.ids['monitors']}"
        server.http.put(f"{monitor}/challenger?wait=600", json=self.other_model).raise_for_status()
        server.http.post(
            f"{monitor}/transfers?wait=600", files={"edges": edge_list(range(280, 285))}
        ).raise_for_status()
        deposits = [
            {"id": f"d{n}", "target": f"acct-{90 + n % 2}", "weight": 9500 + n}
            | {"time": f"2025-03-03T{n:02}:00:00Z"}
            for n in range(24)
        ]
        sent = server.http.post(f"{monitor}/transfers", json={"transfers": deposits}).json()
        self.open_cases = [row["case_id"] for row in sent["scores"][-2:]]
        server.create("erasures", nodes=["in-no-graph"])
        self.ids |= {kind: server.get(f"/v1/{kind}")["items"][0]["id"] for kind in KINDS[6:]}

    def request(self, client, operation, role):
        method, template = operation.split()
        kind, last = (template.split("/") + [""] * 2)[2], template.rpartition("/")[2]
        ids = self.ids | {"cases": self.open_cases[role == "admin"]}
        if role == "admin" and last == "cancel":
            ids["jobs"] = self.server.post("experiments", wait=0, scenario="mixed", trials=5000)
            ids["jobs"] = ids["jobs"].json()["id"]
        if role == "admin" and (method, last) == ("DELETE", "{id}"):
            self._delete_what_was_made_after(ids[kind], kind)
        path = template.format(id=ids.get(kind), name="walked", transfer_id="t0", n=0, part="after")
        if (method, last) == ("POST", "report"):
            return client.post(path, data=self.forms[role] | {"outcome": "illicit"})
        query = {
            "node": {"id": "acct-1"},
            "transfer": {"id": "t0"},
            "search": {"q": "acct-1", "within": ids["monitors"]},
        }.get(last, {} if method == "GET" else {"wait": 600})
        body = (
            self._body("holds" if kind == "holds" else last, role)
            if method in ("POST", "PUT")
            else {}
        )
        response = client.request(method, path, params=query, **body)
        if (kind, last) == ("cases", "report"):
            self.forms[role] = Page(response.text).fields
        return response

    def _body(self, last, role):
        if last in ("graphs", "preview"):
            edges = {"edges": edge_list(range(300, 305))}
            return {"files": edges, "data": {"base": self.ids["graphs"]}}
        transfer = {"id": role, "source": "acct-1", "target": "acct-2", "weight": 5}
        bodies = self.bodies | {
            "score": {"nodes": ["acct-1"], "explain": True},
            "transfers": {"transfers": [transfer | {"time": "2025-03-04T00:00:00Z"}]},
            "labels": {"labels": [{"node": "acct-3"}]},
            "accounts": {"accounts": [{"node": "acct-3", "customer": "c"}]},
            "decision": {"outcome": "illicit"},
            "webhook": {"url": "https://hooks.invalid/cases"},
            "{name}": self.other_model,
            "model": self.other_model,
            "challenger": {"model_id": self.ids["models"]},
            "holds": {"nodes": ["acct-3"]},
            "erasures": {"nodes": ["in-no-graph"]},
            "cancel": None,
        }
        return {"json": bodies[last]}

    def _delete_what_was_made_after(self, resource_id, kind):
        """Resources that depend on it."""
        if kind in ("graphs", "models"):
            for job in self.server.get("/v1/jobs", limit=1000)["items"]:
                if job["id"] == resource_id:
                    break
                self.server.http.delete(f"/v1/{job['kind']}/{job['id']}")


@pytest.fixture(scope="module")
def clients(server):
    settings = Settings(data_dir=server.folder / "data", database_url=None)
    service = Service(settings, Store(settings))
    return {role: server.client(keys.add(service, f"{role}-role", Role(role))) for role in ROLES}


@pytest.fixture(scope="module")
def fusion(server, payment_files):
    """Fitted with a third of the accounts unlabelled."""
    rows = payment_files["labels"].read_text().splitlines()
    labels = "\n".join(row for number, row in enumerate(rows) if number % 3 != 1)
    return server.fit(server.upload(payment_files["edges"], labels=labels), options={"trees": 20})


def test_every_route_is_listed(server):
    paths = server.get("/openapi.json")["paths"]
    assert {f"{method.upper()} {path}" for path in paths for method in paths[path]} == set(ROUTES)


def test_each_role_gets_what_it_may_and_leaves_its_audit_entry(server, clients):
    def trail(role):
        return server.get("/v1/audit", key=f"{role}-role", limit=1)

    world, found, expected = World(server), {}, {}
    for operation, (least_role, action) in ROUTES.items():
        for role in ROLES:
            before = trail(role)["total"]
            response = world.request(clients[role], operation, role)
            after = trail(role)
            actions = [entry["action"] for entry in after["items"]] * (after["total"] - before)
            allowed = ROLES.index(role) >= ROLES.index(least_role or "score")
            status = response.status_code if response.is_error else "served"
            found[operation, role] = (status, actions)
            expected[operation, role] = (
                ("served", [action] if action else []) if allowed else (403, [])
            )
            assert actions or not ACCOUNT.search(response.text), (operation, role)
    assert {call: seen for call, seen in found.items() if seen != expected[call]} == {}


@pytest.mark.parametrize("live", [False, True], ids=["stored", "with a new edge"])
def test_a_score_key_cannot_tell_who_is_labelled(server, clients, fusion, live):
    table = server.scores(fusion)
    by_label = [[row["node"] for row in table if row["label"] == label] for label in (1, 0, None)]
    assert all(by_label)
    nodes = [node for group in by_label for node in group[:10]]
    edges = [{"source": node, "target": "new", "weight": 5} for node in nodes] if live else []
    call = {"nodes": nodes, "explain": True, "edges": edges}
    told, hidden = (
        clients[role].post(f"/v1/models/{fusion['id']}/score", json=call).json()["scores"]
        for role in ("analyst", "score")
    )
    assert any(rests_on_labels(reason["code"]) for row in told for reason in row["reasons"])
    assert [row["score"] for row in hidden] == [row["score"] for row in told]
    assert len({(row["label"], row["fold"], row["baseline"], *row) for row in hidden}) == 1
    for row in hidden:
        assert row["label"] is None and row["alert"] == (row["score"] >= fusion["threshold"])
        assert not re.search("licit|label", str(row["reasons"]))
        parts = [row["baseline"], row["other"], *(each["contribution"] for each in row["reasons"])]
        assert sum(parts) == pytest.approx(row["raw_score"])
