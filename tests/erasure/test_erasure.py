"""One erasure on a server that holds every kind of resource. The tests run in order."""

import json
import re
import unicodedata
from types import SimpleNamespace

import polars as pl
import pytest

import oddnodes
from oddnodes.errors import ConflictError
from oddnodes.service.kinds import KINDS
from oddnodes.store.backup_locks import BackupLocks
from oddnodes.store.compaction import TABLES_WITH_IDS
from tests.erasure.traces import tables, traces
from tests.monitoring.conftest import deposits, transfer
from tests.monitors import Monitor, as_calls, as_file, bank_table
from tests.servers import KEY, Server, eventually
from tests.store.recorded import assert_holds

# These sort before most ids, and their stand-ins do not.
BUSY, IDLE, LATE = "1 José Ruiz", "1-Dormant", "1-Latecomer"
EMAIL, CUSTOMER = "jr@mail.invalid", "family-44"
SECRETS = ("Ruiz", "Dormant", "Latecomer", EMAIL, CUSTOMER)
STAND_IN = re.compile(r"erased-[0-9a-f]{16}")
DETECTORS = {"fusion": {"trees": 10}, "hybrid": {}, "oddball": {}, "timeline": {"trees": 10}}


def bank():
    table = bank_table(people=80, days=40, seed=1)
    flagged = table.filter(pl.col("label") == 1)["source"].drop_nulls()
    table = table.with_columns(pl.col("source", "target").replace(flagged.mode().min(), BUSY))
    is_own = (pl.col("source") == BUSY).fill_null(False)
    return table.with_columns(
        transfer_id=pl.when(is_own)
        .then(pl.format("{}/{}", "source", "transfer_id"))
        .otherwise("transfer_id"),
        type=pl.when(is_own).then(pl.lit(f"from {BUSY}")).otherwise("type"),
    )


def features_of(history):
    nodes = sorted({*history["source"], *history["target"], IDLE, "2-idle", "3-idle"} - {None})
    return pl.DataFrame(
        {
            "account": nodes,
            "owner": [
                {BUSY: BUSY, IDLE: CUSTOMER}.get(node, f"c{n // 2}") for n, node in enumerate(nodes)
            ],
            "contact": [
                EMAIL if node == BUSY else ("post", "phone", BUSY)[n % 3]
                for n, node in enumerate(nodes)
            ],
            "age": [20 + n % 50 for n in range(len(nodes))],
        }
    )


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("erasure"), checkpoint_transfers=150) as server:
        table = bank()
        history, day, feed = table[:-260], table[-260:-60], table[-60:]
        rich = server.upload(
            as_file(history, flags=True), features=features_of(history).write_csv(),
            labels=f"account,label\n{BUSY},1\n{IDLE},1\n", edge_label="label", label_delay=2,
            customer="owner",
        )  # fmt: skip
        later = server.upload(as_file(day, flags=True), base=rich["id"])
        plain = server.upload(as_file(history))
        apart = server.upload("source,target\na,b\n")
        fitted = {name: server.fit(rich, detector=name, options=o) for name, o in DETECTORS.items()}
        scorings = [
            server.create("scorings", model_id=fitted[name]["id"], graph_id=later["id"])
            for name in ("fusion", "timeline")
        ]
        unlabelled = [
            server.fit(plain, detector=name, options=DETECTORS[name])
            for name in ("fusion", "timeline")
        ]
        comparison = server.create("comparisons", graph_id=plain["id"], period="week")
        server.create("experiments", scenario="links", trials=1, graph_id=plain["id"])
        failed = server.post_graph(
            f"source,target,amount\na,b,1\na,c,{BUSY}\n", wait=0, weight="amount"
        )
        assert BUSY in server.finished(failed.json())["error"]

        monitor = Monitor(server, model_id=fitted["timeline"]["id"], cases_per_day=3)
        monitor.put("challenger", model_id=fitted["timeline"]["id"])
        assert monitor.post_file("transfers", "edges", as_file(day)).status_code == 201
        monitor.send(as_calls(feed))
        monitor.send([transfer("wakes", "2-idle", "3-idle", 12, 0), *deposits(LATE)])
        monitor.post(
            "accounts",
            accounts=[{"node": LATE, "features": {"contact": EMAIL}, "customer": CUSTOMER}],
        ).raise_for_status()
        monitor.post("labels", labels=[{"node": LATE}, {"node": "3-idle"}]).raise_for_status()
        server.score(
            fitted["fusion"]["id"], [BUSY, LATE], features={BUSY: {"contact": EMAIL}},
            edges=[{"source": BUSY, "target": LATE, "weight": 5}],
        )  # fmt: skip
        server.get(f"/v1/graphs/{rich['id']}/transfers", node=BUSY)
        scored = [*fitted.values(), *scorings, *unlabelled]
        yield SimpleNamespace(**locals())


