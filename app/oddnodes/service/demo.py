"""An invented bank: a model fitted on its first months, and a monitor fed with the next ones."""

import time
from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from oddnodes.errors import ConflictError
from oddnodes.service import graphs, models, names, resources, score_tables
from oddnodes.service.access import Call, Caller, Role
from oddnodes.service.context import Service
from oddnodes.service.monitoring import cases, feeds, monitors
from oddnodes.service.monitoring.specs import MonitorSpec
from oddnodes.service.specs import GraphSpec, parse_model_spec
from oddnodes.store.resources import Resource

if TYPE_CHECKING:
    import polars as pl

NAME = "demo"
PEOPLE, HISTORY_DAYS, FEED_DAYS = 1000, 100, 50
CASES_PER_DAY = 0.5

_CALLER = Caller("(demo)", Role.ADMIN)


class Demo:
    """Made as a caller would make it. What an earlier start has made is not made again."""

    def __init__(self, service: Service) -> None:
        self._service = service

    def named_model(self) -> Resource:
        """The demo's own, unless the name already stands for another."""
        if not self._service.store.names.resolve(NAME):
            names.move(Call(self._service, _CALLER), NAME, self._model().id)
        return self._when_ready(resources.get(self._service, "models", NAME))

    def monitor(self) -> Resource:
        def start(call: Call) -> Resource:
            given = {"model_id": self._model().id, "name": "Demo bank"}
            spec = MonitorSpec.model_validate(given | {"cases_per_day": CASES_PER_DAY})
            return monitors.create(call, spec)[0]

        def feed(call: Call) -> Resource:
            with feeds.receiving(self._service) as delivery:
                _deliver(delivery, self._files["feed"])
                return feeds.create(call, monitor.id, "edges", GraphSpec(), delivery)

        monitor = self._once("monitor", start)
        self._once(f"feed of {monitor.id}", feed)
        return monitor

    def top_account(self, model: Resource) -> str:
        call = Call(self._service, _CALLER)
        return score_tables.page(call, "models", model.id, 0, 1).scores[0]["node"]

    def queue(self, monitor: Resource, count: int) -> list[cases.Case]:
        call = Call(self._service, _CALLER)
        return cases.of_monitor(call, monitor.id, "open", None, None, 0, count).items

    def _model(self) -> Resource:
        def upload(call: Call) -> Resource:
            spec = GraphSpec(customer="customer", edge_label="flag")
            with graphs.receiving(self._service) as delivery:
                _deliver(delivery, self._files["history"])
                return graphs.create(call, spec, delivery)

        def fit(call: Call) -> Resource:
            asked = {"graph_id": self._once("history", upload).id, "detector": "timeline"}
            return models.create(call, parse_model_spec(asked))

        return self._once("model", fit)

    def _once(self, key: str, create: Callable[[Call], Resource]) -> Resource:
        made = self._service.store.resources.find(created_by=_CALLER.name, idempotency_key=key)
        if made and made.status in ("failed", "cancelled"):
            self._service.store.resources.free_idempotency_key(made.id)
            made = None
        return self._when_ready(made or create(Call(self._service, _CALLER, key)))

    def _when_ready(self, resource: Resource) -> Resource:
        while not resource.finished:
            time.sleep(0.05)
            resource = resources.get(self._service, resource.kind, resource.id)
        if resource.status != "ready":
            raise resources.error_of(resource) or ConflictError("The demo was cancelled.")
        return resource

    @cached_property
    def _files(self) -> dict[str, dict[str, tuple[str, "pl.DataFrame"]]]:
        """Past laundering is flagged in the history. The feed has no flags."""
        import polars as pl

        from oddnodes.core.experiments.bank import DAY, START, simulate_bank
        from oddnodes.core.graph.tables import transfer_table

        graph = simulate_bank(PEOPLE, HISTORY_DAYS + FEED_DAYS).labelled("flags")
        transfers = transfer_table(graph, np.arange(len(graph.transfers), dtype=np.int32))
        transfers = transfers.with_columns(transfer_id=pl.format("T{}", pl.int_range(pl.len())))
        past = int(graph.transfers.time.searchsorted(START + HISTORY_DAYS * DAY))
        assert graph.customer
        owners = [graph.customer[node] for node in range(graph.node_count)]
        accounts = pl.DataFrame({"account": graph.ids.tolist(), "customer": owners})
        history = {"edges": ("history.csv", transfers[:past]), "features": ("owners.csv", accounts)}
        return {"history": history, "feed": {"edges": ("feed.csv", transfers[past:].drop("flag"))}}


def _deliver(delivery: graphs.Delivery, files: dict[str, tuple[str, "pl.DataFrame"]]) -> None:
    for part, (name, table) in files.items():
        table.write_csv(delivery.folder / part, datetime_format="%FT%TZ")
        delivery.file_names[part] = name
