"""One upload and one fit by the service's own use cases, on a store that lasts for that run."""

import os
import shutil
import weakref
from contextlib import ExitStack, closing
from pathlib import Path
from tempfile import mkdtemp
from typing import Self, cast

from oddnodes.errors import ConflictError
from oddnodes.library import keywords
from oddnodes.library.keywords import Fields
from oddnodes.library.progress import progress_bar
from oddnodes.service import catalogue, graphs, models, pages, resources
from oddnodes.service.access import Call, Caller, Role
from oddnodes.service.context import Service
from oddnodes.service.descriptions.graphs import Graph
from oddnodes.service.descriptions.models import Model
from oddnodes.service.resources import Resource
from oddnodes.service.tasks import run_task
from oddnodes.settings import read_settings

_CALLER = Caller("(local)", Role.ADMIN)


class Run:
    """Its private folder goes when it is closed, is no longer referred to, or Python exits."""

    def __init__(
        self, files: dict[str, Path], upload: Fields, fit: Fields, *, progress: bool = True
    ) -> None:
        graph_spec = keywords.graph_spec(upload)
        keywords.model_spec(fit, "g_0")  # a wrong option is told before the files are read
        self._shows_progress = progress
        folder, held = Path(mkdtemp(prefix="oddnodes-")), ExitStack()
        held.callback(shutil.rmtree, folder, ignore_errors=True)
        self._remove = weakref.finalize(self, _release, held, os.getpid())
        try:
            self._service = held.enter_context(closing(Service.disposable(read_settings(), folder)))
            with graphs.receiving(self.service) as delivery:
                for part, path in files.items():
                    delivery.link(part, path)
                graph = graphs.create(self.call(), graph_spec, delivery)
            self.graph = cast(Graph, catalogue.describe(self.service, self._finish(graph)))
            self.fitted = self._finish(
                models.create(self.call(), keywords.model_spec(fit, graph.id))
            )
            self.model = cast(Model, catalogue.describe(self.service, self.fitted))
        except BaseException:
            self.close()
            raise

    @property
    def is_open(self) -> bool:
        return self._remove.alive

    @property
    def service(self) -> Service:
        if not self.is_open:
            raise ConflictError("This result has been closed. Score again.")
        return self._service

    def call(self) -> Call:
        return Call(self.service, _CALLER)

    def report(self) -> str:
        from oddnodes.reports.model import model_report

        def draw(service: Service, model: Resource) -> str:
            return model_report(service, model, linked=False)

        return pages.page(self.call(), "models", self.model.id, draw)

    def close(self) -> None:
        self._remove()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _finish(self, job: Resource) -> Resource:
        with progress_bar(self._shows_progress) as show:
            run_task(self.service, job.id, 0, show)
        return resources.get_ready(self.service, job.kind, job.id)


def _release(held: ExitStack, owner: int) -> None:
    if os.getpid() == owner:  # a forked child must leave its parent's files
        held.close()
