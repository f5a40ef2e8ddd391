import polars as pl
import pytest

from tests.ingest.files import feature, labels_of, parquet, read, refusal

EDGES = "source,target\na,b\nb,c\n"


def test_features_of_every_kind():
    graph, how = read(
        EDGES,
        "age,constant,country,Account,vip,opened,share,empty\n"
        "30,1,NA,a,true,1970-01-02,50%,\n"
        "NaN,1,DE,b,FALSE,,25%,\n"
        "inf,1,,c,,03 Jan 1970,,\n",
    )
    assert {name: feature(graph, name) for name in graph.feature_names} == {
        "age": [30, None, None],
        "constant": [1, 1, 1],
        "country": ["NA", "DE", None],
        "vip": [1, 0, None],
        "opened": [86400, None, 172800],
        "share": [0.5, 0.25, None],
        "empty": [None, None, None],
    }
    assert (how["features"]["missing_values"], how["features"]["infinite_values"]) == (9, 1)


@pytest.mark.parametrize(
    ("features", "names"),
    [
        ("a,1,2\nb,3,4", ["column 2", "column 3"]),
        ("Kunde,Alter,Saldo\na,1,2\nb,3,4", ["Alter", "Saldo"]),
        ("Kundenliste\n\nKunde;Alter;Saldo\na;1;2,0\nb;3;4,0", ["Alter", "Saldo"]),
        (",0,1\na,1,2\nb,3,4", ["0", "1"]),
        ("id,2019,2020\na,1,2\nb,3,4", ["2019", "2020"]),
        (",node,x,y\n0,a,1,2\n1,b,3,4", ["x", "y"]),
        (parquet(pl.DataFrame({"x": [1, 3], "id": ["a", "b"], "y": [2.0, 4.0]})), ["x", "y"]),
    ],
    ids=range(7),
)
def test_feature_headers(features, names):
    graph, _ = read(EDGES, features)
    assert (graph.feature_names, graph.features[:2].tolist()) == (names, [[1, 2], [3, 4]])


def test_a_value_that_could_name_a_column_is_no_header():
    assert feature(read(EDGES, "a,shop\nb,customer")[0], "column 2") == ["shop", "customer", None]


def test_a_word_among_numbers_is_refused_unless_the_column_is_text():
    features = "id,zip\na,01067\nb,10115\nc,SW1A"
    assert "line 4: 'SW1A'" in refusal(EDGES, features)
    graph, _ = read(EDGES, features, text_features="zip")
    assert feature(graph, "zip") == ["01067", "10115", "SW1A"]


def test_a_column_whose_first_value_comes_late():
    features = "id,kind\n" + "".join(f"x{n:09},\n" for n in range(15_000)) + "a,shop"
    assert feature(read(EDGES, features)[0], "kind")[:4] == ["shop", None, None, None]


def test_one_column_settles_the_decimal_mark_of_another():
    assert read(EDGES, "id;x;y\na;1.234;0,5")[0].features[0].tolist() == [1234, 0.5]


def test_nodes_on_one_side_only_are_kept_and_counted():
    graph, how = read(EDGES, "id,x\na,1\ny,2", "id,label\nb,1\nz,0")
    assert feature(graph, "x") == [1, None, None, 2, None]
    assert labels_of(graph) == {"a": -1, "b": 1, "c": -1, "y": -1, "z": 0}
    for role in ("features", "labels"):
        assert (how[role]["nodes_without_edges"], how[role]["nodes_not_listed"]) == (1, 2)


@pytest.mark.parametrize("role", ["features", "labels"])
def test_rows_must_fit_the_graph_and_one_another(role):
    assert "no id matches" in refusal(EDGES, **{role: "id,x\ny,1\nz,0"})
    assert read(EDGES, **{role: "id,x\na,1\nb,\na,1.0\nb,"})[1][role]["repeated_rows"] == 2
    assert "line 4: 'a' is also on line 2" in refusal(EDGES, **{role: "id,x\na,1\nb,0\na,0"})
    assert "line 4: 'Total'" in refusal(EDGES, **{role: "id,x\na,1\nb,0\nTotal,1"})


def test_node_times_are_no_feature():
    graph, _ = read(EDGES, "id,step\na,1\nb,2\nc,3", node_time="step")
    assert (graph.node_time.tolist(), graph.node_time_unit) == ([1, 2, 3], "steps")
    assert graph.features.shape == (3, 0)


@pytest.mark.parametrize("header", ["", "node,label\n", "Konto,Urteil\n"])
@pytest.mark.parametrize(
    "words",
    ["1,0,", "TRUE,false,NaN", "yes,No,unknown", "illicit,licit,", "fraud,normal,?", "1.0,0.0,"],
)
def test_label_words(header, words):
    labels = header + "\n".join(map(",".join, zip("abc", words.split(","), strict=True)))
    assert labels_of(read(EDGES, labels=labels)[0]) == {"a": 1, "b": 0, "c": -1}


def test_elliptic_classes():
    graph, how = read(EDGES, labels="txId,class\na,1\nb,2\nc,unknown")
    assert labels_of(graph) == {"a": 1, "b": 0, "c": -1}
    assert how["labels"]["label_values"] == {"1": "illicit", "2": "licit", "unknown": "unlabelled"}


@pytest.mark.parametrize(
    ("labels", "positive"),
    [
        ("id,label\na,+1\nb,-1", "1"),
        ("id,class\na,2\nb,1", "2"),
        ("id,label\na,Mule\nb,Shop", "mule"),
        ("id,is_legit\na,0\nb,1", "0"),
    ],
)
def test_other_labels_need_positive(labels, positive):
    assert "`positive`" in refusal(EDGES, labels=labels)
    assert "`positive`" in refusal(EDGES, labels=labels, positive="typo")
    assert read(EDGES, labels=labels, positive=positive)[0].labels.tolist() == [1, 0, -1]


def test_a_list_of_illicit_nodes():
    assert "`label` to none" in refusal(EDGES, labels="account\na")
    graph, _ = read(EDGES, labels="a\nc", label="none", unlisted="negative")
    assert graph.labels.tolist() == [1, 0, 1]
    assert read("from,to\nAcme Ltd,b", labels="Acme Ltd", label="none")[0].labels.tolist() == [
        1,
        -1,
    ]


def test_the_label_column_is_no_feature():
    nodes = "nodeid,isFraud,balance\na,1,5\nb,0,6"
    graph, _ = read(EDGES, nodes, nodes)
    assert (graph.feature_names, graph.labels.tolist()) == (["balance"], [1, 0, -1])
    bare = "a,1,5\nb,0,6"
    assert "Set `label`" in refusal(EDGES, bare, bare)
    assert read(EDGES, bare, bare, label="2")[0].feature_names == ["column 3"]