def erase(server, *nodes, wait=600):
    return server.post("erasures", nodes=nodes, wait=wait)


def answers(world):
    """What an erasure may change in nothing but names."""
    server, found = world.server, {}
    for each in world.scored:
        rows = server.scores(each)
        found[each["id"]] = [
            {**row, "label": 0, "fold": 0} if is_erased(row["node"]) else row for row in rows
        ]
    for each in world.unlabelled:
        nodes = [row["node"] for row in server.scores(each)]
        found[each["id"], "reasons"] = server.score(each["id"], nodes, explain=True)["scores"]
    for graph in (world.rich, world.later):
        found[graph["id"]] = server.get(f"/v1/graphs/{graph['id']}/transfers", limit=10_000)
    moved = server.scores(world.comparison)
    found["comparison"] = [row for row in moved if row["score"]]
    found["log"] = world.monitor.get("transfers", limit=10_000)
    found["cases"] = [(case["id"], case["transfers"]) for case in world.monitor.cases()]
    names = "|".join([STAND_IN.pattern, BUSY, IDLE, LATE])
    text = re.sub(names, "X", json.dumps(list(found.values()), ensure_ascii=False))
    return json.loads(text)


def is_erased(node):
    return node in (BUSY, IDLE) or bool(STAND_IN.fullmatch(node))


def test_the_client_places_and_lifts_holds(world):
    with oddnodes.Client(world.server.url, KEY, trust_env=False) as client:
        hold = client.place_hold("court-6", IDLE)
        assert hold.nodes == [IDLE] and client.holds() == [hold]
        with pytest.raises(ConflictError, match="legal hold"):
            client.erase([IDLE])
        client.lift_hold("court-6")
        assert client.holds() == list(client.erasures) == []


def test_an_open_case_or_a_hold_refuses_by_name(world):
    server, monitor = world.server, world.monitor
    server.http.put("/v1/holds/court-7", json={"nodes": [IDLE]}).raise_for_status()
    assert server.get("/v1/holds")["items"][0]["nodes"] == [IDLE]
    refused = erase(server, LATE, IDLE, "2-nobody")
    assert refused.status_code == 409
    (blocking,) = (
        case["id"]
        for case in monitor.cases(status="open")
        if LATE in (account["node"] for account in case["accounts"])
    )
    assert refused.json()["detail"] == (
        f"Nothing was erased. Under a legal hold: '{IDLE}'. In an open case: '{LATE}' ({blocking})."
    )
    assert server.get("/v1/erasures")["total"] == 0
    assert [server.http.delete("/v1/holds/court-7").status_code for _ in "12"] == [204, 404]
    for case in monitor.cases(status="open"):
        monitor.decide(
            case["id"], "illicit", note=f"Spoke to {LATE.lower()} and {BUSY}."
        ).raise_for_status()


def test_the_ids_are_in_no_file_and_no_table_and_others_keep_their_scores(world):
    server, before = world.server, answers(world)
    places = traces(server.folder, *SECRETS)
    assert {f"table:{name}" for name in TABLES_WITH_IDS} - places == {"table:legal_holds"}
    assert {place.split("/")[1] for place in places if place.startswith("data/")} >= {
        "parts", "scorings", "comparisons", "experiments", "monitors"
    }  # fmt: skip
    untouched = server.get("/v1/audit", resource_id=world.apart["id"], action="ready")["items"][0]

    spelled = unicodedata.normalize("NFD", BUSY).replace(" ", "\xa0")
    with oddnodes.Client(server.url, KEY, trust_env=False) as client:
        erasure = client.erase([spelled, IDLE, LATE, "2-nobody"]).model_dump(mode="json")
    assert (erasure["nodes"], erasure["found"]) == (4, 3)
    assert traces(server.folder, *SECRETS, "latecomer", "2-nobody") == set()
    # A new kind of resource must be added to `world`.
    assert {job["kind"] for job in server.get("/v1/jobs", limit=100)["items"]} == set(KINDS)
    details = [one["detail"] for one in server.get("/v1/audit", resource_id=erasure["id"])["items"]]
    assert details == [{"files": {}}, {"nodes": 4}]
    assert set(untouched["detail"]["files"].values()) <= {p.stem for p in server.stored_files()}

    after = answers(world)
    assert after[: len(world.scored)] == before[: len(world.scored)]
    assert after[-5:] == before[-5:]
    for row in (*before[len(world.scored)], *after[len(world.scored)]):
        for reason in row["reasons"]:
            reason["transfers"] = len(reason["transfers"])  # Fusion's choice among ties is by id
    assert_holds(after, before, "")


