from typing import NamedTuple

import numpy as np
import pytest

from tests.monitoring.conftest import deposits
from tests.monitors import Monitor, as_file, bank_table
from tests.reports.pages import case_url, node_url, report_url, search_url, transfer_url

SCRIPT, FORMULA = "<script>alert(1)</script>", "$x^$"
ODD_IDS = [SCRIPT, FORMULA, "../a/b?c=d&e#f+%20", "株式会社" * 12, "{{ 7*7 }}"]


def _quoted(*cells):
    return ",".join(f'"{cell}"' for cell in cells) + "\n"


@pytest.fixture(scope="session")
def awkward(server, tmp_path_factory):
    """One of each resource, where the nodes that stand out have odd ids and the rest long ones."""
    rng = np.random.default_rng(0)
    plain = [f"0x{number:040x}" for number in range(60)]
    ends = [rng.choice(plain, 2, replace=False) for _ in range(200)]
    rows = [(*pair, rng.integers(90, 110), time) for pair in ends for time in (1, 2)]
    rows += [(odd, other, 1e6, 2) for odd in ODD_IDS for other in rng.choice(plain, 25, False)]
    rows += [(SCRIPT, FORMULA, 5e6, 2)]
    nodes = plain + ODD_IDS
    files = {
        "edges": [("source", "target", "amount", "time", SCRIPT)] + [(*row, "x") for row in rows],
        "features": [("id", SCRIPT, FORMULA)]
        + [(node, 9 * (node in ODD_IDS), SCRIPT if node in ODD_IDS else "b") for node in nodes],
        "labels": [("id", "label")] + [(node, int(node in ODD_IDS)) for node in nodes],
    }
    folder = tmp_path_factory.mktemp("awkward")
    paths = {part: folder / f"<img src=x onerror=alert(1)>{FORMULA}{part}.csv" for part in files}
    for part, path in paths.items():
        path.write_text("".join(_quoted(*row) for row in files[part]), encoding="utf-8")
    graph = server.upload(**paths)
    oddball = server.fit(graph, detector="oddball", alert_rate=0.3)
    gloda = server.fit(graph, detector="gloda", options={"classifier": "naive_bayes"})
    return {
        "graph": graph,
        "oddball": oddball,
        "gloda": gloda,
        "scoring": server.create("scorings", model_id=gloda["id"], graph_id=graph["id"]),
        "comparison": server.create("comparisons", graph_id=graph["id"], period=1),
        "experiment": server.create(
            "experiments", scenario="links", graph_id=graph["id"], model_ids=[gloda["id"]], trials=1
        ),
    }


@pytest.fixture(scope="session")
def awkward_urls(awkward):
    nodes = [node_url(awkward[name], SCRIPT) for name in ("graph", "oddball", "scoring")]
    nodes.append(transfer_url(awkward["graph"], "row-401"))
    return ["/", *map(report_url, awkward.values()), *nodes, node_url(awkward["gloda"], ODD_IDS[3])]


@pytest.fixture(scope="session")
def watched(server):
    """A `timeline` model and its scoring, and a monitor with cases, on the small invented bank."""
    bank = bank_table(people=150, days=60)
    graph = server.upload(as_file(bank[: len(bank) * 2 // 3], flags=True), edge_label="label")
    model = server.fit(graph, detector="timeline", options={"trees": 20})
    whole = server.upload(as_file(bank, flags=True), edge_label="label")
    scoring = server.create("scorings", model_id=model["id"], graph_id=whole["id"])
    return Watched(model, scoring, Monitor(server, model_id=model["id"], name=SCRIPT))


class Watched(NamedTuple):
    model: dict
    scoring: dict
    monitor: Monitor

    def open_case(self, account):
        """Twelve deposits just under the reporting limit."""
        return self.monitor.send(deposits(account))[-1]["case_id"]


@pytest.fixture(scope="session")
def watched_urls(server, watched):
    model, scoring, monitor = watched
    (transfer,) = server.get(f"/v1/models/{model['id']}/transfers", limit=1)["transfers"]
    (found,) = server.get(f"/v1/scorings/{scoring['id']}/cases", limit=1)["items"]
    cases = [*map(watched.open_case, (SCRIPT, ODD_IDS[3])), found["id"]]
    return [
        report_url(monitor.created),
        *map(case_url, cases),
        report_url(model),
        f"{report_url(scoring)}?show=transfers",
        transfer_url(model, transfer["id"]),
        node_url(model, transfer["source"] or transfer["target"]),
        search_url(SCRIPT, monitor.id),
    ]
