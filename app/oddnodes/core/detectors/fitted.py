"""What detectors learn, for a model to keep, and their per-account tables, for a scoring."""

from dataclasses import dataclass
from typing import Literal

from oddnodes.core.detectors.fusion.rarity import Rarity
from oddnodes.core.detectors.vectors import VectorSpace
from oddnodes.core.features.laws import PowerLaw
from oddnodes.core.features.local import LocalColumns
from oddnodes.core.features.membership import Partition
from oddnodes.core.features.peers import PeerMedians
from oddnodes.core.features.uploaded import UploadedColumns
from oddnodes.core.learning.outliers import LocalOutliers
from oddnodes.core.types import Array, Floats, Nodes


@dataclass(frozen=True, eq=False)
class FusionParameters:
    """The columns come in the order of these fields. A group that is not used has no names."""

    local: LocalColumns
    position: list[str]
    peers: PeerMedians | None
    uploaded: UploadedColumns
    summaries: list[str]  # each is taken of the `shared` columns, or of the first `detailed`
    shared: list[str]
    detailed: int
    labels: list[str]

    laws: dict[str, PowerLaw]
    partition: Partition | None
    rarity: Rarity | None  # None in a supervised model of format 1
    kind: Literal["fusion"] = "fusion"


@dataclass(frozen=True, eq=False)
class VectorParameters:
    """Of GLODA, DNODA and CNA."""

    space: VectorSpace
    on_values: bool  # whether the classifier reads x(v) as it is, and not as a point of the space
    outliers: LocalOutliers | None = None
    partition: Partition | None = None
    kind: Literal["vectors"] = "vectors"


@dataclass(frozen=True, eq=False)
class OddballLaw:
    line: PowerLaw
    unit: float  # of the distance from the line
    outliers: LocalOutliers | None = None
    # What the distance and the outlier factor are divided by.
    largest_distance: float = 1.0
    largest_factor: float = 1.0


@dataclass(frozen=True, eq=False)
class OddballParameters:
    laws: dict[str, OddballLaw]
    space: VectorSpace | None  # where an edge weighs the distance between its ends
    kind: Literal["oddball"] = "oddball"


Parameters = FusionParameters | VectorParameters | OddballParameters


@dataclass(frozen=True, eq=False)
class Communities:
    community: Nodes
    share: Floats  # of all the ends of edges, for each community


@dataclass(frozen=True, eq=False)
class FusionTables:
    own: Array  # nodes x the columns that need no neighbour's values
    means: Array  # nodes x the shared columns: the mean over each node's neighbours
    communities: Communities | None
    tallies: Array  # knowns x nodes x 2
    # Live calls read no hub's whole neighbourhood, so what it gives is kept.
    hubs: Nodes
    hub_summaries: Array
    hub_labels: Array  # knowns x hubs x the label columns


@dataclass(frozen=True, eq=False)
class CommunityTables(Communities):
    # Communities x (total, count, sum of squares) x columns, of x(v) and, if used, of its points.
    sums: dict[str, Floats]


@dataclass(frozen=True, eq=False)
class Tables:
    """Each detector of a model fills in its own. The members of a hybrid share `vectors`."""

    fusion: FusionTables | None = None
    vectors: Array | None = None  # x(v), unless the graph's feature file holds it
    communities: CommunityTables | None = None
    egonets: dict[str, Floats] | None = None


@dataclass(frozen=True)
class Line:
    coefficient: float
    exponent: float


@dataclass(frozen=True)
class NamedPoint:
    node: str
    x: float
    y: float


@dataclass(frozen=True)
class LawPlot:
    x_label: str
    y_label: str
    x: list[float]
    y: list[float]
    outliers: list[NamedPoint]


@dataclass(frozen=True)
class DetectorSummary:
    laws: dict[str, Line] | None = None
    law_plots: dict[str, LawPlot] | None = None
