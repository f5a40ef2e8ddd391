"""The explorer and every kind of page, in a real browser that may reach only the test server."""

import json
import shutil
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.reports.pages import case_url, node_url, report_url
from tests.servers import KEY

# Whatever sticks out of the page or is hidden, small text, and text that leaves its drawing or
# lies on another.
MISPLACED = """() => {
  const faults = [], root = document.documentElement;
  for (const details of document.querySelectorAll("details")) details.open = true;
  if (root.scrollWidth > root.clientWidth) faults.push("the page is too wide");
  for (const cell of document.querySelectorAll("td")) {
    if (!cell.textContent.trim()) continue;
    const box = cell.getBoundingClientRect();
    if (!box.width || box.right > root.clientWidth) faults.push(`${cell.textContent} is lost`);
    const head = cell.closest("table").tHead;
    if (head && !head.checkVisibility() && getComputedStyle(cell, "::before").content === "none")
      faults.push(`${cell.textContent} has no heading`);
  }
  const walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
  while (walker.nextNode()) {
    const text = walker.currentNode.textContent.trim(), holder = walker.currentNode.parentElement;
    if (!text || !holder.getBoundingClientRect().width) continue;
    const matrix = holder.getScreenCTM?.(), scale = matrix ? Math.hypot(matrix.a, matrix.b) : 1;
    const size = parseFloat(getComputedStyle(holder).fontSize) * scale;
    if (size < 9.995) faults.push(`${text} is ${size} pixels`);
  }
  for (const svg of document.querySelectorAll("main svg[viewBox]")) {
    if (!svg.checkVisibility()) continue;
    const frame = svg.getBoundingClientRect(), texts = [...svg.querySelectorAll("text:not(.rank)")];
    const boxes = texts.map(text => text.getBoundingClientRect());
    const apart = (a, b) => a.right < b.left + 1 || a.bottom < b.top + 1;
    boxes.forEach((box, at) => {
      if (box.left < frame.left - 1 || box.right > frame.right + 1
          || box.top < frame.top - 1 || box.bottom > frame.bottom + 1)
        faults.push(`${svg.ariaLabel}: ${texts[at].textContent} is clipped`);
      if (boxes.slice(0, at).some(other => !apart(box, other) && !apart(other, box)))
        faults.push(`${svg.ariaLabel}: ${texts[at].textContent} overlaps`);
    });
  }
  return faults;
}"""
A4_WIDTH = 688  # in pixels, between the margins
SIGNED_IN = {"username": "analyst", "password": KEY}