def test_every_table_is_known_to_hold_ids_or_not(world):
    without_ids = """alembic_version api_keys attempts dependencies discards erasure_count identity
        log_expiry monitors names outbox part_users trials webhooks"""
    from oddnodes.store.tables import metadata

    assert set(metadata.tables) <= {*TABLES_WITH_IDS, *without_ids.split()}
    assert set(metadata.tables) <= set(tables(world.server.folder / "data/oddnodes.db"))


def test_a_stand_in_has_no_label_and_no_features(world):
    from oddnodes.service.context import Service
    from oddnodes.service.graphs import load
    from oddnodes.settings import Settings
    from oddnodes.store.store import Store

    server = world.server
    rows = [row for row in server.scores(world.fitted["fusion"]) if is_erased(row["node"])]
    assert [(row["label"], row["fold"]) for row in rows] == [(None, None)] * 2
    refreshed = server.upload(base=world.monitor.id)
    settings = Settings(data_dir=server.folder / "data", database_url=None)
    graph = load(Service(settings, Store(settings)), refreshed["id"])
    nodes = [node for node, name in enumerate(graph.ids.tolist()) if is_erased(name)]
    assert len(nodes) == 3 and (graph.labels[nodes] == -1).all()
    assert pl.Series(graph.features[nodes].ravel()).is_nan().all()
    assert [graph.customer[node] for node in nodes] == [None] * 3
    given = features_of(world.history).filter(~pl.col("account").is_in([BUSY, IDLE]))
    for name, owner, _, age in given.rows():
        node = graph.ids.find(name)
        assert (graph.customer[node], graph.features[node, graph.feature_names.index("age")]) == (
            owner,
            age,
        )


def test_all_goes_on_working(world):
    server, monitor = world.server, world.monitor
    for each in world.scored:
        nodes = [row["node"] for row in server.scores(each) if is_erased(row["node"])]
        edges = [{"source": nodes[0], "target": "new", "weight": 5, "time": "2025-03-20"}]
        call = {"nodes": [*nodes, "new"], "explain": True, "edges": edges}
        server.http.post(f"/v1/{each['kind']}/{each['id']}/score", json=call).raise_for_status()
    for job in server.get("/v1/jobs", limit=100)["items"]:
        assert not job["report"] or server.http.get(job["report"]).is_success

    log = monitor.get("transfers", limit=10_000)["transfers"]
    past = server.get(f"/v1/graphs/{world.rich['id']}/transfers", limit=10_000)["transfers"]
    for rows in (log, past):
        renamed = next(row["id"] for row in rows if STAND_IN.match(row["id"]))
        assert server.get(f"{monitor.path}/transfers/{renamed}")["id"] == renamed
    monitor.put("model", model_id=world.fitted["timeline"]["id"])  # which numbers accounts anew
    assert monitor.get("transfers", limit=10_000)["transfers"] == log
    assert monitor.send([transfer("next", "2-idle", "3-idle", 15, 14)], explain=True)[0]["reasons"]


def test_it_survives_a_kill_and_overtakes_a_running_job(world):
    server = world.server
    server.upload("source,target\na,2-Second\n")
    long = server.post(
        "experiments", wait=0, scenario="links", trials=5000, graph_id=world.plain["id"]
    ).json()
    eventually(lambda: server.get(f"/v1/jobs/{long['id']}")["progress"])
    with BackupLocks(server.folder / "data").holding():
        erasure = erase(
            server, "2-Second", "2-idle", world.history["source"].drop_nulls()[0], wait=0
        ).json()
        path = f"/v1/erasures/{erasure['id']}"
        eventually(lambda: server.get(path)["stage"] in ("waiting for a backup", "failed"))
        assert server.get(path)["status"] == "running"
        progress = server.get(f"/v1/jobs/{long['id']}")["progress"]
        eventually(lambda: server.get(f"/v1/jobs/{long['id']}")["progress"] > progress)
        server.http.post(f"/v1/jobs/{long['id']}/cancel").raise_for_status()
        server.kill()
    assert traces(server.folder, "2-Second")
    server.start()
    assert server.finished(erasure)["status"] == "ready"
    assert traces(server.folder, "2-Second", "2-idle") == set()
