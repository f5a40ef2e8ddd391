"""What a caller may choose in a comparison."""

from typing import Annotated, Literal, get_args

from pydantic import Field

from oddnodes.core.types import Options

Measure = Literal[
    "degree",
    "indegree",
    "outdegree",
    "strength",
    "instrength",
    "outstrength",
    "betweenness",
    "closeness",
    "eigenvector",
    "hits_hubs",
    "hits_authorities",
    "pagerank",
]
Merge = Literal["rank_fusion", "summation", "strict_summation"]
Ranking = Literal["surprise", Merge, Measure]

MEASURES: tuple[Measure, ...] = get_args(Measure)
MERGES: tuple[Merge, ...] = get_args(Merge)
RANKINGS: tuple[Ranking, ...] = get_args(Ranking)

CalendarPeriod = Literal["day", "week", "month", "quarter", "year"]
Period = CalendarPeriod | Annotated[float, Field(gt=0, le=1e18, allow_inf_nan=False, strict=True)]


class RankingOptions(Options):
    """The choices that comparisons and experiments share."""

    measures: list[Measure] | None = Field(
        None, min_length=1, max_length=100, description="Centralities to rank by; null means all."
    )
    top_k: int = Field(
        30,
        ge=1,
        le=10_000,
        description="Length of the lists for `strict_summation`, precision and recall.",
    )
    seed: int = Field(0, ge=0, lt=2**63, description="Fixes every random choice.")

    @property
    def chosen_measures(self) -> list[Measure]:
        """Each measure once, in a fixed order."""
        return [name for name in MEASURES if self.measures is None or name in self.measures]


class ComparisonOptions(RankingOptions):
    self_loops: bool = Field(False, description="Count a node's transfers to itself.")
    min_kendall: float = Field(
        0.29, ge=-1, le=1, description="A measure joins the merges only above this tau-b."
    )
    min_spearman: float = Field(
        0.48, ge=-1, le=1, description="A measure joins the merges only above this rho."
    )
