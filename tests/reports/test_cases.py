"""A monitor's queue, a case's page, and deciding a case from it."""

import re

import pytest

from oddnodes.core.graph.wording import date
from tests.monitoring.conftest import transfer
from tests.reports.conftest import SCRIPT
from tests.reports.pages import Page, case_url, read, report_url, search_url, transfer_url
from tests.servers import KEY, run_command


@pytest.fixture(scope="module")
def analyst(server):
    """Signed in as a browser is."""
    made = run_command(server.folder, "keys", "add", "page-reader", "--role", "analyst")
    with server.client(None) as client:
        client.auth = ("maria", re.search(r"odd_\S+", made.stdout)[0])
        yield client


def form_of(client, case, **fields):
    return Page(client.get(case_url(case)).text).fields | {"outcome": "illicit"} | fields


def test_a_case_is_on_its_queue_and_its_page_agrees_with_the_api(server, watched):
    case = server.get(f"/v1/cases/{watched.open_case('saver')}")
    queue = read(server, report_url(watched.monitor.created))
    assert case_url(case["id"]) in queue.links and case["summary"] in queue.text
    page = read(server, case_url(case["id"]))
    assert page.text.count(case["summary"]) == 1
    assert "Sum of the transfers 113,820.00" in page.text
    assert "2025-03-12 10:00 deposit saver 9,870.00" in page.text
    assert all(transfer_id in page.text for transfer_id in case["transfers"])
    drawn = page.charts["The money in time order, part 1"]
    assert [text for text in drawn if text.endswith(" Mar")] == [f"{n} Mar" for n in range(1, 13)]
    for text in ("saver", "saver-11"):
        assert case_url(case["id"]) in read(server, search_url(text, watched.monitor.id)).links


def test_an_analyst_decides_from_the_page(server, watched, analyst):
    case = watched.open_case("decided")
    answer = analyst.post(case_url(case), data=form_of(analyst, case, note=f"{SCRIPT}\r\nFiled"))
    assert (answer.status_code, answer.headers["location"]) == (303, case_url(case))
    made = server.get(f"/v1/cases/{case}")["decision"]
    assert (made["outcome"], made["accounts"]) == ("illicit", ["decided"])
    assert (made["note"], made["decided_by"]) == (f"{SCRIPT}\nFiled", "page-reader")
    page = read(server, case_url(case))
    assert f"{SCRIPT} Filed" in page.text and not page.tags & {"textarea", "script"}
    queue = report_url(watched.monitor.created)
    assert case_url(case) not in read(server, queue).links
    assert case_url(case) in read(server, f"{queue}?status=closed").links


def test_a_case_that_grew_is_shown_again_with_the_note(server, watched, analyst):
    case = watched.open_case("growing")
    form = form_of(analyst, case, note="Looks like rent")
    watched.monitor.send([transfer("growing-more", None, "growing", 9900, 12)])
    answer = analyst.post(case_url(case), data=form)
    assert answer.status_code == 409
    again = Page(answer.text)
    assert "now holds 13 transfers" in again.text and "Looks like rent" in again.text
    assert server.get(f"/v1/cases/{case}")["status"] == "open"
    assert analyst.post(case_url(case), data=again.fields).status_code == 303


def test_a_forged_decision_is_refused(server, watched, analyst):
    case, other = watched.open_case("target"), watched.open_case("bystander")
    url, form = case_url(case), form_of(analyst, case)
    with server.client(None) as colleague:
        colleague.auth = ("maria", KEY)
        tokens = ["", "é", form_of(analyst, other)["token"], form_of(colleague, case)["token"]]
    forged = [
        *(analyst.post(url, data=form | {"token": token}) for token in tokens),
        *(
            analyst.post(url, data=form, headers={"Sec-Fetch-Site": site})
            for site in ("cross-site", "same-site")
        ),
        analyst.post(url, json=form),
    ]
    assert {answer.status_code for answer in forged} == {403}
    assert analyst.post(f"/v1/cases/{case}/decision", json={"outcome": "licit"}).status_code == 401
    assert analyst.post(url, data=form | {"outcome": "maybe"}).status_code == 422
    assert analyst.post(url, data=form | {"accounts": ["a"] * 11_000}).status_code == 413
    assert server.get(f"/v1/cases/{case}")["status"] == "open"


def test_a_timeline_report_leads_with_its_forward_test_and_its_cases(server, watched):
    model = watched.model
    page, test = read(server, report_url(model)), model["metrics"]["backtest"]
    assert f"Average precision, forward in time {test['average_precision']:.3f}" in page.text
    assert (
        f"before {date(test['test_from'])}, and judged on {test['nodes']:,} transfers" in page.text
    )
    for scored in (model, watched.scoring):
        (best,) = server.get(f"/v1/{scored['kind']}/{scored['id']}/cases", limit=1)["items"]
        assert case_url(best["id"]) in read(server, report_url(scored)).links
        found = read(server, case_url(best["id"]))
        assert transfer_url(scored, best["transfers"][0]) in found.links
        assert "textarea" not in found.tags


def test_a_transfer_has_a_page_whose_reasons_link_to_what_they_cite(server, watched):
    model, path = watched.model, f"/v1/models/{watched.model['id']}/transfers"
    top = server.get(f"{path}/{server.get(path, limit=1)['transfers'][0]['id']}")
    listed = read(server, f"{report_url(model)}?show=transfers")
    assert transfer_url(model, top["id"]) in listed.links
    page = read(server, transfer_url(model, top["id"]))
    for reason in top["reasons"]:
        assert reason["text"] in page.text
        assert {transfer_url(model, cited) for cited in reason["transfers"]} <= set(page.links)
