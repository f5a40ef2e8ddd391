"""The stored scores of a scoring, or of a model's first one."""

from dataclasses import dataclass

from oddnodes.core.model.scores import EVERYONE, AccountScores, ScoredNode, Selection
from oddnodes.service import resources
from oddnodes.service.access import Call, Role, use_case
from oddnodes.service.context import Download, FileFormat, Service
from oddnodes.store import scorings
from oddnodes.store.resources import Kind, Resource


@dataclass(frozen=True)
class ScorePage:
    model_id: str
    total: int
    scores: list[ScoredNode]


@use_case(Role.ANALYST)
def page(
    call: Call, kind: Kind, reference: str, offset: int, limit: int, selection: Selection = EVERYONE
) -> ScorePage:
    resource = resources.read(
        call, kind, reference, offset=offset, limit=limit, **_asked(selection)
    )
    scores = load(call.service, resource)
    nodes = scores.select(selection)
    return ScorePage(model_id_of(resource), len(nodes), scores.rows(nodes[offset : offset + limit]))


@use_case(Role.ANALYST)
def export(
    call: Call, kind: Kind, reference: str, file_format: FileFormat, selection: Selection = EVERYONE
) -> Download:
    from oddnodes.service import exports

    resource = resources.read(call, kind, reference, format=file_format, **_asked(selection))
    scores = load(call.service, resource)
    table = exports.node_table(scores.ids, scores.export(scores.select(selection)))
    return Download(f"{resource.id}-scores", file_format, exports.encode(table, file_format))


def load(service: Service, resource: Resource) -> AccountScores:
    files = service.store.files
    return service.store.cache.get(
        (resource.id, scorings.ACCOUNTS),
        [files.path(resource, scorings.scores_part(resource))],
        lambda: scorings.read_scores(files, resource),
    )


def loaded(service: Service, resource_id: str) -> AccountScores | None:
    return service.store.cache.peek((resource_id, scorings.ACCOUNTS))


def model_id_of(resource: Resource) -> str:
    """Of a scoring, or of a model."""
    return resource.request.get("model_id", resource.id)


def _asked(selection: Selection) -> dict[str, bool | str]:
    return {name: value for name, value in vars(selection).items() if value is not None}
