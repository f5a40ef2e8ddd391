import pytest

from tests.reports.pages import node_url, read, report_url, transfer_url

HEADER = "source,target,amount,time\n"
RING = "".join(f"{a},{b},10,1\n" for a, b in zip("abcdef", "bcdefa", strict=True))

GRAPHS = {
    "one node": {"edges": HEADER + "a,a,5,1\n"},
    "no amounts": {"edges": "source,target\na,b\nb,c\n"},
    "undirected": {"edges": HEADER + RING + "a,c,3,\n", "directed": "false"},
    "only zeros": {"edges": HEADER + "a,b,0,1\nb,c,0,2\n"},
    "extreme amounts": {"edges": HEADER + "a,b,1e-20,1\nb,c,1e25,2\nc,a,1,3\n"},
    "only licit labels": {"edges": HEADER + RING, "labels": "id,label\na,0\nb,0\n"},
    "a node without edges": {"edges": HEADER + "b,c,1,1\n", "labels": "id,label\na,1\nb,0\n"},
}


@pytest.mark.parametrize("parts", GRAPHS.values(), ids=GRAPHS)
def test_every_page_of_a_degenerate_graph(server, parts):
    graph = server.upload(**parts)
    model = server.fit(graph, detector="oddball")
    scoring = server.create("scorings", model_id=model["id"], graph_id=graph["id"])
    same = server.create("comparisons", before=graph["id"], after=graph["id"])
    assert len(read(server, report_url(graph)).charts) == 7
    for scored in (model, scoring):
        assert (
            node_url(scored, "b" if "labels" in parts else "a")
            in read(server, report_url(scored)).links
        )
        assert "Flows" in read(server, node_url(scored, "a")).text
    assert "Amount" in read(server, transfer_url(graph, "row-1")).text
    assert "No change" in read(server, report_url(same)).text
    assert report_url(same) in read(server, "/").links


def test_undefined_metrics_come_with_their_reason(server):
    model = server.fit(server.upload(**GRAPHS["only licit labels"]), detector="oddball")
    assert "no test node is labelled illicit" in read(server, report_url(model)).text


def test_periods_that_share_no_edge(server):
    graph = server.upload(HEADER + "a,b,5,1\nc,d,7,2\n")
    comparison = server.create("comparisons", graph_id=graph["id"], period=1, top_k=10_000)
    assert "Edges kept 0 Edges lost 1 New edges 1" in read(server, report_url(comparison)).text


def test_identical_snapshots_too_large_to_draw(server, payments):
    same = server.create("comparisons", before=payments["id"], after=payments["id"])
    assert "no node is flagged" in read(server, report_url(same)).text


def test_a_comparison_whose_only_measure_is_undefined(server):
    before, after = (server.upload(f"source,target\na,b\nb,{end}\n") for end in "cd")
    comparison = server.create(
        "comparisons", before=before["id"], after=after["id"], measures=["eigenvector"]
    )
    assert "No measure is defined" in read(server, report_url(comparison)).text


def test_a_new_version_of_a_graph_names_its_base(server):
    base = server.upload(HEADER + RING)
    graph = server.upload(labels="id,label\na,1\n", base=base["id"])
    assert base["id"] in read(server, report_url(graph)).text
