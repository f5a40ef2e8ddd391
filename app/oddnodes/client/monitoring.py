"""Monitors, and their cases."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack
from typing import Any

import httpx

from oddnodes.client.connection import parse, path_of
from oddnodes.client.filters import check_filters
from oddnodes.client.resources import (
    PAGE,
    Reference,
    Resources,
    as_form,
    id_of,
    kind_of,
    listed,
    path_to,
)
from oddnodes.core.monitoring.case import Verdict
from oddnodes.errors import InvalidInputError
from oddnodes.library import keywords
from oddnodes.library.inputs import tables
from oddnodes.library.inputs.files import as_files
from oddnodes.service.context import Listing
from oddnodes.service.descriptions.monitors import Changeover, Feed, Monitor, WebhookState
from oddnodes.service.monitoring.cases import Case, CitedTransfer
from oddnodes.service.monitoring.comparison import SideBySide
from oddnodes.service.monitoring.journal import KeptTransfer, KeptTransfers
from oddnodes.service.monitoring.transfers import TransferScore, TransferScores

_ROUTES = {"edges": "transfers", "features": "accounts", "labels": "labels"}


class Monitoring(Resources):
    def start_monitor(self, start: Reference, *, wait: bool = True, **fields: Any) -> Monitor:
        """From a `timeline` model, or from a graph, on which one is then fitted.

        Takes `name`, `cases_per_day` and `webhook`. Only this answer has the webhook's secret.
        """
        body = {"graph_id" if kind_of(start) == "graphs" else "model_id": id_of(start)} | fields
        made = self._create(Monitor, "monitors", body, wait=False)
        return self._finished(made).model_copy(update={"webhook": made.webhook}) if wait else made

    def send(
        self, monitor: Reference, transfers: Any, *, explain: bool = False
    ) -> list[TransferScore]:
        """Score transfers in the order given, and keep them. A resent id gets its first answer.

        They are dicts or a table, with `id`, `source`, `target`, `weight` and `time`.
        """
        transfers = tables.collected(transfers)
        if tables.is_table(transfers):
            transfers = tables.as_arrow(transfers).to_pylist()
        rows = list(
            map(_with_text_ids, [transfers] if isinstance(transfers, Mapping) else transfers)
        )
        scores = []
        for first in range(0, len(rows), PAGE):
            body = {"transfers": rows[first : first + PAGE], "explain": explain}
            answer = self.request("POST", path_to(monitor, "transfers"), body)
            scores += parse(TransferScores, answer).scores
        return scores

    def feed(
        self,
        monitor: Reference,
        transfers: Any = None,
        labels: Any = None,
        features: Any = None,
        *,
        wait: bool = True,
        **fields: Any,
    ) -> Feed:
        """A day's export, late reports or new features, read as the history's were."""
        fields = keywords.upload_fields(fields)
        with as_files(transfers, labels, features, fields) as files, ExitStack() as opened:
            if not files.paths:
                raise InvalidInputError("Give `transfers`, `labels` or `features`.")
            path = path_to(monitor, _ROUTES[next(iter(files.paths))])
            return self._create(Feed, path, None, wait, **as_form(files, opened))

    def journal(self, monitor: Reference) -> Iterator[KeptTransfer]:
        """The transfers that it has taken, in order of arrival, each with its present case."""
        offset = 0
        while True:
            query = {"offset": offset, "limit": PAGE}
            page = parse(
                KeptTransfers, self.request("GET", path_to(monitor, "transfers"), query=query)
            )
            yield from page.transfers
            if not page.transfers or (offset := offset + len(page.transfers)) >= page.total:
                return

    def cases(self, owner: Reference, **filters: Any) -> list[Case]:
        """Of a monitor, or of a `timeline` model or scoring, best first."""
        check_filters("cases", kind_of(owner), filters)
        # All pages at once, since deciding a case would shift those that are still to come.
        return list(listed(self, Case, path_to(owner, "cases"), **filters))

    def case(self, case: Case | str) -> Case:
        return parse(Case, self.request("GET", _case_path(case)))

    def case_transfers(self, case: Case | str) -> list[CitedTransfer]:
        answer = self.request("GET", _case_path(case, "transfers"))
        return parse(Listing[CitedTransfer], answer).items

    def decide(
        self,
        case: Case | str,
        outcome: Verdict,
        *,
        accounts: Iterable[object] | None = None,
        note: str = "",
    ) -> Case:
        """Close it. Given a `Case` that has grown since it was read, this is a ConflictError."""
        body = {
            "outcome": outcome,
            "accounts": None if accounts is None else list(map(keywords.id_text, accounts)),
            "note": note,
            "transfers_seen": None if isinstance(case, str) else len(case.transfers),
        }
        return parse(Case, self.request("POST", _case_path(case, "decision"), body))

    def set_model(
        self, monitor: Reference, model: Reference, *, cases_per_day: float | None = None
    ) -> Monitor:
        body = {"model_id": id_of(model), "cases_per_day": cases_per_day}
        return self._change_over(monitor, "model", body)

    def set_challenger(self, monitor: Reference, model: Reference | None) -> Monitor:
        """Run a second model in the shadow. None removes it."""
        if model is not None:
            return self._change_over(monitor, "challenger", {"model_id": id_of(model)})
        self.request("DELETE", path_to(monitor, "challenger"))
        return parse(Monitor, self.request("GET", path_to(monitor)))

    def compare_challenger(self, monitor: Reference) -> SideBySide:
        return parse(SideBySide, self.request("GET", path_to(monitor, "challenger")))

    def set_webhook(self, monitor: Reference, url: str, secret: str | None = None) -> WebhookState:
        body = {"url": url, "secret": secret}
        return parse(WebhookState, self.request("PUT", path_to(monitor, "webhook"), body))

    def remove_webhook(self, monitor: Reference) -> None:
        self.request("DELETE", path_to(monitor, "webhook"))

    def _change_over(self, monitor: Reference, role: str, body: object) -> Monitor:
        answer = self.request("PUT", path_to(monitor, role), body, query={"wait": 0})
        if answer.status_code == httpx.codes.ACCEPTED:
            self._finished(self._accepted(Changeover, answer))
        return parse(Monitor, self.request("GET", path_to(monitor)))


def _case_path(case: Case | str, *steps: str) -> str:
    return path_of("cases", case if isinstance(case, str) else case.id, *steps)


def _with_text_ids(transfer: Mapping[str, Any]) -> dict[str, Any]:
    """Beside a blank, pandas holds the account 7 as 7.0, which would be another account."""
    ids = {name: transfer.get(name) for name in ("id", "source", "target")}
    whole = {
        name: f"{id:.0f}" for name, id in ids.items() if isinstance(id, float) and id.is_integer()
    }
    return {**transfer, **whole}
