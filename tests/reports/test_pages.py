import re

import pytest

from oddnodes.core.change.options import MEASURES
from tests.reports.pages import Page, node_url, read, report_url, transfer_url
from tests.servers import KEY, Server, run_command


def test_a_graph_report_says_how_the_files_were_read(server, payments):
    page = read(server, report_url(payments))
    assert f"Rows {payments['transactions']:,}" in page.text
    assert "weight: amount" in page.text
    statistics = server.get(f"/v1/graphs/{payments['id']}/statistics")
    assert f"Its diameter {statistics['diameter']}" in page.text
    assert len(page.charts) == 7


def test_a_model_report_agrees_with_the_api(server, fusion):
    page, metrics = read(server, report_url(fusion)), fusion["metrics"]
    assert f"This model {metrics['average_precision']:.3f}" in page.text
    assert f"Degree alone {metrics['baselines']['degree']['average_precision']:.3f}" in page.text
    assert list(page.charts) == ["Precision against recall"]
    assert "the labels have no dates" in page.text
    assert f"Average precision, held out {metrics['average_precision']:.3f}" in page.text
    assert f"There is no test over time: {metrics['backtest_reason']}" in page.text
    assert fusion["importance"][0]["name"] in page.text
    assert "Trees 40" in page.text
    top = [row["node"] for row in server.scores(fusion, 5, known=False)]
    assert [link for link in page.links if "/node?" in link and "#" not in link][:5] == [
        node_url(fusion, node) for node in top
    ]


def test_a_report_on_flagged_transfers_leads_with_the_backtest(server, watched):
    model = server.create("models", graph_id=watched.scoring["graph_id"], detector="dnoda")
    page, backtest = read(server, report_url(model)), model["metrics"]["backtest"]
    assert f"forward in time {backtest['average_precision']:.3f}" in page.text
    assert page.text.index(backtest["measured_on"]) < page.text.index("Account alerts")


def test_a_node_page_has_every_reason_and_links_that_lead_somewhere(server, fusion):
    node = server.scores(fusion, 1)[0]["node"]
    (row,) = server.score(fusion["id"], [node], explain=True)["scores"]
    page = read(server, node_url(fusion, node))
    for reason in row["reasons"]:
        assert reason["text"] in page.text
        assert f"{reason['contribution']:+.3f}" in page.text
        assert {transfer_url(fusion, cited) for cited in reason["transfers"]} <= set(page.links)
    assert f"The flows of {node}" in page.charts
    of_each_kind = {re.sub("=[^&]*", "", link): link for link in page.links if link[0] == "/"}
    assert all(server.http.get(link).status_code == 200 for link in of_each_kind.values())


def test_a_hub_is_cut_short_and_says_what_is_left_out(server):
    rows = "".join(f"p{number},hub,{number}\n" for number in range(1, 101))
    graph = server.upload(f"source,target,amount\n{rows}hub,out,5000\nhub,hub,7\n")
    page = read(server, node_url(server.fit(graph, detector="oddball"), "hub"))
    drawn = page.charts["The flows of hub"]
    assert "Received 5,050 from 100 accounts" in page.text
    assert "Sent 5,000 to 1 account " in page.text
    assert {"p100", "p89", "out", "88 more", "3.92k"} <= set(drawn)
    assert "p88" not in drawn
    assert "also sent 7 to itself" in page.text


def test_a_comparison_report_shows_the_period_asked_for(server, payments):
    comparison = server.create("comparisons", graph_id=payments["id"], period="month")
    page = read(server, f"{report_url(comparison)}?period=2025-03")
    first = server.scores(comparison, 1, period="2025-03")[0]
    pattern = first["pattern"].replace("_", " ")
    assert f"{first['node']} {pattern} rank 1 · surprise {first['score']:.1f}" in page.text
    assert {"2025-02", "2025-03", "Precision against k", "pagerank"} <= set(page.charts)
    assert "2025-05 to 2025-06" in read(server, report_url(comparison)).text
    assert server.http.get(report_url(comparison), params={"period": "1999"}).status_code == 404


def test_an_experiment_report_has_every_picture_and_the_warning(server):
    experiment = server.create("experiments", scenario="mixed", trials=2)
    page = read(server, report_url(experiment))
    assert "no evidence about real laundering" in page.text
    mean = experiment["results"]["rank_fusion"]["average_precision"]["mean"]
    assert f"rank fusion {mean:.3f}" in page.text
    pictures = ["Precision against k", "Recall against k", "Before", "After noise and planting"]
    assert list(page.charts) == pictures + [name.replace("_", " ") for name in MEASURES]


def test_pages_need_a_key_and_are_locked_down(server, awkward_urls):
    with server.client(None) as anonymous:
        for url in awkward_urls:
            assert anonymous.get(url).status_code == 401
            headers = anonymous.get(url, auth=("", KEY)).headers
            assert headers["cache-control"] == "no-store"
            assert headers["content-security-policy"].startswith("default-src 'none'")


@pytest.mark.parametrize("name", ["gloda", "scoring"])
def test_showing_scores_is_audited(server, awkward, name):
    resource = awkward[name]
    read(server, report_url(resource))
    read(server, node_url(resource, "$x^$"))
    entries = server.get("/v1/audit", action="read", resource_id=resource["id"], limit=2)["items"]
    details = [entry["detail"] for entry in entries]
    assert details == [{"format": "html", "node": "$x^$"}, {"format": "html"}]


def test_a_name_stands_for_its_model_and_an_unknown_node_is_a_problem(server, awkward):
    server.http.put("/v1/names/reported", json={"model_id": awkward["oddball"]["id"]})
    assert "Model report: reported" in read(server, "/v1/models/reported/report").text
    response = server.http.get("/v1/models/reported/node", params={"id": "nobody"})
    assert response.status_code == 404
    assert "'nobody'" in response.json()["detail"]


def test_the_home_page_links_to_every_kind_of_report(server, awkward):
    newest = [server.get(f"/v1/{each['kind']}", status="ready") for each in awkward.values()]
    home = read(server, "/")
    assert {"/docs", *(report_url(page["items"][0]) for page in newest)} <= set(home.links)
    model = server.fit(server.upload("source,target\na,b\n"), detector="oddball")
    assert f"{model['id']} edges.csv oddball" in read(server, "/?only=models").text


def test_the_home_page_refreshes_only_while_a_job_is_unfinished(tmp_path):
    with Server(tmp_path, "--no-worker") as server:
        assert "None yet" in read(server, "/").text
        graph = server.post_graph("a,b\n", wait=0).json()
        assert f"{graph['id']} graph 0% queued" in read(server, "/").text
        assert 'http-equiv="refresh"' in server.http.get("/").text
        assert server.http.get(report_url(graph)).status_code == 409
        server.http.post(f"/v1/jobs/{graph['id']}/cancel")
        assert f"{graph['id']} cancelled" in read(server, "/").text
        assert 'http-equiv="refresh"' not in server.http.get("/").text


def test_a_saved_report_has_drawings_in_place_of_links(tmp_path, payment_files):
    options = ["--detector", "oddball", "--out", "report.html"]
    done = run_command(tmp_path, "score", payment_files["edges"], *options)
    assert done.returncode == 0, done.stderr
    page = Page((tmp_path / "report.html").read_text(encoding="utf-8"))
    assert not page.tags & {"a", "form"}
    assert sum(chart.startswith("The flows of") for chart in page.charts) == 5
