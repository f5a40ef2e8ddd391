"""Erasures, and the legal holds that stop them."""

from collections.abc import Iterable

from oddnodes.client.connection import parse, path_of
from oddnodes.client.resources import Resources, listed
from oddnodes.library import keywords
from oddnodes.service.descriptions.erasures import Erasure
from oddnodes.service.holds import Hold


class Erasures(Resources):
    def erase(self, nodes: Iterable[object], *, wait: bool = True) -> Erasure:
        """Remove accounts for good. One in an open case or under a hold is a ConflictError."""
        return self._create(Erasure, "erasures", _naming(nodes), wait)

    def place_hold(self, name: str, nodes: Iterable[object]) -> Hold:
        """Keep accounts from erasure and expiry. It replaces the hold that has this name."""
        return parse(Hold, self.request("PUT", path_of("holds", name), _naming(nodes)))

    def lift_hold(self, name: str) -> None:
        self.request("DELETE", path_of("holds", name))

    def holds(self) -> list[Hold]:
        return list(listed(self, Hold, "holds", told_by="name"))


def _naming(nodes: Iterable[object]) -> dict[str, list[str]]:
    return {"nodes": list(map(keywords.id_text, [nodes] if isinstance(nodes, str) else nodes))}
