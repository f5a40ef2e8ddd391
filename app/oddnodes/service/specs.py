"""What callers ask for."""

from typing import TYPE_CHECKING, Annotated, Any

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    StrictBool,
    StringConstraints,
    TypeAdapter,
    model_validator,
)

from oddnodes.core.change.options import ComparisonOptions, Period
from oddnodes.core.experiments.options import ExperimentOptions
from oddnodes.core.model.recipe import BaseRecipe, recipe_union
from oddnodes.core.types import Options
from oddnodes.ingest.mapping import Mapping

MOST_ROWS = 10_000
LONGEST_TEXT = 1000  # of an id, or of a feature's name or value


def _integer_as_digits(value: Any) -> Any:
    return str(value) if type(value) is int else value


def _unlike_an_id(name: str) -> str:
    if name.startswith("m_"):
        raise ValueError("a name cannot start with m_, which marks a model's id")
    return name


Reference = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$")]
Name = Annotated[Reference, AfterValidator(_unlike_an_id)]
NodeId = Annotated[
    str,
    StringConstraints(
        strip_whitespace=True, min_length=1, max_length=LONGEST_TEXT, pattern=r"^[^\x00]*$"
    ),
    BeforeValidator(_integer_as_digits, json_schema_input_type=str | int),
]
Text = Annotated[str, StringConstraints(max_length=LONGEST_TEXT)]
FeatureValue = float | Text | None
# Without `fail_fast`, a list of bad items costs an error for each of them.
NodeFeatures = (
    Annotated[dict[Text, FeatureValue], Field(fail_fast=True)]
    | Annotated[list[FeatureValue], Field(fail_fast=True)]
)


class GraphSpec(Mapping):
    base: Reference | None = Field(
        None,
        description="A graph's id. Edges are added to it, and a node's new features or label "
        "replace its old ones, in a new graph. Every file is then optional.",
    )


class ModelTarget(Options):
    graph_id: Reference = Field(description="The graph to fit.")
    name: Name | None = Field(None, description="A free name, to stand for the model's id.")


if TYPE_CHECKING:

    class ModelSpec(BaseRecipe, ModelTarget): ...

else:
    ModelSpec = recipe_union(extra=ModelTarget, suffix="Spec")


def parse_model_spec(fields: dict[str, Any]) -> ModelSpec:
    return TypeAdapter(ModelSpec).validate_python(fields)


class NameSpec(Options):
    model_id: Reference = Field(description="The id, or another name, of a ready model.")


class EdgeSpec(Options):
    source: NodeId
    target: NodeId
    weight: float | None = Field(
        None, ge=0, le=1e30, description="The amount. Needed where the graph has amounts."
    )
    time: float | Annotated[str, Field(max_length=64)] | None = Field(
        None, description="A number in the graph's unit, or a date."
    )


class ScoreSpec(Options):
    nodes: list[NodeId] = Field(
        max_length=MOST_ROWS, fail_fast=True, description="The nodes to score."
    )
    explain: StrictBool = Field(False, description="Give each score its reasons.")
    edges: list[EdgeSpec] = Field(
        default_factory=list,
        max_length=MOST_ROWS,
        fail_fast=True,
        description="Transfers laid over the scored graph for this call alone.",
    )
    features: dict[NodeId, NodeFeatures] = Field(
        default_factory=dict,
        max_length=MOST_ROWS,
        fail_fast=True,
        description="Nodes' features for this call alone: by name, or a list in column order.",
    )


class ScoringSpec(Options):
    model_id: Reference = Field(description="The id or name of the frozen model.")
    graph_id: Reference = Field(description="The graph to score. Its labels change no score.")
    previous: Reference | None = Field(
        None, description="An earlier scoring, or a model. Alerts are marked new, kept or dropped."
    )


class ComparisonSpec(ComparisonOptions):
    before: Reference | None = Field(None, description="The earlier graph.")
    after: Reference | None = Field(None, description="The later graph.")
    graph_id: Reference | None = Field(None, description="A timed graph, to compare by `period`.")
    period: Period | None = Field(
        None, description="A calendar period, or a length in the time column's unit."
    )

    @model_validator(mode="after")
    def _two_graphs_or_periods(self) -> "ComparisonSpec":
        given = [part is not None for part in (self.before, self.after, self.graph_id, self.period)]
        if given not in ([True, True, False, False], [False, False, True, True]):
            raise ValueError("give either `before` and `after`, or `graph_id` and `period`")
        return self


class ExperimentSpec(ExperimentOptions):
    graph_id: Reference | None = Field(None, description="Your graph, in place of `generator`.")
    model_ids: list[Reference] = Field(
        default_factory=list, max_length=20, description="Stored models to try beside the rankings."
    )
