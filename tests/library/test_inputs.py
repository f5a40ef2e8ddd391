"""What people pass, as the service reads it."""

from datetime import UTC, datetime
from uuid import UUID

import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from oddnodes.errors import InvalidInputError

EDGES = pd.DataFrame({"source": [7, 8, 9], "target": [8, 9, 10], "amount": [5.0, 4.0, 3.0]})


def read_back(client, transfers, **fields):
    return client.transfers(client.upload(transfers, **fields))


@pytest.mark.parametrize(
    ("labels", "labelled"),
    [
        ({8: 1, 9: False}, 2),
        (pd.Series({8: True, 9: False}), 2),
        (pd.Series({"8": "fraud", "9": "normal", "7": None}), 2),
        (pd.DataFrame({"label": [1, 0]}, index=[8, 9]), 2),
        (pd.DataFrame({"who": [8, 9], "label": [1, 0]}, index=[9, 7]), 2),
        (pd.DataFrame({"iban": [8, 9], "label": [1, 0]}).set_index("iban"), 2),
        (pl.LazyFrame({"account": [8, 9], "label": [1, 0]}), 2),
        ([8], 1),
        ({8}, 1),
        (np.array([8]), 1),
        (pd.Series([8]), 1),
        (pl.Series([8]), 1),
    ],
)
def test_labels_find_their_accounts(client, labels, labelled):
    graph = client.upload(EDGES, labels)
    assert (graph.nodes, graph.labelled, graph.positives) == (4, labelled, 1)
    assert graph.read["labels"].columns["label_id"] in ("node", "who", "iban", "account")


@pytest.mark.parametrize(
    "features",
    [
        pd.DataFrame({"age": [30.0, 41.0], "branch": pd.Categorical([12, 14])}, index=[8, 9]),
        pd.DataFrame({"account": [8, 9], "age": [30, 41], "branch": pd.cut([1, 5], 2)}),
        {8: {"age": 30, "branch": "north"}, 9: {"age": None, "branch": "south"}},
    ],
)
def test_features_find_their_accounts_and_keep_their_categories(client, features):
    graph = client.upload(EDGES, features=features)
    assert graph.nodes == 4 and graph.read["features"].text_columns == ["branch"]
    assert graph.read["features"].nodes_not_listed == 2


@pytest.mark.parametrize(
    ("given", "named"),
    [
        ({"labels": EDGES.amount > 4}, "edge_label"),
        ({"labels": [0, 1, 0]}, "edge_label"),
        ({"features": pd.DataFrame({"age": [9, 8]}, index=[8, 9])}, "rename_axis"),
        ({"features": np.ones((4, 2))}, "ndarray"),
    ],
)
def test_what_could_mean_two_things_is_refused(client, given, named):
    with pytest.raises(InvalidInputError, match=named):
        client.upload(EDGES, **given)


@pytest.mark.parametrize(
    "ids",
    [
        pd.Series([7, 8], dtype="int32"),
        pd.Series([2**60 + 1, 8], dtype="Int64"),
        pd.Series([7, 8], dtype="category"),
        pd.Series(["007", "7"]),
        pd.Series([7, "cash desk"]),
        pd.Series([UUID(int=7), UUID(int=8)]),
    ],
)
def test_ids_come_back_so_that_a_merge_works(client, ids):
    given = pd.DataFrame({"source": ids, "target": ids[::-1].array, "weight": [1.0, 2.0]})
    assert len(given.merge(read_back(client, given), on=["source", "target", "weight"])) == 2


@pytest.mark.parametrize("kind", [pl.Int32, pl.String, pl.Categorical])
def test_polars_and_arrow_tables_come_back_ready_to_join(client, kind):
    given = pl.DataFrame({"source": ["7", "8"], "target": ["8", "9"]}).cast(kind)
    assert len(given.join(read_back(client, given.lazy()), on="source")) == 2
    if kind != pl.Categorical:
        table = given.to_arrow()
        assert len(table.join(read_back(client, table), ["source", "target"])) == 2


def test_an_index_may_hold_the_times_or_the_ends(client):
    times = pd.date_range("2025-03-30", periods=3, freq="12h", tz="Europe/Berlin")
    found = read_back(client, EDGES.set_index(times))
    assert list(found.time) == list(times) and str(found.time.dt.tz) == "Europe/Berlin"
    assert list(read_back(client, EDGES.set_index(["source", "target"])).source) == [7, 8, 9]
    months = EDGES.assign(date=pd.period_range("2025-01", periods=3, freq="M"))
    assert read_back(client, months).time[1] == datetime(2025, 2, 1)


def test_rows_and_parts(client):
    assert read_back(client, [(1, 2, 5.0), (2, 3, 4.0)])["target"].to_list() == [2, 3]
    assert isinstance(table := read_back(client, [pa.table(EDGES), EDGES.head(1)]), pa.Table)
    assert len(table) == 4


def test_a_multigraph_keeps_its_transfers_and_its_labels_are_no_features(client):
    network, when = nx.MultiDiGraph(), datetime(2025, 1, 1, tzinfo=UTC)
    network.add_nodes_from([((0, 1), {"age": 30, "is_fraud": True}), ((0, 2), {"age": 41}), "idle"])
    network.add_edges_from([((0, 1), (0, 2), {"amount": each, "time": when}) for each in (5, 6)])
    graph = client.upload(network)
    assert (graph.nodes, graph.transactions, graph.total_weight) == (3, 2, 11)
    assert (graph.feature_names, graph.positives, graph.directed) == (["age"], 1, True)
    assert client.transfers(graph)["source"].to_list() == [(0, 1), (0, 1)]


def test_a_plain_graph_keeps_its_idle_nodes_and_has_no_direction(client):
    network = nx.path_graph(3)
    network.add_node(9)
    graph = client.upload(network)
    assert (graph.nodes, graph.directed, graph.features) == (4, False, 0)
