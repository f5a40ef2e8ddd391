import pytest

from tests.graphs import public_data
from tests.ingest.files import read

ELLIPTIC = "elliptic_txs_edgelist.csv{0} {1} elliptic_txs_classes.csv{0}"
USUAL = "edges.csv.gz features.csv.gz labels.csv.gz"
AMLWORLD = {
    "source": "From Bank+Account",
    "target": "To Bank+Account",
    "weight": "Amount Paid",
    "currency": "none",
    "edge_label": "Is Laundering",
}
# Folder: files, mapping, and the published nodes, rows, feature columns and illicit nodes.
SETS = {
    "enron": ("Email-Enron.txt", {}, (36_692, 367_662, 0, 0)),
    "elliptic_step30": (
        ELLIPTIC.format("", "elliptic_txs_features.csv"),
        {},
        (2483, 2561, 166, 83),
    ),
    "elliptic": (
        ELLIPTIC.format(".gz", "time_steps.csv.gz"),
        {"node_time": "time_step"},
        (203_769, 234_355, 0, 4545),
    ),
    "amlsim": ("transactions.csv.gz nodes.csv.gz nodes.csv.gz", {}, (20_000, 120_558, 2, 1804)),
    "ethereum": ("edges.csv.gz - labels.csv", {}, (8225, 47_738, 0, 350)),
    "tolokers": (USUAL, {}, (11_758, 519_000, 10, 2566)),
    "reddit": (USUAL, {}, (10_984, 168_016, 64, 366)),
    "trade": ("edges.csv.gz", {"weight": "trade"}, (69, 69 * 69 * 21, 0, 0)),
    "amlworld": ("transactions.csv.gz", AMLWORLD, (6357, 36_595, 0, 6357)),
}


@pytest.mark.parametrize("folder", SETS)
def test_public_files_read_as_they_are(folder):
    names, mapping, expected = SETS[folder]
    files = [None if name == "-" else public_data(f"{folder}/{name}") for name in names.split()]
    graph, _ = read(*files, **mapping)
    found = graph.node_count, len(graph.amount), len(graph.feature_names), sum(graph.labels == 1)
    assert found == expected
