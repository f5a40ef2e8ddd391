"""Where the pages are."""

from dataclasses import dataclass, replace
from urllib.parse import urlencode

from oddnodes.service.kinds import kind_of

_WITH_ACCOUNT_PAGES = ("graphs", "models", "scorings")


def report_url(resource_id: str) -> str:
    """Of a resource or a case."""
    kind = "cases" if resource_id.startswith("case_") else kind_of(resource_id)
    return f"/v1/{kind}/{resource_id}/report"


def with_query(path: str, **query: str | int | None) -> str:
    return f"{path}?{urlencode({name: value for name, value in query.items() if value})}"


@dataclass(frozen=True)
class Links:
    """From a page about the resource `owner_id`. None stands for no link."""

    owner_id: str | None = None
    served: bool = True  # False in a file that no server stands behind

    def under(self, owner_id: str) -> "Links":
        return replace(self, owner_id=owner_id)

    def report(self, resource_id: str) -> str | None:
        return report_url(resource_id) if self.served else None

    def node(self, node_id: str, counterparty: str | None = None) -> str | None:
        """A monitor's or a comparison's account is on several pages, which a search lists."""
        if self._kind in ("monitors", "comparisons"):
            return with_query("/search", q=node_id, within=self.owner_id)
        return self._own_page("node", id=node_id, counterparty=counterparty)

    def transfer(self, transfer_id: str) -> str | None:
        return self._own_page("transfer", id=transfer_id)

    def _own_page(self, page: str, **query: str | None) -> str | None:
        if self._kind not in _WITH_ACCOUNT_PAGES:
            return None
        return with_query(f"/v1/{self._kind}/{self.owner_id}/{page}", **query)

    @property
    def _kind(self) -> str | None:
        return kind_of(self.owner_id) if self.served and self.owner_id else None
