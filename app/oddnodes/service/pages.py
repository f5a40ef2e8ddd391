"""The use cases behind the HTML pages. The drawing is the reports layer's."""

from collections.abc import Callable

from oddnodes.service import resources
from oddnodes.service.access import Call, Role, use_case
from oddnodes.service.context import Service
from oddnodes.store.resources import Kind


@use_case(Role.ANALYST, audited=False)
def overview(call: Call, draw: Callable[[Service], str]) -> str:
    """A page that names no account."""
    return draw(call.service)


@use_case(Role.ANALYST)
def page(
    call: Call, kind: Kind, reference: str, draw: Callable[..., str], **asked: str | None
) -> str:
    """`draw(service, resource, *asked.values())`, with `asked` in the audit entry."""
    given = {name: value for name, value in asked.items() if value is not None}
    resource = resources.read(call, kind, reference, format="html", **given)
    return draw(call.service, resource, *asked.values())