@pytest.fixture(scope="module")
def browser():
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    if not path:
        pytest.skip("chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def page(browser, server):
    faults = []

    def only_the_server(route):
        if route.request.url.startswith(f"{server.url}/"):
            return route.continue_()
        faults.append(f"a request to {route.request.url}")
        return route.abort()

    def note_error(line):
        if line.type == "error" and "status of 404" not in line.text:  # an error page is opened
            faults.append(line.text)

    with browser.new_context(base_url=server.url, http_credentials=SIGNED_IN) as context:
        context.set_default_timeout(300_000)
        context.route("**/*", only_the_server)
        page = context.new_page()
        page.on("console", note_error)
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("dialog", lambda dialog: (faults.append("a script ran"), dialog.dismiss()))
        yield page
    assert not faults


def opened(page, operation):
    block = page.locator(f".opblock[id$='-{operation}']")
    block.locator(".opblock-summary-control").click()
    return block


def execute(page, block, status):
    if block.locator("input[placeholder=wait]").count():
        block.get_by_placeholder("wait").fill("600")
    with page.expect_response(lambda response: response.request.method == "POST") as answer:
        block.get_by_role("button", name="Execute").click()
    assert answer.value.status == status, answer.value.text()
    expect(block.locator(".live-responses-table")).to_contain_text(str(status))
    return answer.value.json()


def test_from_the_explorer_to_an_explained_alert(page, server, payment_files):
    page.goto("/docs")
    page.get_by_role("button", name="Authorize", exact=True).click()
    page.locator(".auth-container input").fill(KEY)
    page.locator(".auth-container button.authorize").click()
    page.locator(".auth-container .btn-done").click()

    block = opened(page, "upload_graph")
    for part, path in payment_files.items():
        block.locator(f"tr[data-property-name={part}] input[type=file]").set_input_files(path)
    graph = execute(page, block, 201)
    assert graph["labelled"]
    assert graph["mapping"] == {}  # the fields that were not touched say nothing

    block = opened(page, "fit_model")
    block.locator("textarea").fill(json.dumps({"graph_id": graph["id"], "options": {"trees": 10}}))
    model = execute(page, block, 201)
    shown = block.locator(".brief .microlight").first.inner_text().splitlines()
    assert model["id"] in shown[1] and len(shown) < 200 < json.dumps(model, indent=1).count("\n")
    assert block.get_by_text("Open its report").get_attribute("href") == report_url(model)

    node = server.scores(model, 1, known=False)[0]["node"]
    block = opened(page, "score_nodes")
    block.get_by_placeholder("id").fill(model["id"])
    block.locator("textarea").fill(json.dumps({"nodes": [node], "explain": True}))
    (row,) = execute(page, block, 200)["scores"]

    page.goto("/")
    page.get_by_role("link", name=model["id"]).click()
    page.get_by_role("link", name=node).first.click()
    expect(page.locator("main")).to_contain_text(row["reasons"][0]["text"])


def test_the_search_box_opens_an_account(page, awkward):
    page.goto(report_url(awkward["oddball"]))
    page.get_by_role("searchbox").fill("../a/b?c=d&e#f+%20")
    page.get_by_role("button", name="Find").click()
    expect(page.locator("h1")).to_contain_text("../a/b?c=d&e#f+%20")


def test_a_case_is_decided_from_its_page(page, server, watched):
    case = watched.open_case("clicked")
    page.goto(report_url(watched.monitor.created))
    page.locator(f"a[href='{case_url(case)}']").click()
    page.get_by_label("Illicit", exact=True).check()
    page.get_by_label("Note").fill("Reported.\nÄ & B")
    page.get_by_role("button", name="Close the case").click()
    expect(page.locator("h1")).to_contain_text("closed as illicit", timeout=300_000)
    made = server.get(f"/v1/cases/{case}")["decision"]
    assert (made["accounts"], made["note"]) == (["clicked"], "Reported.\nÄ & B")


def test_another_site_cannot_decide_for_a_signed_in_analyst(browser, server, watched):
    case = watched.open_case("lured")
    form = f"""<form method="post" action="{server.url}{case_url(case)}">
        <input name="outcome" value="licit"><input name="accounts" value="lured"><button>Win"""

    class OtherSite(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.send_header("Content-Type", "text/html")
            self.end_headers()
            self.wfile.write(form.encode())

    with (
        ThreadingHTTPServer(("127.0.0.1", 0), OtherSite) as site,
        browser.new_context(http_credentials=SIGNED_IN) as context,
    ):
        threading.Thread(target=site.serve_forever, daemon=True).start()
        context.set_default_timeout(300_000)
        page = context.new_page()
        page.goto(server.url + case_url(case))
        page.goto(f"http://localhost:{site.server_port}/")
        with page.expect_response(lambda answer: answer.request.method == "POST") as answer:
            page.get_by_role("button").click()
        site.shutdown()
        assert answer.value.status == 403  # not 401: the browser did send the password
    assert server.get(f"/v1/cases/{case}")["status"] == "open"


def test_every_kind_of_page_reads_on_a_phone_on_a_desk_and_on_paper(
    page, server, awkward_urls, watched_urls, payments, fusion
):
    top = server.scores(fusion, 1)[0]["node"]
    urls = [*awkward_urls, *watched_urls, report_url(payments), report_url(fusion)]
    statuses = dict.fromkeys([*urls, node_url(fusion, top)], 200)
    statuses[node_url(fusion, "x" * 99)] = 404
    faults = {}
    for url, status in statuses.items():
        assert page.goto(url).status == status
        for media, width in (("screen", 390), ("screen", 1280), ("print", A4_WIDTH)):
            page.emulate_media(media=media)
            page.set_viewport_size({"width": width, "height": 900})
            faults[url, width] = page.evaluate(MISPLACED)
    assert {place: found[:3] for place, found in faults.items() if found} == {}
