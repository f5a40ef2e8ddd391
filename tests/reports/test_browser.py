"""The explorer and every kind of page, in a real browser that may reach only the test server."""

import json
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.reports.pages import node_url, report_url
from tests.servers import KEY

# Whatever sticks out of the page, and any text that leaves its drawing or lies on another.
MISPLACED = """() => {
  const faults = [], root = document.documentElement;
  if (root.scrollWidth > root.clientWidth) faults.push("the page is too wide");
  for (const svg of document.querySelectorAll("svg[viewBox]")) {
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

    credentials = {"username": "analyst", "password": KEY}
    with browser.new_context(base_url=server.url, http_credentials=credentials) as context:
        context.set_default_timeout(300_000)
        context.route("**/*", only_the_server)
        page = context.new_page()
        page.on("console", lambda line: line.type == "error" and faults.append(line.text))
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

    node = server.scores(model, 1)[0]["node"]
    block = opened(page, "score_nodes")
    block.get_by_placeholder("id").fill(model["id"])
    block.locator("textarea").fill(json.dumps({"nodes": [node], "explain": True}))
    (row,) = execute(page, block, 200)["scores"]

    page.goto("/")
    page.get_by_role("link", name=model["id"]).click()
    page.get_by_role("link", name=node).first.click()
    expect(page.locator("main")).to_contain_text(row["reasons"][0]["text"])


def test_the_form_opens_a_node(page, awkward):
    page.goto(report_url(awkward["oddball"]))
    page.get_by_label("A node's id").fill("../a/b?c=d&e#f+%20")
    page.get_by_role("button").click()
    expect(page.locator("h1")).to_contain_text("../a/b?c=d&e#f+%20")


def test_nothing_is_clipped_on_screen_or_in_print(page, server, awkward_urls, payments, fusion):
    top = server.scores(fusion, 1)[0]["node"]
    for url in [*awkward_urls, report_url(payments), report_url(fusion), node_url(fusion, top)]:
        assert page.goto(url).status == 200
        for media, width in (("screen", 1280), ("print", A4_WIDTH)):
            page.emulate_media(media=media)
            page.set_viewport_size({"width": width, "height": 900})
            assert page.evaluate(MISPLACED) == [], (url, media)
