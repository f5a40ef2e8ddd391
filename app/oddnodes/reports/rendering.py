"""Templates to pages that ask for nothing outside themselves."""

from base64 import b64encode
from hashlib import sha256
from importlib.resources import files

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from oddnodes.reports import wording
from oddnodes.reports.links import Links, with_query
from oddnodes.service.pages import ROWS_PER_PAGE

_STYLE = files(__package__).joinpath("templates/style.css").read_text(encoding="utf-8")

# No script may run, and no style but ours applies, whatever an uploaded file holds.
CONTENT_POLICY = (
    f"default-src 'none'; style-src 'sha256-{b64encode(sha256(_STYLE.encode()).digest()).decode()}'"
    "; img-src data:; base-uri 'none'; form-action 'self'"
)

_TEMPLATES = Environment(
    loader=PackageLoader("oddnodes.reports"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_TEMPLATES.filters |= {
    shown.__name__: shown
    for shown in (
        wording.amount,
        wording.clipped,
        wording.counted,
        wording.decimal,
        wording.figure,
        wording.date,
        wording.named,
        wording.percent,
        wording.sentence,
        wording.setting,
        wording.short,
        wording.timestamp,
        wording.when,
        wording.words,
    )
}
_TEMPLATES.globals |= {
    "style": Markup(_STYLE),
    "policy": CONTENT_POLICY,
    "rows_per_page": ROWS_PER_PAGE,
    "with_query": with_query,
}


def render(page: str, links: Links | None = None, **values: object) -> str:
    """`query` is the page's own, for its links to other rows. `within` scopes the search box."""
    links = links or Links()
    defaults: dict[str, object] = {"query": {}, "within": links.owner_id, "typed": "", "root": ""}
    return _TEMPLATES.get_template(f"{page}.html").render(defaults | values, links=links)
