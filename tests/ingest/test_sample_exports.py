"""Sample exports that lie beside the public data, in a folder called `exports`."""

import pytest

from tests.graphs import public_data
from tests.ingest.files import read, refusal

STATEMENT = {"source": "Account", "target": "Counterparty"}
# File: fields, and the nodes, transfers, total weight, direction and unit of time.
SAMPLES = {
    "blank-counterparty.csv": ({}, (3, 3, 9, True, None)),
    "null-words.csv": ({}, (12, 12, 75, True, None)),
    "statement-indicator.csv": (STATEMENT, (3, 2, 190, True, "seconds")),
    "statement-signed.csv": (STATEMENT | {"direction": "sign"}, (3, 2, 190, True, "seconds")),
    "value-in-and-out.csv": ({}, (3, 2, 42, True, None)),
    "reverted.csv": ({}, (2, 1, 100, True, None)),
    "two-tokens.csv": ({"where": {"token_address": "0x" + 40 * "1"}}, (2, 1, 5e6, True, None)),
    "hex-case.csv": ({}, (3, 3, 15, True, None)),
    "binary-ids.parquet": ({}, (3, 2, 3, True, None)),
    "decimal-ids.parquet": ({}, (3, 2, 3, True, None)),
    "created-on.csv": ({}, (3, 2, 11, True, "seconds")),
    "six-digit-dates.csv": ({"date_order": "ymd"}, (3, 2, 995, True, "seconds")),
    "snap-temporal.txt": ({}, (3, 4, 4, True, "seconds")),
    "date-first.csv": ({}, (3, 3, 145.35, True, "seconds")),
    "price-in-header.csv": ({"weight": "Value_IN(ETH)"}, (3, 2, 2.5, True, "seconds")),
    "transfers.jsonl": ({}, (3, 2, 9, True, None)),
    "weighted.mtx": ({}, (4, 3, 18, False, None)),
    "gephi.csv": ({}, (3, 3, 4, False, None)),
    "bipartite.konect": ({}, (5, 4, 4, True, None)),
    "networkx.txt": ({}, (3, 2, 7.5, True, None)),
    "exponents.gml": ({}, (3, 2, 3e18, True, None)),
    "wide-decimal.parquet": ({}, (3, 2, 1e24, True, None)),
}
REFUSED = {
    "statement-signed.csv": "`direction`",
    "two-tokens.csv": "`rates`",
    "six-digit-dates.csv": "`date_order`",
    "price-in-header.csv": "`weight`",
    "camt.xml": "no entries",
}


def sample(name):
    return public_data(f"../exports/{name}")


@pytest.mark.parametrize("name", SAMPLES)
def test_a_sample_gives_its_graph(name):
    fields, expected = SAMPLES[name]
    graph, _ = read(sample(name), **fields)
    total = pytest.approx(graph.weight.sum())
    assert (
        graph.node_count,
        len(graph.transfers),
        total,
        graph.directed,
        graph.time_unit,
    ) == expected


@pytest.mark.parametrize("name", ["spark-folder.zip", "mac-folder.zip"])
def test_a_zipped_folder_is_read(name):
    assert read(sample(name))[1]["edges"]["compressed"]


@pytest.mark.parametrize("name", REFUSED)
def test_a_doubtful_sample_is_refused(name):
    assert REFUSED[name] in refusal(sample(name))
