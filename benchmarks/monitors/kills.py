"""A feed with kills against a calm one. Arguments: kills, then `sqlite` or `postgres`."""

import random
import threading
from contextlib import ExitStack, suppress
from pathlib import Path

import httpx

from benchmarks.measuring import header, row, seconds_of
from tests.monitors import Monitor, as_calls, as_file, bank_table, in_batches, without_owner
from tests.postgres import postgres_url
from tests.servers import Server

_BATCHES_PER_KILL = 4


def run(folder: Path, kills: str = "30", *databases: str) -> None:
    header(
        "Database",
        "Kills",
        "Calls cut off",
        "Of those, kept",
        "Transfers",
        "Other answers",
        "Cases",
        "Same cases",
    )
    for database in databases or ("sqlite", "postgres"):
        with ExitStack() as running:
            settings: dict[str, object] = {"checkpoint_transfers": 1500}
            if database == "postgres":
                settings["database_url"] = running.enter_context(postgres_url())
            servers = [running.enter_context(Server(folder / database, **settings))]
            if database == "postgres":
                servers.append(
                    running.enter_context(Server(folder / database, "--no-worker", **settings))
                )
            row(f"{database}, {len(servers)} serving", kills, *_disturbed(servers, int(kills)))


def _disturbed(servers: list[Server], kills: int) -> list[object]:
    table, chance = bank_table(people=600, days=180), random.Random(0)
    past, feed = table.head(len(table) // 2), as_calls(table.slice(len(table) // 2))
    graph = servers[0].upload(as_file(past, flags=True), edge_label="label")
    model = servers[0].fit(graph, detector="timeline", options={"trees": 50})
    calm, monitor = (Monitor(servers[0], model_id=model["id"]) for _ in range(2))
    batches = in_batches(feed, len(feed) // (kills * _BATCHES_PER_KILL))
    expected: list[dict] = []
    seconds = min(
        seconds_of(lambda batch=batch: expected.extend(calm.send(batch))) for batch in batches[:-1]
    )
    expected += calm.send(batches[-1])

    answers, cut_off, kept = [], 0, 0
    for place, batch in enumerate(batches):
        server, answered = chance.choice(servers), None
        if place % _BATCHES_PER_KILL == 2 and place // _BATCHES_PER_KILL < kills:
            monitor.send(batches[place - 1], server)  # a resend, after which the server is warm
            killer = threading.Timer(chance.uniform(0.2, 1.5) * seconds, server.kill)
            killer.start()
            with suppress(httpx.TransportError):
                answered = monitor.send(batch, server)
            killer.join()
            server.start()
            has_it = monitor.get()["transfers"] > len(answers)
            assert has_it or answered is None, "an answered transfer was lost"
            cut_off, kept = cut_off + (answered is None), kept + (answered is None and has_it)
        resent = monitor.send(batch, chance.choice(servers))
        assert answered in (None, resent), "an answer changed over a kill"
        answers += resent

    pairs = zip(without_owner(answers, monitor.id), without_owner(expected, calm.id), strict=True)
    cases, calm_cases = (without_owner(one.cases(), one.id) for one in (monitor, calm))
    differing = sum(one != other for one, other in pairs)
    counted = f"{monitor.get()['transfers']:,} of {len(feed):,}"
    return [cut_off, kept, counted, differing, len(cases), cases == calm_cases]
