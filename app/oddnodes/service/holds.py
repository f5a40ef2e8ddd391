"""Legal holds."""

from pydantic import Field

from oddnodes.core.types import Options
from oddnodes.service.access import Call, use_case
from oddnodes.service.context import Listing
from oddnodes.service.specs import MOST_ROWS, NodeId
from oddnodes.store.holds import Hold as Hold


class NodesSpec(Options):
    nodes: list[NodeId] = Field(
        min_length=1, max_length=MOST_ROWS, fail_fast=True, description="The accounts' ids."
    )


@use_case()
def place(call: Call, name: str, spec: NodesSpec) -> Hold:
    hold = Hold(name, list(dict.fromkeys(spec.nodes)), call.caller.name)
    entry = call.entry("hold", "holds", {"name": name, "nodes": hold.nodes})
    call.service.store.holds.replace(name, hold, entry)
    return hold


@use_case()
def lift(call: Call, name: str) -> None:
    call.service.store.holds.replace(name, None, call.entry("lift", "holds", {"name": name}))


@use_case()
def list_all(call: Call, offset: int, limit: int) -> Listing[Hold]:
    call.audit("read", "holds", {"offset": offset, "limit": limit})
    return Listing(*call.service.store.holds.page(offset, limit))
