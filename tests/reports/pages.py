"""Pages as a reader sees them."""

from html.parser import HTMLParser
from urllib.parse import urlencode


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.links, self.charts = set(), [], {}
        self._words, self._chart, self._hidden = [], None, False
        self.feed(html)
        self.text = " ".join(" ".join(self._words).split())

    def handle_starttag(self, tag, attributes):
        attributes = dict(attributes)
        self.tags.add(tag)
        self._hidden = tag == "style"
        if tag == "a":
            self.links.append(attributes["href"])
        if tag == "svg" and "aria-label" in attributes:
            self._chart = self.charts[attributes["aria-label"]] = []
        if tag in ("path", "circle", "rect", "text"):
            numbers = "".join(value for name, value in attributes.items() if name != "class")
            assert "nan" not in numbers and "inf" not in numbers, attributes

    def handle_endtag(self, tag):
        if tag == "svg":
            self._chart = None

    def handle_data(self, text):
        if not self._hidden:
            self._words.append(text)
        if self._chart is not None:
            self._chart.append(text)


def report_url(resource):
    return f"/v1/{resource['kind']}/{resource['id']}/report"


def node_url(resource, node):
    return f"/v1/{resource['kind']}/{resource['id']}/node?{urlencode({'id': node})}"


def read(server, url):
    response = server.http.get(url)
    assert response.status_code == 200, response.text
    assert response.headers["content-type"] == "text/html; charset=utf-8"
    assert len(response.content) < 2_000_000
    return Page(response.text)
