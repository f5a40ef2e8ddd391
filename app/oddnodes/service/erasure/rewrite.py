"""The new files of every resource. Nothing reads them until they are swapped in."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache

from oddnodes.core.change.results import Comparison
from oddnodes.core.erasure.graphs import GraphErasure
from oddnodes.core.erasure.models import (
    ModelErasure,
    erased_comparison,
    erased_scores,
    erased_tables,
)
from oddnodes.core.erasure.records import in_answer, with_titles
from oddnodes.core.erasure.renaming import Renaming
from oddnodes.core.erasure.stand_ins import StandIns
from oddnodes.core.graph.ids import fold
from oddnodes.core.graph.index import UNLABELLED, Graph
from oddnodes.core.graph.parts import Parts, TransferPart
from oddnodes.core.types import Progress
from oddnodes.errors import OddnodesError
from oddnodes.service import bases, models, resources, score_tables
from oddnodes.service.context import Service
from oddnodes.service.erasure.monitors import MonitorErasure
from oddnodes.service.kinds import kind_of
from oddnodes.store import format_1_models, scorings
from oddnodes.store.erasures import Swap
from oddnodes.store.graphs import StoredParts, is_format_1
from oddnodes.store.plain import from_plain, to_plain
from oddnodes.store.resources import Kind, Resource
from oddnodes.store.scorings import ACCOUNTS, MODEL, TABLES

_OF_FORMAT_1 = (format_1_models.STATE, format_1_models.SCORES)


class StaleError(Exception):
    """Something has been added since the files were prepared."""


class Rewrite:
    def __init__(self, service: Service, stand_ins: StandIns) -> None:
        self._service, self._store, self._stand_ins = service, service.store, stand_ins
        self._by_kind: dict[Kind, Callable[[Resource], Resource]] = {
            "graphs": self._graph,
            "models": self._scored,
            "scorings": self._scored,
            "comparisons": self._comparison,
            "experiments": self._experiment,
            "monitors": self._monitor,
            "feeds": _without_files,
            "changeovers": _without_files,
            "erasures": _without_files,
        }
        self.found: set[str] = set()
        self._written: set[str] = set()
        self._start()

    def _start(self) -> None:
        self._seen: set[str] = set()
        self._changed: dict[str, Resource] = {}
        self._monitors: dict[str, MonitorErasure] = {}
        self._titles: dict[str, dict[str, str]] = {}  # by model
        self._shared_parts: dict[object, str] = {}  # graphs share parts, and so their new ones

    def prepare(self, progress: Progress) -> None:
        """Whatever has come since the last call."""
        ready = [each for each in self._store.erasures.resources() if each.status == "ready"]
        ready.sort(key=lambda each: each.kind == "monitors")  # whose models may be younger
        for place, old in enumerate(ready):
            progress(place / len(ready), f"rewriting {old.kind}")
            if old.id in self._seen and old.kind != "monitors":
                continue
            self._written.add(old.id)
            try:
                if (new := self._by_kind[old.kind](old)) != old:
                    self._changed[old.id] = new
            except (OddnodesError, FileNotFoundError):
                if (now := self._store.resources.find(id=old.id)) and now.files == old.files:
                    raise
                self._seen.discard(old.id)  # deleted, or a monitor with a new checkpoint
                continue
            self._seen.add(old.id)

    def tidy_deleted(self) -> None:
        """Files may have been written for a resource just after its own were removed."""
        for resource_id in self._written:
            if self._store.resources.find(id=resource_id) is None:
                self._store.tidy(kind_of(resource_id), resource_id)

    def apply(self, swap: Swap) -> None:
        ready = swap.ready()
        if not ready <= self._seen:
            raise StaleError
        for monitor_id in ready & self._monitors.keys():
            if not self._monitors[monitor_id].apply(swap):
                raise StaleError
            self.found.update(self._monitors[monitor_id].found)
        changed = [self._changed[resource_id] for resource_id in ready & self._changed.keys()]
        if not self._store.files.are_stored(changed):
            self._start()  # the end of a job has tidied them away
            raise StaleError
        for new in changed:
            swap.resource(new.id, files=new.files, summary=new.summary)

    def _graph(self, graph: Resource) -> Resource:
        stored = bases.parts_of(self._service, graph)
        old, digests = stored.parts, dict(stored.digests)
        erasure = GraphErasure(old.ids, self._stand_ins)
        self.found.update(map(fold, erasure.found))
        # A shared part comes out the same wherever the same accounts come before the stand-ins.
        renamed = [at for at, ids in enumerate(old.ids) if ids is not erasure.ids[at]]
        numbering = [digests.get(ids) for ids in old.ids[: max(renamed, default=-1) + 1]]

        def key(name: str) -> object:
            return graph.files.get(name, (graph.id, name)), *numbering

        def transfers(place: int, part: TransferPart) -> TransferPart:
            if (digest := self._shared_parts.get(key(name := f"transfers/{place}"))) is None:
                erased = erasure.transfers(loaded := part.load())
                if erased is loaded and part in digests:
                    self._shared_parts[key(name)] = digests[part]
                return part if erased is loaded else TransferPart.of(erased)
            if digest != digests.get(part):
                load = part.load
                part = replace(
                    part,
                    load=lambda: erasure.transfers(load()),
                    pieces=lambda: map(erasure.transfers, [load()]),
                )
                digests[part] = digest
            return part

        new = Parts(
            erasure.header(old.header),
            erasure.ids,
            tuple(transfers(place, part) for place, part in enumerate(old.transfers)),
            tuple(map(erasure.accounts, old.accounts)),
            tuple(map(erasure.labels, old.labels)),
            old.index,
        )
        same_index = (new.ids, new.transfers) == (old.ids, old.transfers)
        if same_index and (new.header, new.accounts, new.labels) == (
            old.header,
            old.accounts,
            old.labels,
        ):
            return graph
        if is_format_1(graph) or (old.index and not same_index):
            new = replace(new, index=new.build_index)
            if digest := self._shared_parts.get(key("index/0")):
                digests[new.index] = digest
        files = self._store.graphs.write(graph, new, StoredParts(new, digests))
        self._shared_parts |= {key(name): digest for name, digest in files.items()}
        labels = new.label_values()
        counts = {
            "labelled": (labels != UNLABELLED).sum().item(),
            "positives": (labels == 1).sum().item(),
        }
        return replace(graph, files=files, summary=graph.summary | counts)

    def _scored(self, old: Resource) -> Resource:
        """A model or a scoring names no account that its graph does not."""
        files, model_id = dict(old.files), score_tables.model_id_of(old)
        if graph := self._changed_graph(old.request["graph_id"]):
            stored = self._store.files
            resource = self._changed.get(model_id) or resources.get(
                self._service, "models", model_id
            )
            model = models.load(self._service, resource)
            parts: dict[str, object] = {}
            if old.kind == "models":
                erasure = ModelErasure(model, graph, self._stand_ins)
                parts[MODEL] = model = erasure.model
                self._titles[model_id] = erasure.titles
            scores = scorings.read_scores(stored, old)
            renaming, kind = (
                Renaming.of(scores.ids, self._stand_ins),
                models.family(resource).tables_type,
            )
            parts[ACCOUNTS] = erased_scores(scores, renaming)
            parts[TABLES] = erased_tables(
                model, graph, lambda: scorings.read_tables(stored, old, kind), renaming
            )
            files = scorings.write_parts(stored, old, parts)
            for name in old.files.keys() - {*files, *_OF_FORMAT_1}:
                files[name] = self._drawn(old, name)
        summary = with_titles(old.summary, self._titles.get(model_id, {}))
        return replace(old, files=files, summary=summary)

    def _comparison(self, old: Resource) -> Resource:
        if not any(old.request[name] in self._changed for name in ("before", "after", "graph_id")):
            return old
        stored, files = self._store.files, {}
        for name in old.files:
            result = from_plain(Comparison, stored.read(old, name))
            files[name] = stored.write(old, to_plain(erased_comparison(result, self._stand_ins)))
        return replace(old, files=files)

    def _experiment(self, old: Resource) -> Resource:
        if old.request["graph_id"] not in self._changed:
            return old
        return replace(old, files={name: self._drawn(old, name) for name in old.files})

    def _monitor(self, monitor: Resource) -> Resource:
        if monitor.id not in self._monitors:
            history_id = monitor.request["graph_id"]
            history = cache(lambda: self._changed_graph(history_id))
            erasure = MonitorErasure(self._service, monitor, self._stand_ins, history)
            self._monitors[monitor.id] = erasure
        self._monitors[monitor.id].prepare()
        return monitor

    def _drawn(self, resource: Resource, part: str) -> str:
        """A part that holds what a page draws, with accounts by name."""
        if part not in ("pictures", "law_plots"):
            raise NotImplementedError(f"an erasure does not know the part `{part}`")
        content = in_answer(self._store.files.read(resource, part), self._stand_ins)
        return self._store.files.write(resource, content)

    def _changed_graph(self, graph_id: str) -> Graph | None:
        graph = self._changed.get(graph_id)
        return replace(self._store.graphs.load(graph)) if graph else None


def _without_files(resource: Resource) -> Resource:
    if resource.files:
        raise NotImplementedError(f"an erasure does not know the files of {resource.kind}")
    return resource
