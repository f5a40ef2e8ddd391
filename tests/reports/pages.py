"""Pages as a reader sees them."""

from html.parser import HTMLParser
from urllib.parse import urlencode


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.links, self.charts = set(), [], {}
        self.named_links, self.fields = {}, {}  # the first link with a text; what a form would post
        self._link, self._posting, self.has_search_box = None, False, False
        self._words, self._chart, self._hidden = [], None, False
        self.feed(html)
        self.text = " ".join(" ".join(self._words).split())

    def handle_starttag(self, tag, attributes):
        attributes = dict(attributes)
        self.tags.add(tag)
        self._hidden = tag == "style"
        if tag == "a":
            self._link = attributes["href"]
            self.links.append(self._link)
        is_choice = attributes.get("type") in ("radio", "checkbox")
        if tag == "form":
            self._posting = attributes.get("method") == "post"
            self.has_search_box |= attributes.get("role") == "search"
        if tag == "input" and self._posting and (not is_choice or "checked" in attributes):
            self.fields[attributes["name"]] = attributes["value"]
        if tag == "svg" and "aria-label" in attributes:
            self._chart = []
            self.charts.setdefault(attributes["aria-label"], self._chart)  # the wide one is first
        if tag in ("path", "circle", "rect", "text"):
            numbers = "".join(value for name, value in attributes.items() if name != "class")
            assert "nan" not in numbers and "inf" not in numbers, attributes

    def handle_endtag(self, tag):
        self._link = None
        if tag == "svg":
            self._chart = None

    def handle_data(self, text):
        if not self._hidden:
            self._words.append(text)
        if self._link:
            self.named_links.setdefault(text, self._link)
        if self._chart is not None:
            self._chart.append(text)


def report_url(resource):
    return f"/v1/{resource['kind']}/{resource['id']}/report"


def node_url(resource, node):
    return f"/v1/{resource['kind']}/{resource['id']}/node?{urlencode({'id': node})}"


def transfer_url(resource, transfer):
    return f"/v1/{resource['kind']}/{resource['id']}/transfer?{urlencode({'id': transfer})}"


def case_url(case_id):
    return f"/v1/cases/{case_id}/report"


def search_url(text, within=None):
    return f"/search?{urlencode({'q': text} | ({'within': within} if within else {}))}"


def read(server, url):
    response = server.http.get(url)
    assert response.status_code == 200, response.text
    assert response.headers["content-type"] == "text/html; charset=utf-8"
    assert len(response.content) < 2_000_000
    return Page(response.text)
