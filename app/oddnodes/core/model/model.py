"""What a fit learned. It holds nothing per account but the labels and folds, which go by id."""

from dataclasses import dataclass
from typing import Any

from oddnodes.core.detectors.fitted import Parameters
from oddnodes.core.detectors.registry import DETECTORS
from oddnodes.core.graph.ids import NodeIds
from oddnodes.core.graph.index import TimeUnit
from oddnodes.core.learning.classifiers import Classifier
from oddnodes.core.learning.drift import Profile
from oddnodes.core.model.folds import Folds
from oddnodes.core.model.scale import Scale
from oddnodes.core.types import Floats


@dataclass(frozen=True, eq=False)
class Fit:
    """What one fold's training labels taught."""

    full: Classifier
    label_free: Classifier | None = None  # for a row with no label in reach
    # While labels are few, the detector's own score times this is added to the log-odds.
    guide_weight: float = 0.0


@dataclass(frozen=True, eq=False)
class Member:
    """One detector with its classifiers: the whole of most models, or a part of a hybrid."""

    parameters: Parameters  # they name the columns, which are then selected by name
    fits: list[Fit]  # one for each fold; none where labels are not used
    quantiles: Floats | None = None  # of its raw scores, where a hybrid merges percentiles


@dataclass(frozen=True)
class Traits:
    """What a graph's edges must have to be scored. None where the model does not care."""

    directed: bool | None = None
    weighted: bool | None = None
    time_unit: TimeUnit | None = None


@dataclass(frozen=True, eq=False)
class Model:
    detector: str
    options_json: str
    traits: Traits
    members: dict[str, Member]
    profiles: dict[str, Profile]  # of each member's columns on the fitted graph
    scale: Scale
    labelled: NodeIds
    folds: Folds  # over `labelled`

    @property
    def options(self) -> Any:
        return DETECTORS[self.detector].options.model_validate_json(self.options_json)

    @property
    def supervised(self) -> bool:
        return any(member.fits for member in self.members.values())
