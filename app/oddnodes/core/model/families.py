"""How each detector is fitted, scored and asked about. Services know nothing more of it.

Light: a family's code is imported only when it is used.
"""

from collections.abc import Callable
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from oddnodes.core.graph.index import Graph
from oddnodes.core.model.calls import Live
from oddnodes.core.model.recipe import BaseRecipe
from oddnodes.core.model.scores import AccountScores
from oddnodes.core.model.summaries import ModelSummary, ScoringSummary
from oddnodes.core.partitions.workspace import Workspace
from oddnodes.core.types import Floats, Progress

if TYPE_CHECKING:
    from oddnodes.core.detectors.fitted import DetectorSummary

ModelType = TypeVar("ModelType")
TablesType = TypeVar("TablesType")


@dataclass(frozen=True, eq=False)
class Fitted(Generic[ModelType, TablesType]):
    """A model, and its first scoring: `scores` and `tables`."""

    recipe: BaseRecipe  # with nothing left to a default
    model: ModelType
    scores: AccountScores
    tables: TablesType
    summary: ModelSummary
    details: "DetectorSummary"


@dataclass(frozen=True, eq=False)
class Scored(Generic[TablesType]):
    scores: AccountScores
    tables: TablesType
    summary: ScoringSummary


@dataclass(frozen=True)
class Family(Generic[ModelType, TablesType]):
    """The two types are dataclasses, which the store keeps."""

    model_type: type[ModelType]
    tables_type: type[TablesType]
    fit: Callable[[Graph, BaseRecipe, Progress, Workspace], Fitted[ModelType, TablesType]]
    score: Callable[[ModelType, Graph, Progress, Workspace], Scored[TablesType]]
    scorer: Callable[[ModelType], Callable[[Graph], Floats]]  # scores alone, for experiments
    live: Callable[[ModelType, Graph, AccountScores, TablesType | None], Live]
    # If not, `fit` and `score` need no index, and can do with transfers that are not in memory.
    reads_pairs: bool = True


_SNAPSHOT = "oddnodes.core.model.snapshot:FAMILY"
FAMILIES = {
    "fusion": _SNAPSHOT,
    "gloda": _SNAPSHOT,
    "dnoda": _SNAPSHOT,
    "cna": _SNAPSHOT,
    "hybrid": _SNAPSHOT,
    "oddball": _SNAPSHOT,
    "timeline": "oddnodes.core.model.timeline.family:FAMILY",
}


def family_of(detector: str) -> Family[Any, Any]:
    return resolve_name(FAMILIES[detector])
