"""Searching, paging and errors: no page is a dead end."""

import pytest

from tests.reports.conftest import FORMULA, SCRIPT
from tests.reports.pages import Page, node_url, read, report_url, search_url, transfer_url

BROWSER = {"Accept": "text/html,application/xhtml+xml,*/*;q=0.8"}


def every_page(server, url, wanted):
    """The links that hold `wanted`, on this page and on those that "Next" leads to."""
    page, found = read(server, url), []
    while True:
        found += [link for link in page.links if wanted in link and "#" not in link]
        if "Next" not in page.named_links:
            return list(dict.fromkeys(found))
        page = read(server, url.partition("?")[0] + page.named_links["Next"])


def test_every_page_has_a_search_box(server, awkward_urls, watched_urls):
    assert all(read(server, url).has_search_box for url in awkward_urls + watched_urls)


def test_a_search_leads_to_the_one_page_or_lists_several(server, awkward):
    graph, model = awkward["graph"], awkward["oddball"]
    for text, within, url in [
        (f" {FORMULA} ", model["id"], node_url(model, FORMULA)),
        (FORMULA, awkward["comparison"]["id"], node_url(graph, FORMULA)),
        ("row-3", model["id"], transfer_url(model, "row-3")),
        (graph["id"], None, report_url(graph)),
    ]:
        assert server.http.get(search_url(text, within)).headers["location"] == url
    newest = server.create("scorings", model_id=model["id"], graph_id=graph["id"])
    elsewhere = server.upload("source,target\na,b\n")
    assert node_url(newest, FORMULA) in read(server, search_url(FORMULA, elsewhere["id"])).links


def test_all_alerts_and_counterparties_can_be_listed(server):
    rows = "".join(f"p{n},hub,{n}\np{n},q{n % 9},{n * n}\n" for n in range(1, 51))
    graph = server.upload(f"source,target,amount\n{rows}")
    model = server.fit(graph, detector="oddball", alert_rate=0.5)
    alerts = [node_url(model, row["node"]) for row in server.scores(model, alert=True)]
    assert len(alerts) > 20
    assert every_page(server, f"{report_url(model)}?show=accounts", "/node?")[:20] == alerts[:20]
    assert set(alerts) <= set(every_page(server, report_url(model), "/node?"))
    payers = {node_url(graph, f"p{n}") for n in range(1, 51)}
    assert payers <= set(every_page(server, node_url(graph, "hub"), "/node?"))


def test_a_finding_names_its_flow_and_links_to_its_transfers(server, awkward):
    flow = server.scores(awkward["comparison"], 1)[0]["reasons"][0]["edges"][0]
    page = read(server, report_url(awkward["comparison"]))
    assert f"{flow['source']} → {flow['target']} : nothing, then {flow['after']:,.2f}" in page.text
    assert f"Transfers with {flow['target']}" in read(server, page.named_links["transfers"]).text


def test_a_browser_gets_an_error_as_a_page_with_the_same_status(server, awkward):
    model = awkward["oddball"]
    for url, back in [
        (node_url(model, f"{SCRIPT}?"), report_url(model)),
        (search_url(f"{SCRIPT}?", model["id"]), search_url(model["id"])),
        (f"{report_url(model)}?offset=x", report_url(model)),
        (f"{report_url(model)}?show=transfers", report_url(model)),
        ("/v1/cases/none/report", "/"),
        ("/nowhere", "/"),
    ]:
        problem, shown = server.http.get(url).json(), server.http.get(url, headers=BROWSER)
        page = Page(shown.text)
        assert shown.status_code == problem["status"] and problem["detail"] in page.text
        assert back in page.links and "script" not in page.tags


def test_a_browser_without_a_key_is_told_to_use_it_as_the_password(server):
    with server.client(None) as anonymous:
        answer = anonymous.get("/", headers=BROWSER)
    assert answer.status_code == 401 and answer.headers["www-authenticate"].startswith("Basic")
    assert "your API key as the password" in Page(answer.text).text


@pytest.mark.parametrize(
    "accepted", ["*/*", "text/html, application/json", "text/html, image/gif, image/jpeg, */*"]
)
def test_a_program_gets_a_problem(server, accepted):
    assert server.http.get("/nowhere", headers={"Accept": accepted}).json()["status"] == 404
