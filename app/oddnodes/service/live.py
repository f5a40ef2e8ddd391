"""The scoring call: stored scores, their reasons, or new transfers laid over the scored graph."""

from dataclasses import dataclass

from oddnodes.core.graph.index import Graph
from oddnodes.core.model.calls import Live
from oddnodes.core.model.scores import KNOWN_ALERTS, LEADS, Found, ScoredNode
from oddnodes.core.patch.overlay import NewEdge, Overlay
from oddnodes.core.reasons.codes import rests_on_labels
from oddnodes.errors import ConflictError, InvalidInputError, NotFoundError, StorageError
from oddnodes.service import graphs, models, resources, score_tables
from oddnodes.service.access import Call, Role, use_case
from oddnodes.service.context import Service
from oddnodes.service.specs import EdgeSpec, ScoreSpec
from oddnodes.store.resources import Kind, Resource
from oddnodes.store.scorings import read_tables

_MOST_NODES_AT_ONCE = 100
_NODES_PER_STEP = 500
_MOST_KNOWN_SHOWN = 5


@dataclass(frozen=True)
class Scored:
    model_id: str
    scores: list[ScoredNode]
    unknown: list[str]  # ids in neither the graph nor the call, which get no score


@dataclass(frozen=True)
class ScoredInScoring(Scored):
    scoring_id: str


@dataclass(frozen=True)
class TopAlerts:
    """The first accounts that are not known to be illicit, and apart from them the known ones."""

    leads: list[ScoredNode]
    lead_count: int  # of alerts
    known: list[ScoredNode]
    known_count: int


@use_case(Role.SCORE)
def score_at_once(call: Call, kind: Kind, reference: str, spec: ScoreSpec) -> Scored | None:
    """The answer, if it is a short look-up in a table that is already loaded."""
    if _is_look_up(spec) and len(spec.nodes) <= _MOST_NODES_AT_ONCE:
        service = call.service
        if kind == "models":  # the hottest path, so it reads no more than the name
            model_id = scored_id = service.store.names.resolve(reference)
        else:
            scoring = resources.get(service, kind, reference)
            model_id, scored_id = score_tables.model_id_of(scoring), scoring.id
        if model_id and scored_id and (scores := score_tables.loaded(service, scored_id)):
            return _release(call, spec, model_id, scored_id, scores.look_up(spec.nodes))
    call.skip_audit()
    return None


class NotPromptError(Exception):
    """The call must first go through the whole graph, which no payment should wait behind."""


@use_case(Role.SCORE)
def score(
    call: Call, kind: Kind, reference: str, spec: ScoreSpec, *, promptly: bool = False
) -> Scored:
    try:
        resource, found = _score(call, kind, reference, spec, promptly)
    except (StorageError, NotFoundError, ConflictError):
        # The name may have moved on, and its old model been deleted, since we resolved it.
        resource, found = _score(call, kind, reference, spec, promptly)
    return _release(call, spec, score_tables.model_id_of(resource), resource.id, found)


def top_alerts(service: Service, resource: Resource, fewest: int, most: int) -> TopAlerts:
    """With their reasons. The `fewest` leads are listed even where they raise no alert."""
    scores = score_tables.load(service, resource)
    leads, known = scores.select(LEADS), scores.select(KNOWN_ALERTS)
    alerts = int(scores.alert[leads].sum())
    shown = leads[: min(max(alerts, fewest), most)], known[: min(most, _MOST_KNOWN_SHOWN)]
    scoring = live_scoring(service, resource)
    rows = [scoring.score(scores.ids.take(nodes), explain=True).rows for nodes in shown]
    return TopAlerts(rows[0], alerts, rows[1], len(known))


def live_scoring(service: Service, resource: Resource) -> Live:
    """Of a scoring, or of a model's first one."""
    files = service.store.files

    def load() -> Live:
        model = resources.get_ready(service, "models", score_tables.model_id_of(resource))
        family = models.family(model)
        return family.live(
            models.load(service, model),
            graphs.load(service, resource.request["graph_id"]),
            score_tables.load(service, resource),
            read_tables(files, resource, family.tables_type),
        )

    paths = [files.path(resource, part) for part in resource.files]
    return service.store.cache.get((resource.id, "live"), paths, load)


def _score(
    call: Call, kind: Kind, reference: str, spec: ScoreSpec, promptly: bool
) -> tuple[Resource, Found]:
    call.stop_if_abandoned()
    service = call.service
    resource = resources.get_ready(service, kind, reference)
    if _is_look_up(spec):
        return resource, score_tables.load(service, resource).look_up(spec.nodes)
    scoring = live_scoring(service, resource)
    has_overlay = bool(spec.edges or spec.features)
    if promptly and not scoring.is_prompt(spec.nodes, has_overlay, spec.explain):
        raise NotPromptError
    if not has_overlay:
        return resource, _explain_in_steps(call, scoring, spec.nodes)
    edges = [_new_edge(scoring.graph, place, edge) for place, edge in enumerate(spec.edges)]
    return resource, scoring.score(spec.nodes, Overlay(edges, spec.features), spec.explain)


def _explain_in_steps(call: Call, scoring: Live, nodes: list[str]) -> Found:
    found = Found([], [])
    for first in range(0, len(nodes), _NODES_PER_STEP):
        call.stop_if_abandoned()
        step = scoring.score(nodes[first : first + _NODES_PER_STEP], explain=True)
        found.rows.extend(step.rows)
        found.unknown.extend(step.unknown)
    return found


def _release(call: Call, spec: ScoreSpec, model_id: str, scored_id: str, found: Found) -> Scored:
    """The answer as this caller may see it, audited with enough to repeat the call."""
    if not call.caller.sees_labels:
        for row in found.rows:
            row["label"] = row["fold"] = None
            if "baseline" in row:  # each fold has its own, and only labelled accounts have a fold
                row["other"], row["baseline"] = row["other"] + row["baseline"], 0.0
            for reason in [each for each in row.get("reasons", []) if rests_on_labels(each.code)]:
                row["reasons"].remove(reason)
                row["other"] += reason.contribution
    given = [
        {"node": row["node"], "score": row["score"], "alert": row["alert"]} for row in found.rows
    ]
    overlay = spec.model_dump(include={"edges", "features"}) if spec.edges or spec.features else {}
    call.audit("score", scored_id, {"scores": given, "unknown": found.unknown, **overlay})
    if scored_id == model_id:
        return Scored(model_id, *found)
    return ScoredInScoring(model_id, *found, scored_id)


def _is_look_up(spec: ScoreSpec) -> bool:
    return not (spec.explain or spec.edges or spec.features)


def _new_edge(graph: Graph, place: int, edge: EdgeSpec) -> NewEdge:
    from oddnodes.ingest.values.times import parse_time

    if graph.weighted and edge.weight is None:
        raise InvalidInputError(f"edges[{place}].weight: the scored graph has amounts; give one.")
    time = None
    if graph.time_unit and edge.time is not None:
        try:
            time = parse_time(edge.time, graph.time_unit)
        except InvalidInputError as error:
            raise InvalidInputError(f"edges[{place}].time: {error}") from error
    return NewEdge(edge.source, edge.target, edge.weight if graph.weighted else None, time)
