import pytest

from tests.reports.conftest import FORMULA, ODD_IDS, SCRIPT
from tests.reports.pages import node_url, read, report_url


def test_no_text_becomes_markup(server, awkward_urls, watched_urls):
    for url in awkward_urls + watched_urls:
        assert not read(server, url).tags & {"script", "img"}


@pytest.mark.parametrize("name", ["graph", "oddball", "gloda", "scoring", "comparison"])
def test_reports_show_the_text_as_it_is(server, awkward, name):
    show = "?show=known" * (name in ("oddball", "gloda", "scoring"))
    text = read(server, report_url(awkward[name]) + show).text
    assert SCRIPT in text
    assert FORMULA in text


def test_charts_show_the_text_as_it_is(server, awkward):
    for url, chart in [
        (node_url(awkward["oddball"], SCRIPT), f"The flows of {SCRIPT}"),
        (report_url(awkward["comparison"]), "2"),
        (report_url(awkward["experiment"]), "Before"),
    ]:
        assert {SCRIPT, FORMULA} <= set(read(server, url).charts[chart])


def test_law_plots_name_their_outliers_as_they_are(server):
    rows = "".join(f"{hub},{hub}{leaf}\n" for hub in (SCRIPT, FORMULA) for leaf in range(3))
    model = server.fit(server.upload(f"source,target\n{rows}"), detector="oddball")
    assert {SCRIPT, FORMULA} <= set(read(server, report_url(model)).charts["The density law"])


def test_file_column_and_category_names_stay_text(server, awkward):
    name = f"<img src=x onerror=alert(1)>{FORMULA}edges.csv"
    page = read(server, report_url(awkward["graph"]))
    assert name in page.text
    assert f"Ignored columns {SCRIPT}" in page.text
    page = read(server, node_url(awkward["gloda"], ODD_IDS[2]))
    assert page.text.endswith(f"{SCRIPT} 9 {FORMULA} {SCRIPT}")


def test_any_id_has_a_page_that_its_alert_links_to(server, awkward):
    links = read(server, report_url(awkward["gloda"]) + "?show=known").links
    for node in ODD_IDS:
        assert node_url(awkward["gloda"], node) in links
        assert read(server, node_url(awkward["gloda"], node)).text.startswith(f"{node} ·")
