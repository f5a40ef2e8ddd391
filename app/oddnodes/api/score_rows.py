"""The shapes of rows of scores, for the OpenAPI document."""

from typing import Generic, TypeVar

from pydantic import BaseModel, Field

Item = TypeVar("Item")


class Reason(BaseModel):
    code: str
    text: str
    contribution: float
    value: float | str | None
    typical: float | str | None
    counterparties: list[str]


class RankedNode(BaseModel):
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


class Scores(BaseModel, Generic[Item]):
    total: int
    scores: list[Item]


class Scored(BaseModel):
    model_id: str
    scores: list[ScoredNode]
    unknown: list[str] = Field(
        description="Ids in neither the graph nor the call. They get no score."
    )
