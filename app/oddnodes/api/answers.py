"""The shapes of answers, for the OpenAPI document.

Routes send their data with `as_json`: it is already plain, and checking each row against these
models would take longer than scoring it.
"""

from collections.abc import Mapping
from typing import Any, Generic, TypeVar

from fastapi import Response
from pydantic import BaseModel, ConfigDict, Field
from pydantic_core import to_json

from oddnodes.core.types import Plain
from oddnodes.store.resources import Kind, Status

Item = TypeVar("Item")


def as_json(body: Any, status: int = 200, headers: Mapping[str, str] | None = None) -> Response:
    return Response(to_json(body, inf_nan_mode="null"), status, headers, "application/json")


def _once_ready(description: str) -> Any:
    return Field(None, description=f"{description} Present once ready.")


class Answer(BaseModel):
    model_config = ConfigDict(extra="allow")


class Problem(Answer):
    type: str
    title: str
    status: int
    detail: str = Field(description="The cause, and the way out.")


class Listing(Answer, Generic[Item]):
    items: list[Item]
    total: int


class Job(Answer):
    id: str
    kind: Kind
    status: Status
    progress: float = Field(ge=0, le=1)
    stage: str
    error: str | None
    created_at: str
    finished_at: str | None
    created_by: str = Field(description="The name of the key.")


class Graph(Job):
    base: str | None
    nodes: int | None = _once_ready("Distinct ids in any file.")
    edges: int | None = _once_ready("Distinct pairs, self-loops included.")
    transactions: int | None = _once_ready("Rows of the edge list.")
    total_weight: float | None = _once_ready("The sum of all amounts.")
    self_loops: int | None = _once_ready("Nodes that pay themselves.")
    features: int | None = _once_ready("Feature columns.")
    labelled: int | None = _once_ready("Nodes with a label.")
    positives: int | None = _once_ready("Nodes labelled illicit.")
    read: Plain | None = _once_ready("How each file was understood.")


class Model(Job):
    graph_id: str
    detector: str
    name: str | None
    names: list[str] = Field(description="Every name that stands for it now.")
    options: Plain | None = _once_ready("Every option, as resolved.")
    metrics: Plain | None = _once_ready("From held-out nodes only; null without labels.")
    threshold: float | None = _once_ready("The score at which alerts begin.")


class Scoring(Job):
    model_id: str
    graph_id: str
    metrics: Plain | None = _once_ready("Null where the graph has no labels.")
    drift: Plain | None = _once_ready("How far features, scores and alerts are from the fit's.")


class Comparison(Job):
    measures: Plain | list[str] | None = _once_ready("Each measure's correlations and gate.")
    metrics: Plain | None = _once_ready("For each ranking, where the later graph has labels.")
    periods: list[Plain] | None = _once_ready("The same figures for each period.")


class Experiment(Job):
    scenario: str
    trials: int
    base_rate: float | None = _once_ready("The share of nodes that were planted.")
    results: Plain | None = _once_ready("Metrics of each ranking and model over the trials.")


class Reason(Answer):
    code: str
    text: str
    contribution: float
    value: float | str | None
    typical: float | str | None
    counterparties: list[str]


class RankedNode(Answer):
    node: str
    score: float = Field(description="Higher is more suspicious.")
    rank: int


class ScoredNode(RankedNode):
    percentile: float
    alert: bool
    label: int | None
    fold: int | None = Field(description="The fit that held the node out.")
    reasons: list[Reason] | None = Field(None, description="With `explain`.")
    baseline: float | None = None
    other: float | None = Field(None, description="The contributions that `reasons` leaves out.")
    raw_score: float | None = Field(None, description="`baseline` + `other` + the contributions.")


class Scores(Answer, Generic[Item]):
    total: int
    scores: list[Item]


class Scored(Answer):
    model_id: str
    scores: list[ScoredNode]
    unknown: list[str] = Field(
        description="Ids in neither the graph nor the call. They get no score."
    )


class ModelName(Answer):
    name: str
    model_id: str


class AuditEntry(Answer):
    id: int
    at: str
    key: str
    action: str
    resource_id: str
    detail: Plain
