"""The scoring call: stored scores, or new transfers laid over a model's graph."""

from typing import TYPE_CHECKING

from oddnodes.core.graph.index import Graph
from oddnodes.core.patch.overlay import NewEdge, Overlay
from oddnodes.core.reasons.codes import rests_on_labels
from oddnodes.core.types import Plain
from oddnodes.errors import ConflictError, InvalidInputError, NotFoundError, StorageError
from oddnodes.service import graphs, models, resources, score_tables
from oddnodes.service.access import Call, Role, use_case
from oddnodes.service.context import Service
from oddnodes.service.specs import EdgeSpec, ScoreSpec
from oddnodes.store.resources import Resource

if TYPE_CHECKING:
    from oddnodes.core.model.live import LiveModel

_MOST_NODES_AT_ONCE = 100


@use_case(Role.SCORE)
def score_at_once(call: Call, reference: str, spec: ScoreSpec) -> Plain | None:
    """The answer, if it is a short look-up in a table that is already loaded."""
    if _is_look_up(spec) and len(spec.nodes) <= _MOST_NODES_AT_ONCE:
        model_id = call.service.store.names.resolve(reference)
        if model_id and (table := score_tables.loaded(call.service, model_id)):
            return _release(call, spec, _answer(model_id, *table.look_up(spec.nodes)))
    call.skip_audit()
    return None


@use_case(Role.SCORE)
def score(call: Call, reference: str, spec: ScoreSpec) -> Plain:
    try:
        answer = _score(call.service, reference, spec)
    except (StorageError, NotFoundError, ConflictError):
        # The name may have moved on, and its old model been deleted, since we resolved it.
        answer = _score(call.service, reference, spec)
    return _release(call, spec, answer)


def _release(call: Call, spec: ScoreSpec, answer: Plain) -> Plain:
    """The answer as this caller may see it, audited."""
    if not call.caller.sees_labels:
        for row in answer["scores"]:
            row["label"] = row["fold"] = None
            for reason in [
                each for each in row.get("reasons", []) if rests_on_labels(each["code"])
            ]:
                row["reasons"].remove(reason)
                row["other"] += reason["contribution"]
    call.audit("score", answer["model_id"], _audit_detail(spec, answer))
    return answer


def top_nodes(service: Service, model: Resource, count: int) -> list[Plain]:
    """The first rows in rank order, with their reasons."""
    nodes = [row["node"] for row in score_tables.load(service, model).page(0, count)]
    return live_model(service, model)[0].score(nodes, Overlay(), True)[0] if nodes else []


def _audit_detail(spec: ScoreSpec, answer: Plain) -> Plain:
    """Enough to repeat the call and to check its result."""
    scores = [{part: row[part] for part in ("node", "score", "alert")} for row in answer["scores"]]
    overlay = spec.model_dump(include={"edges", "features"}) if spec.edges or spec.features else {}
    return {"scores": scores, "unknown": answer["unknown"], **overlay}


def live_model(service: Service, model: Resource) -> tuple["LiveModel", Graph]:
    store = service.store
    if loaded := store.cache.peek((model.id, "live")):
        return loaded
    stored_graph = resources.get_ready(service, "graphs", model.request["graph_id"])

    def load() -> tuple["LiveModel", Graph]:
        from oddnodes.core.model.live import LiveModel

        # Read past the cache, which would count the file twice.
        graph = graphs.load(service, stored_graph.id)
        return LiveModel(models.load(service, model), graph), graph

    paths = [store.files.path(model, "state"), store.files.path(stored_graph, "graph")]
    return store.cache.get((model.id, "live"), paths, load)


def _score(service: Service, reference: str, spec: ScoreSpec) -> Plain:
    model = resources.get_ready(service, "models", reference)
    if _is_look_up(spec):
        return _answer(model.id, *score_tables.load(service, model).look_up(spec.nodes))
    live, graph = live_model(service, model)
    edges = [_new_edge(graph, place, edge) for place, edge in enumerate(spec.edges)]
    return _answer(model.id, *live.score(spec.nodes, Overlay(edges, spec.features), spec.explain))


def _is_look_up(spec: ScoreSpec) -> bool:
    return not (spec.explain or spec.edges or spec.features)


def _answer(model_id: str, rows: list[Plain], unknown: list[str]) -> Plain:
    return {"model_id": model_id, "scores": rows, "unknown": unknown}


def _new_edge(graph: Graph, place: int, edge: EdgeSpec) -> NewEdge:
    from oddnodes.ingest.values.times import parse_time

    if graph.weighted and edge.weight is None:
        raise InvalidInputError(f"edges[{place}].weight: the model's graph has amounts; give one.")
    time = None
    if graph.time_unit and edge.time is not None:
        try:
            time = parse_time(edge.time, graph.time_unit)
        except InvalidInputError as error:
            raise InvalidInputError(f"edges[{place}].time: {error}") from error
    return NewEdge(edge.source, edge.target, edge.weight if graph.weighted else None, time)
