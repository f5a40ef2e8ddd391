"""What every kind of resource shares: creating, waiting, listing and deleting."""

import json
import os
import re
import time
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any, Generic, TypeVar, cast

import httpx

from oddnodes.client.connection import Connection, as_error, parse, path_of
from oddnodes.errors import ConflictError, ForbiddenError, NotFoundError, OddnodesError
from oddnodes.library.inputs.files import Files
from oddnodes.library.progress import progress_bar
from oddnodes.library.shapes import Shape, TableKind, check_kind
from oddnodes.service.context import Listing
from oddnodes.service.descriptions.jobs import Job
from oddnodes.service.kinds import KINDS
from oddnodes.service.monitoring.case_ids import CaseKey
from oddnodes.service.monitoring.cases import Case
from oddnodes.service.resources import UNFINISHED, Kind

Resource = TypeVar("Resource", bound=Job)
Item = TypeVar("Item")

# A resource as an answer described it, its id, or a model's name.
Reference = Job | str

PAGE = 1000
_SECONDS_BETWEEN_LOOKS = 1


def id_of(reference: Reference) -> str:
    return reference if isinstance(reference, str) else reference.id


def kind_of(reference: Reference) -> Kind:
    """What is no id is a model's name."""
    text = id_of(reference)
    kinds = (kind for kind in KINDS if re.fullmatch(KINDS[kind].id_prefix + "[0-9a-f]{20}", text))
    return next(kinds, "models")


def path_to(reference: Reference, *steps: str) -> str:
    return path_of(kind_of(reference), id_of(reference), *steps)


class Resources(Connection):
    def __init__(
        self,
        url: str,
        key: str,
        tables: TableKind | None,
        progress: bool,
        retries: int,
        **http: Any,
    ) -> None:
        check_kind(tables)
        super().__init__(url, key, retries, **http)
        self._tables, self._shows_progress = tables, progress
        self._shapes: dict[str, Shape] = {}  # by graph, of those that this client uploaded

    def wait(self, resource: Resource, timeout: float | None = None) -> Resource:
        """The ready resource, or its job's error. After a TimeoutError the job goes on."""
        deadline = time.monotonic() + (float("inf") if timeout is None else timeout)
        job: Job = resource
        with progress_bar(self._shows_progress and job.status in UNFINISHED) as show:
            while job.status in UNFINISHED:
                show(job.progress, job.stage)
                seconds = max(0, min(deadline - time.monotonic(), _SECONDS_BETWEEN_LOOKS))
                job = parse(Job, self.request("GET", f"jobs/{job.id}", query={"wait": seconds}))
                if job.status in UNFINISHED and time.monotonic() >= deadline:
                    raise TimeoutError(f"{job.id} is still {job.status}.")
        if job.status == "cancelled":
            raise ConflictError(f"{job.id} has been cancelled.")
        if job.status == "failed":
            raise as_error(job.error_type or OddnodesError.type, job.error or "", job.questions)
        if job is resource:
            return resource
        try:
            return parse(type(resource), self.request("GET", path_to(job)))
        except ForbiddenError:  # a `score` key may follow its job, but read no more of it
            return resource.model_copy(update=dict(job))

    def cancel(self, job: Reference) -> Job:
        return parse(Job, self.request("POST", path_of("jobs", id_of(job), "cancel")))

    def delete(self, resource: Reference) -> None:
        self.request("DELETE", path_to(resource))
        self._shapes.pop(id_of(resource), None)

    def report(self, resource: Reference | Case, path: str | os.PathLike[str]) -> Path:
        """Save the page of a resource or a case. The links in it need the server."""
        id = resource if isinstance(resource, str) else resource.id
        page = path_to(id, "report")
        with suppress(NotFoundError):
            page = path_of("cases", str(CaseKey.parse(id)), "report")
        file = Path(path).expanduser()
        file.write_bytes(self.request("GET", page).content)
        return file

    def _create(
        self, kind: type[Resource], path: str, body: object, wait: bool, **form: Any
    ) -> Resource:
        query = {"wait": _SECONDS_BETWEEN_LOOKS if wait else 0}
        made = self._accepted(kind, self.request("POST", path, body, query=query, **form))
        return self._finished(made) if wait else made

    def _accepted(self, kind: type[Resource], answer: httpx.Response) -> Resource:
        """In an outage, the answer describes the job alone."""
        with suppress(ValueError):
            return parse(kind, answer)
        return cast(Resource, kind.model_construct(**dict(parse(Job, answer))))

    def _finished(self, made: Resource) -> Resource:
        """Bad input leaves nothing behind, whether its job fails at once or later."""
        try:
            return self.wait(made)
        except OddnodesError as error:
            if error.status == httpx.codes.UNPROCESSABLE_ENTITY:
                with suppress(ForbiddenError, NotFoundError):
                    self.delete(made)
            raise

    def _shape_of(self, resource: Reference) -> Shape:
        """That of the tables behind it, where this client uploaded them."""
        graph_id: object = id_of(resource)
        if self._shapes and kind_of(resource) != "graphs":
            described = dict(resource) if isinstance(resource, Job) else {}
            with suppress(ForbiddenError):
                described = described or self.request("GET", path_to(resource)).json()
            graph_id = described.get("graph_id") or described.get("after")
        return self._shapes.get(str(graph_id), Shape(self._tables or "polars"))


def as_form(files: Files, opened: ExitStack) -> dict[str, Any]:
    """The arguments of a multipart request. httpx streams each file from its start."""
    parts = [
        (part.partition(".")[0], (path.name, opened.enter_context(path.open("rb"))))
        for part, path in files.paths.items()
    ]
    data = {
        name: value if isinstance(value, str) else json.dumps(value)
        for name, value in files.fields.items()
    }
    return {"files": parts, "data": data}


def listed(
    connection: Connection, kind: type[Item], path: str, *, told_by: str = "id", **query: Any
) -> Iterator[Item]:
    """Page by page. An item that a newer one has pushed onto the next page still comes once."""
    seen: set[str] = set()
    offset = 0
    while True:
        answer = connection.request("GET", path, query=query | {"offset": offset, "limit": PAGE})
        page = parse(Listing[kind], answer)  # type: ignore[valid-type]
        items: list[Any] = page.items
        yield from (item for item in items if getattr(item, told_by) not in seen)
        seen.update(getattr(item, told_by) for item in items)
        if not items or (offset := offset + len(items)) >= page.total:
            return


class Collection(Generic[Resource]):
    """The stored resources of one kind. Iterating gives them all, newest first."""

    def __init__(self, connection: Connection, name: str, kind: type[Resource]) -> None:
        self._connection, self._name, self._kind = connection, name, kind

    def get(self, resource: Reference) -> Resource:
        answer = self._connection.request("GET", path_of(self._name, id_of(resource)))
        return parse(self._kind, answer)

    def __iter__(self) -> Iterator[Resource]:
        return listed(self._connection, self._kind, self._name)
