import sqlite3
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import ExitStack, closing, suppress

import httpx
from standardwebhooks import Webhook

from oddnodes.errors import UnavailableError
from oddnodes.service.context import Service
from oddnodes.service.monitoring.replica import replica_of
from oddnodes.settings import Settings
from oddnodes.store.store import Store
from tests.monitoring.conftest import QUICK, deposits
from tests.monitoring.receiver import Receiver
from tests.monitors import Monitor, as_file, in_batches, without_owner
from tests.postgres import postgres_url
from tests.servers import Server, eventually


def test_two_replicas_and_a_kill_change_no_answer_case_or_event(tmp_path, past, feed):
    with ExitStack() as running:
        settings = {
            "database_url": running.enter_context(postgres_url()),
            "checkpoint_transfers": 400,
            "webhook_private_addresses": True,
        }
        steady = running.enter_context(Server(tmp_path, **settings))
        killed = running.enter_context(Server(tmp_path, "--no-worker", **settings))
        receiver = running.enter_context(Receiver(503))
        model = steady.fit(steady.upload(as_file(past, flags=True), edge_label="label"), **QUICK)
        calm = Monitor(steady, model_id=model["id"])
        monitor = Monitor(steady, model_id=model["id"], webhook=receiver.url)
        feed = feed + deposits("mule", 5)
        expected, answers = calm.send(feed), []

        batches = in_batches(feed, 90)
        with ThreadPoolExecutor(2) as pool:
            for place, batch in enumerate(batches):
                if place == len(batches) // 2:
                    lost = pool.submit(monitor.send, batch, killed)
                    killed.kill()
                    with suppress(httpx.TransportError):
                        lost.result()
                    killed.start()
                # An impatient client sends each batch to both.
                first, second = pool.map(monitor.send, (batch, batch), (steady, killed))
                assert first == second
                answers += first
        assert without_owner(answers, monitor.id) == without_owner(expected, calm.id)
        assert monitor.send(feed, killed) == answers
        assert monitor.get()["transfers"] == len(feed)
        assert without_owner(monitor.cases(), monitor.id) == without_owner(calm.cases(), calm.id)

        eventually(lambda: monitor.get()["webhook"]["last_error"])
        receiver.status = 204
        secret = monitor.created["webhook"]["secret"]
        assert secret not in steady.http.get(monitor.path).text + steady.http.get("/v1/audit").text
        monitor.put("webhook", url=receiver.url, secret=secret)
        eventually(lambda: not monitor.get()["webhook"]["waiting"])
        events = [
            Webhook(secret).verify(call.body, call.headers)
            for call in receiver.calls
            if call.status == 204
        ]
        opened = {event["data"]["case_id"] for event in events if event["type"] == "case.opened"}
        assert opened >= {case["id"] for case in monitor.cases()}
        assert not any(b"mule" in call.body for call in receiver.calls)


def test_calls_in_line_for_a_monitor_meet_one_outage_together(server, monitor):
    places = {"data_dir": server.folder / "data", "models_dir": server.folder / "models"}
    settings = Settings(**places, database_url=None, database_timeout_seconds=1)
    replica = replica_of(Service(settings, Store(settings)), monitor.id)

    def write():
        with replica.writing():
            pass

    with ThreadPoolExecutor(4) as pool:
        with closing(sqlite3.connect(server.folder / "data/oddnodes.db")) as database:
            database.execute("BEGIN IMMEDIATE")
            calls = [pool.submit(write) for _ in range(4)]
            next(as_completed(calls))
        assert {type(call.exception()) for call in calls} == {UnavailableError}
    write()
