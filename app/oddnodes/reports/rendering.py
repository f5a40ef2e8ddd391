"""Templates to pages that ask for nothing outside themselves."""

from base64 import b64encode
from hashlib import sha256
from importlib.resources import files
from typing import Any
from urllib.parse import urlencode

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from oddnodes.reports import wording
from oddnodes.service.resources import Resource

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
        wording.decimal,
        wording.figure,
        wording.moment,
        wording.named,
        wording.percent,
        wording.setting,
        wording.short,
        wording.timestamp,
        wording.words,
    )
}


def render(
    page: str, *, linked: bool = True, scored_by: Resource | None = None, **values: Any
) -> str:
    """Node ids link to their pages under `scored_by`. Without `linked`, nothing links anywhere."""

    def node_url(node_id: str) -> str | None:
        if not (linked and scored_by):
            return None
        return f"/v1/{scored_by.kind}/{scored_by.id}/node?{urlencode({'id': node_id})}"

    return _TEMPLATES.get_template(f"{page}.html").render(
        values, linked=linked, node_url=node_url, style=Markup(_STYLE), policy=CONTENT_POLICY
    )
